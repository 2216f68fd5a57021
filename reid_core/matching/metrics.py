"""Figures with their uncertainty. Cats are resampled, not photos, because a cat's photos are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid_core.matching.trials import Identities, cosine_rows

RESAMPLES = 1000
INTERVAL = (0.025, 0.975)  # the quantiles that bound a 95% interval
IMPOSTORS = 200  # kept for each query
DECIMALS = 4
THRESHOLDS = 1000  # among which each resample chooses its own; their false-accept rates are about 1% apart


@dataclass(frozen=True)
class Estimate:
    """A figure, its 95% interval, and how much it rests on."""

    value: float
    low: float
    high: float
    queries: int
    cats: int


@dataclass(frozen=True)
class Pairs:
    """Cosines of pairs from different visits, and each query's average precision (NaN with no other visit)."""

    genuine: np.ndarray
    impostor: np.ndarray
    precision: np.ndarray
    genuine_cats: np.ndarray  # the query's cat, for each pair
    impostor_cats: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])})


def estimate(
    values: Sequence[float] | np.ndarray, cats: Sequence[int] | np.ndarray, weights: np.ndarray | None = None
) -> Estimate | None:
    """A mean. NaN values are left out; None if that leaves nothing."""
    numbers = np.asarray(values, float)
    known = np.isfinite(numbers)
    if not known.any():
        return None
    _, slots = np.unique(np.asarray(cats)[known], return_inverse=True)
    weighed = np.ones(len(slots)) if weights is None else weights[known]
    sums = np.bincount(slots, numbers[known] * weighed)
    counts = np.bincount(slots, weighed)
    draws = _draws(len(sums))
    low, high = np.quantile(sums[draws].sum(1) / counts[draws].sum(1), INTERVAL)
    return Estimate(rounded(sums.sum() / counts.sum()), rounded(low), rounded(high), int(known.sum()), len(sums))


def _draws(cats: int) -> np.ndarray:
    """(RESAMPLES, cats): the cats of each resample, drawn with replacement."""
    return np.random.default_rng(0).integers(cats, size=(RESAMPLES, cats))


def rounded(figure: float) -> float:
    """A figure as reports keep it."""
    return round(float(figure), DECIMALS)


def score_pairs(vectors: np.ndarray, who: Identities, rows: Sequence[int]) -> Pairs:
    chance = np.random.default_rng(0)
    genuine, impostor, precision = [], [], []
    for row, cosines in cosine_rows(vectors, rows):
        own, of_others = who.sides(row)
        same = np.sort(cosines[own])[::-1]
        others = np.sort(cosines[of_others])
        precision.append(_average_precision(same, others))
        genuine.append(same)
        impostor.append(others if len(others) <= IMPOSTORS else chance.choice(others, IMPOSTORS))
    cats = who.cats[list(rows)]
    return Pairs(
        genuine=np.concatenate(genuine),
        impostor=np.concatenate(impostor),
        precision=np.array(precision),
        genuine_cats=np.repeat(cats, [len(cosines) for cosines in genuine]),
        impostor_cats=np.repeat(cats, [len(cosines) for cosines in impostor]),
    )


def _average_precision(same: np.ndarray, others: np.ndarray) -> float:
    """From a query's cosines with its own cat, highest first, and with other cats, lowest first."""
    if not len(same):
        return np.nan
    hits = np.arange(1, len(same) + 1)
    others_ahead = len(others) - np.searchsorted(others, same)
    return float(np.mean(hits / (hits + others_ahead)))


def true_accept_rate(genuine: np.ndarray, impostor: np.ndarray, false_accept_rate: float) -> float:
    """The share of same-cat pairs above the cosine that lets that share of different-cat pairs through."""
    threshold = np.quantile(impostor, 1 - false_accept_rate, method="higher")
    return rounded((genuine > threshold).mean())


def true_accept_estimate(pairs: Pairs, false_accept_rate: float) -> Estimate | None:
    """`true_accept_rate` with an interval. Each resample sets its own threshold, since that is uncertain too."""
    if not len(pairs.genuine) or not len(pairs.impostor):
        return None
    highest_first = np.sort(pairs.impostor)[::-1]
    places = np.unique(np.geomspace(1, len(highest_first), THRESHOLDS).round().astype(int)) - 1
    thresholds = np.append(highest_first[places], -np.inf)  # every pair passes the last, which gives the totals
    cats = np.union1d(pairs.genuine_cats, pairs.impostor_cats)
    times_drawn = np.array([np.bincount(draw, minlength=len(cats)) for draw in _draws(len(cats))], float)
    true_accepts = times_drawn @ _passing(pairs.genuine, pairs.genuine_cats, cats, thresholds)
    false_accepts = times_drawn @ _passing(pairs.impostor, pairs.impostor_cats, cats, thresholds)

    allowed = false_accept_rate * (false_accepts[:, -1:] - 1)
    lowest_allowed = (false_accepts <= allowed).sum(1) - 1
    accepted = true_accepts[np.arange(RESAMPLES), lowest_allowed]
    totals = true_accepts[:, -1]
    low, high = np.quantile(accepted[totals > 0] / totals[totals > 0], INTERVAL)
    return Estimate(
        value=true_accept_rate(pairs.genuine, pairs.impostor, false_accept_rate),
        low=rounded(low),
        high=rounded(high),
        queries=int(np.isfinite(pairs.precision).sum()),
        cats=len(np.unique(pairs.genuine_cats)),
    )


def _passing(cosines: np.ndarray, their_cats: np.ndarray, cats: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """(cats, thresholds): how many of each cat's pairs lie above each threshold. The thresholds fall."""
    first_passed = np.searchsorted(-thresholds, -cosines, side="right")
    counts = np.zeros((len(cats), len(thresholds)))
    np.add.at(counts, (np.searchsorted(cats, their_cats), first_passed), 1)
    return counts.cumsum(1)
