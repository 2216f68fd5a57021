"""A table's rows as the items of a source."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Protocol

from gallery.catalogue.spellings import read_choice
from gallery.transfer.cells import known_text
from gallery.transfer.choices import AS_NOTES
from gallery.transfer.items import Item, Source
from gallery.transfer.sheet_tables import Line, Table, quoted
from reid_core.errors import NabiError
from reid_core.terms import Term

Reader = Callable[[], bytes]
BETWEEN_FILES = re.compile(r"\s*[,;\n]\s*")


class Photos(Protocol):
    """The files that a table may name."""

    def named(self, cell: str, cat: str) -> Reader:
        """If the file is not there, reading it says so."""

    def found(self, cell: str, cat: str) -> Reader | None: ...


def add_table(source: Source, table: Table, photos: Photos) -> None:
    kept = [header for header, column in table.columns.items() if column == AS_NOTES]
    source.unknown_columns.extend(header for header in kept if header not in source.unknown_columns)
    for line in table.lines():
        place = _place(table, line)
        bare = Item(place, line.cells, None, table=table.name, headers=line.headers, extras=line.extras)
        file, cat = known_text(line.cells["file"]), known_text(line.cells["cat"])
        readers = _readers(table, photos, file, cat)
        for name, read in readers.items():
            file_name = PureWindowsPath(name).name  # which knows both kinds of slash
            label = Term.of("{name} ({place})", name=name, place=place)
            source.items.append(replace(bare, label=label, read=read, file_name=file_name))
        if readers:
            continue
        if cat:
            source.items.append(_without_photo(source, bare, file))
        elif not _is_blank_form(line):
            cells = quoted([*line.cells.values(), *line.extras.values()])
            refusal = NabiError("The row names neither a file nor a cat, so it was left out: {text}.", text=cells)
            source.skipped.append((place, refusal))


def _place(table: Table, line: Line) -> Term:
    if table.sheet:
        return Term.of("{sheet}, line {number}", sheet=table.sheet, number=line.number)
    return Term.of("line {number}", number=line.number)


def _readers(table: Table, photos: Photos, file: str, cat: str) -> dict[str, Reader]:
    """A roster's row is about its cat, which arrives even if its photo does not."""
    if not file:
        return {}
    if table.is_own or not cat:
        return {file: photos.named(file, cat)}
    if read := photos.found(file, cat):
        return {file: read}
    found = {name: photos.found(name, cat) for name in BETWEEN_FILES.split(file) if name}
    return {name: read or photos.named(name, cat) for name, read in found.items()} if any(found.values()) else {}


def _without_photo(source: Source, item: Item, file: str) -> Item:
    if not file:
        return item
    if read_choice("neutered", file) is None:  # O or X only says whether somebody has a photo
        remark = NabiError("The photo “{name}” was not found, so only the cat's details were read.", name=file)
        source.remarks.append((item.label, remark))
    return replace(item, extras={**item.extras, item.headers.get("file", "file"): file})


def _is_blank_form(line: Line) -> bool:
    """Whether a row holds only what was filled in ahead: its number, its colony and unticked boxes."""
    cells = [cell for column, cell in line.cells.items() if column != "colony"] + list(line.extras.values())
    said = [cell for cell in cells if known_text(cell) and cell != "FALSE"]
    return not said or (len(said) == 1 and said[0].isdecimal() and said[0] in line.extras.values())
