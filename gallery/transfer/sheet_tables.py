"""One sheet as a table: its rows under their headers, and each header's column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from gallery.catalogue.spellings import read_choice
from gallery.transfer import asides
from gallery.transfer.cells import known_text
from gallery.transfer.choices import AS_NOTES, SourceColumn, SourceTable
from gallery.transfer.columns import COLUMNS, COUNTED_COLUMNS
from gallery.transfer.header_words import Fit, meaning_of
from gallery.transfer.headers import assign_columns, find_header, unique_headers
from gallery.transfer.sheets import Sheet, SheetRow
from gallery.transfer.tables import Verbatim, misfit, unguard
from reid_core.errors import NabiError

SAMPLES = 3
LONGEST_QUOTE = 200  # characters


@dataclass(frozen=True)
class Line:
    number: int
    cells: dict[str, str]  # by column, with all of Nabi's
    headers: dict[str, str]  # by column, where the table has another name for it
    extras: dict[str, str]  # by header, the cells that no column holds


@dataclass(frozen=True)
class Table:
    name: str
    sheet: str
    columns: dict[str, str]  # by header
    rows: list[tuple[int, dict[str, str]]]  # each one's number, and its cells by header
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)
    refusal: NabiError | None = None  # why it is not read
    fault: NabiError | None = None  # why its rows end early

    @property
    def is_own(self) -> bool:
        """Whether it is a list of sightings with Nabi's own `file` and `cat`, and not a group's roster."""
        return {"file", "cat"} <= {column for header, column in self.columns.items() if is_own_header(header, column)}

    def lines(self) -> list[Line]:
        return [self._line(number, cells) for number, cells in self.rows]

    def summary(self) -> SourceTable:
        columns = []
        for header, column in self.columns.items():
            samples = dict.fromkeys(cells[header][:LONGEST_QUOTE] for _, cells in self.rows if cells[header])
            columns.append(SourceColumn(header, column, list(samples)[:SAMPLES]))
        return SourceTable(self.name, columns, len(self.rows))

    def _line(self, number: int, given: dict[str, str]) -> Line:
        line = Line(number, dict.fromkeys(COLUMNS, ""), {}, {})
        for header, column in self.columns.items():
            if not (cell := given[header]):
                continue
            is_held = column != AS_NOTES and not line.cells[column]
            if is_held:
                line.cells[column] = cell
                if not is_own_header(header, column):
                    line.headers[column] = header
            # `cat_id` is not stored, but a group's own number for a cat is worth keeping.
            if not is_held or (column == "cat_id" and column in line.headers):
                line.extras[header] = cell
        return line


def quoted(cells: list[str]) -> str:
    return ", ".join(filter(None, cells))[:LONGEST_QUOTE]


def table_of(name: str, sheet: Sheet, chosen: Mapping[str, str]) -> Table:
    header = find_header(sheet.rows)
    header_rows = sheet.rows[header.first : header.last + 1]
    body = [
        row
        for row in sheet.rows[header.last + 1 :]
        if not asides.is_rule(row.cells) and not any(asides.repeats_header(row.cells, one.cells) for one in header_rows)
    ]
    headers = unique_headers(header.cells)
    rows = [
        (row, dict.fromkeys(headers, "") | dict(zip(headers, map(unguard, row.cells), strict=False))) for row in body
    ]
    # A column with no header is a margin if it is blank, and an index if it only counts.
    kept = [
        unique
        for unique, written in zip(headers, header.cells, strict=True)
        if written or not _only_counts([cells[unique] for _, cells in rows if cells[unique]])
    ]
    if {*COUNTED_COLUMNS, "cat_id"} <= set(kept):  # Nabi's own list of cats
        kept = [unique for unique in kept if unique not in COUNTED_COLUMNS]
    table = Table(name, sheet.name, assign_columns(kept, chosen), [])
    holders = {column: unique for unique, column in reversed(table.columns.items())}
    for row, cells in rows:
        held = {column: cells[unique] for column, unique in holders.items()}
        if _is_aside(row, held, is_first=not table.rows):
            remark = NabiError(
                "Line {line} looks like a heading, units, a total or a footnote, so it was left out: {text}.",
                line=row.number,
                text=quoted(row.cells),
            )
            table.remarks.append((name, remark))
        # Extra cells, or a file name that spans a CSV's lines, mean that a quote is missing or astray.
        elif any(row.cells[len(headers) :]) or (not sheet.name and "\n" in held.get("file", "") and table.is_own):
            return replace(table, fault=misfit(row.number))
        else:
            table.rows.append((row.number, cells))
    return replace(table, fault=sheet.fault)


def _only_counts(cells: list[str]) -> bool:
    return any(cells == [str(number) for number in range(start, start + len(cells))] for start in (0, 1))


def _is_aside(row: SheetRow, held: Mapping[str, str], *, is_first: bool) -> bool:
    name = held.get("cat", "")
    has_photo = PurePosixPath(held.get("file", "")).suffix[1:2].isalpha() and not asides.is_footnote(row.filled)
    if has_photo or isinstance(name, Verbatim) or read_choice("sex", held.get("sex", "")):
        return False
    unnamed = not known_text(name) or asides.is_count(name)
    if asides.is_total(name) or (unnamed and any(map(asides.is_total, row.filled))):
        return True
    is_footnote = asides.is_footnote(row.filled) and (unnamed or name == row.filled[0] or "file" in held)
    are_units = is_first and row.filled != [name] and asides.are_units(row.filled)
    return row.is_banner or is_footnote or are_units


def is_own_header(header: str, column: str) -> bool:
    meaning = meaning_of(header)
    return meaning is not None and meaning.fit is Fit.OWN and meaning.column == column
