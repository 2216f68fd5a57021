"""The faults in a gallery, worst first. Nothing here holds a matrix of all sightings against all."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.sightings import Sighting, Sightings
from gallery.catalogue.visits import visits_of
from gallery.recognition.features import Features
from gallery.recognition.geometry import BLOCK, Totals, tree, without_pose
from gallery.recognition.index import PENDING, Embedded, Index
from gallery.store.record import Record
from reid_core.head import unit
from reid_core.verdict import Mode

QUEUE = 20
PENDING_AT_ONCE = 1000
LARGEST_GROUP = 40
SUSPECTS_CHECKED = 1500
CLUSTERED = 500
MEMORISED = 5000  # a head that was fitted on fewer sightings than this has learnt each one's label, right or wrong
Visit = list[Sighting]


@dataclass(frozen=True)
class Pair:
    cat: Cat
    other: Cat
    score: float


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
        self.record, self.cats, self.sightings = record, cats, sightings
        self.features, self.index = features, index

    def pending(self) -> list[list[Sighting]]:
        """Unnamed sightings, grouped where they seem to be one cat. Questions come first, then large groups."""
        with self.index.current() as index:
            sql = f"SELECT id FROM sightings WHERE cat_id IS NULL ORDER BY asked DESC, id DESC LIMIT {PENDING_AT_ONCE}"
            unnamed, alike = index.copy(np.isin(index.ids, self.record.column(sql))), self._alike(index)
            sightings = self.sightings.existing(unnamed.ids.tolist())
        visits: dict[object, list[int]] = {}
        for row, sighting in enumerate(sightings):
            visits.setdefault(sighting.visit or sighting.id, []).append(row)
        labels = np.arange(len(visits))
        if len(visits) > 1:
            centres = unit(np.stack([unnamed.vectors[rows].mean(0) for rows in visits.values()]))
            labels = fcluster(tree(centres, "average"), 1 - alike, "distance")
        groups: dict[int, list[Sighting]] = {}
        for label, rows in zip(labels.tolist(), visits.values(), strict=True):
            groups.setdefault(label, []).extend(sightings[row] for row in rows)
        ordered = sorted(groups.values(), key=lambda g: (not any(s.asked for s in g), -len(g), -g[-1].id))
        return [group[:LARGEST_GROUP] for group in ordered]

    def pending_like(self, cat_id: int) -> list[int]:
        """Unnamed sightings that may be this cat, the likeliest first."""
        with self.index.current() as index:
            own, unnamed = np.flatnonzero(index.cats == cat_id)[-50:], np.flatnonzero(index.cats == PENDING)[-5000:]
            if not len(own) or not len(unnamed):
                return []
            scores = (index.vectors(unnamed) @ index.vectors(own).T).max(1)
            best = np.argsort(-scores)[:12]
            return index.ids[unnamed[best[scores[best] >= self._alike(index)]]].tolist()

    def duplicates(self) -> list[Pair]:
        """Pairs of cats that are much closer to each other than to their next neighbours."""
        named = self._named()
        totals = Totals.of(named)
        if len(totals.cats) < 2:
            return []
        centres, count = unit(totals.sums), min(6, len(totals.cats) - 1)
        nearest, scores = np.empty((len(centres), count), int), np.empty((len(centres), count))
        for start in range(0, len(centres), BLOCK):
            block = centres[start : start + BLOCK] @ centres.T
            np.fill_diagonal(block[:, start:], -2)
            nearest[start : start + BLOCK] = best = np.argpartition(-block, count - 1)[:, :count]
            scores[start : start + BLOCK] = np.take_along_axis(block, best, 1)
        crowd = (1 - scores).mean(1)
        ones, others, cosines = np.repeat(np.arange(len(centres)), count), nearest.ravel(), scores.ravel()
        order = np.argsort((1 - cosines) / (crowd[ones] + crowd[others] + 1e-6))
        settled = {frozenset(row) for row in self.record.all("SELECT cat_id, other_id FROM distinct_pairs")}
        pairs: list[Pair] = []
        for place in order:
            ids = totals.cats[[ones[place], others[place]]].tolist()
            if frozenset(ids) not in settled and not self.cats.seen_together(*ids):
                cat, other = sorted(map(self.cats.get, ids), key=lambda cat: (cat.sightings, -cat.id))
                pairs.append(Pair(cat, other, float(cosines[place])))
            settled.add(frozenset(ids))
            if len(pairs) == QUEUE:
                break
        return pairs

    def suspects(self) -> list[Suspect]:
        """Sightings that fit another cat better than the rest of their own."""
        named = self._impartial()
        totals = Totals.of(named)
        if len(totals.cats) < 2:
            return []
        fit = np.where(np.isin(named.ids, self._vouched()), np.nan, totals.fit(named))
        rows = np.argsort(fit)[: min(SUSPECTS_CHECKED, int(np.isfinite(fit).sum()))]
        rivals = named.vectors[rows] @ unit(totals.sums).T
        rivals[np.arange(len(rows)), totals.slot[rows]] = -2
        # A ratio of distances, weighted toward cats whose other photos are enough to judge by.
        others = totals.counts[totals.slot[rows]] - 1
        doubt = np.log((1.01 - fit[rows]) / (1.01 - rivals.max(1))) * others / (others + 1)
        worst = [place for place in np.argsort(-doubt)[:QUEUE] if doubt[place] > 0]
        better = {int(named.ids[rows[place]]): int(totals.cats[rivals[place].argmax()]) for place in worst}
        sightings = self.sightings.existing(list(better))
        return [Suspect(s, self.cats.get(s.cat_id), self.cats.get(better[s.id])) for s in sightings if s.cat_id]

    def divided(self) -> list[Divided]:
        """Cats whose visits fall into two groups that are each more alike than the two are."""
        named = self._impartial()
        totals = Totals.of(named)
        unsettled = np.isin(totals.cats, named.cats[~np.isin(named.ids, self._vouched())]) & (totals.counts >= 4)
        cohesion = ((totals.sums**2).sum(1) - totals.counts) / np.maximum(totals.counts * (totals.counts - 1), 1)
        found = []
        for cat_id in totals.cats[unsettled][np.argsort(cohesion[unsettled])[: 3 * QUEUE]].tolist():
            own = named.where(named.cats == cat_id)
            parts = [[s.id for visit in part for s in visit] for part in self._clusters(cat_id, own, 2)]
            if len(parts) == 2 and len(parts[1]) > 1:
                one, other = (own.vectors[np.isin(own.ids, part)] for part in parts)
                within = min(((v.sum(0) ** 2).sum() - len(v)) / (len(v) ** 2 - len(v)) for v in (one, other))
                found.append(((1.01 - one.mean(0) @ other.mean(0)) / (1.01 - within), cat_id, parts))
        found.sort(reverse=True)
        return [Divided(self.cats.get(cat_id), parts) for ratio, cat_id, parts in found[:QUEUE] if ratio > 1.3]

    def clusters(self, cat_id: int) -> list[list[Visit]]:
        """A cat's visits in up to three groups, as offers for a split."""
        own = self._impartial(cat_id)
        return self._clusters(cat_id, own, 2 if len(own.ids) < 12 else 3)

    def _clusters(self, cat_id: int, own: Embedded, count: int) -> list[list[Visit]]:
        row_of = {sighting_id: row for row, sighting_id in enumerate(own.ids.tolist())}
        visits = visits_of([s for s in self.sightings.of_cat(cat_id) if s.id in row_of])[:CLUSTERED]
        if len(visits) < 2:
            return [visits] if visits else []
        centres = unit(np.stack([own.vectors[[row_of[s.id] for s in visit]].mean(0) for visit in visits]))
        labels = fcluster(tree(centres, "ward"), count, "maxclust")
        parts = [[visits[place] for place in np.flatnonzero(labels == part)] for part in set(labels)]
        return sorted(parts, key=lambda part: -sum(map(len, part)))

    def _named(self) -> Embedded:
        with self.index.current() as index:
            return index.copy(index.cats > PENDING)

    def _impartial(self, cat_id: int | None = None) -> Embedded:
        """Named sightings, or one cat's, placed so that no wrong label has pulled them toward the wrong cat."""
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

    @staticmethod
    def _alike(index: Index) -> float:
        """The cosine above which two photos are worth showing as one cat."""
        calibration = index.model.calibration
        unknown = calibration.unknown_threshold(Mode.PHOTO)
        return 0.85 if unknown < 0 else unknown + (1 - unknown) * 0.3
