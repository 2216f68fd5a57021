"""Figures with their uncertainty. Cats are resampled, not photos, because a cat's photos are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid_core.trials import Identities, cosine_rows

RESAMPLES = 1000
IMPOSTORS = 200  # kept for each query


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
    slots = np.unique(np.asarray(cats)[known], return_inverse=True)[1]
    sums, counts = np.bincount(slots, numbers[known]), np.bincount(slots)
    draws = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.quantile(sums[draws].sum(1) / counts[draws].sum(1), [0.025, 0.975])
    return Estimate(*(round(float(number), 4) for number in (sums.sum() / counts.sum(), low, high)))


def score_pairs(vectors: np.ndarray, who: Identities, rows: Sequence[int]) -> Pairs:
    chance = np.random.default_rng(0)
    genuine, impostor, precision = [], [], []
    for row, cosines in cosine_rows(vectors, rows):
        own = who.cats == who.cats[row]
        same, others = -np.sort(-cosines[own & (who.visits != who.visits[row])]), np.sort(cosines[~own])
        hits = np.arange(1, len(same) + 1)
        precision.append(np.mean(hits / (hits + len(others) - np.searchsorted(others, same))) if len(same) else np.nan)
        genuine.append(same)
        impostor.append(others if len(others) <= IMPOSTORS else chance.choice(others, IMPOSTORS))
    return Pairs(np.concatenate(genuine), np.concatenate(impostor), np.array(precision))


def true_accept_rate(genuine: np.ndarray, impostor: np.ndarray, false_accept_rate: float) -> float:
    """The share of same-cat pairs above the cosine that lets that share of different-cat pairs through."""
    return round(float((genuine > np.quantile(impostor, 1 - false_accept_rate, method="higher")).mean()), 4)
