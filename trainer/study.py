"""Recipes tried on the same folds. Whatever is scored here was fitted on other cats."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reid_core.head import Head
from reid_core.head_kinds import HeadKind
from reid_core.metrics import Estimate, estimate, rounded
from reid_core.trials import ranks
from trainer.dataset import Dataset
from trainer.fitting import Fitter
from trainer.progress import Watcher, unwatched
from trainer.recipe import NO_HEAD, Recipe, Start
from trainer.results import Curves
from trainer.splits import Fold, split

CHECKPOINTS = 5  # the steps at which training may stop
WATCHED_ROWS = 1500  # a gallery small enough to search at every checkpoint
WATCHED_QUERIES = 300


@dataclass(frozen=True)
class Outcome:
    recipe: Recipe
    heads: list[Head]  # one for each fold
    ranks: np.ndarray  # of the study's queries, among all cats
    unseen_ranks: np.ndarray  # of the same, among their fold's held-out cats
    steps: int | None  # where held-out cats say to stop


@dataclass(frozen=True)
class Checkpoint:
    head: Head
    merit: float  # the sum of reciprocal ranks among the fold's held-out cats


class Study:
    def __init__(
        self,
        data: Dataset,
        folds: int = 5,
        seed: int = 0,
        *,
        views: Dataset | None = None,
        live: Recipe = NO_HEAD,
        watch: Watcher = unwatched,
    ) -> None:
        self.data = data
        self.views = views
        self.live = live
        self.watch = watch
        self.folds = split(data, folds, seed)
        self.queries = np.array([row for fold in self.folds for row in fold.queries])
        self._fitters: dict[int, Fitter] = {}
        self._outcomes: dict[str, Outcome] = {}

    def outcome(self, recipe: Recipe) -> Outcome:
        if recipe.name not in self._outcomes:
            self._outcomes[recipe.name] = self._try(recipe)
        return self._outcomes[recipe.name]

    def embeddings(self, heads: list[Head]) -> Iterator[tuple[Fold, np.ndarray]]:
        """Each fold, with all sightings as its head sees them."""
        vectors = None
        for fold, head in zip(self.folds, heads, strict=True):
            if vectors is None or head.is_fitted:  # with no head, every fold sees the same
                vectors = head(self.data.features)
            yield fold, vectors

    def within(self, found: np.ndarray, rank: int) -> Estimate | None:
        """The share of queries whose own cat is among the first `rank`. `found` has a rank, or NaN, for each."""
        hits = np.where(np.isnan(found), np.nan, found <= rank)
        return estimate(hits, self.data.cats[self.queries])

    def gain(self, recipe: Recipe, over: Recipe) -> Estimate:
        """The paired difference in mean reciprocal rank, among held-out cats alone.

        Among all cats, a head would gain just by pushing the cats that it trained on out of everyone's way.
        """
        difference = 1 / self.outcome(recipe).unseen_ranks - 1 / self.outcome(over).unseen_ranks
        return estimate(difference, self.data.cats[self.queries]) or Estimate(0, 0, 0)

    def _try(self, recipe: Recipe) -> Outcome:
        steps = None
        if recipe.head == HeadKind.PROJECTION:
            heads, steps = self._tuned(recipe)
        else:
            heads = self._fitted(recipe)
        among_all, among_unseen = [], []
        for fold, vectors in self.embeddings(heads):
            among_all.append(ranks(vectors, self.data.who, fold.queries))
            places = np.searchsorted(fold.held_out, fold.queries)
            among_unseen.append(ranks(vectors[fold.held_out], self.data.who.take(fold.held_out), places))
        return Outcome(recipe, heads, np.concatenate(among_all), np.concatenate(among_unseen), steps)

    def _fitter(self, number: int, recipe: Recipe) -> Fitter:
        if number not in self._fitters:
            train = self.folds[number].train
            # Pending photos stay out too: any of them may show a held-out cat.
            views = self.views.take(np.isin(self.views.cats, self.data.cats[train])) if self.views else None
            self._fitters[number] = Fitter(self.data, views, rows=train)
        fitter = self._fitters[number]
        if recipe.start == Start.LIVE and fitter.live is None:
            # The live head has seen every cat, so its recipe is fitted again on this fold's.
            fitter.live = fitter.fit(self.live)
        return fitter

    def _fitted(self, recipe: Recipe) -> list[Head]:
        heads = []
        for number in range(len(self.folds)):
            self.watch(recipe.name, number / len(self.folds), None)
            heads.append(self._fitter(number, recipe).fit(recipe))
        return heads

    def _tuned(self, recipe: Recipe) -> tuple[list[Head], int]:
        """Each fold stops where the other folds' cats say, so that its own cats do not choose their best moment."""
        stops = _stops(recipe.steps)
        curves = Curves()
        by_fold = [self._train_fold(number, recipe, stops, curves) for number in range(len(self.folds))]
        merit = np.array([[checkpoint.merit for checkpoint in checkpoints] for checkpoints in by_fold])
        overall = merit.sum(0)
        best_for_other_folds = (overall - merit).argmax(1)
        heads = [checkpoints[best].head for checkpoints, best in zip(by_fold, best_for_other_folds, strict=True)]
        return heads, stops[overall.argmax()]

    def _train_fold(self, number: int, recipe: Recipe, stops: list[int], curves: Curves) -> list[Checkpoint]:
        """One checkpoint for each of `stops`. The first fold also fills in `curves`."""
        fold = self.folds[number]
        unseen = self.data.take(fold.held_out[:WATCHED_ROWS])
        seen = self.data.take(fold.train[: len(unseen)])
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
