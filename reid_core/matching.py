"""From cosines with stored sightings to a ranking of cats, and the evidence for one of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reid_core.head import unit

BELOW_ANY_COSINE = -2
VISIT_SHARPNESS = 10.0  # a photo that scores 0.1 higher than another counts e times as much
NEIGHBOURS = 128  # photos of other cats that may explain a likeness
OWN_PHOTOS = 4  # photos of the cat itself that the query is compared with
RIDGE = 0.3  # keeps the neighbours from explaining everything
GAP_WEIGHT = 0.5  # of the lead, in distinctness
TELLING_GAP = 0.15  # a wider lead says only that the gallery has one cat of this kind
Vectors = Callable[[np.ndarray], np.ndarray]  # rows (K) to their embeddings (K, E)


@dataclass(frozen=True)
class Ranking:
    cats: np.ndarray  # (C,), best first
    scores: np.ndarray  # (C,)

    @property
    def first(self) -> int:
        return int(self.cats[0])

    def rank_of(self, cat: int) -> int:
        """From 1."""
        return int((self.cats == cat).argmax()) + 1

    def score_of(self, cat: int) -> float:
        return float(self.scores[self.cats == cat][0])


@dataclass(frozen=True)
class Evidence:
    """What speaks for one cat."""

    score: float
    gap: float | None  # its lead over the best other cat; None if there is no other
    distinctness: float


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


def weigh(
    cat: int, ranking: Ranking, queries: np.ndarray, cosines: np.ndarray, cats: np.ndarray, vectors: Vectors
) -> Evidence:
    """Distinctness is the likeness left once all that other cats can explain is taken from both sides.

    Two ginger cats with their heads down are alike in ways that the other ginger cats share. One cat is
    like itself in ways that they do not.
    """
    score = ranking.score_of(cat)
    rivals = ranking.scores[ranking.cats != cat]
    gap = score - float(rivals[0]) if len(rivals) else None

    nearness = cosines.mean(0)
    others = vectors(_nearest(nearness, (cats > 0) & (cats != cat), NEIGHBOURS))
    own = vectors(_nearest(nearness, cats == cat, OWN_PHOTOS))
    unexplained = _unexplained_by(others, np.concatenate([queries, own]))
    of_queries, of_own = np.split(unexplained, [len(queries)])
    likeness = float((of_queries @ of_own.T).mean())
    return Evidence(score, gap, likeness + GAP_WEIGHT * min(gap or 0, TELLING_GAP))


def _unexplained_by(others: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """What ridge regression on `others` (K, E) leaves of `vectors` (M, E), at length 1."""
    gram = others @ others.T + RIDGE * np.eye(len(others), dtype=np.float32)
    shares = np.linalg.solve(gram, others @ vectors.T)
    return unit(vectors - shares.T @ others)


def _nearest(nearness: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    rows = np.flatnonzero(among)
    if len(rows) <= count:
        return rows
    return rows[np.argpartition(-nearness[rows], count)[:count]]
