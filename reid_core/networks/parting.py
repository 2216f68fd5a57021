"""Parting two cats that touch. A small head says, for each patch, where the centre of its own cat lies.

One cat's patches all point to one place, and two cats' to two. benchmarks/fit_finder/parting.py fits the head.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HEAD_FILE = Path(__file__).with_name("parting.safetensors")
FEWEST_PATCHES = 8  # fewer cannot show two cats
SMALLEST_PART = 0.15  # of the patches
LEAST_GAP = 0.35  # between the two centres, as a share of the side of a square as large as both cats
ROUNDS = 8


def positions(patches: int) -> np.ndarray:
    """(patches, 2): the row and column of each patch's middle, from -2 to 2."""
    side = math.isqrt(patches)
    return ((np.indices((side, side)).reshape(2, -1).T + 0.5) / side * 4 - 2).astype(np.float32)


@dataclass(frozen=True)
class Parting:
    """Two layers, from a patch's token and position to the way from there to its cat's centre."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    out: np.ndarray
    out_bias: np.ndarray

    def centres(self, tokens: np.ndarray) -> np.ndarray:
        places = positions(len(tokens))
        hidden = np.hstack([tokens, places]) @ self.hidden + self.hidden_bias
        return places + hidden.clip(0) @ self.out + self.out_bias

    def first_cat(self, tokens: np.ndarray, is_cat: np.ndarray) -> np.ndarray | None:
        """Which patches are nearer to the first of two cats; None if those that `is_cat` marks show only one."""
        if is_cat.sum() < FEWEST_PATCHES:
            return None
        centres = self.centres(tokens)
        own = centres[is_cat]
        around_mean = own - own.mean(0)
        is_first = around_mean @ np.linalg.svd(around_mean, full_matrices=False).Vh[0] > 0
        for _ in range(ROUNDS):  # k-means, from a cut across their longest axis
            if not SMALLEST_PART < is_first.mean() < 1 - SMALLEST_PART:
                return None
            first, second = np.median(own[is_first], 0), np.median(own[~is_first], 0)
            is_nearer = np.linalg.norm(centres - first, axis=1) < np.linalg.norm(centres - second, axis=1)
            is_first = is_nearer[is_cat]
        side_of_both = 4 * is_cat.mean() ** 0.5
        return is_nearer if np.linalg.norm(first - second) > LEAST_GAP * side_of_both else None
