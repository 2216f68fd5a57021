"""Recipes tried on the same folds. Whatever is scored here was fitted on other cats."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from reid_core.matching.head import Head
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.metrics import Estimate, estimate, rounded
from reid_core.matching.trials import ranks
from reid_core.matching.verdict import Rule
from trainer.dataset import Dataset
from trainer.evaluation.folds import Fold, by_visit, split
from trainer.evaluation.judged import Judged
from trainer.evaluation.results import Curves
from trainer.fitting import Fitter
from trainer.jobs.progress import Watcher, unwatched
from trainer.recipe import NO_HEAD, Recipe, Start

CHECKPOINTS = 5  # the steps at which training may stop
WATCHED_ROWS = 1500  # a gallery small enough to search at every checkpoint
WATCHED_QUERIES = 300
KEPT_EMBEDDING_BYTES = 256 * 2**20  # five folds of 26,000 sightings; a larger gallery computes them again


@dataclass(frozen=True)
class RecipeResult:
    recipe: Recipe
    heads: list[Head]  # one for each fold
    ranks: np.ndarray  # of the study's queries, among all cats
    unseen_ranks: np.ndarray  # of the same, among their fold's held-out cats
    steps: int | None  # where held-out cats say to stop
    curves: Curves | None = None
    seconds: float = 0
    judged: dict[Rule, Judged] = field(default_factory=dict)  # kept by `trainer.report.calibrated`


@dataclass(frozen=True)
class Checkpoint:
    head: Head
    merit: float  # the sum of reciprocal ranks among the fold's held-out cats


class Study:
    def __init__(
        self,
        data: Dataset,
        folds: int | list[Fold] = 5,
        seed: int = 0,
        *,
        views: Dataset | None = None,
        live: Recipe = NO_HEAD,
        watch: Watcher = unwatched,
    ) -> None:
        """`folds` is a split, or how many folds to make with `seed`."""
        self.data = data
        self.views = views
        self.live = live
        self.watch = watch
        self.folds = split(data, folds, seed) if isinstance(folds, int) else folds
        self.queries = np.array([row for fold in self.folds for row in fold.queries])
        self._fitters: dict[int, Fitter] = {}
        self._fitter_on_all = Fitter(data, views)
        self._outcomes: dict[tuple[str, int], RecipeResult] = {}
        self._embedded: tuple[list[Head], list[np.ndarray]] = [], []  # the last heads, and what they gave
        self._validation = self._validation_study()

    @property
    def chooser(self) -> "Study":
        """The study whose queries say where to stop, adjust the judge and decide which recipe is better."""
        return self._validation or self

    def _validation_study(self) -> "Study | None":
        """Each photo of the validation part is looked for among that part's other visits."""
        fold = self.folds[0]
        if fold.validation is None:
            return None
        data = replace(self.data, in_gallery=np.isin(np.arange(len(self.data)), fold.validation))
        own = Fold(fold.train, fold.validation, by_visit(data, fold.validation), is_validation=True)
        return Study(data, [own], views=self.views, live=self.live, watch=self.watch)

    def outcome(self, recipe: Recipe) -> RecipeResult:
        key = recipe.name, recipe.seed
        if key not in self._outcomes:
            self._outcomes[key] = self._try(recipe)
        return self._outcomes[key]

    def forget(self, recipe: Recipe) -> None:
        """Free a recipe's heads, so that a long experiment's memory does not grow."""
        self._outcomes.pop((recipe.name, recipe.seed), None)
        if self._validation:
            self._validation.forget(recipe)

    def fit_on_all(self, recipe: Recipe) -> Head:
        """On every cat, for as many steps as held-out cats chose."""
        return self._ready(self._fitter_on_all, recipe).fit(recipe, self.outcome(recipe).steps)

    def embeddings(self, heads: list[Head]) -> Iterator[tuple[Fold, np.ndarray]]:
        """Each fold, with all sightings as its head sees them."""
        if self._embedded[0] is not heads:
            self._embedded = heads, []
        kept = self._embedded[1]
        vectors = None
        for number, (fold, head) in enumerate(zip(self.folds, heads, strict=True)):
            if number < len(kept):
                vectors = kept[number]
            elif vectors is None or (head.is_fitted and head is not heads[number - 1]):  # else it sees the same
                vectors = head(self.data.features)
            if number == len(kept) and vectors.nbytes * (number + 1) <= KEPT_EMBEDDING_BYTES:
                kept.append(vectors)
            yield fold, vectors

    def within(self, found: np.ndarray, rank: int) -> Estimate | None:
        """The share of queries whose own cat is among the first `rank`. `found` has a rank, or NaN, for each."""
        hits = np.where(np.isnan(found), np.nan, found <= rank)
        return estimate(hits, self.data.cats[self.queries])

    def gain(self, recipe: Recipe, over: Recipe, other: "Study | None" = None) -> Estimate:
        """The paired difference in mean reciprocal rank, among held-out cats alone.

        Among all cats, a head would gain just by pushing the cats that it trained on out of everyone's way.
        `over` is tried in this study, or in an `other` with the same labels and folds.
        """
        return self.gain_over(recipe, (other or self).reciprocal_ranks(over))

    def gain_over(self, recipe: Recipe, reciprocal_ranks: np.ndarray) -> Estimate:
        difference = self.reciprocal_ranks(recipe) - reciprocal_ranks
        return estimate(difference, self.data.cats[self.chooser.queries]) or Estimate(0, 0, 0, queries=0, cats=0)

    def reciprocal_ranks(self, recipe: Recipe) -> np.ndarray:
        return 1 / self.chooser.outcome(recipe).unseen_ranks

    def _try(self, recipe: Recipe) -> RecipeResult:
        started = time.monotonic()
        steps = curves = None
        if self._validation:
            chosen = self._validation.outcome(recipe)
            heads, steps, curves = chosen.heads, chosen.steps, chosen.curves
        elif recipe.head == HeadKind.PROJECTION:
            curves = Curves(recipe=recipe.name)
            heads, steps = self._tuned(recipe, curves)
        else:
            heads = self._fitted(recipe)
        among_all, among_unseen = [], []
        for fold, vectors in self.embeddings(heads):
            among_all.append(ranks(vectors, self.data.who, fold.queries))
            places = np.searchsorted(fold.held_out, fold.queries)
            among_unseen.append(ranks(vectors[fold.held_out], self.data.who.take(fold.held_out), places))
        seconds = time.monotonic() - started
        return RecipeResult(
            recipe, heads, np.concatenate(among_all), np.concatenate(among_unseen), steps, curves, seconds
        )

    def _fitter(self, number: int, recipe: Recipe) -> Fitter:
        if number not in self._fitters:
            train = self.folds[number].train
            # Pending photos stay out too: any of them may show a held-out cat.
            views = self.views.take(np.isin(self.views.cats, self.data.cats[train])) if self.views else None
            self._fitters[number] = Fitter(self.data, views, rows=train)
        return self._ready(self._fitters[number], recipe)

    def _ready(self, fitter: Fitter, recipe: Recipe) -> Fitter:
        if recipe.start == Start.LIVE and fitter.live is None:
            # The live head has seen every cat, so its recipe is fitted again on the fitter's own.
            fitter.live = fitter.fit(self.live)
        return fitter

    def _fitted(self, recipe: Recipe) -> list[Head]:
        heads = []
        for number in range(len(self.folds)):
            self.watch(recipe.name, number / len(self.folds), None)
            heads.append(self._fitter(number, recipe).fit(recipe))
        return heads

    def _tuned(self, recipe: Recipe, curves: Curves) -> tuple[list[Head], int]:
        """Each fold stops where the other folds' cats say, so that its own cats do not choose their best moment."""
        stops = _stops(recipe.steps)
        by_fold = [self._train_fold(number, recipe, stops, curves) for number in range(len(self.folds))]
        merit = np.array([[checkpoint.merit for checkpoint in checkpoints] for checkpoints in by_fold])
        if len(by_fold) == 1:  # with no validation part, nothing may say where to stop, so it takes every step
            stop = merit.argmax() if self.folds[0].is_validation else -1
            return [by_fold[0][stop].head], stops[stop]
        overall = merit.sum(0)
        best_for_other_folds = (overall - merit).argmax(1)
        heads = [checkpoints[best].head for checkpoints, best in zip(by_fold, best_for_other_folds, strict=True)]
        return heads, stops[overall.argmax()]

    def _train_fold(self, number: int, recipe: Recipe, stops: list[int], curves: Curves) -> list[Checkpoint]:
        """One checkpoint for each of `stops`. The first fold also fills in `curves`."""
        fold = self.folds[number]
        unseen = self.data.take(fold.held_out[:WATCHED_ROWS])
        seen = replace(self.data.take(fold.train[: len(unseen)]), in_gallery=None)
        draws_curves = number == 0
        checkpoints = []
        for step in self._fitter(number, recipe).steps(recipe):
            if draws_curves:
                curves.loss.append(rounded(step.loss))
                curves.triplets.append(step.triplets)
            if step.number in stops:
                head = step.projection.as_head()
                held_out = _ranks_within(unseen, head)
                checkpoints.append(Checkpoint(head, np.nansum(1 / held_out)))
                if draws_curves:
                    curves.steps.append(step.number)
                    curves.train.append(_rank1(_ranks_within(seen, head)))
                    curves.held_out.append(_rank1(held_out))
            self.watch(recipe.name, (number + step.number / recipe.steps) / len(self.folds), curves)
        return checkpoints


def _stops(steps: int) -> list[int]:
    """Spaced by squares, so closer together early on: for 150 steps they are 6, 24, 54, 96 and 150."""
    shares = [(number / CHECKPOINTS) ** 2 for number in range(1, CHECKPOINTS + 1)]
    return sorted({max(1, round(steps * share)) for share in shares})


def _ranks_within(data: Dataset, head: Head) -> np.ndarray:
    """The ranks of up to WATCHED_QUERIES evenly spaced rows, among `data` alone."""
    every = 1 + len(data) // WATCHED_QUERIES
    return ranks(head(data.features), data.who, np.arange(0, len(data), every))


def _rank1(found: np.ndarray) -> float:
    return rounded((found == 1).sum() / max(1, np.isfinite(found).sum()))
