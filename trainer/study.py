"""Recipes tried on the same folds. Whatever is scored here was fitted on other cats."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reid_core.head import Head
from reid_core.metrics import Estimate, estimate
from reid_core.trials import ranks
from trainer.dataset import Dataset
from trainer.fitting import Fitter
from trainer.recipe import NO_HEAD, HeadKind, Recipe, Start
from trainer.results import Curves
from trainer.splits import Fold, split

CHECKPOINTS = 5
WATCHED_ROWS = 1500  # a gallery small enough to search at every checkpoint
WATCHED_QUERIES = 300


@dataclass(frozen=True)
class Outcome:
    recipe: Recipe
    heads: list[Head]  # one for each fold
    ranks: np.ndarray  # of the study's queries, among all cats
    unseen_ranks: np.ndarray  # of the same, among their fold's held-out cats
    steps: int | None  # where held-out cats say to stop


Watcher = Callable[[str, float, Curves | None], None]  # what is being done, how far it is, and the curves so far


def unwatched(stage: str, share: float, curves: Curves | None) -> None:
    """The watcher of callers who want none."""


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
        self.data, self.views, self.live, self.watch = data, views, live, watch
        self.folds = split(data, folds, seed)
        self.queries = np.array([row for fold in self.folds for row in fold.queries])
        self._fitters: dict[int, Fitter] = {}
        self._outcomes: dict[str, Outcome] = {}

    def outcome(self, recipe: Recipe) -> Outcome:
        if recipe.name not in self._outcomes:
            heads, steps = self._tuned(recipe) if recipe.head == HeadKind.PROJECTION else (self._fitted(recipe), None)
            among_all, among_unseen = [], []
            for fold, vectors in self.embeddings(heads):
                among_all.append(ranks(vectors, self.data.who, fold.queries))
                places = np.searchsorted(fold.held_out, fold.queries)
                among_unseen.append(ranks(vectors[fold.held_out], self.data.who.take(fold.held_out), places))
            outcome = Outcome(recipe, heads, np.concatenate(among_all), np.concatenate(among_unseen), steps)
            self._outcomes[recipe.name] = outcome
        return self._outcomes[recipe.name]

    def embeddings(self, heads: list[Head]) -> Iterator[tuple[Fold, np.ndarray]]:
        """Each fold, with all sightings as its head sees them."""
        vectors = None
        for fold, head in zip(self.folds, heads, strict=True):
            vectors = head(self.data.features) if vectors is None or head.weight is not None else vectors
            yield fold, vectors

    def within(self, found: np.ndarray, rank: int) -> Estimate | None:
        return estimate(np.where(np.isnan(found), np.nan, found <= rank), self.data.cats[self.queries])

    def gain(self, recipe: Recipe, over: Recipe) -> Estimate:
        """The paired difference in mean reciprocal rank, among held-out cats alone.

        Among all cats, a head would gain just by pushing the cats that it trained on out of everyone's way.
        """
        difference = 1 / self.outcome(recipe).unseen_ranks - 1 / self.outcome(over).unseen_ranks
        return estimate(difference, self.data.cats[self.queries]) or Estimate(0, 0, 0)

    def _fitter(self, number: int, recipe: Recipe) -> Fitter:
        if number not in self._fitters:
            train = self.folds[number].train
            # Pending photos stay out too: any of them may show a held-out cat.
            views = self.views and self.views.take(np.isin(self.views.cats, self.data.cats[train]))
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
        stops = sorted({max(1, round(recipe.steps * (n / CHECKPOINTS) ** 2)) for n in range(1, CHECKPOINTS + 1)})
        heads: list[list[Head]] = []
        merit = np.zeros((len(self.folds), len(stops)))
        curves = Curves()
        for number, fold in enumerate(self.folds):
            heads.append([])
            unseen = self.data.take(fold.held_out[:WATCHED_ROWS])
            seen = self.data.take(fold.train[: len(unseen)])
            for step in self._fitter(number, recipe).steps(recipe):
                if number == 0:
                    curves.loss.append(round(step.loss, 4))
                    curves.triplets.append(step.triplets)
                if step.number in stops:
                    heads[-1].append(step.projection.as_head())
                    held_out = _ranks_within(unseen, heads[-1][-1])
                    merit[number, stops.index(step.number)] = np.nansum(1 / held_out)
                    if number == 0:
                        curves.steps.append(step.number)
                        curves.train.append(_first(_ranks_within(seen, heads[-1][-1])))
                        curves.held_out.append(_first(held_out))
                self.watch(recipe.name, (number + step.number / recipe.steps) / len(self.folds), curves)
        chosen = (merit.sum(0) - merit).argmax(1)
        return [own[stop] for own, stop in zip(heads, chosen, strict=True)], stops[merit.sum(0).argmax()]


def _ranks_within(data: Dataset, head: Head) -> np.ndarray:
    return ranks(head(data.features), data.who, np.arange(0, len(data), 1 + len(data) // WATCHED_QUERIES))


def _first(found: np.ndarray) -> float:
    return round(float((found == 1).sum() / max(1, np.isfinite(found).sum())), 4)
