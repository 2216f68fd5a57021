"""One sheet as a table: which of Nabi's columns each header is, and its rows as lines."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import zip_longest

from gallery.catalogue.details import DATES
from gallery.catalogue.spellings import read_choice
from gallery.store.files import sha256
from gallery.tables import other_rows
from gallery.tables.columns import (
    AS_NOTES,
    COUNTED_COLUMNS,
    EXPORT_COLUMNS,
    LEFT_OUT,
    PROBABLE_CAT,
    SIGHTING_COLUMNS,
    Fit,
    header_key,
    is_own_header,
    meaning_of,
)
from gallery.tables.csv_files import misfit, unguard
from gallery.tables.layout import HEADER_WITHIN, find_header, unique_headers
from gallery.tables.private import without_private
from gallery.tables.sheets import Sheet, SheetRow
from gallery.tables.subjects import may_be_a_colony
from gallery.tables.values import ColumnReader, Value, known_text
from reid_core.errors import NabiError
from reid_core.terms import Term

SAMPLES = 3
LONGEST_QUOTE = 200  # characters
SIGNATURE_DIGITS = 16
# These stand for a sheet's name and for the heading above a row, so that a person can map them as any column.
SHEET_HEADER = "(sheet)"
HEADING_HEADER = "(heading)"
LIST_COLUMNS = {"cat", "other_names", "colony", "cat_id", *COUNTED_COLUMNS}  # of the list that the Cats page saves

Remark = tuple[str, NabiError]  # with the file, row or column that it is about


@dataclass(frozen=True)
class TableChoices:
    """What a person has said about a table. What names nothing in it has no effect."""

    header_row: int | None = None
    columns: dict[str, str] = field(default_factory=dict)  # by header, one of COLUMN_CHOICES
    values: dict[str, dict[str, str]] = field(default_factory=dict)  # by header and spelling; empty is not known
    dates: dict[str, str] = field(default_factory=dict)  # by header, a DayOrder
    keep_private: bool = False

    def after(self, earlier: "TableChoices") -> "TableChoices":
        values = {header: earlier.values.get(header, {}) | own for header, own in self.values.items()}
        return replace(
            self,
            columns=earlier.columns | self.columns,
            values=earlier.values | values,
            dates=earlier.dates | self.dates,
        )


@dataclass(frozen=True)
class Column:
    header: str  # as written, and unique in its table
    means: str  # one of COLUMN_CHOICES
    counts: Counter[str]  # by spelling
    values: dict[str, Value]
    needs_order: bool = False  # its dates do not tell whether the day or the month comes first
    is_misfit: bool = False  # it is left out, since its values do not fit its header

    @property
    def questions(self) -> list[str]:
        """The spellings that wait for a person's word."""
        return [spelling for spelling, value in self.values.items() if value.is_question]

    @property
    def samples(self) -> list[str]:
        return [spelling[:LONGEST_QUOTE] for spelling in list(self.counts)[:SAMPLES]]


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    cells: dict[str, str]  # by column, as Nabi's own table would have them
    noted: dict[str, str]  # by column, the cells that say more than that, as written
    extras: dict[str, str]  # by header, the cells that a person keeps as notes


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # the file's path, and in a workbook the sheet's name too
    sheet: str
    top: list[SheetRow]  # among which a person can choose the header
    header_row: int
    columns: list[Column]
    rows: list[SheetRow]
    choices: TableChoices  # with those that were remembered
    signature: str  # the same for all tables with these headers
    is_remembered: bool
    remarks: list[Remark]
    fault: NabiError | None = None  # why its rows end early
    refusal: NabiError | None = None  # why it is not read

    @cached_property
    def headers(self) -> dict[str, str]:
        """By column, the header that has it."""
        taken = [column for column in self.columns if column.means not in (LEFT_OUT, AS_NOTES)]
        return {column.means: column.header for column in reversed(taken)}

    @cached_property
    def is_own(self) -> bool:
        """Whether it is a list of sightings with Nabi's own `file` and `cat`, and not a group's roster."""
        return all(is_own_header(self.headers.get(column, "")) for column in ("file", "cat"))

    @cached_property
    def is_export(self) -> bool:
        return _is_export([column.header for column in self.columns])

    @property
    def left_out(self) -> list[str]:
        """The headers of the columns that hold something, and are not read."""
        unread = [column for column in self.columns if column.means == LEFT_OUT and column.counts]
        return [
            column.header
            for column in unread
            if not (self.is_export and column.header in (*COUNTED_COLUMNS, PROBABLE_CAT))
        ]

    @property
    def has_private(self) -> bool:
        return any(value.is_private for column in self.columns for value in column.values.values())

    def cells_under(self, header: str) -> list[str]:
        place = [column.header for column in self.columns].index(header)
        return [_cell(row, place) for row in self.rows]

    def lines(self) -> Iterator[Line]:
        read = [(place, column) for place, column in enumerate(self.columns) if column.means != LEFT_OUT]
        for row in self.rows:
            line = Line(row.number, {}, {}, {})
            implied: dict[str, str] = {}
            for place, column in read:
                if cell := _cell(row, place):
                    self._take(line, column, cell)
                    implied |= column.values[cell].implies
            for name, cell in implied.items():
                line.cells.setdefault(name, cell)
            yield line

    def _take(self, line: Line, column: Column, cell: str) -> None:
        value = column.values[cell]
        if self.headers.get(column.means) != column.header:  # also a second column for one detail
            if known_text(value.means) or read_choice("neutered", value.means):  # "없음" is an answer
                line.extras[column.header] = value.means
            return
        if value.means:
            line.cells[column.means] = value.means
        if value.is_noted:
            line.noted[column.means] = unguard(cell) if self.choices.keep_private else without_private(unguard(cell))


def quoted(cells: list[str]) -> str:
    return ", ".join(filter(None, cells))[:LONGEST_QUOTE]


def signature_of(headers: list[str]) -> str:
    return sha256(ascii(sorted(map(header_key, filter(None, headers)))).encode())[:SIGNATURE_DIGITS]


def table_of(
    name: str,
    sheet: Sheet,
    chosen: TableChoices,
    remembered: Mapping[str, TableChoices] | None = None,
    *,
    among_sheets: bool = False,
) -> Table:
    """`remembered` is by signature. With `among_sheets`, the sheet's name may say something of its cats."""
    remembered = remembered or {}
    top = sheet.rows[:HEADER_WITHIN]
    known_line = next((row.number for row in top if signature_of(row.cells) in remembered), None)
    header = find_header(sheet.rows, chosen.header_row or known_line)
    signature = signature_of(header.cells)
    said_now, chosen = chosen.values, chosen.after(remembered.get(signature, TableChoices()))
    body = _without_rules(sheet.rows[header.last + 1 :], sheet.rows[header.first : header.last + 1])
    # A CSV's row with more cells than its header has a quote astray. A workbook's just has a column with no header.
    width = max([len(header.cells), *(len(row.cells) for row in body if sheet.name)])
    headers = unique_headers([*header.cells, *[""] * (width - len(header.cells))])
    rows, headings, remarks, fault = _rows_of_cats(name, body, headers, chosen)
    by_column = zip_longest([""] * width, *(row.cells for row in rows), fillvalue="")
    counts = [Counter(filter(None, cells)) for cells in by_column]
    meanings = _meanings(dict(zip(headers, counts, strict=True)), chosen)
    read = partial(_column, chosen=chosen, said_now=said_now, is_exact=_is_export(headers))
    columns = [read(one, meanings[one], own) for one, own in zip(headers, counts, strict=True)]
    for label, cells in ((HEADING_HEADER, headings), (SHEET_HEADER, [sheet.name] * len(rows) * among_sheets)):
        if means := _meaning_of_titles(cells, {column.means for column in columns}):
            place = len(columns)
            rows = [_with_cell(row, place, cell) for row, cell in zip(rows, cells, strict=True)]
            columns.append(read(label, chosen.columns.get(label, means), Counter(filter(None, cells))))
    return Table(
        name=name,
        sheet=sheet.name,
        top=top,
        header_row=sheet.rows[header.first].number,
        columns=columns,
        rows=rows,
        choices=chosen,
        signature=signature,
        is_remembered=signature in remembered,
        remarks=remarks
        + [
            (Term.of("{name} ({place})", name=one.header, place=name), remark)
            for one in columns
            for remark in _remarks_on(one)
        ],
        fault=fault or sheet.fault,
    )


def _cell(row: SheetRow, place: int) -> str:
    return row.cells[place] if place < len(row.cells) else ""


def _with_cell(row: SheetRow, place: int, cell: str) -> SheetRow:
    return SheetRow(row.number, [*row.cells, *[""] * (place - len(row.cells)), cell])


def _is_export(headers: list[str]) -> bool:
    """Every release's export has these columns, and its list of cats those."""
    return set(EXPORT_COLUMNS) - {"conversation", "cat_id", "events"} <= set(headers) or set(headers) >= LIST_COLUMNS


def _without_rules(rows: list[SheetRow], header_rows: list[SheetRow]) -> list[SheetRow]:
    return [
        row
        for row in rows
        if not other_rows.is_rule(row.cells)
        and not any(other_rows.repeats_header(row.cells, header.cells) for header in header_rows)
    ]


def _rows_of_cats(
    name: str, body: list[SheetRow], headers: list[str], chosen: TableChoices
) -> tuple[list[SheetRow], list[str], list[Remark], NabiError | None]:
    """The rows, the heading above each, a remark on each other row, and why they end early if they do."""
    meanings = _by_header(headers, chosen)
    places = {meanings[header]: headers.index(header) for header in reversed(meanings)}
    places = {column: places[column] for column in ("cat", "file", "sex") if column in places}
    rows: list[SheetRow] = []
    headings: list[str] = []
    remarks: list[Remark] = []
    heading = ""
    for row in body:
        cells = {column: _cell(row, place) for column, place in places.items()}
        is_other = other_rows.is_about_no_cat(row.filled, cells, is_first=not rows)
        if row.is_banner and not is_other:
            heading = row.filled[0]
        if is_other or row.is_banner:
            remark = NabiError(
                "Line {line} looks like a heading, units, a total or a footnote, so it is no cat: {text}.",
                line=row.number,
                text=quoted(row.cells),
            )
            remarks.append((name, remark))
        elif len(row.cells) > len(headers) or (headers[0].casefold() == "file" and "\n" in cells.get("file", "")):
            return rows, headings, remarks, misfit(row.number)
        else:
            rows.append(row)
            headings.append(heading)
    return rows, headings, remarks, None


def _by_header(headers: list[str], chosen: TableChoices) -> dict[str, str]:
    """The columns that headers stand for: first those that a person chose, and then the surest."""
    meanings = {header: meaning for header in headers if (meaning := meaning_of(header))}
    guessed = sorted(meanings.keys() - chosen.columns.keys(), key=lambda one: (meanings[one].fit, headers.index(one)))
    own = {header: chosen.columns[header] for header in headers if header in chosen.columns}
    return own | {header: meanings[header].column for header in guessed}


def _meanings(counts: dict[str, Counter[str]], chosen: TableChoices) -> dict[str, str]:
    """A person's word goes first. Of two headers for one column, the surer has it, and then the fuller."""
    fullest_first = sorted(counts, key=lambda header: -counts[header].total() * _stands_for(header, "cat_id"))
    wanted = _by_header(fullest_first, chosen)
    meanings = dict.fromkeys(counts, LEFT_OUT)
    for header, column in wanted.items():
        if header in chosen.columns:
            meanings[header] = column
            continue
        if "file" not in wanted.values() and column in SIGHTING_COLUMNS and column != "colony":
            column = "notes" if column == "note" else LEFT_OUT  # there is no sighting to have it
        if (column == "notes" or column not in meanings.values()) and _fits(header, column, counts[header]):
            meanings[header] = column
    return meanings


def _stands_for(header: str, column: str) -> bool:
    meaning = meaning_of(header)
    return meaning is not None and meaning.column == column


def _fits(header: str, column: str, counts: Counter[str]) -> bool:
    """Under Nabi's own name for a sighting's column or a date, an odd value is only an odd value."""
    meaning = meaning_of(header)
    if meaning is None or (meaning.fit is Fit.OWN and column in (*SIGHTING_COLUMNS, *DATES)):
        return True
    return ColumnReader(column, header, counts).fits(counts.total(), is_loose=meaning.fit is Fit.LOOSE)


def _column(
    header: str,
    means: str,
    counts: Counter[str],
    *,
    chosen: TableChoices,
    said_now: Mapping[str, Mapping[str, str]],
    is_exact: bool,
) -> Column:
    reader = ColumnReader(means, header, counts, chosen.dates.get(header))
    values = reader.values(is_exact=is_exact, keep_private=chosen.keep_private)
    for spelling, answer in chosen.values.get(header, {}).items():
        if spelling in values:
            values[spelling] = values[spelling].answered(answer, is_remembered=spelling not in said_now.get(header, {}))
    meaning = meaning_of(header) if means == LEFT_OUT and header not in chosen.columns else None
    is_misfit = meaning is not None and not _fits(header, meaning.column, counts)
    return Column(header, means, counts, values, reader.needs_order, is_misfit)


def _meaning_of_titles(titles: list[str], taken: set[str]) -> str | None:
    """Headings and the names of sheets often say where their cats live, or what became of them."""
    said = set(filter(None, titles))
    if said and all(read_choice("status", title) for title in said):
        return None if "status" in taken else "status"
    return "colony" if said and all(map(may_be_a_colony, said)) and "colony" not in taken else None


def _remarks_on(column: Column) -> Iterator[NabiError]:
    """One for each spelling, however many rows have it."""
    if column.is_misfit:
        yield NabiError("Its values do not fit its header, so it is left out.")
    if column.header in (SHEET_HEADER, HEADING_HEADER) and column.means == "colony":
        yield from (NabiError("“{name}” was taken as its cats' colony.", name=name) for name in column.counts)
    if any(value.is_private for value in column.values.values()):
        yield NabiError("Its addresses, coordinates, phone numbers and emails are left out.")
    yield from (value.cause for value in column.values.values() if value.cause)
