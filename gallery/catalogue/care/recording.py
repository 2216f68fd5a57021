"""Recording, correcting and removing a cat's events."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from gallery.catalogue.care.account import Disagreement, Neutering
from gallery.catalogue.care.events import FINDINGS, FOR_VOLUNTEERS, Event, EventKind, all_events, events_by_id, in_order
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import parse_day
from gallery.store.clock import Clock
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.names import name_key, tidy_text
from gallery.store.record import Record
from gallery.store.roles import NotAllowed, Permission, Person
from reid_core.errors import NabiError


def disputed(cat_label: str) -> NabiError:
    return NabiError(
        "The record of “{name}” now disagrees with itself. It does not count as neutered until a curator settles that.",
        name=cat_label,
    )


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
        """`day` is a day, a month or a year, or empty if it is not known. A finding with none is of today."""
        return self._add(cat_id, kind, self._day(day, kind), tidy_text(note), self.clock.now(), by)

    def move(self, cat_id: int, colony_id: str, day: str, by: Person, note: str = "") -> Change:
        """The cat lives in another colony from that day on, or until a later move that is on record."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.EVENT, by) as change:
            cat, destination = self.cats.get(cat_id), self.colonies.chosen(colony_id)
            change.subject = cat.label
            kind = EventKind.MOVED
            event_id = self._insert(change, cat, kind, self._day(day, kind), tidy_text(note), self.clock.now())
            left = self._set_destination(change, cat, event_id, destination)
            if left == destination:
                raise NabiError("The cat lived there already.")
            change.update("events", event_id, left_colony_id=left)
        return change

    def correct(self, event_id: int, day: str, note: str, by: Person) -> Change:
        with changing(self.record, Action.CORRECT_EVENT, by) as change:
            first, *twins = self._own(change, event_id)
            moves, before = self._moves(first.cat_id), self.cats.get(first.cat_id)
            corrected = self._day(day, first.kind) if day.strip() != (first.day or "") else first.day
            change.update("events", first.id, day=corrected, note=tidy_text(note))
            for twin in twins:
                change.update("events", twin.id, day=corrected, note=None)
            if self._moves(first.cat_id) != moves:
                raise NabiError("That date would put the cat's moves in another order; remove the move instead.")
            self._speak_of_disputes(change, before)
        return change

    def remove(self, event_id: int, by: Person) -> Change:
        with changing(self.record, Action.REMOVE_EVENT, by) as change:
            rows = self._own(change, event_id)
            if rows[0].kind == EventKind.MOVED:
                self._set_destination(change, self.cats.get(rows[0].cat_id), rows[0].id, rows[0].left_colony_id)
            for row in rows:
                change.delete("events", row.id)
        return change

    def meet(self, change: Change, before: Cat, moments: Iterable[str]) -> None:
        """The change has just recorded the cat as seen at these clock times. Say what follows from that.

        Days cannot tell whether a cat that was trapped and seen on one day is free again, so the person is asked.
        """
        cat, step = self.cats.get(before.id), before.care.stage_event
        if before.care.is_held and not cat.care.is_held:
            remark = NabiError("“{name}” was recorded as held, and now counts as back in the street.", name=cat.label)
            change.remarks.append(remark)
        if cat.care.is_held and step and any(at[:10] == step.day and at >= step.recorded_at for at in moments):
            if change.by.agreed.isdisjoint((Consent.STILL_HELD, Consent.FREE_AGAIN)):
                raise Unconfirmed(
                    "“{name}” was trapped or at the clinic that day. Is it still held?",
                    Consent.STILL_HELD,
                    Consent.FREE_AGAIN,
                    name=cat.label,
                )
            if Consent.FREE_AGAIN in change.by.agreed:
                self._insert(change, cat, EventKind.RELEASED, step.day, None, self.clock.now())
        self._speak_of_disputes(change, before, may_ask=False)

    def hand_over(self, change: Change, event_ids: Sequence[int], cat: Cat) -> None:
        """In a split, the events that were about the other cat go with its photos."""
        if event_ids:
            change.by.require(Permission.CURATE)
        # Newest first, since taking a move away changes the move after it.
        for event in reversed(in_order(self._existing(event_ids))):
            rows = self._with_twins(event)
            for row in rows:
                change.relies_on("events", row.id, "cat_id")
            if event.kind == EventKind.MOVED:
                self._hand_over_move(change, event, cat)
            for row in rows:
                change.update("events", row.id, cat_id=cat.id)

    def _hand_over_move(self, change: Change, move: Event, cat: Cat) -> None:
        """The one cat never left, and the other lives where the move led."""
        destination = self._set_destination(change, self.cats.get(move.cat_id), move.id, move.left_colony_id)
        change.update("events", move.id, cat_id=cat.id)
        self._set_destination(change, cat, move.id, destination)

    def _add(self, cat_id: int, kind: EventKind, day: str | None, note: str | None, at: datetime, by: Person) -> Change:
        """Each person has a row of their own for a step, so that an undo takes back only their word."""
        by.require(Permission.IDENTIFY if kind in FOR_VOLUNTEERS else Permission.CURATE)
        if kind == EventKind.MOVED:
            raise NabiError("Choose the colony that the cat moved to.")
        with changing(self.record, Action.EVENT, by) as change:
            cat = self.cats.get(cat_id)
            change.subject = cat.label
            rows = [row for event in self.of_cat(cat.id) for row in event.rows if (row.kind, row.day) == (kind, day)]
            if not (day and any(row.person_id == by.id and note in (None, row.note) for row in rows)):
                self._insert(change, cat, kind, day, note, at)
            if kind == EventKind.SEEN:
                self.meet(change, cat, [at.isoformat()] if day == at.date().isoformat() else [])
            else:
                self._speak_of_disputes(change, cat, may_ask=kind not in FOR_VOLUNTEERS)
            care = self.cats.get(cat.id).care
            if kind in FOR_VOLUNTEERS and care.gone:
                remark = NabiError("“{name}” is recorded as adopted or dead, and stays so.", name=cat.label)
                change.remarks.append(remark)
            if kind == EventKind.INTACT and care.neutering == Neutering.NEUTERED:
                change.remarks.append(
                    NabiError(
                        "“{name}” still counts as neutered, since this finding is not dated after its neutering. "
                        "If the cat is intact, remove that neutering.",
                        name=cat.label,
                    )
                )
        return change

    def _speak_of_disputes(self, change: Change, before: Cat, *, may_ask: bool = True) -> None:
        """Care after a death is more often a slip than a finding, so whoever enters it is asked first."""
        new = [dispute for dispute in self.cats.get(before.id).care.disputes if dispute not in before.care.disputes]
        had_death = any(dispute.kind == Disagreement.AFTER_DEATH for dispute in before.care.disputes)
        after_death = any(dispute.kind == Disagreement.AFTER_DEATH for dispute in new)
        is_correcting_it = had_death and change.action == Action.CORRECT_EVENT
        if after_death and may_ask and not is_correcting_it and Consent.AFTER_DEATH not in change.by.agreed:
            raise Unconfirmed(
                "“{name}” would be seen or cared for after its death. Check the cat and the date.",
                Consent.AFTER_DEATH,
                name=before.label,
            )
        if new:
            change.remarks.append(disputed(before.label))

    def _insert(
        self, change: Change, cat: Cat, kind: EventKind, day: str | None, note: str | None, at: datetime
    ) -> int:
        return change.insert(
            "events", cat_id=cat.id, kind=kind, day=day, note=note, recorded_at=at.isoformat(), person_id=change.by.id
        )

    def _day(self, text: str, kind: EventKind) -> str | None:
        if not name_key(text):
            return self.clock.now().date().isoformat() if kind in FINDINGS else None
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

    def _own(self, change: Change, event_id: int) -> list[Event]:
        """The rows of this step that the person may change. For a volunteer those are only their own."""
        (event,) = self._existing([event_id])
        rows = [row for row in self._with_twins(event) if change.by.may_change(row.person_id)]
        if not rows:
            raise NotAllowed
        change.by.require(Permission.IDENTIFY if event.kind in FOR_VOLUNTEERS else Permission.CURATE)
        change.subject = self.cats.get(event.cat_id).label
        return rows

    def _with_twins(self, row: Event) -> tuple[Event, ...]:
        return next(event.rows for event in self.of_cat(row.cat_id) if row in event.rows)

    def _existing(self, event_ids: Sequence[int]) -> list[Event]:
        events = events_by_id(self.record, event_ids)
        if len(events) < len(set(event_ids)):
            raise NabiError("That event has been removed.")
        return events
