"""Putting unnamed photos together as visits, where nobody has said which belong together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

import numpy as np

from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.recognition.index import Index
from gallery.store.history.changes import Change
from gallery.store.history.entries import Action
from gallery.store.record import LISTED, Record, listed
from gallery.store.roles import Permission, Person
from reid_core.matching.visit_sorting import GAPS, Photos, sort_into_visits

LONGEST_GAP = timedelta(seconds=GAPS[-1])


def as_seconds(times: Sequence[str | None]) -> np.ndarray:
    """NaN where there is no time."""
    return (np.array(times, "datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")


class Sorting:
    def __init__(self, record: Record, sightings: Sightings, visits: Visits, index: Index) -> None:
        self.record = record
        self.sightings = sightings
        self.visits = visits
        self.index = index

    def sort(self, change: Change, visit_ids: Iterable[int]) -> None:
        """Join those of these visits that seem to be one. Call it outside any transaction."""
        by_source: dict[tuple[int | None, ...], list[Sighting]] = defaultdict(list)
        for sighting in self._sortable(visit_ids):
            by_source[sighting.colony_id, sighting.person_id, sighting.camera_id].append(sighting)
        groups = [group for sightings in by_source.values() for group in self._groups(sightings)]
        with self.record.transaction():
            # Someone may have named, removed or spoken about a photo meanwhile.
            now = {sighting.id: sighting for sighting in self._sortable(s.visit_id for ids in groups for s in ids)}
            for group in groups:
                self._join(change, [now[sighting.id] for sighting in group if sighting.id in now])

    def sort_all(self, by: Person) -> Change:
        """For photos that came one by one, or in several imports."""
        by.require(Permission.CURATE)
        change = Change(self.record, Action.SORT, "", by.having_seen(None))
        self.sort(change, self.record.column("SELECT DISTINCT visit_id FROM sightings WHERE cat_id IS NULL"))
        return change

    def continue_visit(self, change: Change, sighting: Sighting) -> None:
        """For a camera that sends one frame at a time."""
        if sighting.seen_at is None:
            return
        since = datetime.fromisoformat(sighting.seen_at) - LONGEST_GAP
        sql = """SELECT DISTINCT visit_id FROM sightings
                 WHERE cat_id IS NULL AND seen_at BETWEEN ? AND ? AND person_id IS ? AND colony_id IS ?"""
        recent = self.record.column(sql, since.isoformat(), sighting.seen_at, sighting.person_id, sighting.colony_id)
        self.sort(change, recent)

    def _sortable(self, visit_ids: Iterable[int]) -> list[Sighting]:
        """The sightings of loose visits, each of whose photos shows a cat that has no name yet."""
        sightings = self.sightings.in_visits(self.visits.loose(visit_ids))
        left_alone = {sighting.visit_id for sighting in sightings if sighting.cat_id or not sighting.shows_cat}
        return [sighting for sighting in sightings if sighting.visit_id not in left_alone]

    def _groups(self, sightings: Sequence[Sighting]) -> list[list[Sighting]]:
        """Those that take in more than one visit. A sighting that still waits for its features is in none."""
        by_id = {sighting.id: sighting for sighting in sightings}
        with self.index.current() as index:
            embedded = index.copy(np.isin(index.ids, list(by_id)))
        in_order = np.argsort(embedded.ids)
        known = [by_id[sighting_id] for sighting_id in embedded.ids[in_order].tolist()]
        if len(known) < 2:
            return []
        photos = Photos(
            embeddings=embedded.vectors[in_order],
            seconds=as_seconds([sighting.wrong_time or sighting.seen_at for sighting in known]),
            visits=np.array([sighting.visit_id for sighting in known]),
            pictures=np.unique([sighting.photo for sighting in known], return_inverse=True)[1],
        )
        groups: dict[int, list[Sighting]] = defaultdict(list)
        for label, sighting in zip(sort_into_visits(photos).tolist(), known, strict=True):
            groups[label].append(sighting)
        return [group for group in groups.values() if len({sighting.visit_id for sighting in group}) > 1]

    def _join(self, change: Change, group: Sequence[Sighting]) -> None:
        visit_ids = {sighting.visit_id for sighting in group}
        if len(visit_ids) < 2:
            return
        earlier = self.record.value(f"SELECT min(id) FROM visits WHERE sorted AND id IN {LISTED}", listed(visit_ids))
        self.visits.move(change, group, earlier or self.visits.begin(by_sorting=True))
