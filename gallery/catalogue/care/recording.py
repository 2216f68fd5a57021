"""Recording, correcting and removing a cat's events."""

from collections.abc import Sequence
from datetime import datetime

from gallery.catalogue.care.events import FOR_VOLUNTEERS, Event, EventKind, all_events, events_by_id, in_order
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import parse_day
from gallery.store.clock import Clock
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.names import name_key, tidy_text
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError


class Timeline:
    def __init__(self, record: Record, clock: Clock, cats: Cats, colonies: Colonies) -> None:
        self.record = record
        self.clock = clock
        self.cats = cats
        self.colonies = colonies

    def of_cat(self, cat_id: int) -> list[Event]:
        """Oldest first."""
        return all_events(self.record, cat_id)

    def tap(self, cat_id: int, kind: EventKind, by: Person, at: datetime | None = None) -> Change:
        """It happened just now, or at the time of a tap that has waited in an outbox."""
        moment = self.clock.time_of_tap(at)
        return self._add(cat_id, kind, moment.date().isoformat(), None, moment, by)

    def add(self, cat_id: int, kind: EventKind, day: str, by: Person, note: str = "") -> Change:
        """`day` is a day, a month or a year, or empty if it is not known."""
        return self._add(cat_id, kind, self._day(day), tidy_text(note), self.clock.now(), by)

    def move(self, cat_id: int, colony_id: str, day: str, by: Person, note: str = "") -> Change:
        """The cat lives in another colony from that day on, or until a later move that is on record."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.EVENT, by) as change:
            cat, destination = self.cats.get(cat_id), self.colonies.chosen(colony_id)
            change.subject = cat.label
            event_id = self._insert(change, cat, EventKind.MOVED, self._day(day), tidy_text(note), self.clock.now())
            left = self._set_destination(change, cat, event_id, destination)
            if left == destination:
                raise NabiError("The cat lived there already.")
            change.update("events", event_id, left_colony_id=left)
        return change

    def correct(self, event_id: int, day: str, note: str, by: Person) -> Change:
        with changing(self.record, Action.CORRECT_EVENT, by) as change:
            event = self._own(change, event_id)
            moves = self._moves(event.cat_id)
            change.update("events", event.id, day=self._day(day), note=tidy_text(note))
            if self._moves(event.cat_id) != moves:
                raise NabiError("That date would put the cat's moves in another order; remove the move instead.")
        return change

    def remove(self, event_id: int, by: Person) -> Change:
        with changing(self.record, Action.REMOVE_EVENT, by) as change:
            event = self._own(change, event_id)
            if event.kind == EventKind.MOVED:
                self._set_destination(change, self.cats.get(event.cat_id), event.id, event.left_colony_id)
            change.delete("events", event.id)
        return change

    def hand_over(self, change: Change, event_ids: Sequence[int], cat: Cat) -> None:
        """In a split, the events that were about the other cat go with its photos."""
        if event_ids:
            change.by.require(Permission.CURATE)
        # Newest first, since taking a move away changes the move after it.
        for event in reversed(in_order(self._existing(event_ids))):
            change.relies_on("events", event.id, "cat_id")
            if event.kind == EventKind.MOVED:
                self._hand_over_move(change, event, cat)
            else:
                change.update("events", event.id, cat_id=cat.id)

    def _hand_over_move(self, change: Change, move: Event, cat: Cat) -> None:
        """The one cat never left, and the other lives where the move led."""
        destination = self._set_destination(change, self.cats.get(move.cat_id), move.id, move.left_colony_id)
        change.update("events", move.id, cat_id=cat.id)
        self._set_destination(change, cat, move.id, destination)

    def _add(self, cat_id: int, kind: EventKind, day: str | None, note: str | None, at: datetime, by: Person) -> Change:
        """What two people record of one cat and day is one event, unless something has happened in between."""
        by.require(Permission.IDENTIFY if kind in FOR_VOLUNTEERS else Permission.CURATE)
        if kind == EventKind.MOVED:
            raise NabiError("Choose the colony that the cat moved to.")
        with changing(self.record, Action.EVENT, by) as change:
            cat = self.cats.get(cat_id)
            change.subject = cat.label
            of_that_day = [(event.kind, event.note) for event in self.of_cat(cat.id) if event.day == day]
            if of_that_day[-1:] != [(kind, note)]:
                self._insert(change, cat, kind, day, note, at)
            if kind in FOR_VOLUNTEERS and self.cats.get(cat.id).details.gone:
                remark = NabiError("“{name}” is recorded as adopted or dead, and stays so.", name=cat.label)
                change.remarks.append(remark)
        return change

    def _insert(
        self, change: Change, cat: Cat, kind: EventKind, day: str | None, note: str | None, at: datetime
    ) -> int:
        return change.insert(
            "events", cat_id=cat.id, kind=kind, day=day, note=note, recorded_at=at.isoformat(), person_id=change.by.id
        )

    def _day(self, text: str) -> str | None:
        if not name_key(text):
            return None
        day = parse_day(text)
        if self.clock.zone and day > self.clock.now().date().isoformat():
            raise NabiError("That date is in the future or too long ago.")
        return day

    def _moves(self, cat_id: int) -> list[int]:
        return [event.id for event in self.of_cat(cat_id) if event.kind == EventKind.MOVED]

    def _set_destination(self, change: Change, cat: Cat, move_id: int, colony_id: int | None) -> int | None:
        """Say where the cat lived after a move, and return what was on record for that time."""
        moves = self._moves(cat.id)
        for later in self._existing(moves[moves.index(move_id) + 1 :][:1]):
            change.update("events", later.id, left_colony_id=colony_id)
            return later.left_colony_id
        change.update("cats", cat.id, colony_id=colony_id)
        return cat.colony_id

    def _own(self, change: Change, event_id: int) -> Event:
        (event,) = self._existing([event_id])
        change.by.require_owner(event.person_id)
        change.by.require(Permission.IDENTIFY if event.kind in FOR_VOLUNTEERS else Permission.CURATE)
        change.subject = self.cats.get(event.cat_id).label
        return event

    def _existing(self, event_ids: Sequence[int]) -> list[Event]:
        events = events_by_id(self.record, event_ids)
        if len(events) < len(set(event_ids)):
            raise NabiError("That event has been removed.")
        return events
