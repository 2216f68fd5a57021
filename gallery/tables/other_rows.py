"""The rows under a header that are about no cat: rules, repeated headers, units, totals and footnotes."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import PurePosixPath

from gallery.catalogue.spellings import is_placeholder, read_choice
from gallery.store.names import name_key
from gallery.tables.columns import column_called, meaning_of

RULE = re.compile(r"[-=_:+*~─━—\s]*|(```|~~~)\w*|\x1a")  # also a Markdown fence, and DOS's end of file
TOTAL_WORD = r"(?:(?:grand |sub-? ?)?totals?|합 ?계|총 ?계|소 ?계|총 ?합계?|누계)"
COUNT = r"[\d,.]+ ?(?:cats?|rows?|records?|마리|두|건|묘)"
TOTAL = re.compile(
    rf"(?:{TOTAL_WORD}|sum|average|mean|계|총|전체|평균)(?: ?(?:cats|count|개체 ?수|마릿수))?"
    rf"[ :=]*\(?(?:{COUNT}|[\d,.]+)?\)?|.+ {TOTAL_WORD}|\(?[\d,]+ (?:rows?|records?)(?: affected| selected)?\)?"
)
UNIT = re.compile(
    r"[(\[].*[)\]]|kg|g|lbs?|cm|%|-|years?|yrs|months?|days?|units?|text|string|number|integer|date|bool(ean)?|path"
    r"|y{2,4}\W*mm\W*dd.*|(dd|mm)\W*(dd|mm)\W*y{2,4}.*|[oy]/[xn]|yes/no|m/f|f/m|암/수|살|세|개월|단위|필수|선택"
)
FOOTNOTE = re.compile(
    r"※|\*+ |# |// |(notes?|source|legend|(last )?updated|주|참고|출처|비고|범례|작성[일자]?|기준일) ?[:)]"
    r"|(generated|exported|printed|created) (on|by|at|from|\d)|page \d|end of "
)


def is_rule(cells: Sequence[str]) -> bool:
    return all(RULE.fullmatch(cell) for cell in cells)


def repeats_header(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Also in another language. Its first two cells tell."""
    if cells[0] and not _mean_the_same(cells[0], header[0]):
        return False
    pairs = list(islice(((cell, above) for cell, above in zip(cells, header, strict=False) if cell), 2))
    return len(pairs) == min(2, sum(map(bool, header))) and all(_mean_the_same(*pair) for pair in pairs)


def _mean_the_same(cell: str, header: str) -> bool:
    """Under some headers, the header's own word is a value: "중성화", or "spayed"."""
    if name_key(cell) == name_key(header):
        return True
    above = meaning_of(header)
    if above is None or above.column in ("neutered", "vaccinated", "notes", "note"):
        return False
    return column_called(cell) == above.column


def is_total(cell: str) -> bool:
    return bool(TOTAL.fullmatch(name_key(cell)))


def is_count(cell: str) -> bool:
    return bool(re.fullmatch(rf"{COUNT}|[\d,.]+", name_key(cell)))


def are_units(filled: Sequence[str]) -> bool:
    return all(UNIT.fullmatch(name_key(cell)) for cell in filled)


def is_footnote(filled: Sequence[str]) -> bool:
    return bool(FOOTNOTE.match(name_key(filled[0])))


def is_about_no_cat(filled: list[str], cells: Mapping[str, str], *, is_first: bool) -> bool:
    """`cells` has those of the columns `cat`, `file` and `sex` that the table has. A guarded name is always a cat's."""
    name = cells.get("cat", "")
    has_photo = PurePosixPath(cells.get("file", "")).suffix[1:2].isalpha() and not is_footnote(filled)
    if has_photo or name.startswith("'") or read_choice("sex", cells.get("sex", "")):
        return False
    unnamed = is_placeholder(name) or is_count(name)
    if is_total(name) or (unnamed and any(map(is_total, filled))):
        return True
    is_note = is_footnote(filled) and (unnamed or name == filled[0] or "file" in cells)
    return is_note or (is_first and filled != [name] and are_units(filled))
