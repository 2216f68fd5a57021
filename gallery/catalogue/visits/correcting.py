"""Correcting when and where a photo was taken, and which photos make one visit."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import stated_time
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.store.clock import Clock
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.record import Record
from gallery.store.roles import Person

CLOSE_IN_TIME = timedelta(hours=1)


class Circumstances:
    def __init__(self, record: Record, clock: Clock, colonies: Colonies, sightings: Sightings, visits: Visits) -> None:
        self.record = record
        self.clock = clock
        self.colonies = colonies
        self.sightings = sightings
        self.visits = visits

    def correct(self, sighting_id: int, texts: Mapping[str, str], by: Person, *, only_this: bool = False) -> Change:
        """Change `taken_at` and `colony_id`, where given, of a sighting's whole visit. An empty one means not known.

        With `only_this`, the photo leaves its visit first. Other cats in the same photos get the change too.
        """
        with changing(self.record, Action.ANNOTATE, by) as change:
            (sighting,) = self.sightings.get([sighting_id])
            by.require_owner(sighting.person_id)
            change.subject = sighting.cat_label or ""
            visit = self.sightings.in_visits([sighting.visit_id])
            columns: dict[str, str | int | None] = {}
            if "colony_id" in texts:
                columns["colony_id"] = self.colonies.chosen(texts["colony_id"])
            for one in [sighting] if only_this else visit:
                times = self._times(one, sighting, texts["taken_at"].strip()) if "taken_at" in texts else {}
                self._set(change, one, columns | times)
            if only_this and change.id and len(visit) > 1:
                self.visits.pick_out(change, [sighting])
        return change

    def date_today(self, ids: Sequence[int], by: Person, tapped_at: datetime | None = None) -> Change:
        """Undated photos count as seen when the person said so, as a single photo counts as seen when it is sent."""
        with changing(self.record, Action.ANNOTATE, by) as change:
            for sighting in self.sightings.get(ids):
                by.require_owner(sighting.person_id)
                if sighting.seen_at is None:
                    self._set(change, sighting, {"uploaded_at": self.clock.time_of_tap(tapped_at).isoformat()})
        return change

    def take_apart(self, ids: Sequence[int], by: Person) -> Change:
        """Make each photo a visit of its own. The first keeps the conversation."""
        with changing(self.record, Action.TAKE_APART, by) as change:
            sightings = self.visits.with_additions(change, ids)
            change.subject = str(len(sightings))
            for sighting in sightings[1:]:
                by.require_owner(sighting.person_id)
                self.visits.pick_out(change, [sighting])
        return change

    def _times(self, sighting: Sighting, corrected: Sighting, text: str) -> dict[str, str | None]:
        """A photo that was taken moments from the corrected one stays that far from it, within the day."""
        if not text:
            return {"taken_at": None, "uploaded_at": None}
        moment = stated_time(self.clock, text)
        if sighting.seen_at and corrected.seen_at:
            gap = datetime.fromisoformat(sighting.seen_at) - datetime.fromisoformat(corrected.seen_at)
            if abs(gap) <= CLOSE_IN_TIME and (moment + gap).date() == moment.date():
                moment += gap
        return {"taken_at": moment.isoformat()}

    def _set(self, change: Change, sighting: Sighting, columns: Mapping[str, object]) -> None:
        """When and where are the photo's, and so hold for every cat in it."""
        for in_photo in self.sightings.in_photo(sighting.photo):
            change.update("sightings", in_photo.id, **columns)
