"""Which of a cat's sightings are from one occasion."""

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import chain, pairwise
from typing import Protocol, TypeVar

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gallery.catalogue.visits.sightings import Sighting

SAME_OCCASION = timedelta(minutes=30)
NEAR_COPY_BITS = 24  # of the 256 in a photo's likeness
LIKENESS_WORDS = 4  # of 64 bits each
PHOTOS_AROUND = 3
BLOCK = 256  # sightings that are compared with all others at once
Pairs = Iterator[tuple[int, int]]  # rows that belong to one visit


class Timed(Protocol):
    @property
    def visit_id(self) -> int: ...
    @property
    def taken_at(self) -> str | None: ...
    @property
    def likeness(self) -> bytes: ...


T = TypeVar("T", bound=Timed)


def occasions_of(sightings: Sequence[T]) -> list[list[T]]:
    """Group sightings of one cat that were given as one visit, taken within 30 minutes, or are near copies."""
    groups = DisjointSet(range(len(sightings)))
    for one, other in chain(_given_together(sightings), _close_in_time(sightings), _near_copies(sightings)):
        groups.merge(one, other)
    visits: dict[int, list[T]] = {}
    for row, sighting in enumerate(sightings):
        visits.setdefault(groups[row], []).append(sighting)
    return list(visits.values())


def photos_around(sightings: Sequence[Sighting], day: str) -> list[Sighting]:
    """One photo of each of the few visits nearest to a day, oldest first. Undated ones make up the number."""

    def days_away(sighting: Sighting) -> float:
        if sighting.seen_at is None:
            return math.inf
        return abs((date.fromisoformat(sighting.seen_at[:10]) - date.fromisoformat(day)).days)

    one_a_visit = {sighting.visit_id: sighting for sighting in sightings}.values()
    return sorted(sorted(one_a_visit, key=days_away)[:PHOTOS_AROUND], key=lambda sighting: sighting.seen_at or "")


def _given_together(sightings: Sequence[Timed]) -> Pairs:
    first_of_visit: dict[int, int] = {}
    for row, sighting in enumerate(sightings):
        yield first_of_visit.setdefault(sighting.visit_id, row), row


def _close_in_time(sightings: Sequence[Timed]) -> Pairs:
    times = sorted((datetime.fromisoformat(s.taken_at), row) for row, s in enumerate(sightings) if s.taken_at)
    for (earlier, one), (later, other) in pairwise(times):
        if later - earlier <= SAME_OCCASION:
            yield one, other


def _near_copies(sightings: Sequence[Timed]) -> Pairs:
    hashes = np.frombuffer(b"".join(s.likeness for s in sightings), np.uint64).reshape(-1, LIKENESS_WORDS)
    for start in range(0, len(hashes), BLOCK):
        differing_bits = np.bitwise_count(hashes[start : start + BLOCK, None] ^ hashes).sum(-1)
        each_pair_once = np.triu(differing_bits <= NEAR_COPY_BITS, start + 1)
        for one, other in np.argwhere(each_pair_once).tolist():
            yield start + one, other
