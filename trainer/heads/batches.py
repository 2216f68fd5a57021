"""Which sightings meet in a training step."""

import numpy as np

from reid_core.matching.head import unit
from trainer.dataset import Dataset

PHOTOS_A_CAT = 4
CORRECTIONS_A_STEP = 16
MOST_NEGATIVES = 64  # of the wrong cat's photos that are searched, so that a step's cost is bounded


class Batches:
    """Every cat takes its turn, with up to four of its photos and none twice, however few it has."""

    def __init__(self, data: Dataset, size: int, seed: int) -> None:
        self.data = data
        self.size = size
        self.chance = np.random.default_rng(seed)
        cats, labels, counts = np.unique(data.cats, return_inverse=True, return_counts=True)
        self.labels = labels  # each row's cat, numbered from 0 as the losses need
        rows_cat_by_cat = np.split(np.argsort(data.cats), counts.cumsum()[:-1])
        self.rows_of = dict(zip(cats.tolist(), rows_cat_by_cat, strict=True))
        self.queue: list[int] = []  # the cats that have not had their turn in this round
        has_wrong_cat = np.isin(data.not_cats, cats) & (data.not_cats != data.cats)
        has_pair = counts[labels] > 1
        self.corrected = np.flatnonzero(has_wrong_cat & has_pair)

    def next(self) -> np.ndarray:
        """The rows of the next batch."""
        chosen: dict[int, np.ndarray] = {}
        each = min(PHOTOS_A_CAT, self.size // 2)  # so that even the smallest batch has two cats
        room = self.size
        while room and len(chosen) < len(self.rows_of):
            cat = self._next_cat()
            if cat not in chosen:
                chosen[cat] = self.chance.permutation(self.rows_of[cat])[: min(each, room)]
                room -= len(chosen[cat])
        return np.concatenate(list(chosen.values()))

    def corrections(self, inputs: np.ndarray) -> np.ndarray:
        """(3, K) rows: corrected sightings, another photo of their cat, and the wrong cat's most deceptive photo."""
        anchors = self.chance.permutation(self.corrected)[:CORRECTIONS_A_STEP]
        positives = [self._positive(row) for row in anchors]
        negatives = [self._negative(row, inputs) for row in anchors]
        return np.array([anchors, positives, negatives], int)

    def _next_cat(self) -> int:
        if not self.queue:
            self.queue = self.chance.permutation(list(self.rows_of)).tolist()
        return self.queue.pop()

    def _positive(self, row: int) -> int:
        """Another photo of the row's cat, from another visit if it has one."""
        own = self.rows_of[self.data.cats[row]]
        other_visits = own[self.data.visits[own] != self.data.visits[row]]
        return self.chance.choice(other_visits if len(other_visits) else own[own != row])

    def _negative(self, row: int, inputs: np.ndarray) -> int:
        wrong = self.rows_of[self.data.not_cats[row]][-MOST_NEGATIVES:]
        likeness = unit(inputs[wrong]) @ inputs[row]
        return wrong[likeness.argmax()]
