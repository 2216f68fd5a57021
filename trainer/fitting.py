"""From a recipe and labels to a head."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from reid_core.errors import NabiError
from reid_core.matching.head import Head
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.starter import Starter
from trainer.dataset import Dataset
from trainer.evaluation.folds import TooLittleData
from trainer.heads.whitening import fit_whitening
from trainer.recipe import Recipe, Start

if TYPE_CHECKING:
    from trainer.heads.projection import Step

KEPT_WHITENINGS = 6  # each takes 5 MB, and an experiment with many widths has one for each


@dataclass
class Fitter:
    """Fits heads on one set of cats. Recipes that start from the same whitening share it."""

    data: Dataset
    views: Dataset | None = None
    live: Head | None = None  # what `start=live` starts from
    rows: np.ndarray | None = None  # the part of `data` to learn from; by default all

    def __post_init__(self) -> None:
        self._whitenings: dict[tuple[object, ...], Head] = {}

    def fit(self, recipe: Recipe, steps: int | None = None) -> Head:
        """`steps` stops a projection early."""
        if recipe.head == HeadKind.NONE:
            return Head()
        if recipe.head == HeadKind.STARTER:
            return self._starter().head
        if recipe.head == HeadKind.WHITENING:
            return self._whitening(recipe)
        *_, last = islice(self.steps(recipe), steps)
        return last.projection.as_head()

    def steps(self, recipe: Recipe) -> Iterator["Step"]:
        from trainer.heads.projection import (
            train_projection,  # whitening and calibration do without torch's import time
        )

        data = self._taught_by(recipe)
        _require_pairs(data)
        return train_projection(data, recipe, self._start(recipe))

    def _start(self, recipe: Recipe) -> Head | None:
        """None for random weights. With no live head to go on from, `start=live` starts from whitening."""
        if recipe.start == Start.RANDOM:
            return None
        if recipe.start == Start.LIVE and self.live and self.live.is_fitted:
            return self.live
        return self._whitening(recipe)

    def _whitening(self, recipe: Recipe) -> Head:
        key = recipe.width, recipe.shrinkage, recipe.self_supervised
        if key not in self._whitenings:
            if len(self._whitenings) == KEPT_WHITENINGS:
                self._whitenings.popitem()
            starter = self.data.starter
            data = self._taught_by(recipe)
            if starter is None:
                _require_pairs(data)
            experience = starter.experience if starter else None
            self._whitenings[key] = fit_whitening(data, experience, recipe.width, recipe.shrinkage)
        return self._whitenings[key]

    def _taught_by(self, recipe: Recipe) -> Dataset:
        data = self.data if self.rows is None else self.data.take(self.rows)
        if recipe.self_supervised and self.views:
            data = replace(data, in_gallery=None).joined(self.views)
        return data

    def _starter(self) -> Starter:
        if self.data.starter is None:
            raise NabiError("Nabi ships no head for this backbone.")
        return self.data.starter


def _require_pairs(data: Dataset) -> None:
    _, counts = np.unique(data.cats, return_counts=True)
    if len(counts) < 2 or counts.max() < 2:
        raise TooLittleData("Fitting a head takes two named cats, and two photos of at least one of them.")


def fit(data: Dataset, recipe: Recipe) -> Head:
    return Fitter(data).fit(recipe)
