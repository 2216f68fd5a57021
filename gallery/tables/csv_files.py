"""CSV files, read as people save them and written so that Excel shows them as they are."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

from charset_normalizer import from_bytes

from gallery.catalogue.spellings import is_placeholder
from gallery.tables.layout import HEADER_WITHIN, header_index, likeness_to_header
from gallery.tables.other_rows import is_total
from gallery.tables.sheets import MAX_COLUMNS, Sheet, SheetRow
from reid_core.errors import NabiError
from reid_core.images.decoding import MAX_BYTES

ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
HEAD_CHARACTERS = 100_000  # in which the header is looked for
SEPARATORS = ",;\t|"
# What a spreadsheet would run as a formula or rewrite as a number, and text that starts with the guard itself.
NEEDS_GUARD = re.compile(r"'*([=+\-@\t\r＝＋－＠]|0\d+$|\d{12,}$)")
csv.field_size_limit(MAX_BYTES)  # by default, one long note would refuse the whole file


class Verbatim(str):
    """Text that means just what it says: a cat that is really named NA, and not a placeholder."""

    __slots__ = ()


def as_text(data: bytes) -> str:
    # Bytes that are valid UTF-8 are UTF-8, however likely they look as something else.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=1, language_threshold=1, preemptive_behaviour=False)
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise NabiError("The file is not text; save it as CSV UTF-8.")
    return str(best)


def read_csv(data: bytes) -> Sheet:
    """Quotes must be sound from the header on. A title above it may hold anything."""
    text = as_text(data)
    heads = {separator: _head(text, separator) for separator in SEPARATORS}
    if not all(heads.values()):
        return Sheet([])
    above = {separator: head[: header_index(head) + 1] for separator, head in heads.items()}
    separator = max(above, key=lambda one: _fitness(above[one][-1]))
    rows = above[separator][:-1]
    start = rows[-1].number if rows else 0
    body = islice(io.StringIO(text, newline=""), start, None)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if (row := _row(start + reader.line_num, cells)).filled:
                rows.append(row)
    except csv.Error:
        return Sheet(rows, fault=misfit(start + reader.line_num))
    return Sheet(rows)


def misfit(line: int) -> NabiError:
    return NabiError("Line {line} of the CSV does not fit its header; check its quotes.", line=line)


def write_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_guard, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Korean


def _head(text: str, separator: str) -> list[SheetRow]:
    reader = csv.reader(io.StringIO(text[:HEAD_CHARACTERS], newline=""), delimiter=separator, skipinitialspace=True)
    # With the wrong separator, a long note may look like very many columns.
    rows = (_row(reader.line_num, cells[:MAX_COLUMNS]) for cells in reader)
    return list(islice((row for row in rows if row.filled), HEADER_WITHIN))


def _fitness(header: SheetRow) -> tuple[int, int]:
    """The right separator gives the most known columns, and then the most columns."""
    return likeness_to_header(header.cells)[-1], len(header.filled)


def _row(number: int, cells: list[str]) -> SheetRow:
    return SheetRow(number, [sys.intern(cell.strip()) for cell in cells])  # most cells repeat another


def _guard(value: object) -> str:
    if isinstance(value, float):  # a negative number is no formula
        return str(value)
    text = "" if value is None else str(value)
    # A bare placeholder goes unguarded, and so reads back as one.
    is_literal = isinstance(value, Verbatim) or text.startswith("'")
    return "'" + text if NEEDS_GUARD.match(text) or (is_literal and _reads_as_no_name(text)) else text


def unguard(cell: str) -> str:
    """An apostrophe before other text is part of it, as in 'Tis."""
    is_guarded = cell.startswith("'") and (NEEDS_GUARD.match(cell) or _reads_as_no_name(cell))
    return Verbatim(cell[1:]) if is_guarded else cell


def _reads_as_no_name(text: str) -> bool:
    bare = text.lstrip("'")
    return bool(bare.strip()) and (is_placeholder(bare) or is_total(bare))
