"""One row of an import, with its cells read as the record would hold them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.care.places import STATUS_EVENTS
from gallery.catalogue.dates import first_day_of, last_day_of, parse_day, parse_moment
from gallery.catalogue.details import CHOICES, DETAILS, Details, Status, YesNo, parse_detail
from gallery.catalogue.spellings import is_spoilt_number, read_choice
from gallery.importing.exported_cells import Summary, Utterance, WrittenEvent, read_events, read_transcript
from gallery.importing.sources import Item
from gallery.store.clock import Clock
from gallery.store.names import LONGEST_TEXT, name_key, tidy_name, tidy_text
from gallery.tables.columns import DATE_OF, EVENT_COLUMNS, NO_HOME, NO_WORDS, SIGHTING_COLUMNS, is_own_header
from gallery.tables.csv_files import Verbatim
from gallery.tables.table import Remark
from gallery.tables.values import DAYS, MOMENTS, known_text
from reid_core.errors import NabiError
from reid_core.images.box import Box
from reid_core.terms import Term

EXPORTED_NAME = re.compile(r"[0-9a-f]{64}\.jpg")
LONGEST_KEPT = 10_000  # characters of an odd cell that go into the notes
NOTHING_SAID = Summary()


@dataclass(frozen=True, eq=False, slots=True)
class Row:
    item: Item
    cat: str  # empty for a pending photo
    number: str  # the key of the `cat_id` cell
    colony: str
    home: str | None  # the cat's colony: empty if it has none, and None if the row does not say
    other_names: Sequence[str]
    details: Details
    events: Sequence[WrittenEvent]
    as_of: str  # the day or time of which the row speaks, if it has one
    cover: bool
    box: Box | None
    visit: str
    moments: dict[str, str]
    summary: Summary
    transcript: Sequence[Utterance]
    cat_notes: Sequence[str]  # cells that no column can hold, a line each
    visit_notes: Sequence[str]
    remarks: Sequence[Remark]

    @property
    def is_exported(self) -> bool:
        return EXPORTED_NAME.fullmatch(self.item.file_name) is not None

    @property
    def written_time(self) -> datetime | None:
        """The `taken_at` cell, even if no cat can have been seen then."""
        with suppress(NabiError):
            return parse_moment(self.item.cells.get("taken_at", "")).replace(tzinfo=None)
        return None


def read_rows(items: Sequence[Item], clock: Clock) -> list[Row]:
    reader = RowReader(items, clock)
    return [reader.row(item) for item in items]


class RowReader:
    """An odd cell costs nothing but itself: it is kept as a note, with a remark."""

    def __init__(self, items: Sequence[Item], clock: Clock) -> None:
        self.clock = clock
        self.zone = clock.zone
        self.today = clock.now().date().isoformat()
        self.parse = lru_cache(maxsize=4096, typed=True)(self._parse)
        cells = defaultdict(set)
        for item in items:
            for header, cell in item.line.extras.items() if item.line and item.read else ():
                cells[_cat_in_table(item), header].add(cell)
        # Where one cat's photos differ under a header, that is about its visits.
        self.varying = {key for key, own in cells.items() if len(own) > 1}

    def row(self, item: Item) -> Row:
        cells = _Cells(item)
        for column, cell in item.cells.items():
            try:
                if (value := self.parse(column, cell)) is not None:
                    cells.values[column] = value
            except NabiError as cause:
                cells.set_aside(column, cause)
            if len(cell) > LONGEST_TEXT and column in cells.values and column not in ("events", "conversation"):
                cells.remark(column, NabiError("It was cut to the limit of {limit} characters.", limit=LONGEST_TEXT))
        as_of = cells.values.get("taken_at") or cells.values.get("status_on") or ""
        _settle_answers(cells)
        events = [*cells.values.get("events", ()), *_dated_events(cells)]
        cat_notes, visit_notes = self._notes(cells)
        values = cells.values
        said = {name: values[name] for name in ("flag", "note", "asked", "reply") if name in values}
        return Row(
            item=item,
            cat=values.get("cat", ""),
            number=values.get("cat_id", ""),
            colony=values.get("colony", ""),
            home=values.get("home_colony", values.get("colony")),
            other_names=values.get("other_names", ()),
            details=Details(**{name: values[name] for name in DETAILS if name in values}),
            events=tuple(events),
            as_of=as_of,
            cover=values.get("cover", False),
            box=values.get("box"),
            visit=values.get("visit", ""),
            moments={name: values[name] for name in MOMENTS if name in values},
            summary=Summary(**said) if said else NOTHING_SAID,
            transcript=values.get("conversation", ()),
            cat_notes=tuple(cat_notes),
            visit_notes=tuple(visit_notes),
            remarks=tuple(cells.remarks),
        )

    def _notes(self, cells: "_Cells") -> tuple[list[str], list[str]]:
        """For the cat, and for the visit. Whoever names a pending photo should see what the row knew of its cat."""
        item, values, noted = cells.item, cells.values, cells.noted
        is_named, has_photo = "cat" in values, item.read is not None
        homeless = (*DETAILS, *DAYS) if not is_named else () if has_photo else SIGHTING_COLUMNS
        for column in (column for column in item.cells if column in homeless and column != "colony"):
            if known_text(item.cells[column]):
                noted.setdefault(column, item.cells[column])
        if "cat_id" in values and not cells.has_own_header("cat_id") and item.cells["cat_id"] != item.cells.get("cat"):
            noted["cat_id"] = item.cells["cat_id"]
        cat_notes: list[str] = []
        visit_notes: list[str] = []
        if is_named and "notes" in values and not cells.has_own_header("notes"):
            cat_notes.append(values.pop("notes"))  # a roster's remarks join those that the cat has
        for column, cell in noted.items():
            is_of_cat = is_named and not (has_photo and column in SIGHTING_COLUMNS)
            (cat_notes if is_of_cat else visit_notes).extend(_note(cells.header(column), cell))
        for header, cell in item.line.extras.items() if item.line else ():
            is_of_cat = is_named and not (has_photo and (_cat_in_table(item), header) in self.varying)
            (cat_notes if is_of_cat else visit_notes).extend(_note(header, cell))
        return cat_notes, visit_notes

    def _parse(self, column: str, cell: str) -> Any:
        """None where the cell is not known."""
        if (column, cell) in (("home_colony", NO_HOME), ("reply", NO_WORDS)):
            return ""
        if column in ("note", "reply"):
            return tidy_text(cell[:LONGEST_TEXT])
        if column in CHOICES:
            return parse_detail(column, cell)
        if not known_text(cell):
            return None
        if column in MOMENTS:
            return self._moment(cell)
        if column in DAYS:
            return self._day(cell)
        return PARSERS.get(column, _text)(cell)

    def _clock_time(self, cell: str) -> datetime:
        """Until the gallery has a zone, a time stays as it was written."""
        moment = parse_moment(cell)
        return (moment.astimezone(self.zone) if moment.tzinfo and self.zone else moment).replace(tzinfo=None)

    def _moment(self, cell: str) -> str:
        moment = self._clock_time(cell)
        if not self.clock.is_possible(moment):
            raise NabiError("The date “{text}” is in the future or too long ago.", text=cell)
        return moment.isoformat()

    def _day(self, cell: str) -> str:
        day = parse_day(self._clock_time(cell).date().isoformat() if ":" in cell else cell)
        if first_day_of(day) > self.today:
            raise NabiError("That date is in the future or too long ago.")
        return day


class _Cells:
    """A row while it is being read."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self.values: dict[str, Any] = {}  # by column
        self.noted = dict(item.line.noted) if item.line else {}
        self.remarks: list[Remark] = []

    def header(self, column: str) -> str:
        return self.item.table.headers.get(column, column) if self.item.table else column

    def has_own_header(self, column: str) -> bool:
        return is_own_header(self.header(column))

    def remark(self, column: str, cause: NabiError) -> None:
        self.remarks.append((Term.of("{name} ({place})", name=self.header(column), place=self.item.label), cause))

    def set_aside(self, column: str, cause: NabiError) -> None:
        self.values.pop(column, None)
        if column != "microchip":  # a spoilt number would only mislead
            self.noted[column] = self.item.cells[column]
        self.remark(column, cause)


def _settle_answers(cells: _Cells) -> None:
    """A date means yes, unless the answer beside it is no or unclear. A yes whose day is to come is only a plan."""
    values = cells.values
    for whether, when in DATE_OF.items():
        answer = values.get(whether)
        if when in values and (answer == YesNo.NO or (answer is None and whether in cells.noted)):
            cells.set_aside(when, NabiError("The row does not say yes, so its date was taken for an appointment."))
        elif when in values:
            values[whether] = YesNo.YES
        elif answer == YesNo.YES and _is_to_come(cells.item.cells.get(when, "")):
            del values[whether]


def _is_to_come(day: str) -> bool:
    """For a cell that gave no day of the past."""
    return re.match(r"\d{4}-", day) is not None and int(day[:4]) >= datetime.now().year


def _dated_events(cells: _Cells) -> list[WrittenEvent]:
    values = cells.values
    if values.get("status") == Status.PRESENT and "adopted_on" in values:
        cells.set_aside("adopted_on", NabiError("The row says that the cat is present, so it is not adopted."))
    days = {kind: values[column] for column, kind in EVENT_COLUMNS.items() if column in values}
    if "status" in values and "status_on" in values:
        days.setdefault(STATUS_EVENTS[values.pop("status")], values["status_on"])
    # A shelter also "releases" a cat to its adopter, or after its death.
    ends = [day for kind, day in days.items() if kind in (EventKind.ADOPTED, EventKind.DIED)]
    if EventKind.RELEASED in days and any(day <= days[EventKind.RELEASED] for day in ends):
        del days[EventKind.RELEASED]
    # A trapping needs its end in the row too, or a cat of an old roster would count as held for ever.
    others = [day for kind, day in days.items() if kind != EventKind.TRAPPED]
    trapped = days.get(EventKind.TRAPPED)
    if trapped and not any(last_day_of(day) >= first_day_of(trapped) for day in others):
        cells.noted["trapped_on"] = days.pop(EventKind.TRAPPED)
    return [WrittenEvent(kind, day) for kind, day in days.items()]


def _cat_in_table(item: Item) -> Hashable:
    return item.table, name_key(item.cells.get("cat", "")), name_key(item.cells.get("colony", ""))


def _note(header: str, cell: str) -> list[str]:
    text = tidy_text(cell[:LONGEST_KEPT])
    return [f"{header}: {text}"] if text else []


def _text(cell: str) -> str | None:
    return tidy_text(cell[:LONGEST_TEXT])


def _names(cell: str) -> list[str]:
    lines = cell.splitlines() if isinstance(cell, Verbatim) else map(known_text, cell.splitlines())
    return [tidy_name(line) for line in lines if name_key(line)]


def _is_yes(cell: str) -> bool:
    answer = read_choice("neutered", cell)  # its words include every plain yes and no
    if answer is None:
        raise NabiError("“{text}” is neither yes nor no.", text=cell)
    return answer == YesNo.YES


def _microchip(cell: str) -> str | None:
    if is_spoilt_number(cell):
        raise NabiError(
            "Excel spoilt the microchip number “{text}”, so it was left out; "
            "format that column as text, type the numbers again, and import the corrected file.",
            text=cell,
        )
    return _text(cell)


PARSERS: dict[str, Any] = {
    **dict.fromkeys(("cat", "colony", "home_colony", "visit"), tidy_name),
    "cat_id": name_key,
    "other_names": _names,
    "microchip": _microchip,
    "box": Box.parse,
    "cover": _is_yes,
    "asked": _is_yes,
    "events": read_events,
    "conversation": read_transcript,
}
