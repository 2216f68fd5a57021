"""Pairs of cats that may be one cat: those that share a name, and those that look alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gallery.recognition.review.geometry import TINY, Totals, nearest_others
from reid_core.matching.head import unit

NAMESAKES_A_CAT = 3  # among many cats of one name, each is paired with this many
NEIGHBOURS = 6  # the cats that show how crowded a cat's surroundings are
# A pair's distance over the sum of its cats' usual distances, so 0.5 is ordinary. Chosen on `street` and `pets`.
LIKELY_RELATIVE_DISTANCE = 0.44
# Of the way from the least likely cosine to 1. A cat that was added many times crowds its own surroundings.
NEAR_COPY_SHARE = 0.8

Suggested = dict[frozenset[int], float | None]  # two cats' ids and their cosine, the likeliest pair first


@dataclass(frozen=True)
class Centres:
    """Each photographed cat's id (C), and the direction of its embeddings (C, E)."""

    cats: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, totals: Totals) -> "Centres":
        return cls(totals.cats, unit(totals.sums))


def namesake_pairs(groups: Iterable[list[int]], centres: Centres) -> Suggested:
    """Each group is the cats of one name. A pair in which a cat has no photo has no cosine, and comes last."""
    row_of = {cat: row for row, cat in enumerate(centres.cats.tolist())}
    scored: dict[frozenset[int], float] = {}
    unscored: Suggested = {}
    for group in groups:
        scored.update(_likest(centres, [row_of[cat] for cat in group if cat in row_of]))
        for place, cat in enumerate(group):
            if cat not in row_of:
                following = {group[(place + step) % len(group)] for step in range(1, NAMESAKES_A_CAT + 1)}
                unscored.update({frozenset([cat, other]): None for other in sorted(following - {cat})})
    likest_first: Suggested = dict(sorted(scored.items(), key=lambda item: -item[1]))
    return likest_first | unscored


def _likest(centres: Centres, rows: list[int]) -> Iterator[tuple[frozenset[int], float]]:
    if len(rows) < 2:
        return
    cats = centres.cats[rows]
    neighbours, cosines = nearest_others(centres.vectors[rows], min(NAMESAKES_A_CAT, len(rows) - 1))
    for (one, column), other in np.ndenumerate(neighbours):
        yield frozenset(cats[[one, other]].tolist()), float(cosines[one, column])


def lookalike_pairs(centres: Centres, least_cosine: float) -> Suggested:
    """Cats that reach this cosine, and are much closer to each other than to their next neighbours."""
    if len(centres.cats) < 2:
        return {}
    count = min(NEIGHBOURS, len(centres.cats) - 1)
    neighbours, cosines = nearest_others(centres.vectors, count)
    distances = 1 - cosines
    # In a gallery of very few cats, the missing neighbours count as just too far to be likely.
    usual = (distances.sum(1) + (NEIGHBOURS - count) * (1 - least_cosine)) / NEIGHBOURS
    relative = distances / (usual[:, None] + usual[neighbours] + TINY)
    stands_out = (relative < LIKELY_RELATIVE_DISTANCE) & (cosines >= least_cosine)
    near_copy = cosines >= least_cosine + (1 - least_cosine) * NEAR_COPY_SHARE
    likely = stands_out | near_copy
    places = np.argwhere(likely)[np.argsort(relative[likely])]
    return {
        frozenset(centres.cats[[one, neighbours[one, column]]].tolist()): float(cosines[one, column])
        for one, column in places
    }
