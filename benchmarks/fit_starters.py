"""Fit all that Nabi ships about cats: each backbone's whitening, reference cats and judge.

    python -m benchmarks.fit_starters PHOTOS --galleries DIR
    python -m benchmarks.fit_starters PHOTOS --galleries DIR --without street --out STARTERS

The first writes reid_core/starters. The second leaves a set out, and NABI_STARTERS=STARTERS makes Nabi use that fit.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from benchmarks.fit_weights import fit_weights
from benchmarks.photo_sets.galleries import SETS, imported
from reid_core.matching.calibration import adjusted
from reid_core.matching.judge import Judge
from reid_core.matching.ranking import Signal
from reid_core.matching.starter import SHIPPED, Experience, Starter, references_of
from reid_core.matching.trials import Trial, run_trials
from reid_core.matching.verdict import STRANGER_RATES
from reid_core.networks.backbones import DEFAULT, REGISTRY
from trainer.dataset import Dataset, load_dataset
from trainer.fitting import fit
from trainer.heads.whitening import fit_whitening, spread_of
from trainer.recipe import STARTER, WHITENING, Recipe

# For the three parts of DINOv2's features. In ViT-B, the class token before the last tells two of a breed apart.
EMPHASIS = {"standard": (0.6, 1.4, 0.8), "fast": (1, 1, 1)}
Emphasis = Sequence[float]
SPREAD_DIRECTIONS = 256
# Each set is tried as galleries of so many cats, with up to so many visits each.
GALLERY_SHAPES = ((15, 2), (25, 4), (100, 2), (100, 4), (100, 8))
ROUNDS = 2
STRANGER_EVERY = 3  # one cat in this many is never enrolled
UNFITTED = Judge(
    weights=(),
    sharpness=1,
    visit_sharpness=1,
    middle=0,
    level=0,
    slope=1,
    look_alikes=0.25,
    typical_cosine=0,
    low_cosine=0,
    match=dict.fromkeys(STRANGER_RATES, 0.5),
)


@dataclass(frozen=True)
class Episode:
    enrolled: np.ndarray  # rows
    asked: list[np.ndarray]  # rows, visit by visit


@dataclass(frozen=True)
class SetTrials:
    """One set's trials, under a starter that was fitted on the other sets."""

    untrained: list[Trial]
    trained: list[Trial]


def experience_of(sets: list[Dataset], emphasis: Emphasis) -> Experience:
    """Each set counts alike, however many photos it has."""
    chance = np.random.default_rng(0)
    spread = np.concatenate([spread_of(data) / (len(data) * len(sets)) ** 0.5 for data in sets])
    _, lengths, axes = randomized_svd(spread, min(SPREAD_DIRECTIONS, *spread.shape), random_state=0)
    references = [
        data.features[chance.choice(np.flatnonzero(data.cats == cat))] for data in sets for cat in np.unique(data.cats)
    ]
    return Experience(
        centre=np.mean([data.features.mean(0, dtype=np.float32) for data in sets], 0),
        emphasis=np.repeat(np.array(emphasis, np.float32), spread.shape[1] // len(emphasis)),
        spread=lengths[:, None] * axes,
        references=np.array(references, np.float32),
    )


def without_judge(sets: list[Dataset], emphasis: Emphasis) -> Starter:
    experience = experience_of(sets, emphasis)
    no_photos = sets[0].take(np.empty(0, int))
    return Starter(experience, fit_whitening(no_photos, experience), UNFITTED)


def episodes_of(data: Dataset) -> Iterator[Episode]:
    """Every enrolled cat is asked about, and keeps a random number of visits, so that no count gives an answer away."""
    chance = np.random.default_rng(0)
    for cats, visits in GALLERY_SHAPES * ROUNDS:
        enrolled, asked = [], []
        for number, cat in enumerate(chance.permutation(np.unique(data.cats))[:cats]):
            own = [np.flatnonzero(data.visits == visit) for visit in np.unique(data.visits[data.cats == cat])]
            first, *others = (own[place] for place in chance.permutation(len(own)))
            asked.append(first)
            if number % STRANGER_EVERY:
                enrolled += others[: chance.integers(1, visits + 1)]
        yield Episode(np.concatenate(enrolled), asked)


def trials_in(episode: Episode, data: Dataset, recipe: Recipe) -> Iterator[Trial]:
    head = fit(data.take(episode.enrolled), recipe)
    vectors = head(data.features)
    references = references_of(data.starter, head)
    for visit in episode.asked:
        rows = np.concatenate([visit, episode.enrolled])
        is_known = data.cats[visit[0]] in data.cats[episode.enrolled]
        trials = run_trials(vectors[rows], data.who.take(rows), [list(range(len(visit)))], references)
        yield from (trial for trial in trials if trial.known == is_known)


def trials_of(data: Dataset, others: list[Dataset], emphasis: Emphasis) -> SetTrials:
    data = replace(data, starter=without_judge(others, emphasis))

    def under(recipe: Recipe) -> list[Trial]:
        return [trial for episode in episodes_of(data) for trial in trials_in(episode, data, recipe)]

    return SetTrials(under(STARTER), under(WHITENING))


def fit_judge(sets: list[SetTrials]) -> Judge:
    """The mean of the judges that the sets give. A new gallery may be like any of them, so it gets the highest bars.

    A gallery starts on the starter's head, so the figures that are cosines come from that alone.
    """
    start = replace(UNFITTED, weights=fit_weights([one.untrained + one.trained for one in sets]))
    untrained = [adjusted(start, one.untrained, start_cats=0) for one in sets]
    judges = untrained + [adjusted(start, one.trained, start_cats=0) for one in sets]

    def means(of: list[Judge], *names: str) -> dict[str, Any]:
        return {name: float(np.mean([getattr(judge, name) for judge in of])) for name in names}

    return replace(
        start,
        **means(judges, "sharpness", "visit_sharpness", "level", "slope", "look_alikes"),
        **means(untrained, "middle", "typical_cosine", "low_cosine"),
        match={rate: max(judge.match[rate] for judge in judges) for rate in STRANGER_RATES},
    )


def fit_starter(sets: list[Dataset], emphasis: Emphasis = EMPHASIS[DEFAULT]) -> Starter:
    """It takes two sets or more: the judge learns from each as a whitening of the others sees it."""
    trials = [trials_of(data, [other for other in sets if other is not data], emphasis) for data in sets]
    return replace(without_judge(sets, emphasis), judge=fit_judge(trials))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="the folder that benchmarks.fetch_photos filled")
    parser.add_argument("--galleries", type=Path, required=True, help="the sets' features are kept here between runs")
    parser.add_argument("--without", choices=SETS, help="the set to leave out")
    parser.add_argument("--out", type=Path, help="where to write; by default among Nabi's own files")
    parser.add_argument("--backbone", choices=list(EMPHASIS), action="append", help="by default both")
    args = parser.parse_args()
    if args.without and not args.out:
        parser.error("--without needs --out")
    for name in args.backbone or EMPHASIS:
        backbone = REGISTRY[name]
        sets = [
            load_dataset(imported(args.photos / one / "photos.csv", args.galleries / name / one, backbone))
            for one in SETS
            if one != args.without
        ]
        starter = fit_starter(sets, EMPHASIS[name])
        starter.save(args.out or SHIPPED, backbone)
        print(name, *(f"{signal.name.lower()} {starter.judge.weights[signal]:.2f}" for signal in Signal), sep=", ")


if __name__ == "__main__":
    main()
