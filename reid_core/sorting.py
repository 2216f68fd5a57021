"""Sorting one colony's unnamed photos into visits.

Time says how likely two photos are to show one cat, and likeness moves those odds. How far it may move them is measured
on the photos themselves: it tells much in a phone's album, and little at a feeder where every cat has its head down.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from reid_core.head import unit

# The log odds that two photos show one cat, by the seconds between them. These and the next were chosen on `street`,
# and on the phone sets with made-up times.
GAPS = (10, 60, 120, 300, 1800)
ODDS_AT_GAP = (3.0, 1.5, 0.5, -1.0, -5.0)
ODDS_WITHOUT_TIME = -6.0
LIKELIEST_NEIGHBOUR = 0.4  # the most that being the next file says
MOST_PAIRS_COUNTED = 9  # photos of one visit are near copies, so more pairs add no evidence

BURST_SECONDS = 20  # photos that follow each other this quickly nearly always show one cat
MOST_AT_ONE_TIME = 5  # more photos with one time mean a stopped clock, or the time of a download
DAY_SECONDS = 24 * 60 * 60
# What is assumed of cosines until a colony's own photos outweigh it.
USUAL_SAME, USUAL_OTHER, USUAL_DEVIATION, USUAL_PAIRS = 0.4, 0.0, 0.15, 10
LEAST_SEPARATION = 0.1
PHOTOS_TO_CENTRE = 20  # with this many, half of what they all have in common is taken away
PAIRS_SAMPLED = 5000
BLOCK = 600  # photos that are compared all with all


@dataclass(frozen=True)
class Photos:
    """N photos, in the order of their files."""

    embeddings: np.ndarray  # (N, E)
    seconds: np.ndarray  # (N), by any one clock; NaN where there is none
    visits: np.ndarray  # (N): photos that share a number are together already
    pictures: np.ndarray  # (N): boxes that share a number are in one picture, and so are different cats


@dataclass(frozen=True)
class Cosines:
    """The mean cosine of one cat's photos and of two cats', and the variance around those."""

    same: float
    other: float
    variance: float

    def evidence(self, cosines: np.ndarray) -> np.ndarray:
        """In log odds for one cat, taking both kinds of cosine to be normally distributed."""
        return (self.same - self.other) / self.variance * (cosines - (self.same + self.other) / 2)


def sort_into_visits(photos: Photos) -> np.ndarray:
    """(N) labels. Photos that were together stay together."""
    seconds = _trusted(photos.seconds)
    vectors = unit(photos.embeddings - photos.embeddings.sum(0) / (len(seconds) + PHOTOS_TO_CENTRE))
    cosines = _measure(vectors, seconds)
    neighbour_odds = _neighbour_odds(vectors[np.isnan(seconds)], cosines)
    labels = photos.visits.copy()
    for rows in _blocks(seconds):
        odds = _odds_by_time(seconds[rows], neighbour_odds)
        evidence = cosines.evidence(vectors[rows] @ vectors[rows].T)
        evidence[photos.pictures[rows, None] == photos.pictures[rows]] = -np.inf
        for kept, absorbed in _joins(labels[rows], odds, evidence):
            labels[labels == absorbed] = kept
    return labels


def _trusted(seconds: np.ndarray) -> np.ndarray:
    """Without the times that many photos share, and those that are only a date."""
    _, slots, counts = np.unique(seconds, return_inverse=True, return_counts=True)
    return np.where((counts[slots] > MOST_AT_ONE_TIME) | (seconds % DAY_SECONDS == 0), np.nan, seconds)


def _measure(vectors: np.ndarray, seconds: np.ndarray) -> Cosines:
    """Photos of a burst stand for one cat, and photos that are far apart for two."""
    by_time = np.argsort(seconds)
    in_burst = np.diff(seconds[by_time]) <= BURST_SECONDS
    same, same_variance = _blended(_with_next(vectors[by_time])[in_burst], USUAL_SAME)
    one, other = np.random.default_rng(0).integers(len(vectors), size=(2, min(PAIRS_SAMPLED, len(vectors) ** 2 // 2)))
    is_far = (one != other) & ~(np.abs(seconds[one] - seconds[other]) <= GAPS[-1])
    far_cosines = np.einsum("ne,ne->n", vectors[one[is_far]], vectors[other[is_far]])
    others, other_variance = _blended(far_cosines, USUAL_OTHER)
    # Among a few photos, those that are far apart may well be one cat.
    others = min(others, same - LEAST_SEPARATION, USUAL_SAME / 2)
    return Cosines(same, others, (same_variance + other_variance) / 2)


def _with_next(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ne,ne->n", vectors[:-1], vectors[1:])


def _blended(cosines: np.ndarray, usual_mean: float) -> tuple[float, float]:
    """The mean and the variance."""
    count = len(cosines) + USUAL_PAIRS
    mean = (cosines.sum() + USUAL_PAIRS * usual_mean) / count
    return float(mean), float((np.square(cosines - mean).sum() + USUAL_PAIRS * USUAL_DEVIATION**2) / count)


def _neighbour_odds(undated: np.ndarray, cosines: Cosines) -> float:
    """The log odds that the next file shows the same cat. On a camera's card it often does, and in a heap not."""
    mean, _ = _blended(_with_next(undated), cosines.other)
    share = (mean - cosines.other) / (cosines.same - cosines.other)
    return max(ODDS_WITHOUT_TIME, float(logit(np.clip(share, 0, LIKELIEST_NEIGHBOUR))))


def _blocks(seconds: np.ndarray) -> Iterator[np.ndarray]:
    """The rows that may be joined: each run of dated photos with no long gap, and then the undated ones."""
    undated = np.flatnonzero(np.isnan(seconds))
    dated = np.argsort(seconds, kind="stable")[: len(seconds) - len(undated)]
    for run in [*np.split(dated, np.flatnonzero(np.diff(seconds[dated]) > GAPS[-1]) + 1), undated]:
        if len(run) > 1:
            yield from np.array_split(run, -(-len(run) // BLOCK))


def _odds_by_time(seconds: np.ndarray, neighbour_odds: float) -> np.ndarray:
    """(B, B) log odds, before anyone looks at the photos."""
    if np.isnan(seconds[0]):
        places = np.arange(len(seconds))
        return np.where(np.abs(places[:, None] - places) == 1, neighbour_odds, ODDS_WITHOUT_TIME)
    gaps = np.abs(seconds[:, None] - seconds)
    return np.where(gaps > GAPS[-1], -np.inf, np.interp(np.log1p(gaps), np.log1p(GAPS), ODDS_AT_GAP))


def _joins(labels: np.ndarray, odds: np.ndarray, evidence: np.ndarray) -> Iterator[tuple[int, int]]:
    """The labels to join, the likeliest pair first, while one cat is likelier than two.

    Two groups have the odds of their nearest photos, and the mean evidence of all their pairs. More pairs add weight
    only against one cat, since a coat that two cats share makes every pair alike.
    """
    names, slots, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    nearest = np.full((len(names), len(names)), -np.inf)
    totals = np.zeros_like(nearest)
    np.maximum.at(nearest, (slots[:, None], slots), odds)
    np.add.at(totals, (slots[:, None], slots), evidence)

    def score(group: int) -> np.ndarray:
        pairs = sizes * sizes[group]
        mean = totals[group] / pairs
        weight = np.where(mean < 0, np.sqrt(np.minimum(pairs, MOST_PAIRS_COUNTED)), 1)
        return nearest[group] + weight * mean

    scores = np.stack([score(group) for group in range(len(names))])
    while scores.max() > 0:
        kept, absorbed = np.unravel_index(scores.argmax(), scores.shape)
        yield names[kept], names[absorbed]
        sizes[kept] += sizes[absorbed]
        nearest[kept] = nearest[:, kept] = np.maximum(nearest[kept], nearest[absorbed])
        totals[kept] = totals[:, kept] = totals[kept] + totals[absorbed]
        totals[absorbed] = totals[:, absorbed] = scores[absorbed] = scores[:, absorbed] = -np.inf
        scores[kept] = scores[:, kept] = score(int(kept))
