"""What happened to a cat, and when. account.py says what follows from it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from gallery.catalogue.dates import first_day_of, last_day_of
from gallery.store.history.changes import Change
from gallery.store.history.entries import entries_by_id
from gallery.store.history.staleness import Stale, is_own
from gallery.store.names import joined_notes
from gallery.store.record import LISTED, Record, listed

ALWAYS = ""  # days are ISO texts, which sort as dates do, and this sorts before them all


class EventKind(StrEnum):
    """The events of one day count in this order, however they were entered."""

    MISSING = "missing"
    SEEN = "seen"  # with no photo
    TRAPPED = "trapped"
    CLINIC = "clinic"  # taken there
    INTACT = "intact"  # found not to be neutered
    UNVACCINATED = "unvaccinated"
    NEUTERED = "neutered"
    VACCINATED = "vaccinated"
    TREATED = "treated"
    RELEASED = "released"
    MOVED = "moved"
    ADOPTED = "adopted"
    PRESENT = "present"  # in the street, perhaps again
    DIED = "died"


KINDS = {kind.value: kind for kind in EventKind}
RANK = {kind: rank for rank, kind in enumerate(EventKind)}
FOR_VOLUNTEERS = (EventKind.SEEN, EventKind.TRAPPED)
DEPARTURES = (EventKind.MISSING, EventKind.ADOPTED, EventKind.DIED)
MEDICAL = (EventKind.NEUTERED, EventKind.VACCINATED, EventKind.TREATED)
# Somebody had the cat before their eyes in the street.
IN_THE_STREET = (EventKind.SEEN, EventKind.TRAPPED, EventKind.RELEASED, EventKind.PRESENT)
# These say how a cat was at a moment. With no date they come from a roster of unknown age, and overrule nothing.
FINDINGS = (EventKind.SEEN, EventKind.PRESENT, EventKind.INTACT)
ENDINGS = (EventKind.RELEASED, EventKind.MOVED, *DEPARTURES)

SELECT = """
SELECT e.id, cat_id, kind, day, recorded_at, note, left_colony_id, o.name AS left_colony, person_id, p.name AS person
FROM events e LEFT JOIN colonies o ON o.id = e.left_colony_id LEFT JOIN people p ON p.id = e.person_id"""


@dataclass(slots=True)
class Event:
    """Never change one. It is not frozen, since that would double the time of a report on thousands of cats."""

    id: int
    cat_id: int
    kind: EventKind
    day: str | None  # 2025-03-05, 2025-03 or 2025; None if it is not known
    recorded_at: str  # a clock time, as a sighting's is
    note: str | None = None
    left_colony_id: int | None = None  # of a move. Where it led is the next move's, or the cat's colony today
    left_colony: str | None = None
    person_id: int | None = None
    person: str | None = None
    twins: tuple["Event", ...] = ()  # the rows that `distinct` joined into this one
    first_day: str = field(init=False)  # on which it can have happened
    last_day: str = field(init=False)  # the last such day, which is never after it was recorded
    place: str = field(init=False)  # its day among the others

    def __post_init__(self) -> None:
        if self.day is None:
            self.first_day, self.last_day = ALWAYS, self.recorded_at[:10]
        elif len(self.day) == 10:
            self.first_day = self.last_day = self.day
        else:
            self.first_day = first_day_of(self.day)
            # A correction may give it a month that began after it was recorded.
            self.last_day = max(self.first_day, min(last_day_of(self.day), self.recorded_at[:10]))
        # An ending comes as late as it can, so that only what surely follows overturns it.
        self.place = self.last_day if self.kind in ENDINGS else self.first_day

    @property
    def rows(self) -> tuple["Event", ...]:
        return self.twins or (self,)


def in_order(events: Iterable[Event]) -> list[Event]:
    """Oldest first. The order of entry decides only between two of one kind and day, such as two moves."""
    return sorted(events, key=lambda event: (event.place, RANK[event.kind], event.recorded_at, event.id))


def distinct(events: Iterable[Event]) -> list[Event]:
    """In order, with one event for what two people, a merge or an import have each recorded."""
    same: dict[object, list[Event]] = defaultdict(list)
    for event in in_order(events):
        same[event.kind, event.day or event.recorded_at[:10] + "?", event.left_colony_id].append(event)
    return [twins[0] if len(twins) == 1 else _joined(twins) for twins in same.values()]


def _joined(twins: list[Event]) -> Event:
    people = ", ".join(dict.fromkeys(twin.person for twin in twins if twin.person))
    note = joined_notes(*(twin.note for twin in twins))
    return replace(twins[0], note=note, person=people or None, twins=tuple(twins))


def all_events(record: Record, cat_id: int) -> list[Event]:
    return distinct(map(event_of, record.all(f"{SELECT} WHERE e.cat_id = ?", cat_id)))


def events_by_id(record: Record, ids: Iterable[int]) -> list[Event]:
    return [event_of(row) for row in record.all(f"{SELECT} WHERE e.id IN {LISTED}", listed(ids))]


def require_seen(change: Change, cat_id: int, kinds: Collection[EventKind]) -> None:
    """Ask first if others have given or taken such an event since the person's page was drawn."""
    if change.by.seen is None:
        return
    change_ids = change.record.column(
        f"""SELECT change_id FROM change_rows WHERE id > ? AND +table_name = 'events' AND change_id IS NOT ?
            AND json_extract(coalesce(after, before), '$.cat_id') = ?
            AND json_extract(coalesce(after, before), '$.kind') IN {LISTED}""",
        change.by.seen.last_row,
        change.id,
        cat_id,
        listed(kinds),
    )
    since = [entry for entry in entries_by_id(change.record, change_ids) if not is_own(entry.person_id, change.by)]
    if since:
        raise Stale(since, {})


def event_of(row: sqlite3.Row) -> Event:
    """From a row of SELECT."""
    event_id, cat_id, kind, *rest = row
    return Event(event_id, cat_id, KINDS[kind], *rest)
