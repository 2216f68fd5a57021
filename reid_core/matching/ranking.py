"""From cosines with stored sightings to a ranking of cats, and the signals that speak for each."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from reid_core.matching.row_groups import places_within

BELOW_ANY_COSINE = -2
VISIT_SHARPNESS = 10.0  # a photo that scores 0.1 higher than another counts e times as much
PHOTOS_A_CAT = 4  # its photos that are most like the query stand for a cat
CROWD = 10  # photos of other cats that show how common a look is
Vectors = Callable[[np.ndarray], np.ndarray]  # rows (K) to their embeddings (K, E)


class Signal(IntEnum):
    """The columns of what the judge weighs. The last two are mean cosines with the nearest photos of other cats."""

    SCORE = 0
    MEAN_COSINE = 1
    LOG_PHOTOS = 2  # a cat with many photos has many chances of a high score
    CROWD_AT_CAT = 3
    CROWD_AT_PHOTO = 4


@dataclass(frozen=True)
class Ranking:
    cats: np.ndarray  # (C,), best first
    scores: np.ndarray  # (C,)

    def rank_of(self, cat: int) -> int:
        """From 1."""
        return int((self.cats == cat).argmax()) + 1


def rank_cats(cosines: np.ndarray, cats: np.ndarray) -> Ranking:
    """`cosines` is (P, N), for P photos of one visit; `cats` (N) is 0 or less for rows to leave out.

    A photo's score for a cat is its best cosine. A visit's is a mean of those that leans toward the highest,
    because a frame that shows only a back says little.
    """
    # Each cat's id is its column in `best`. Column 0 collects the rows that are left out.
    columns = np.maximum(cats, 0)
    best = np.full((len(cosines), columns.max(initial=0) + 1), BELOW_ANY_COSINE, np.float32)
    for photo_best, photo_cosines in zip(best, cosines, strict=True):
        np.maximum.at(photo_best, columns, photo_cosines)
    present = np.flatnonzero(best[0, 1:] > BELOW_ANY_COSINE) + 1
    weights = np.exp(VISIT_SHARPNESS * best[:, present])
    scores = (weights * best[:, present]).sum(0) / weights.sum(0)
    order = np.argsort(-scores, kind="stable")
    return Ranking(present[order], scores[order])


class Neighbourhood:
    """The photos near one question: a few of each `nearby` cat, and the reference cats of other galleries.

    Two ginger cats with their heads down are alike, and so are both to every other ginger cat. The reference cats show
    that even where a gallery has only one cat of a coat.
    """

    def __init__(
        self,
        queries: np.ndarray,
        cosines: np.ndarray,
        cats: np.ndarray,
        nearby: np.ndarray,
        vectors: Vectors,
        references: np.ndarray,
    ) -> None:
        rows = np.flatnonzero(np.isin(cats, nearby, kind="table"))
        nearness = cosines[:, rows].mean(0)
        order = np.lexsort((-nearness, cats[rows]))
        self._cats, starts, self._counts = np.unique(cats[rows[order]], return_index=True, return_counts=True)
        self._mean_cosines = np.add.reduceat(nearness[order], starts) / self._counts
        self._best_by_photo = np.maximum.reduceat(cosines[:, rows[order]], starts, axis=1)
        kept = rows[order[places_within(self._counts) < PHOTOS_A_CAT]]
        self._photo_cats = cats[kept]
        self._photos = vectors(kept)
        self._references = references.reshape(-1, queries.shape[1])
        self._query = queries.mean(0, keepdims=True)

    def signals(self, listed: Ranking) -> np.ndarray:
        """(S, signals), for S of the nearby cats."""
        places = np.searchsorted(self._cats, listed.cats)
        own = self._photo_cats == listed.cats[:, None]
        centres = (own / own.sum(1, keepdims=True)).astype(np.float32) @ self._photos
        signals = np.empty((len(places), len(Signal)), np.float32)
        signals[:, Signal.SCORE] = listed.scores
        signals[:, Signal.MEAN_COSINE] = self._mean_cosines[places]
        signals[:, Signal.LOG_PHOTOS] = np.log(self._counts[places])
        signals[:, Signal.CROWD_AT_CAT] = self._crowd(centres, own)
        signals[:, Signal.CROWD_AT_PHOTO] = self._crowd(self._query, own)
        return signals

    def weakest_scores(self, cats: np.ndarray) -> np.ndarray:
        """Each cat's score with the visit's photo that is least like it."""
        return self._best_by_photo[:, np.searchsorted(self._cats, cats)].min(0)

    def _crowd(self, points: np.ndarray, own: np.ndarray) -> np.ndarray:
        """`own` (S, K) marks each cat's photos. Where there are too few others, unrelated ones make up the number."""
        with_photos = np.where(own, BELOW_ANY_COSINE, points @ self._photos.T)
        with_references = np.broadcast_to(points @ self._references.T, (len(own), len(self._references)))
        cosines = np.hstack([with_photos, with_references, np.zeros((len(own), CROWD), np.float32)])
        return np.partition(cosines, -CROWD, axis=1)[:, -CROWD:].mean(1)
