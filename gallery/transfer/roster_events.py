"""The events in a roster's columns of dates, such as 포획일 and "date adopted"."""

from collections.abc import Mapping
from contextlib import suppress

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.dates import first_day_of, last_day_of, parse_day
from gallery.transfer.event_cells import WrittenEvent
from gallery.transfer.header_words import BRACKETS, WHEN, header_key
from reid_core.errors import NabiError

WORDS = {
    EventKind.TRAPPED: ("trapped", "trapping", "trap", "captured", "capture", "포획"),
    EventKind.RELEASED: ("released", "release", "방사"),
    EventKind.ADOPTED: ("adopted", "adoption", "입양"),
    EventKind.DIED: ("died", "death", "deceased", "사망", "폐사"),
}
KINDS = {word: kind for kind, words in WORDS.items() for word in words}


def event_named_by(header: str) -> EventKind | None:
    key = header_key(BRACKETS.sub("", header))
    return KINDS.get(key) or KINDS.get(WHEN.sub("", key, count=1))


def roster_events(extras: Mapping[str, str], day_first: bool | None, today: str) -> list[WrittenEvent]:
    """A trapping needs its end in the row too, or a cat of an old roster would count as held for ever."""
    days = {}
    for header, cell in extras.items():
        if kind := event_named_by(header):
            with suppress(NabiError):  # the cell is in the notes either way
                days[kind] = parse_day(cell, day_first)
    past = {kind: days[kind] for kind in WORDS if kind in days and days[kind] <= today}
    if trapped := past.get(EventKind.TRAPPED):
        ends = [day for kind, day in past.items() if kind != EventKind.TRAPPED]
        if not any(last_day_of(day) >= first_day_of(trapped) for day in ends):
            del past[EventKind.TRAPPED]
    return [WrittenEvent(kind, day) for kind, day in past.items()]
