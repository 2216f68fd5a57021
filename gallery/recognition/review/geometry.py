"""The arithmetic behind the review queues. Nothing here holds a matrix of all sightings against all."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.linalg import svds

from gallery.recognition.index import Embedded
from reid_core.matching.head import unit
from reid_core.matching.ranking import BELOW_ANY_COSINE
from reid_core.matching.row_groups import group_means

BLOCK = 1024
MOST_POSES = 3
CATS_A_POSE = 10  # with fewer cats than this for each direction, the directions would be single cats' faults
POSE_TOLERANCE = 0.1  # rough directions do as well as exact ones, in half the time
TINY = 1e-6


@dataclass(frozen=True)
class Totals:
    """Each cat's id (C), the sum of its embeddings (C, E) and their number (C); `slot` (N) is each row's place."""

    cats: np.ndarray
    sums: np.ndarray
    counts: np.ndarray
    slot: np.ndarray

    @classmethod
    def of(cls, named: Embedded) -> "Totals":
        cats, counts = np.unique(named.cats, return_counts=True)
        means, slot = group_means(named.vectors, named.cats)
        return cls(cats, means * counts[:, None].astype(np.float32), counts, slot)

    def fit(self, named: Embedded) -> np.ndarray:
        """(N): each sighting's cosine with the centre of its cat's other sightings; NaN where there are none."""
        with_own_sum = np.empty(len(self.slot), np.float32)
        for start in range(0, len(self.slot), BLOCK):
            rows = slice(start, start + BLOCK)
            with_own_sum[rows] = np.einsum("ne,ne->n", named.vectors[rows], self.sums[self.slot[rows]])
        # For a sum S that includes the unit vector v, the rest is S - v, and |S - v|² = |S|² - 2 v·S + 1.
        squared_sums = (self.sums**2).sum(1)[self.slot]
        length_of_rest = np.sqrt(np.maximum(squared_sums - 2 * with_own_sum + 1, TINY))
        return np.where(self.counts[self.slot] > 1, (with_own_sum - 1) / length_of_rest, np.nan)


def mean_pair_cosine(sums: np.ndarray, counts: np.ndarray | int) -> np.ndarray:
    """The mean cosine between the unit vectors of a group, from their sum (..., E) and their number (...)."""
    pairs = np.maximum(counts * (counts - 1), 1)
    return ((sums**2).sum(-1) - counts) / pairs


def nearest_others(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of N vectors, the rows (N, count) of its nearest others, in no order, and their cosines."""
    rows = np.empty((len(vectors), count), int)
    cosines = np.empty((len(vectors), count))
    for start in range(0, len(vectors), BLOCK):
        block = vectors[start : start + BLOCK] @ vectors.T
        np.fill_diagonal(block[:, start:], BELOW_ANY_COSINE)
        best = np.argpartition(-block, count - 1)[:, :count]
        rows[start : start + BLOCK] = best
        cosines[start : start + BLOCK] = np.take_along_axis(block, best, 1)
    return rows, cosines


def split_into(vectors: np.ndarray, count: int) -> np.ndarray:
    """(N) labels of at most `count` groups, each as tight as can be."""
    return fcluster(linkage(np.sqrt(_distances(vectors)), "ward"), count, "maxclust")


def _distances(vectors: np.ndarray) -> np.ndarray:
    """One minus the cosine of each pair, in the order that `linkage` takes."""
    return (1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(0)


def without_pose(named: Embedded) -> Embedded:
    """Centred features, less the few directions in which most cats' photos vary. No single label can move those."""
    centred = named.vectors - named.vectors.mean(0)
    means, slot = group_means(centred, named.cats)
    count = min(MOST_POSES, len(means) // CATS_A_POSE)
    spread = unit(centred - means[slot])
    if count and spread.any():
        _, _, poses = svds(spread, count, tol=POSE_TOLERANCE, random_state=0)
        centred = centred - centred @ poses.T @ poses
    return Embedded(named.ids, named.cats, unit(centred))
