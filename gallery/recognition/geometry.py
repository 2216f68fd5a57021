"""The arithmetic behind the review queues."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from gallery.recognition.index import Embedded
from reid_core.groups import group_means
from reid_core.head import unit

BLOCK = 1024
POSES = 3
CATS_A_POSE = 10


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
        dots = np.concatenate(
            [
                np.einsum("ne,ne->n", named.vectors[start : start + BLOCK], self.sums[self.slot[start : start + BLOCK]])
                for start in range(0, len(self.slot), BLOCK)
            ]
        )
        rest = np.sqrt(np.maximum((self.sums**2).sum(1)[self.slot] - 2 * dots + 1, 1e-6))
        return np.where(self.counts[self.slot] > 1, (dots - 1) / rest, np.nan)


def tree(vectors: np.ndarray, method: str) -> np.ndarray:
    distances = (1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(0)
    return linkage(np.sqrt(distances) if method == "ward" else distances, method)


def without_pose(named: Embedded) -> Embedded:
    """Features, centred, less the few directions in which most cats' photos vary. No one label can bend those."""
    centred = named.vectors - named.vectors.mean(0)
    means, slot = group_means(centred, named.cats)
    spread = unit(centred - means[slot])
    count = min(POSES, len(means) // CATS_A_POSE)
    poses = np.random.default_rng(0).standard_normal((spread.shape[1], count), np.float32)
    for _ in range(6):  # power iteration
        poses = np.linalg.qr(spread.T @ (spread @ poses))[0]
    return Embedded(named.ids, named.cats, unit(centred - centred @ poses @ poses.T))
