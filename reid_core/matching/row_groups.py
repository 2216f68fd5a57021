"""Rows in groups, such as by cat or by visit."""

import numpy as np
from scipy import sparse


def group_means(vectors: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (G, D) means, in the order of the groups' numbers, and each row's place (N) among them."""
    _, slot, counts = np.unique(groups, return_inverse=True, return_counts=True)
    shares = (1 / counts[slot]).astype(np.float32)
    rows = np.arange(len(slot))
    averaging = sparse.csr_array((shares, (slot, rows)), shape=(len(counts), len(slot)))
    return averaging @ vectors, slot


def places_within(counts: np.ndarray) -> np.ndarray:
    """Each row's place in its own group, from 0, where the rows come group by group in these numbers."""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
