"""The faults in a gallery, worst first."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.visits.occasions import occasions_of
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.recognition.features import Features
from gallery.recognition.index import PENDING, Embedded, Index
from gallery.recognition.review.duplicates import Centres, lookalike_pairs, namesake_pairs
from gallery.recognition.review.geometry import (
    Totals,
    mean_pair_cosine,
    split_into,
    without_pose,
)
from gallery.store.record import Record
from reid_core.matching.head import unit
from reid_core.matching.ranking import BELOW_ANY_COSINE

QUEUE = 20  # items shown of each queue
# Limits that keep a page quick in a large gallery.
SUSPECTS_CHECKED = 1500
CATS_CHECKED_FOR_PARTS = 3 * QUEUE
VISITS_CLUSTERED = 500

FEWEST_TO_DIVIDE = 4  # sightings, since each part needs a pair
FEWEST_FOR_THREE_GROUPS = 12
DIVIDED_RATIO = 1.3  # two parts count as apart when this much further from each other than within themselves
MEMORISED = 5000  # a head that was fitted on fewer sightings than this has learnt each one's label, right or wrong
Visit = list[Sighting]


@dataclass(frozen=True)
class Pair:
    cat: Cat
    other: Cat
    score: float | None  # a cosine; None if either cat has no photo
    namesakes: bool


@dataclass(frozen=True)
class Duplicates:
    pairs: list[Pair]  # the first of the queue
    total: int


@dataclass(frozen=True)
class Suspect:
    sighting: Sighting
    cat: Cat
    better: Cat


@dataclass(frozen=True)
class Divided:
    cat: Cat
    parts: list[list[int]]  # sighting ids, the larger part first


class Review:
    def __init__(self, record: Record, cats: Cats, sightings: Sightings, features: Features, index: Index) -> None:
        self.record = record
        self.cats = cats
        self.sightings = sightings
        self.features = features
        self.index = index

    def duplicates(self) -> Duplicates:
        """Cats that share a name, and then cats that look alike. Those told apart or seen in one photo are left out."""
        with self.index.current() as index:
            named = index.copy(index.cats > PENDING)
            least_cosine = index.least_likely
        centres = Centres.of(Totals.of(named))
        namesakes = namesake_pairs(self._namesakes(), centres)
        suggested = namesakes | lookalike_pairs(centres, least_cosine)
        told_apart = {frozenset(row) for row in self.record.all("SELECT cat_id, other_id FROM distinct_pairs")}
        known_apart = told_apart | self.cats.seen_together({min(ids) for ids in suggested})
        undecided = [ids for ids in suggested if ids not in known_apart]
        pairs = []
        for ids in undecided[:QUEUE]:
            # The cat with fewer sightings, or else the newer, comes first: it is the one to merge away.
            cat, other = sorted(map(self.cats.get, ids), key=lambda cat: (cat.sightings, -cat.id))
            pairs.append(Pair(cat, other, suggested[ids], namesakes=ids in namesakes))
        return Duplicates(pairs, len(undecided))

    def suspects(self) -> list[Suspect]:
        """Sightings that fit another cat better than the rest of their own."""
        named = self._impartial()
        totals = Totals.of(named)
        if len(totals.cats) < 2:
            return []
        fit = np.where(np.isin(named.ids, self._vouched()), np.nan, totals.fit(named))
        rows = np.argsort(fit)[: min(SUSPECTS_CHECKED, int(np.isfinite(fit).sum()))]  # NaN sorts last
        rivals = named.vectors[rows] @ unit(totals.sums).T
        rivals[np.arange(len(rows)), totals.slot[rows]] = BELOW_ANY_COSINE
        # The ratio counts for less where a cat has few other photos to judge by.
        other_photos = totals.counts[totals.slot[rows]] - 1
        doubt = np.log(_distance(fit[rows]) / _distance(rivals.max(1))) * other_photos / (other_photos + 1)
        worst = [place for place in np.argsort(-doubt)[:QUEUE] if doubt[place] > 0]
        better = {int(named.ids[rows[place]]): int(totals.cats[rivals[place].argmax()]) for place in worst}
        sightings = self.sightings.existing(list(better))
        return [Suspect(s, self.cats.get(s.cat_id), self.cats.get(better[s.id])) for s in sightings if s.cat_id]

    def divided(self) -> list[Divided]:
        """Cats whose visits fall into two groups that are each more alike than the two are.

        Once a curator has said that a cat is one, only photos that came later can make the second group.
        """
        named = self._impartial()
        totals = Totals.of(named)
        vouched = self._vouched()
        not_vouched = named.cats[~np.isin(named.ids, vouched)]
        open_to_doubt = np.isin(totals.cats, not_vouched) & (totals.counts >= FEWEST_TO_DIVIDE)
        cohesion = mean_pair_cosine(totals.sums, totals.counts)
        loosest = totals.cats[open_to_doubt][np.argsort(cohesion[open_to_doubt])[:CATS_CHECKED_FOR_PARTS]]
        found = []
        for cat_id in loosest.tolist():
            own = named.where(named.cats == cat_id)
            parts = [[s.id for visit in part for s in visit] for part in self._clusters(cat_id, own, 2)]
            if len(parts) == 2 and len(parts[1]) > 1 and not all(np.isin(part, vouched).any() for part in parts):
                found.append((_separation(own, parts), cat_id, parts))
        found.sort(reverse=True)
        return [
            Divided(self.cats.get(cat_id), parts) for ratio, cat_id, parts in found[:QUEUE] if ratio > DIVIDED_RATIO
        ]

    def clusters(self, cat_id: int, *, in_two: bool = False) -> list[list[Visit]]:
        """A cat's visits in up to three groups, as offers for a split. `in_two` gives those that `divided` shows."""
        own = self._impartial(cat_id)
        return self._clusters(cat_id, own, 3 if len(own.ids) >= FEWEST_FOR_THREE_GROUPS and not in_two else 2)

    def _clusters(self, cat_id: int, own: Embedded, count: int) -> list[list[Visit]]:
        """The group with the most sightings comes first."""
        row_of = {sighting_id: row for row, sighting_id in enumerate(own.ids.tolist())}
        visits = occasions_of([s for s in self.sightings.of_cat(cat_id) if s.id in row_of])[:VISITS_CLUSTERED]
        if len(visits) < 2:
            return [visits] if visits else []
        centres = unit(np.stack([own.vectors[[row_of[s.id] for s in visit]].mean(0) for visit in visits]))
        labels = split_into(centres, count)
        parts = [[visits[place] for place in np.flatnonzero(labels == part)] for part in set(labels)]
        return sorted(parts, key=lambda part: -sum(map(len, part)))

    def _namesakes(self) -> list[list[int]]:
        """The cats of each name that several have, colony by colony."""
        rows = self.record.all(
            """SELECT key, cat_id FROM names JOIN cats c ON c.id = cat_id
               WHERE key IN (SELECT key FROM names GROUP BY key HAVING count(*) > 1)
               ORDER BY key, c.colony_id, cat_id"""
        )
        return [[row["cat_id"] for row in group] for _, group in groupby(rows, lambda row: row["key"])]

    def _impartial(self, cat_id: int | None = None) -> Embedded:
        """Named sightings, or one cat's. In a small gallery the head is left out, since it has learnt wrong labels."""
        with self.index.current() as index:
            ids = index.ids[index.cats > PENDING]
            if not 0 < len(ids) <= MEMORISED:
                return index.copy(index.cats > PENDING if cat_id is None else index.cats == cat_id)
            batches = self.features.batches(index.model.backbone, ids.tolist())
            ids, cats, features = map(np.concatenate, zip(*batches, strict=True))
        named = without_pose(Embedded(ids, cats, features.astype(np.float32)))
        return named if cat_id is None else named.where(cats == cat_id)

    def _vouched(self) -> list[int]:
        return self.record.column("SELECT id FROM sightings WHERE checked")


def _distance(cosines: np.ndarray) -> np.ndarray:
    """A little above 1 - cosine, so that a ratio of two stays finite for identical photos."""
    return 1.01 - cosines


def _separation(own: Embedded, parts: list[list[int]]) -> float:
    """The distance between a cat's two parts, over that within the looser of them."""
    one, other = (own.vectors[np.isin(own.ids, part)] for part in parts)
    within = np.minimum(mean_pair_cosine(one.sum(0), len(one)), mean_pair_cosine(other.sum(0), len(other)))
    return float(_distance(one.mean(0) @ other.mean(0)) / _distance(within))
