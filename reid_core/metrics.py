"""Figures with their uncertainty. Cats are resampled, not photos, because a cat's photos are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid_core.trials import Identities, cosine_rows

RESAMPLES = 1000
INTERVAL = (0.025, 0.975)  # the quantiles that bound a 95% interval
IMPOSTORS = 200  # kept for each query
DECIMALS = 4


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Pairs:
    """Cosines of pairs from different visits, and each query's average precision (NaN with no other visit)."""

    genuine: np.ndarray
    impostor: np.ndarray
    precision: np.ndarray


def estimate(values: Sequence[float] | np.ndarray, cats: Sequence[int] | np.ndarray) -> Estimate | None:
    """NaN values are left out; None if that leaves nothing."""
    numbers = np.asarray(values, float)
    known = np.isfinite(numbers)
    if not known.any():
        return None
    _, slots = np.unique(np.asarray(cats)[known], return_inverse=True)
    sums = np.bincount(slots, numbers[known])
    counts = np.bincount(slots)
    draws = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.quantile(sums[draws].sum(1) / counts[draws].sum(1), INTERVAL)
    return Estimate(rounded(sums.sum() / counts.sum()), rounded(low), rounded(high))


def rounded(figure: float) -> float:
    """A figure as reports keep it."""
    return round(float(figure), DECIMALS)


def score_pairs(vectors: np.ndarray, who: Identities, rows: Sequence[int]) -> Pairs:
    chance = np.random.default_rng(0)
    genuine, impostor, precision = [], [], []
    for row, cosines in cosine_rows(vectors, rows):
        own = who.cats == who.cats[row]
        same = np.sort(cosines[own & (who.visits != who.visits[row])])[::-1]
        others = np.sort(cosines[~own])
        precision.append(_average_precision(same, others))
        genuine.append(same)
        impostor.append(others if len(others) <= IMPOSTORS else chance.choice(others, IMPOSTORS))
    return Pairs(np.concatenate(genuine), np.concatenate(impostor), np.array(precision))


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
