"""From cosines with stored sightings to a ranking of cats, and the evidence for the first of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reid_core.head import unit

VISIT_SHARPNESS = 10.0
NEIGHBOURS = 128
OWN_PHOTOS = 4
RIDGE = 0.3
GAP_WEIGHT = 0.5
TELLING_GAP = 0.15  # a wider lead says only that the gallery has one cat of this kind
Vectors = Callable[[np.ndarray], np.ndarray]  # rows (K) to their embeddings (K, E)


@dataclass(frozen=True)
class Ranking:
    cats: np.ndarray  # (C,), best first
    scores: np.ndarray  # (C,)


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
    slots = np.maximum(cats, 0)
    best = np.full((len(cosines), slots.max(initial=0) + 1), -2, np.float32)
    for photo, row in zip(best, cosines, strict=True):
        np.maximum.at(photo, slots, row)
    present = np.flatnonzero(best[0, 1:] > -2) + 1
    weights = np.exp(VISIT_SHARPNESS * best[:, present])
    scores = (weights * best[:, present]).sum(0) / weights.sum(0)
    order = np.argsort(-scores, kind="stable")
    return Ranking(present[order], scores[order])


def within_colony(ranking: Ranking, colony: Sequence[int] | np.ndarray) -> Ranking:
    """The ranking of a colony's cats alone. A colony with none gives the whole ranking."""
    keep = np.isin(ranking.cats, colony)
    return Ranking(ranking.cats[keep], ranking.scores[keep]) if keep.any() else ranking


def weigh(
    cat: int, ranking: Ranking, queries: np.ndarray, cosines: np.ndarray, cats: np.ndarray, vectors: Vectors
) -> Evidence:
    """Distinctness is the likeness left once all that other cats can explain is taken from both sides.

    Two ginger cats with their heads down are alike in ways that the other ginger cats share. One cat is
    like itself in ways that they do not.
    """
    score = float(ranking.scores[ranking.cats == cat][0])
    rivals = ranking.scores[ranking.cats != cat]
    gap = score - float(rivals[0]) if len(rivals) else None
    nearness = cosines.mean(0)
    others = vectors(_nearest(nearness, (cats > 0) & (cats != cat), NEIGHBOURS))
    both = np.concatenate([queries, vectors(_nearest(nearness, cats == cat, OWN_PHOTOS))])
    shares = np.linalg.solve(others @ others.T + RIDGE * np.eye(len(others), dtype=np.float32), others @ both.T)
    left = unit(both - shares.T @ others)
    likeness = float((left[: len(queries)] @ left[len(queries) :].T).mean())
    return Evidence(score, gap, likeness + GAP_WEIGHT * min(gap or 0, TELLING_GAP))


def _nearest(nearness: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    rows = np.flatnonzero(among)
    return rows if len(rows) <= count else rows[np.argpartition(-nearness[rows], count)[:count]]
