"""A cat's events as cells: whole in `events`, and in short in `neutered`, `vaccinated`, their dates and `status`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from pydantic import NaiveDatetime, TypeAdapter

from gallery.catalogue.care.events import Event, EventKind
from gallery.catalogue.care.places import STATUS_EVENTS
from gallery.catalogue.dates import parse_day
from gallery.catalogue.details import Details, YesNo
from gallery.store.names import tidy_name, tidy_text
from reid_core.errors import NabiError

LONGEST_CELL = 30_000  # characters; a spreadsheet cuts a cell at 32,767
# For each detail that is a yes or a no: the event that says yes, the one that says no, and the detail with the date.
ANSWER_EVENTS = {
    "neutered": (EventKind.NEUTERED, EventKind.INTACT, "neutered_on"),
    "vaccinated": (EventKind.VACCINATED, EventKind.UNVACCINATED, "vaccinated_on"),
}


@dataclass(frozen=True)
class WrittenEvent:
    """An event outside any gallery. Two are the same if their kind and day are, so an erased note stays erased."""

    kind: EventKind
    day: str | None = None
    note: str | None = field(default=None, compare=False)
    left_colony: str | None = field(default=None, compare=False)
    recorded_at: NaiveDatetime | None = field(default=None, compare=False)


EVENTS = TypeAdapter(list[WrittenEvent])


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


def written(events: Sequence[Event]) -> list[WrittenEvent]:
    return EVENTS.validate_python([asdict(replace(event, twins=())) for event in events])


def event_cells(events: Sequence[Event], details: Details) -> list[str]:
    """None where the plain columns say it all, so that a person can edit those. A long history takes several cells."""
    whole = written(events)
    plain = [WrittenEvent(kind, day) for kind, day in implied_events(details)]
    is_plain = len(whole) == len(plain) and set(whole) == set(plain) and not any(event.note for event in whole)
    return [] if is_plain else _cells(whole)


def _cells(events: list[WrittenEvent]) -> list[str]:
    cell = EVENTS.dump_json(events, exclude_none=True).decode()
    half = len(events) // 2
    return [cell] if len(cell) <= LONGEST_CELL or not half else _cells(events[:half]) + _cells(events[half:])


def read_events(cell: str) -> list[WrittenEvent]:
    try:
        events = EVENTS.validate_json(cell)
    except ValueError:
        raise NabiError("The events are not as an export writes them.") from None
    return [
        replace(
            event,
            day=event.day and parse_day(event.day),
            note=tidy_text(event.note or ""),
            left_colony=event.left_colony and tidy_name(event.left_colony),
        )
        for event in events
    ]
