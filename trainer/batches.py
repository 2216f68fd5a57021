"""Which sightings meet in a training step."""

import numpy as np

from reid_core.head import unit
from trainer.dataset import Dataset

PHOTOS_A_CAT = 4
CORRECTIONS_A_STEP = 16


class Batches:
    """Every cat takes its turn, with up to four of its photos and none twice, however few it has."""

    def __init__(self, data: Dataset, size: int, seed: int) -> None:
        self.data, self.size, self.chance = data, size, np.random.default_rng(seed)
        cats, self.labels, counts = np.unique(data.cats, return_inverse=True, return_counts=True)
        self.rows = dict(zip(cats.tolist(), np.split(np.argsort(data.cats), counts.cumsum()[:-1]), strict=True))
        self.queue: list[int] = []
        has_pair = counts[self.labels] > 1
        self.corrected = np.flatnonzero(np.isin(data.not_cats, cats) & (data.not_cats != data.cats) & has_pair)

    def next(self) -> np.ndarray:
        chosen: dict[int, np.ndarray] = {}
        each, taken = min(PHOTOS_A_CAT, self.size // 2), 0
        while taken < self.size and len(chosen) < len(self.rows):
            self.queue = self.queue or self.chance.permutation(list(self.rows)).tolist()
            if (cat := self.queue.pop()) not in chosen:
                chosen[cat] = self.chance.permutation(self.rows[cat])[: min(each, self.size - taken)]
                taken += len(chosen[cat])
        return np.concatenate(list(chosen.values()))

    def corrections(self, inputs: np.ndarray) -> np.ndarray:
        """(3, K) rows: corrected sightings, another photo of their cat, and the wrong cat's most deceptive photo."""
        triplets = []
        for row in self.chance.permutation(self.corrected)[:CORRECTIONS_A_STEP]:
            own, wrong = self.rows[self.data.cats[row]], self.rows[self.data.not_cats[row]][-64:]
            other_visits = own[self.data.visits[own] != self.data.visits[row]]
            positive = self.chance.choice(other_visits if len(other_visits) else own[own != row])
            triplets.append((row, positive, wrong[(unit(inputs[wrong]) @ inputs[row]).argmax()]))
        return np.array(triplets, int).reshape(-1, 3).T
