"""What happened to a cat, and when. state.py says what follows from it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gallery.catalogue.dates import first_day_of, last_day_of
from gallery.store.history.changes import Change
from gallery.store.history.entries import entries_by_id
from gallery.store.history.staleness import Stale
from gallery.store.record import LISTED, Record, listed


class EventKind(StrEnum):
    SEEN = "seen"  # with no photo
    TRAPPED = "trapped"
    CLINIC = "clinic"  # taken there
    NEUTERED = "neutered"
    VACCINATED = "vaccinated"
    TREATED = "treated"
    RELEASED = "released"
    INTACT = "intact"  # found not to be neutered
    UNVACCINATED = "unvaccinated"
    MOVED = "moved"
    MISSING = "missing"
    ADOPTED = "adopted"
    DIED = "died"
    PRESENT = "present"  # in the street, perhaps again


FOR_VOLUNTEERS = (EventKind.SEEN, EventKind.TRAPPED)
DEPARTURES = (EventKind.MISSING, EventKind.ADOPTED, EventKind.DIED)
# Somebody had the cat before their eyes in the street.
IN_THE_STREET = (EventKind.SEEN, EventKind.TRAPPED, EventKind.RELEASED, EventKind.PRESENT)
WHEREABOUTS = (*IN_THE_STREET, *DEPARTURES, EventKind.CLINIC)

SELECT = """
SELECT e.*, o.name AS left_colony, p.name AS person
FROM events e LEFT JOIN colonies o ON o.id = e.left_colony_id LEFT JOIN people p ON p.id = e.person_id"""
# Ids of events, for a list of cats. SQLite uses the index `care_by_cat` only where the kind is written out.
CARE = """SELECT id FROM events WHERE kind != 'seen' AND cat_id IN (SELECT value FROM json_each(?1))
    UNION ALL SELECT e.id FROM json_each(?1) JOIN events e ON cat_id = value AND kind = 'seen' AND day IS NULL"""
SEEN = "SELECT id FROM events WHERE cat_id = value AND kind = 'seen' AND day NOT NULL"
LAST_SEEN = f"SELECT ({SEEN} ORDER BY day DESC, id DESC) FROM json_each(?1)"
FIRST_SEEN = f"SELECT ({SEEN} ORDER BY day) FROM json_each(?1)"
SEEN_IF_MISSED = """SELECT id FROM events WHERE kind = 'seen' AND cat_id IN (
    SELECT cat_id FROM events WHERE kind = 'missing' AND cat_id IN (SELECT value FROM json_each(?1)))"""


@dataclass(frozen=True, slots=True)
class Event:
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

    @property
    def by_day(self) -> str:
        """The last day on which it can have happened."""
        recorded_on = self.recorded_at[:10]
        if self.day is None:
            return recorded_on
        if self.day.count("-") == 2:
            return self.day
        # A correction may give it a month that began after it was recorded.
        return max(first_day_of(self.day), min(last_day_of(self.day), recorded_on))


def in_order(events: Iterable[Event]) -> list[Event]:
    """Oldest first. An event with no date counts as of the day on which it was recorded.

    Only "in the street" with no date, as a roster has it, yields to whatever is recorded after it.
    """
    by_record = sorted(events, key=lambda event: (event.recorded_at, event.id))
    places = []
    latest = ""
    for event in by_record:
        yields = event.day is None and event.kind in IN_THE_STREET
        places.append(latest if yields else event.by_day)
        if event.kind in WHEREABOUTS:
            latest = max(latest, places[-1])
    return [by_record[number] for number in sorted(range(len(places)), key=places.__getitem__)]


def all_events(record: Record, cat_id: int) -> list[Event]:
    return in_order(map(event_of, record.all(f"{SELECT} WHERE e.cat_id = ?", cat_id)))


def events_by_id(record: Record, ids: Iterable[int]) -> list[Event]:
    return [event_of(row) for row in record.all(f"{SELECT} WHERE e.id IN {LISTED}", listed(ids))]


def telling_events(record: Record, cat_ids: Iterable[int]) -> dict[int, list[Event]]:
    """By cat, in order. Of its `seen` events, which may be thousands, only the last is read."""
    return _by_cat(record, cat_ids, CARE, LAST_SEEN)


def events_for_lives(record: Record, cat_ids: Iterable[int]) -> dict[int, list[Event]]:
    """The same with the first, and with all of a cat that has been missing, since any may be its return."""
    return _by_cat(record, cat_ids, CARE, LAST_SEEN, FIRST_SEEN, SEEN_IF_MISSED)


def _by_cat(record: Record, cat_ids: Iterable[int], *selections: str) -> dict[int, list[Event]]:
    by_cat: dict[int, list[Event]] = defaultdict(list)
    for row in record.all(f"{SELECT} WHERE e.id IN ({' UNION ALL '.join(selections)})", listed(cat_ids)):
        by_cat[row["cat_id"]].append(event_of(row))
    return defaultdict(list, {cat_id: in_order(events) for cat_id, events in by_cat.items()})


def require_seen(change: Change, cat_id: int, kinds: Collection[EventKind]) -> None:
    """Ask first if the cat has gained or lost such an event since the person's page was drawn."""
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
    if change_ids:
        raise Stale(entries_by_id(change.record, change_ids), {})


def event_of(row: sqlite3.Row | Mapping[str, Any]) -> Event:
    columns = dict(row)
    return Event(kind=EventKind(columns.pop("kind")), **columns)
