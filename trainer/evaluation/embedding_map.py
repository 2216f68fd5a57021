"""A flat map of the most photographed cats, as heads that were not fitted on them see them."""

from functools import lru_cache

import numpy as np
from sklearn.manifold import TSNE

from reid_core.matching.head import Head
from trainer.evaluation.results import Point
from trainer.study import Study

MAP_CATS = 10  # as many as a legend's colours tell apart
MAP_PHOTOS = 15  # of each
MAP_STEPS = 400


def embedding_map(study: Study, heads: list[Head]) -> list[Point]:
    """A t-SNE layout in the unit square. `heads` has one for each fold.

    No one head has held out every cat, so two photos are as far apart as their two cats' own folds say on average.
    """
    data = study.data
    rows = _rows_shown(study)
    cosines = np.zeros((len(rows), len(rows)))
    for fold, head in zip(study.folds, heads, strict=True):
        vectors = head(data.features[rows])
        held_out = np.isin(rows, fold.held_out)
        cosines[held_out] = vectors[held_out] @ vectors.T
    distances = np.sqrt((2 - cosines - cosines.T).clip(0))
    places = _layout(distances.tobytes(), len(rows)).tolist()
    return [
        Point(round(x, 3), round(y, 3), int(data.cats[row]), int(data.ids[row]))
        for (x, y), row in zip(places, rows, strict=True)
    ]


def _rows_shown(study: Study) -> np.ndarray:
    held_out = np.unique(np.concatenate([fold.held_out for fold in study.folds]))
    their_cats = study.data.cats[held_out]
    cats, counts = np.unique(their_cats, return_counts=True)
    rows = []
    for cat in cats[np.argsort(-counts, kind="stable")[:MAP_CATS]]:
        own = held_out[their_cats == cat]
        # Evenly spaced, since the first few are often one visit.
        rows.append(own[np.linspace(0, len(own) - 1, min(len(own), MAP_PHOTOS)).astype(int)])
    return np.concatenate(rows)


@lru_cache(maxsize=4)  # every row of an experiment on one backbone has the same map before training
def _layout(distances: bytes, count: int) -> np.ndarray:
    # The perplexity is about one cat's photos, and t-SNE needs three times as many points as that.
    perplexity = min(MAP_PHOTOS, (count - 1) / 3)
    layout = TSNE(
        perplexity=perplexity, max_iter=MAP_STEPS, method="exact", metric="precomputed", init="random", random_state=0
    )
    places = layout.fit_transform(np.frombuffer(distances).reshape(count, count).copy())
    return (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
