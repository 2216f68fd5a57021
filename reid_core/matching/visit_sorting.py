"""Sorting one colony's unnamed photos into visits.

Time says how likely two photos are to show one cat, and likeness moves those odds. How far it may move them is measured
on the photos themselves: it tells much in a phone's album, and little at a feeder where every cat has its head down.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtri

from reid_core.matching.head import unit

# The log odds that two photos show one cat, by the seconds between them. These and the next were chosen on `street`,
# and on the phone sets with made-up times.
GAPS = (10, 60, 120, 300, 1800)
ODDS_AT_GAP = (3.5, 1.75, 0.5, -1.25, -5.0)
ODDS_WITHOUT_TIME = -8.0
LIKELIEST_NEIGHBOUR = 0.4  # the most that being the next file says
MOST_PAIRS_COUNTED = 9  # photos of one visit are near copies, so more pairs add no evidence

BURST_SECONDS = 20  # photos that follow each other this quickly nearly always show one cat
MOST_AT_ONE_TIME = 5  # more photos with one time mean a stopped clock, or the time of a download
DAY_SECONDS = 24 * 60 * 60
# What is assumed of cosines until a colony's own photos outweigh it.
USUAL_PAIRS = 10
USUAL_DEVIATION = 0.15
USUAL_SEPARATION = 4  # deviations between one cat's cosines and two cats'
# Bounds for a handful of photos, where those that are far apart may all show one cat.
HIGHEST_OTHER = 0.2
DEVIATIONS = (0.07, 0.2)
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
    """Photos of a burst stand for one cat. Those that are far apart stand for two, though a few of them show one."""
    one, other = np.random.default_rng(0).integers(len(vectors), size=(2, min(PAIRS_SAMPLED, len(vectors) ** 2)))
    is_far = (one != other) & ~(np.abs(seconds[one] - seconds[other]) <= GAPS[-1])
    usual = USUAL_DEVIATION * ndtri(np.linspace(0, 1, USUAL_PAIRS + 2)[1:-1])
    far = np.concatenate([np.einsum("ne,ne->n", vectors[one[is_far]], vectors[other[is_far]]), usual])
    low, middle, high = np.percentile(far, [25, 50, 75])
    others = min(float(middle), HIGHEST_OTHER)
    deviation = float(np.clip((high - low) / (2 * ndtri(0.75)), *DEVIATIONS))  # as if they were normal

    by_time = np.argsort(seconds)
    bursts = _with_next(vectors[by_time])[np.diff(seconds[by_time]) <= BURST_SECONDS]
    same = max(_blended_mean(bursts, others + USUAL_SEPARATION * deviation), others + LEAST_SEPARATION)
    same_variance = _blended_mean(np.square(bursts - same), deviation**2)
    return Cosines(same, others, (same_variance + deviation**2) / 2)


def _with_next(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ne,ne->n", vectors[:-1], vectors[1:])


def _blended_mean(values: np.ndarray, usual: float) -> float:
    return float((values.sum() + USUAL_PAIRS * usual) / (len(values) + USUAL_PAIRS))


def _neighbour_odds(undated: np.ndarray, cosines: Cosines) -> float:
    """The log odds that the next file shows the same cat. On a camera's card it often does, and in a heap not."""
    mean = _blended_mean(_with_next(undated), cosines.other)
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
