"""Correcting when and where a photo was taken, and which photos make one visit."""

from collections.abc import Mapping, Sequence

from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import parse_moment
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.store.clock import Clock
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.record import Record
from gallery.store.roles import Person
from reid_core.errors import NabiError


class Circumstances:
    def __init__(self, record: Record, clock: Clock, colonies: Colonies, sightings: Sightings, visits: Visits) -> None:
        self.record = record
        self.clock = clock
        self.colonies = colonies
        self.sightings = sightings
        self.visits = visits

    def correct(self, sighting_id: int, texts: Mapping[str, str], by: Person) -> Change:
        """Change the fields given. An empty one means not known.

        `taken_at` is the photo's, so every cat in it gets it. `colony_id` is the visit's, so every photo gets it.
        """
        with changing(self.record, Action.ANNOTATE, by) as change:
            (sighting,) = self.sightings.get([sighting_id])
            by.require_owner(sighting.person_id)
            change.subject = sighting.cat_label or ""
            if "taken_at" in texts:
                self._set_time(change, sighting, texts["taken_at"].strip())
            if "colony_id" in texts:
                self._set_colony(change, sighting, self.colonies.chosen(texts["colony_id"]))
        return change

    def take_apart(self, ids: Sequence[int], by: Person) -> Change:
        """Make each photo a visit of its own. The first keeps the conversation."""
        with changing(self.record, Action.TAKE_APART, by) as change:
            sightings = self.sightings.get(ids)
            change.subject = str(len(sightings))
            for sighting in sightings[1:]:
                by.require_owner(sighting.person_id)
                change.update("sightings", sighting.id, visit_id=self.visits.begin())
        return change

    def _set_time(self, change: Change, sighting: Sighting, text: str) -> None:
        times: dict[str, str | None] = {"taken_at": None, "uploaded_at": None}
        if text:
            moment = parse_moment(text)
            if not self.clock.is_possible(moment):
                raise NabiError("That date is in the future or too long ago.")
            times = {"taken_at": moment.isoformat()}
        for in_photo in self.sightings.in_photo(sighting.photo):
            change.update("sightings", in_photo.id, **times)

    def _set_colony(self, change: Change, sighting: Sighting, colony_id: int | None) -> None:
        for photo in {in_visit.photo for in_visit in self.sightings.in_visits([sighting.visit_id])}:
            for in_photo in self.sightings.in_photo(photo):
                change.update("sightings", in_photo.id, colony_id=colony_id)
