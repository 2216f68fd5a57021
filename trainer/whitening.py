"""The closed-form head: shrink the directions in which photos of one cat vary."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from reid_core.groups import group_means
from reid_core.head import Head
from trainer.dataset import Dataset

MOST_FOR_BASIS = 4000  # sightings; more would slow the SVD
MOST_FOR_SCALE = 256  # sightings whose embeddings are brought to a mean length of 1
MOST_STRETCH = 3.0  # of the random directions
TINY = 1e-9  # keeps identical photos from causing a division by zero


def fit_whitening(data: Dataset, width: int = 512, shrinkage: float = 0.5, seed: int = 0) -> Head:
    """Only the spread within cats is whitened.

    Flattening the spread between cats too scores better on the cats that it was fitted on, and then lets each
    cat enrolled afterwards outscore them.
    """
    chance = np.random.default_rng(seed)
    size = data.features.shape[1]
    width = min(width, size)
    centre = data.features.mean(0, dtype=np.float32)
    sample = data.features[chance.permutation(len(data))[:MOST_FOR_BASIS]] - centre
    rank = min(width, len(sample) - 1)
    _, _, directions = randomized_svd(sample, rank, n_iter=1, random_state=seed)
    basis = directions.T

    spread = _spread_within_cats(Head(basis, -centre @ basis).project(data.features), data)
    variances, axes = np.linalg.eigh(spread.T @ spread)
    floor = shrinkage * variances.sum() / size + TINY
    shrink = np.sqrt(floor / (variances.clip(0) + floor))
    weight = basis @ (axes * shrink)
    if rank < width:
        weight = np.hstack([weight, _spare_directions(basis, width - rank, chance)])

    mean_length = np.linalg.norm(sample[:MOST_FOR_SCALE] @ weight, axis=1).mean()
    weight = (weight / (mean_length + TINY)).astype(np.float32)
    return Head(weight, -centre @ weight)


def _spread_within_cats(vectors: np.ndarray, data: Dataset) -> np.ndarray:
    """How each photo, and then each visit, differs from its cat's mean.

    A visit's photos are near copies, so differences between visits count a second time.
    """
    cat_means, cat_of_photo = group_means(vectors, data.cats)
    visit_means, _ = group_means(vectors, data.visits)
    means_of_visits, cat_of_visit = group_means(visit_means, data.cat_of_each_visit())
    return np.concatenate([vectors - cat_means[cat_of_photo], visit_means - means_of_visits[cat_of_visit]])


def _spare_directions(basis: np.ndarray, count: int, chance: np.random.Generator) -> np.ndarray:
    """(D, count) random directions at right angles to `basis` (D, R), stretched to stand for all D - R of them.

    Cats enrolled later differ in directions that these photos lack. Random ones keep those cosines, on average.
    """
    size, rank = basis.shape
    spare = chance.standard_normal((size, count), np.float32)
    spare, _ = np.linalg.qr(spare - basis @ (basis.T @ spare))
    return spare * min(MOST_STRETCH, np.sqrt((size - rank) / count))
