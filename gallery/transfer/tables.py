"""CSV files, read as people save them and written so that Excel shows them as they are."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from charset_normalizer import from_bytes

from gallery.catalogue.spellings import is_placeholder
from gallery.store.names import name_key
from reid_core.errors import NabiError

MAX_TABLE_MEGABYTES = 50
ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # lines
LONGEST_HEADER = 9999  # characters
# What a spreadsheet would run as a formula or rewrite as a number, and text that starts with the guard itself.
NEEDS_GUARD = re.compile(r"'*([=+\-@\t\r＝＋－＠]|0\d+$|\d{12,}$)")
csv.field_size_limit(MAX_TABLE_MEGABYTES * 2**20)  # by default, one long note would refuse the whole file


class NoHeader(NabiError):
    """The file is a table of something else."""

    def __init__(self, required: Sequence[str]) -> None:
        super().__init__("The CSV has no header line with the columns {columns}.", columns=", ".join(required))


class Verbatim(str):
    """Text that means just what it says: a cat that is really named NA, and not a placeholder."""

    __slots__ = ()


@dataclass(frozen=True)
class Header:
    line: int
    columns: list[str]
    separator: str


@dataclass(frozen=True)
class Line:
    number: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    lines: list[Line]
    unknown_columns: list[str]


def as_text(data: bytes) -> str:
    # Bytes that are valid UTF-8 are UTF-8, however likely they look as something else.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=1, language_threshold=1, preemptive_behaviour=False)
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise NabiError("The file is not text; save it as CSV UTF-8.")
    return str(best)


def read_table(data: bytes, required: Sequence[str], optional: Collection[str]) -> Table:
    """Rows under the first line that names the required columns. A column that is absent reads as empty."""
    if len(data) > MAX_TABLE_MEGABYTES * 2**20:
        raise NabiError("The file is larger than {limit} MB.", limit=MAX_TABLE_MEGABYTES)
    text = as_text(data)
    if not text.strip():
        raise NabiError("The file is empty.")
    known = [*required, *optional]
    header = _find_header(text, required)
    if twice := [name for name in known if header.columns.count(name) > 1]:
        raise NabiError("The CSV has the column {column} twice.", column=twice[0])
    body = islice(io.StringIO(text, newline=""), header.line, None)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True, strict=True)
    lines = []
    try:
        for untrimmed in reader:
            row = [cell.strip() for cell in untrimmed]
            repeats_header = [_column(cell) for cell in row] == header.columns
            if repeats_header or not any(row):
                continue
            cells = dict(zip(header.columns, map(_unguard, row), strict=False))
            # Extra cells, or a file name that spans lines, mean that a quote is missing or astray.
            if any(row[len(header.columns) :]) or "\n" in cells.get(required[0], ""):
                raise csv.Error
            lines.append(Line(header.line + reader.line_num, {name: cells.get(name, "") for name in known}))
    except csv.Error:
        line = header.line + reader.line_num
        raise NabiError("Line {line} of the CSV does not fit its header; check its quotes.", line=line) from None
    return Table(lines, [name for name in header.columns if name and name not in known])


def write_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_guard, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Korean


def _find_header(text: str, required: Sequence[str]) -> Header:
    """Where several separators give the required columns, the one that gives the most columns is right."""
    found = [_header_with(separator, text, required) for separator in SEPARATORS]
    widest = max(filter(None, found), key=lambda header: len(header.columns), default=None)
    if widest is None:
        raise NoHeader(required)
    return widest


def _header_with(separator: str, text: str, required: Sequence[str]) -> Header | None:
    for number, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN), 1):
        cells = next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator), [])
        columns = [_column(cell) for cell in cells]
        if set(required) <= set(columns):
            return Header(number, columns, separator)
    return None


def _column(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", name_key(cell).strip('"'))


def _guard(value: object) -> str:
    text = "" if value is None else str(value)
    # A bare placeholder goes unguarded, and so reads back as one.
    is_literal = isinstance(value, Verbatim) or text.startswith("'")
    return "'" + text if NEEDS_GUARD.match(text) or (is_literal and _spells_placeholder(text)) else text


def _unguard(cell: str) -> str:
    """An apostrophe before other text is part of it, as in 'Tis."""
    is_guarded = cell.startswith("'") and (NEEDS_GUARD.match(cell) or _spells_placeholder(cell))
    return Verbatim(cell[1:]) if is_guarded else cell


def _spells_placeholder(text: str) -> bool:
    bare = text.lstrip("'")
    return bool(bare.strip()) and is_placeholder(bare)
