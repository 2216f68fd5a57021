"""The rows under a header that are about no cat: rules, repeated headers, units, totals and footnotes."""

import re
from collections.abc import Sequence

from gallery.store.names import name_key
from gallery.transfer.header_words import meaning_of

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
    """Also in another language."""
    pairs = [(cell, above) for cell, above in zip(cells, header, strict=False) if cell]
    same = [name_key(cell) == name_key(above) or _mean_the_same(cell, above) for cell, above in pairs]
    return sum(same) >= min(2, sum(map(bool, header))) and 2 * sum(same) > len(same)


def _mean_the_same(cell: str, header: str) -> bool:
    """Under some headers, the header's own word is a value: "중성화", or "spayed"."""
    above = meaning_of(header)
    if above is None or above.column in ("neutered", "vaccinated", "notes", "note"):
        return False
    own = meaning_of(cell)
    return own is not None and own.column == above.column


def is_total(cell: str) -> bool:
    return bool(TOTAL.fullmatch(name_key(cell)))


def is_count(cell: str) -> bool:
    return bool(re.fullmatch(rf"{COUNT}|[\d,.]+", name_key(cell)))


def are_units(filled: Sequence[str]) -> bool:
    return all(UNIT.fullmatch(name_key(cell)) for cell in filled)


def is_footnote(filled: Sequence[str]) -> bool:
    return bool(FOOTNOTE.match(name_key(filled[0])))
