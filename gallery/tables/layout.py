"""Finding a sheet's header among titles and notes, and giving each of its columns a name of its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high

from gallery.catalogue.spellings import read_choice
from gallery.tables.columns import Fit, header_key, meaning_of
from gallery.tables.sheets import SheetRow

HEADER_WITHIN = 30  # rows that are not blank
LONGEST_HEADER = 100  # characters
LOWER_HALVES = {"여부", "유무", "날짜", "일자", "일", "date", "status", "done", "yn", "ox"}


@dataclass(frozen=True)
class Header:
    cells: list[str]
    first: int  # the indexes of its rows
    last: int


def likeness_to_header(cells: Sequence[str]) -> tuple[bool, bool, int]:
    """Larger is likelier. One known word alone proves little, since "중성화" is also a value."""
    meanings = [meaning for cell in cells if len(cell) <= LONGEST_HEADER and (meaning := meaning_of(cell))]
    columns = {meaning.column for meaning in meanings}
    own = {meaning.column for meaning in meanings if meaning.fit is Fit.OWN}
    return {"file", "cat"} <= own, bool(columns & {"file", "cat"}), len(columns) if len(columns) > 1 else 0


def header_index(rows: Sequence[SheetRow]) -> int:
    """The likeliest row, and of equals the first. A row much narrower than the others is a title."""
    top = rows[:HEADER_WITHIN]
    usual = median_high(len(row.filled) for row in top)
    likeness = [likeness_to_header(row.cells) for row in top]
    wide = [index for index, row in enumerate(top) if 2 * len(row.filled) > usual or likeness[index][-1]]
    # A cat may be called 냥이, so a later row that holds a value is no header.
    later = [index for index in wide[1:] if not any(map(_is_value, top[index].filled)) or likeness[index][0]]
    return max([wide[0], *later], key=likeness.__getitem__)


def _is_value(cell: str) -> bool:
    return cell in ("O", "X") or (read_choice("sex", cell) is not None and meaning_of(cell) is None)


def find_header(rows: Sequence[SheetRow], chosen_line: int | None = None) -> Header:
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        if row.number == chosen_line and index != header_index(rows):
            return Header(row.cells, index, index)
    index = header_index(rows)
    cells = rows[index].cells
    if index + 1 < len(rows) and _is_lower_half(cells, rows[index + 1].cells):
        return Header(_joined(cells, rows[index + 1].cells), index, index + 1)
    if index and len(rows[index - 1].filled) > 1:
        joined = _joined(rows[index - 1].cells, cells)
        if likeness_to_header(joined) > likeness_to_header(cells):
            return Header(joined, index - 1, index)
    return Header(cells, index, index)


def _is_lower_half(upper: list[str], lower: list[str]) -> bool:
    """Whether a row divides some headers, as 여부 and 날짜 do under 중성화, and gives no name or file."""
    new = [(above, below) for above, below in zip_longest(upper, lower, fillvalue="") if below and below != above]
    if any((meaning := meaning_of(above)) and meaning.column in ("file", "cat") for above, _ in new):
        return False
    divides = any(not above for above, _ in new)
    return divides and any(header_key(below) in LOWER_HALVES or meaning_of(below) for _, below in new)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    cells = []
    group = ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group  # a merged cell has its text at the left
        both = f"{group} {below}"
        if not below or below == above:
            cells.append(above)
        elif meaning_of(below) and lower.count(below) == 1 and not (meaning_of(both) or meaning_of(group)):
            cells.append(below)
        else:
            cells.append(both.strip())
    return cells


def unique_headers(cells: Sequence[str]) -> list[str]:
    """A column with no header goes by its number, and a header that comes again gets a count."""
    headers: list[str] = []
    uses: Counter[str] = Counter()
    for number, cell in enumerate(cells, 1):
        header = written = " ".join(cell.split())[:LONGEST_HEADER] or f"({number})"
        while uses[header]:
            uses[written] += 1
            header = f"{written} ({uses[written]})"
        uses[header] += 1
        headers.append(header)
    return headers
