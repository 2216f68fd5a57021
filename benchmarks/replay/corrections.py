"""What triplet tuning on a replay's corrections adds to whitening, on photos that neither has seen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from benchmarks.replay.volunteer import Question
from reid_core.decision import decide
from reid_core.findings import Collection, Search
from reid_core.matching.calibration import calibrate
from reid_core.matching.head import Head
from reid_core.matching.judge import Judge
from reid_core.matching.metrics import Estimate, estimate
from reid_core.matching.starter import references_of
from reid_core.matching.trials import Trial, run_trials
from reid_core.matching.verdict import Rule, Verdict
from trainer.dataset import Dataset
from trainer.evaluation.folds import can_compare, split
from trainer.fitting import Fitter
from trainer.heads.batches import Batches
from trainer.heads.losses import Triplet
from trainer.heads.projection import Projection
from trainer.recipe import WHITENING, Recipe

Method = Callable[[Fitter], Head]
STEPS = 50
VISIT_FOLDS = 5
WIDE = Recipe(margin=0.8, steps=STEPS)


def by_recipe(recipe: Recipe, fitter: Fitter) -> Head:
    return fitter.fit(recipe)


def on_corrections_alone(recipe: Recipe, fitter: Fitter, data: Dataset | None = None) -> Head:
    """With no ordinary batches, which is the most weight that corrections can have."""
    data = data or fitter.data
    start = fitter.fit(WHITENING)
    batches = Batches(data, recipe.batch_size, recipe.seed)
    if not len(batches.corrected):
        return start
    inputs = start.project(data.features)
    projection = Projection(inputs.shape[1], recipe.width, start)
    optimiser = torch.optim.AdamW(projection.parameters(), recipe.learning_rate, fused=True)
    loss = Triplet(recipe)
    for _ in range(recipe.steps):
        embeddings = projection(torch.from_numpy(inputs[batches.corrections(inputs).ravel()]))
        optimiser.zero_grad()
        loss.on_given(*embeddings.chunk(3)).backward()
        optimiser.step()
    return projection.as_head()


def on_mined_confusions(recipe: Recipe, fitter: Fitter) -> Head:
    """As if every photo had been corrected, away from the other cat that is most like it before any training."""
    data = fitter.data
    vectors = data.starter.head(data.features) if data.starter else Head()(data.features)
    cosines = np.where(data.cats[:, None] == data.cats, -np.inf, vectors @ vectors.T)
    return on_corrections_alone(recipe, fitter, replace(data, not_cats=data.cats[cosines.argmax(1)]))


METHODS: dict[str, Method] = {
    "margin 0.2, the default": partial(by_recipe, Recipe(steps=STEPS)),
    "margin 0.8": partial(by_recipe, WIDE),
    "margin 0.8, no corrections": partial(by_recipe, WIDE.but(corrections=False)),
    "margin 0.8, corrections alone": partial(on_corrections_alone, WIDE),
    "margin 0.8, mined confusions": partial(on_mined_confusions, WIDE),
}


@dataclass(frozen=True)
class Moment:
    """A gallery to learn from, and photos that it has not seen."""

    enrolled: Dataset
    asked: Dataset
    confused: list[int]  # both cats of each mistake that was corrected in it


@dataclass(frozen=True)
class Outcomes:
    """One entry for each photo asked about in each moment."""

    cats: np.ndarray
    known: np.ndarray
    confused: np.ndarray
    first: np.ndarray  # its cat came first
    matched: np.ndarray


def is_mistake(question: Question) -> bool:
    """Another cat came first. For a new cat that cannot be helped, so there it takes a `match`."""
    if question.is_new:
        return question.answer.verdict == Verdict.MATCH
    return question.shown[0] != question.cat


def moments_of(questions: list[Question], data: Dataset, every: int) -> Iterator[Moment]:
    """The gallery as one run in `every` saw it, asked about all later photos. `data` is the gallery's at its end."""
    for last in sorted({question.learnt_from for question in questions})[::every]:
        yield from _moment(questions, data, is_enrolled=data.ids <= last)


def held_out_visits(questions: list[Question], data: Dataset) -> Iterator[Moment]:
    """The final gallery without a fifth of its visits, five times. It asks about more cats than `moments_of` can."""
    for fold in range(VISIT_FOLDS):
        yield from _moment(questions, data, is_enrolled=data.visits % VISIT_FOLDS != fold)


def _moment(questions: list[Question], data: Dataset, is_enrolled: np.ndarray) -> Iterator[Moment]:
    """Nothing if the gallery is too small to have been tuned."""
    enrolled = data.take(is_enrolled)
    if can_compare(enrolled):
        mistakes = [one for one in questions if one.sightings[0] in enrolled.ids and is_mistake(one)]
        yield Moment(enrolled, data.take(~is_enrolled), [cat for one in mistakes for cat in (one.cat, one.shown[0])])


def outcomes_of(methods: dict[str, Method], moments: list[Moment]) -> dict[str, Outcomes]:
    """Each method gets a judge of its own, from held-out cats, as it would on going live."""
    rows: dict[str, list[tuple[int, bool, bool, bool, bool]]] = {name: [] for name in methods}
    for moment in moments:
        data = moment.enrolled
        folds = split(data)
        fold_fitters = [Fitter(data.take(fold.train)) for fold in folds]
        fitter = Fitter(data)
        for name, method in methods.items():
            trials: list[Trial] = []
            for fold, head in zip(folds, map(method, fold_fitters), strict=True):
                trials += run_trials(head(data.features), data.who, fold.visits, references_of(data.starter, head))
            rows[name] += _ask(moment, method(fitter), calibrate(trials, data.starter, data.cat_count).judge)
    return {name: Outcomes(*map(np.array, zip(*own, strict=True))) for name, own in rows.items()}


def _ask(moment: Moment, head: Head, judge: Judge | None) -> Iterator[tuple[int, bool, bool, bool, bool]]:
    """Each photo by itself, in its colony. The fields are those of `Outcomes`."""
    enrolled, asked = moment.enrolled, moment.asked
    vectors = head(enrolled.features)
    collection = Collection(vectors.__getitem__, references_of(enrolled.starter, head), enrolled.who.roster())
    for row, query in enumerate(head(asked.features)[:, None]):
        search = Search(query, query @ vectors.T, enrolled.cats, collection)
        findings = search.findings(int(asked.colonies[row]), cat_found=bool(asked.cat_found[row]))
        decision = decide(findings, judge, Rule())
        cat = int(asked.cats[row])
        first = decision.suggestions[0].cat == cat
        yield cat, cat in enrolled.cats, cat in moment.confused, first, decision.verdict == Verdict.MATCH


def figures_of(outcomes: Outcomes) -> dict[str, np.ndarray]:
    """For each figure, 1 or 0 for the photos that it counts, and NaN for the others."""
    known, confused, first, matched = outcomes.known, outcomes.confused, outcomes.first, outcomes.matched
    return {
        "Top-1, confused cats": np.where(known & confused, first, np.nan),
        "Top-1, other cats": np.where(known & ~confused, first, np.nan),
        "Right `match`": np.where(known, first & matched, np.nan),
        "Strangers matched": np.where(~known, matched, np.nan),
    }


def gains(outcomes: Outcomes, over: Outcomes) -> dict[str, Estimate | None]:
    """Paired differences, with intervals by cat."""
    before = figures_of(over)
    return {name: estimate(after - before[name], over.cats) for name, after in figures_of(outcomes).items()}


def corrections_table(moments: list[Moment], methods: dict[str, Method] = METHODS) -> list[list[str]]:
    outcomes = outcomes_of({"whitening": partial(by_recipe, WHITENING), **methods}, moments)
    whitening = outcomes.pop("whitening")
    figures = figures_of(whitening)
    table = [
        ["Head", *figures],
        ["(cats)", *(str(len(np.unique(whitening.cats[np.isfinite(hits)]))) for hits in figures.values())],
        ["whitening", *(_share(estimate(hits, whitening.cats)) for hits in figures.values())],
    ]
    return table + [[name, *map(_points, gains(own, whitening).values())] for name, own in outcomes.items()]


def _share(share: Estimate | None) -> str:
    return f"{100 * share.value:.1f}" if share else ""


def _points(gain: Estimate | None) -> str:
    return f"{100 * gain.value:+.1f} ({100 * gain.low:+.1f}, {100 * gain.high:+.1f})" if gain else ""
