"""What a cat's events say of it. Nothing here is stored, so it cannot disagree with them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gallery.catalogue.care.events import DEPARTURES, IN_THE_STREET, Event, EventKind
from gallery.catalogue.details import FROM_EVENTS, GONE, STORED_DETAILS, Details, Status, YesNo, stored_detail

MEDICAL = (EventKind.NEUTERED, EventKind.VACCINATED, EventKind.TREATED)
STATUS_EVENTS = {
    Status.PRESENT: EventKind.PRESENT,
    Status.MISSING: EventKind.MISSING,
    Status.ADOPTED: EventKind.ADOPTED,
    Status.DEAD: EventKind.DIED,
}
STATUS_AFTER = {kind: status for status, kind in STATUS_EVENTS.items()}
# For each detail that is a yes or a no: the event that says yes, the one that says no, and the detail with the date.
ANSWER_EVENTS = {
    "neutered": (EventKind.NEUTERED, EventKind.INTACT, "neutered_on"),
    "vaccinated": (EventKind.VACCINATED, EventKind.UNVACCINATED, "vaccinated_on"),
}


class Stage(StrEnum):
    """How far a cat has come since it was last trapped."""

    TRAPPED = "trapped"
    CLINIC = "clinic"
    RELEASED = "released"


@dataclass
class Care:
    neutered: YesNo | None = None
    neutered_on: str | None = None
    vaccinated: YesNo | None = None
    vaccinated_on: str | None = None
    status: Status | None = None
    status_event: Event | None = None  # the one that gave the status
    stage: Stage | None = None
    stage_event: Event | None = None

    @property
    def gone(self) -> bool:
        return self.status in GONE

    @property
    def is_held(self) -> bool:
        return self.stage in (Stage.TRAPPED, Stage.CLINIC)

    def follow(self, event: Event) -> None:
        """Take in the next event."""
        self._follow_medicine(event)
        if status := self._status_after(event):
            self.status, self.status_event = status, event
        stage = self._stage_after(event)
        if stage != self.stage or event.kind == EventKind.TRAPPED:
            self.stage, self.stage_event = stage, event if stage else None

    def _follow_medicine(self, event: Event) -> None:
        """A cat is neutered once, and vaccinated again and again. Neither is ever taken back."""
        match event.kind:
            case EventKind.NEUTERED:
                self.neutered, self.neutered_on = YesNo.YES, self.neutered_on or event.day
            case EventKind.VACCINATED:
                self.vaccinated, self.vaccinated_on = YesNo.YES, event.day or self.vaccinated_on
            case EventKind.INTACT:
                self.neutered = self.neutered or YesNo.NO
            case EventKind.UNVACCINATED:
                self.vaccinated = self.vaccinated or YesNo.NO

    def _status_after(self, event: Event) -> Status | None:
        """None where it stays. A tap on the wrong cat ends an absence, but never a death or an adoption."""
        if self.status == Status.DEAD:
            return None
        if self.status == Status.MISSING and event.kind in IN_THE_STREET:
            return Status.PRESENT
        return STATUS_AFTER.get(event.kind)

    def _stage_after(self, event: Event) -> Stage | None:
        if event.kind in (EventKind.TRAPPED, EventKind.CLINIC, EventKind.RELEASED):
            return Stage(event.kind)
        if self.is_held and event.kind in MEDICAL and event.day:
            return Stage.CLINIC
        if event.kind in DEPARTURES or (self.is_held and event.kind == EventKind.SEEN):
            return None
        return self.stage


def care_of(events: Iterable[Event]) -> Care:
    """`events` are in order."""
    care = Care()
    for event in events:
        care.follow(event)
    return care


def details_of(columns: Mapping[str, Any], care: Care) -> Details:
    """From a cat's columns in the record, and what its events say."""
    stored = {name: stored_detail(name, columns.get(name)) for name in STORED_DETAILS}
    return Details(**stored, **{name: getattr(care, name) for name in FROM_EVENTS})


def implied_events(details: Details) -> list[tuple[EventKind, str | None]]:
    """The kinds and days of the events that a table's plain columns stand for."""
    implied: list[tuple[EventKind, str | None]] = []
    for name, (yes, no, date_name) in ANSWER_EVENTS.items():
        answer, day = getattr(details, name), getattr(details, date_name)
        if answer == YesNo.NO:
            implied.append((no, None))
        if answer == YesNo.YES or day:
            implied.append((yes, day))
    if details.status:
        implied.append((STATUS_EVENTS[details.status], None))
    return implied
