"""Fit all that Nabi ships about cats: each backbone's whitening, reference cats and judge.

    python -m benchmarks.fit_starters PHOTOS --galleries DIR
    python -m benchmarks.fit_starters PHOTOS --galleries DIR --without street --out STARTERS

The first writes reid_core/starters. The second leaves a set out, and NABI_STARTERS=STARTERS makes Nabi use that fit.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.utils.extmath import randomized_svd

from benchmarks.photo_sets.galleries import SETS, imported
from reid_core.matching.judge import Bars, Judge
from reid_core.matching.ranking import Signal
from reid_core.matching.starter import SHIPPED, Experience, Starter, references_of
from reid_core.matching.trials import Trial, run_trials
from reid_core.matching.verdict import STRANGER_RATES, Mode
from reid_core.networks.backbones import DEFAULT, REGISTRY
from trainer.dataset import Dataset, load_dataset
from trainer.evaluation.calibration import (
    LOW_SHARE,
    known_of,
    match_bars,
    new_bar,
    own_scores,
    quantile,
    strangers_of,
    trials_for,
)
from trainer.evaluation.softmax import as_met, by_cat, fit_softmax
from trainer.fitting import fit
from trainer.heads.whitening import fit_whitening, spread_of
from trainer.recipe import STARTER, WHITENING, Recipe

# For the three parts of DINOv2's features. In ViT-B, the class token before the last tells two of a breed apart.
EMPHASIS = {"standard": (0.6, 1.4, 0.8), "fast": (1, 1, 1)}
Emphasis = Sequence[float]
SPREAD_DIRECTIONS = 256
# Each set is tried as galleries of so many cats, with up to so many visits each.
GALLERY_SHAPES = ((15, 2), (25, 4), (100, 2), (100, 4), (100, 8))
ROUNDS = 4
STRANGER_EVERY = 3  # one cat in this many is never enrolled
WEIGHT_STIFFNESS = 2e-4
UNFITTED = Judge((), {}, {}, 0)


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


def fit_weights(by_set: list[list[Trial]]) -> tuple[np.ndarray, np.ndarray]:
    """The signals' weights, and an offset for each set. Clear photos score higher, which is no business of a weight."""
    trials = [trial for own in by_set for trial in own]
    inputs = [
        np.hstack([trial.findings.signals, np.tile(marker, (len(trial.findings.signals), 1))])
        for own, marker in zip(by_set, np.eye(len(by_set)), strict=True)
        for trial in own
    ]
    weights = np.concatenate([as_met(own) / len(by_set) for own in by_set])
    stiffness = np.repeat([WEIGHT_STIFFNESS, 0], [len(Signal), len(by_set)])
    fitted = fit_softmax(trials, inputs, weights, np.zeros(len(stiffness)), stiffness)
    return fitted[: len(Signal)], fitted[len(Signal) :]


def fit_judge(sets: list[SetTrials]) -> Judge:
    """A new gallery may be like any of the sets, so each bar is that of the set that needs the highest."""
    weights, offsets = fit_weights([one.untrained + one.trained for one in sets])
    level = Bars(float(offsets.mean()), {}, 0)
    judge = Judge(tuple(weights.tolist()), dict.fromkeys(Mode, level), {}, 0)
    modes = {}
    for mode in Mode:
        by_set = [trials_for(mode, one.untrained) for one in sets]
        bars = [match_bars(own, judge) for own in by_set]
        match = {rate: max(of_set[rate] for of_set in bars) for rate in STRANGER_RATES}
        modes[mode] = replace(level, match=match, new=max(new_bar(known_of(own), judge) for own in by_set))

    # Until a gallery is trained, its camera lifts all its cosines. The bars above see to that, and look-alikes do not.
    strangers = [strangers_of(trials_for(Mode.PHOTO, one.trained)) for one in sets]
    look_alike = {rate: max(_reached_by(own, rate) for own in strangers) for rate in STRANGER_RATES}
    photos = [trials_for(Mode.PHOTO, one.untrained) for one in sets]
    low_cosine = np.mean([quantile(own_scores(known), by_cat(known), LOW_SHARE) for known in map(known_of, photos)])
    return Judge(judge.weights, modes, look_alike, float(low_cosine))


def _reached_by(strangers: list[Trial], rate: float) -> float:
    return float(quantile([trial.evidence.score for trial in strangers], by_cat(strangers), 1 - rate))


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
