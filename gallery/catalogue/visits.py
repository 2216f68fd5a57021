"""Which of a cat's sightings are from one occasion."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

SAME_OCCASION = timedelta(minutes=30)
NEAR_COPY_BITS = 24  # of the 256 in a photo's likeness


class Timed(Protocol):
    @property
    def visit(self) -> str | None: ...
    @property
    def taken_at(self) -> str | None: ...
    @property
    def likeness(self) -> bytes: ...


T = TypeVar("T", bound=Timed)


def visits_of(sightings: Sequence[T]) -> list[list[T]]:
    """Group sightings of one cat that were given as one visit, taken within 30 minutes, or are near copies."""
    group = np.arange(len(sightings))

    def join(one: int, other: int) -> None:
        if group[one] != group[other]:
            group[group == group[other]] = group[one]

    first: dict[str, int] = {}
    for row, sighting in enumerate(sightings):
        if sighting.visit:
            join(first.setdefault(sighting.visit, row), row)
    times = sorted((datetime.fromisoformat(s.taken_at), row) for row, s in enumerate(sightings) if s.taken_at)
    for (earlier, one), (later, other) in pairwise(times):
        if later - earlier <= SAME_OCCASION:
            join(one, other)
    hashes = np.frombuffer(b"".join(s.likeness for s in sightings), np.uint64).reshape(-1, 4)
    for start in range(0, len(hashes), 256):
        differing = np.bitwise_count(hashes[start : start + 256, None] ^ hashes).sum(-1)
        for one, other in np.argwhere(np.triu(differing <= NEAR_COPY_BITS, start + 1)):
            join(start + one, other)

    visits: dict[int, list[T]] = {}
    for number, sighting in zip(group.tolist(), sightings, strict=True):
        visits.setdefault(number, []).append(sighting)
    return list(visits.values())
