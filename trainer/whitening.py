"""The closed-form head: shrink the directions in which photos of one cat vary."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from reid_core.groups import group_means
from reid_core.head import Head
from trainer.dataset import Dataset

MOST_FOR_BASIS = 4000
MOST_STRETCH = 3.0


def fit_whitening(data: Dataset, width: int = 512, shrinkage: float = 0.5, seed: int = 0) -> Head:
    """Only the spread within cats is whitened.

    Flattening the spread between cats too scores better on the cats that it was fitted on, and then lets each
    cat enrolled afterwards outscore them.
    """
    chance, size = np.random.default_rng(seed), data.features.shape[1]
    width = min(width, size)
    centre = data.features.mean(0, dtype=np.float32)
    sample = data.features[chance.permutation(len(data))[:MOST_FOR_BASIS]] - centre
    rank = min(width, len(sample) - 1)
    basis = randomized_svd(sample, rank, n_iter=1, random_state=seed)[2].T
    reduced = Head(basis, -centre @ basis).project(data.features)

    # A visit's photos are near copies, so differences between visits count a second time.
    cat_means, cat_slot = group_means(reduced, data.cats)
    visit_means, _ = group_means(reduced, data.visits)
    centres, visit_slot = group_means(visit_means, data.cats[np.unique(data.visits, return_index=True)[1]])
    spread = np.concatenate([reduced - cat_means[cat_slot], visit_means - centres[visit_slot]])
    variances, axes = np.linalg.eigh(spread.T @ spread)
    floor = shrinkage * variances.sum() / size + 1e-9
    weight = basis @ (axes * np.sqrt(floor / (variances.clip(0) + floor)))

    if rank < width:
        # Cats enrolled later differ in directions that these photos lack. Random ones keep those cosines, on average.
        spare = chance.standard_normal((size, width - rank), np.float32)
        spare = np.linalg.qr(spare - basis @ (basis.T @ spare))[0]
        weight = np.hstack([weight, spare * min(MOST_STRETCH, np.sqrt((size - rank) / (width - rank)))])
    weight = (weight / (np.linalg.norm(sample[:256] @ weight, axis=1).mean() + 1e-9)).astype(np.float32)
    return Head(weight, -centre @ weight)
