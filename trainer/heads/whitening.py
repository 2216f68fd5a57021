"""The closed-form head: shrink the directions in which photos of one cat vary."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from reid_core.matching.head import Head
from reid_core.matching.row_groups import group_means, places_within
from reid_core.matching.starter import Experience
from trainer.dataset import Dataset

MOST_PHOTOS = 3000  # more would slow the SVDs
MOST_PHOTOS_A_CAT = 40
SHRUNK_DIRECTIONS = 512
EXPERIENCE_IN_SPREAD = 100  # other galleries count as this many of the gallery's own photos
EXPERIENCE_IN_CENTRE = 20
BETWEEN_CATS = 0.01  # the weight of the spread between cats, where that within a cat has 1
SPARE_SHARE = 0.25  # of the width, at least, is left to directions that these photos lack
MOST_STRETCH = 4.0  # of those directions
SEED = 0  # always, so that the same photos give the same head
TINY = 1e-9  # keeps identical photos from causing a division by zero


def fit_whitening(data: Dataset, experience: Experience | None, width: int = 512, shrinkage: float = 0.5) -> Head:
    """With `experience`, any number of photos will do, even none."""
    chance = np.random.default_rng(SEED)
    sample = data.take(_sampled_rows(data, chance))
    if experience is None:
        photos = shown = sample.features.astype(np.float32)
        emphasis = np.ones(photos.shape[1], np.float32)
        centre = photos.mean(0)
        spread = spread_of(sample)
    else:
        emphasis = experience.emphasis
        photos = sample.features.astype(np.float32).reshape(-1, len(emphasis))
        shown = np.concatenate([photos, experience.references])
        centre = (photos.sum(0) + EXPERIENCE_IN_CENTRE * experience.centre) / (len(photos) + EXPERIENCE_IN_CENTRE)
        spread = EXPERIENCE_IN_SPREAD**0.5 * experience.spread
        if len(sample):
            spread = np.concatenate([spread, spread_of(sample)])

    axes, shrunk_by = _axes_to_shrink(spread * emphasis, shrinkage)

    def whitened(vectors: np.ndarray) -> np.ndarray:
        return vectors - (vectors @ axes.T * shrunk_by) @ axes

    points = whitened((shown - centre) * emphasis)
    # Whitening is symmetric, so it can be folded into the directions that are kept.
    weight = (whitened(_kept_directions(points, width, chance)) * emphasis).T
    weight = np.ascontiguousarray(weight / (np.linalg.norm(points, axis=1).mean() + TINY), np.float32)
    return Head(weight, (-centre @ weight).astype(np.float32))


def spread_of(data: Dataset) -> np.ndarray:
    """Rows whose Gram matrix is the scatter to shrink: how each photo, and then each visit, differs from its cat.

    A visit's photos are near copies, so differences between visits count a second time. The spread between cats
    counts a little, so that sharing a common coat says less. More of it would let each cat that is enrolled
    afterwards outscore those that the head was fitted on.
    """
    vectors = data.features.astype(np.float32)
    cat_means, cat_of_photo = group_means(vectors, data.cats)
    visit_means, _ = group_means(vectors, data.visits)
    means_of_visits, cat_of_visit = group_means(visit_means, data.cat_of_each_visit())
    between = (cat_means - cat_means.mean(0)) * (BETWEEN_CATS * len(data) / len(cat_means)) ** 0.5
    return np.concatenate([vectors - cat_means[cat_of_photo], visit_means - means_of_visits[cat_of_visit], between])


def _sampled_rows(data: Dataset, chance: np.random.Generator) -> np.ndarray:
    """Whole cats are drawn, since a cat's single photo shows no spread."""
    shuffled = chance.permutation(len(data))
    cats, slots, counts = np.unique(data.cats[shuffled], return_inverse=True, return_counts=True)
    turns = chance.permutation(len(cats))
    cat_by_cat = shuffled[np.argsort(turns[slots], kind="stable")]
    place_within_cat = places_within(counts[np.argsort(turns)])
    return cat_by_cat[place_within_cat < MOST_PHOTOS_A_CAT][:MOST_PHOTOS]


def _axes_to_shrink(spread: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """The axes (K, D), and the share (K) to take from each."""
    _, lengths, axes = randomized_svd(spread, min(SHRUNK_DIRECTIONS, *spread.shape), n_iter=1, random_state=SEED)
    floor = shrinkage * np.square(spread).sum() / spread.shape[1] + TINY
    return axes, 1 - np.sqrt(floor / (lengths**2 + floor))


def _kept_directions(points: np.ndarray, width: int, chance: np.random.Generator) -> np.ndarray:
    """(width, D): the points' main directions, and random ones that are stretched to stand for all the others.

    Later photos differ in directions that these lack. Random ones keep their lengths and cosines, on average.
    """
    size = points.shape[1]
    if width >= size:
        return np.eye(size, dtype=np.float32)
    rank = min(int(width * (1 - SPARE_SHARE)), len(points))
    _, _, main = randomized_svd(points, rank, n_iter=1, random_state=SEED)
    spare = chance.standard_normal((size, width - rank), np.float32)
    spare, _ = np.linalg.qr(spare - main.T @ (main @ spare))
    return np.concatenate([main, spare.T * min(MOST_STRETCH, ((size - rank) / (width - rank)) ** 0.5)])
