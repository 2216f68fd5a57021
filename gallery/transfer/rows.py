"""One row of an import, with its cells read."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from gallery.catalogue.dates import day_comes_first, parse_moment
from gallery.catalogue.details import CHOICES, DATES, DETAILS, Details, YesNo, parse_detail
from gallery.catalogue.spellings import adds_to_choice, is_spoilt_number, read_choice
from gallery.store.clock import Clock
from gallery.store.names import name_key, tidy_name
from gallery.transfer.cells import Cells, known_text
from gallery.transfer.columns import NO_HOME, NO_WORDS, SIGHTING_COLUMNS
from gallery.transfer.event_cells import WrittenEvent, read_events
from gallery.transfer.header_words import DATE_OF
from gallery.transfer.implied import implied_cells
from gallery.transfer.items import Item
from gallery.transfer.roster_events import event_named_by, roster_events
from gallery.transfer.tables import Verbatim
from gallery.transfer.transcripts import Summary, Utterance, read_transcript
from reid_core.errors import NabiError
from reid_core.images.box import Box

MOMENTS = ("taken_at", "uploaded_at")
ABOUT_THE_CAT = ("other_names", "home_colony", *DETAILS, "events")
TELLING_DETAILS = ("coat", "age", "neutered", "ear_tip", "status")  # row_groups.py compares sex and microchip
EXPORTED_NAME = re.compile(r"[0-9a-f]{64}\.jpg")


@dataclass(frozen=True, eq=False)
class Row:
    item: Item
    cat: str  # empty for a pending photo
    cat_key: str  # the `cat_id` cell, which means something only within the row's file
    colony: str
    home: str | None  # the cat's colony: empty if it has none, and None if the row does not say
    other_names: list[str]
    details: Details
    events: list[WrittenEvent]
    cover: bool
    box: Box | None
    visit: str
    moments: dict[str, str]
    written_time: datetime | None  # the `taken_at` cell, even if no cat can have been seen then
    summary: Summary
    transcript: list[Utterance]
    cat_notes: list[str]  # cells that no column can hold, a line each
    visit_notes: list[str]
    remarks: list[NabiError]

    @property
    def is_exported(self) -> bool:
        return EXPORTED_NAME.fullmatch(self.item.file_name) is not None


def read_rows(items: Sequence[Item], clock: Clock) -> list[Row]:
    dated = (*MOMENTS, *DATES, *DATE_OF)
    dates = [item.cells.get(column, "") for item in items for column in dated]
    dates += [cell for item in items for header, cell in item.extras.items() if event_named_by(header)]
    day_first = day_comes_first(dates)
    values = defaultdict(set)
    for item in items:
        for header, cell in item.extras.items():
            values[_cat_in_table(item), header].add(cell)
    varying = {key for key, cells in values.items() if len(cells) > 1}
    return [_row(item, clock, day_first, varying) for item in items]


def _cat_in_table(item: Item) -> Hashable:
    return item.table, name_key(item.cells.get("cat", "")), name_key(item.cells.get("colony", ""))


def _row(item: Item, clock: Clock, day_first: bool | None, varying: Collection[tuple[Hashable, str]]) -> Row:
    """`varying` has the unmapped headers under which one cat's rows differ, which are therefore about its visits."""
    today = clock.now().date().isoformat()
    cells = Cells({**item.cells, **implied_cells(item.cells, item.headers, day_first, today)}, item.headers)
    cat = cells.read("cat", tidy_name) or ""
    colony = cells.read("colony", tidy_name) or ""
    home = "" if cells["home_colony"] == NO_HOME else cells.read("home_colony", tidy_name) or colony or None
    moments = {column: cells.read(column, partial(_moment, clock, day_first)) for column in MOMENTS}
    other_names = cells.read("other_names", _names) or []
    details: dict[str, Any] = {name: _detail(cells, name, day_first) for name in DETAILS}
    events = cells.read("events", read_events) or []
    events += roster_events(item.extras, day_first, today)
    cover = cells.read("cover", _is_yes) or False
    box = cells.read("box", Box.parse)
    summary = Summary(
        flag=_detail(cells, "flag", day_first),
        note=cells.text("note"),
        asked=cells.read("asked", _is_yes) or False,
        reply="" if cells["reply"] == NO_WORDS else cells.text("reply"),
    )
    transcript = cells.read("conversation", read_transcript) or []
    visit = cells.read("visit", tidy_name) or ""
    if not cat:
        # Whoever names the photo should see what the row knew of its cat.
        for name in filter(details.get, DETAILS):
            cells.keep(name)
    elif item.read is None:
        for column in SIGHTING_COLUMNS:
            if column != "colony" and known_text(cells[column]):
                cells.keep(column)
    for_cat = [column for column in cells.kept if cat and (column in ABOUT_THE_CAT or item.read is None)]
    cat_notes = [cells.kept[column] for column in for_cat]
    if cat and "notes" in item.headers and details["notes"]:  # a roster's remarks join those that the cat has
        cat_notes.insert(0, details.pop("notes"))
    visit_notes = [line for column, line in cells.kept.items() if column not in for_cat]
    for header, cell in item.extras.items():
        if known_text(cell) or read_choice("neutered", cell):  # "없음" is an answer
            is_of_cat = cat and (item.read is None or (_cat_in_table(item), header) not in varying)
            (cat_notes if is_of_cat else visit_notes).append(cells.note(header, cell))
    return Row(
        item=item,
        cat=cat,
        cat_key=name_key(known_text(cells["cat_id"])),
        colony=colony,
        home=home,
        other_names=other_names,
        details=Details(**details),
        events=events,
        cover=cover,
        box=box,
        visit=visit,
        moments={column: moment for column, moment in moments.items() if moment},
        written_time=_written_time(cells["taken_at"], day_first),
        summary=summary,
        transcript=transcript,
        cat_notes=cat_notes,
        visit_notes=visit_notes,
        remarks=cells.remarks,
    )


def _detail(cells: Cells, name: str, day_first: bool | None) -> Any:
    if name in CHOICES:
        if adds_to_choice(name, cells[name]):
            cells.keep(name)
        return cells.attempt(name, partial(parse_detail, name))
    if name in DATES:
        return cells.read(name, partial(parse_detail, name, day_first=day_first))
    if name == "microchip" and is_spoilt_number(cells[name]):
        cells.causes.append(
            NabiError(
                "Excel spoilt the microchip number “{text}”, so it was left out; "
                "format that column as text, type the numbers again, and import the corrected file.",
                text=cells[name],
            )
        )
        return None
    return cells.text(name) if known_text(cells[name]) else None


def _names(cell: str) -> list[str]:
    lines = cell.splitlines()
    if not isinstance(cell, Verbatim):
        lines = [known_text(line) for line in lines]
    return [tidy_name(line) for line in lines if name_key(line)]


def _is_yes(cell: str) -> bool:
    answer = read_choice("neutered", cell)  # its words include every plain yes and no
    if answer is None:
        raise NabiError("“{text}” is neither yes nor no.", text=cell)
    return answer == YesNo.YES


def _moment(clock: Clock, day_first: bool | None, cell: str) -> str:
    moment = clock.local(parse_moment(cell, day_first))
    if not clock.is_possible(moment):
        raise NabiError("The date “{text}” is in the future or too long ago.", text=cell)
    return moment.isoformat()


def _written_time(cell: str, day_first: bool | None) -> datetime | None:
    with suppress(NabiError):
        return parse_moment(cell, day_first)
    return None
