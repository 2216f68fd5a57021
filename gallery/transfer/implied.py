"""What one cell of a roster says about another column: a date under 중성화, or "spayed female" under sex."""

import re
from collections.abc import Mapping

from gallery.catalogue.details import YesNo, parse_detail
from gallery.catalogue.spellings import neutering_in_sex, read_choice
from gallery.transfer.cells import known_text
from gallery.transfer.header_words import BRACKETS, DATE_OF
from reid_core.errors import NabiError

ANSWER_AND_DATE = re.compile(r"(?P<answer>[^\d(]*)\(?(?P<date>\d[^)]*)\)?")


def implied_cells(
    cells: Mapping[str, str], headers: Mapping[str, str], day_first: bool | None, today: str
) -> dict[str, str]:
    """By column, the cells to read in place of the row's own. Nothing that the row says is lost by them."""
    implied: dict[str, str] = {}
    for whether, when in DATE_OF.items():
        answer, written = cells.get(whether, ""), known_text(cells.get(when, ""))
        if day := _past_day(when, answer, day_first, today):
            if not written or _past_day(when, written, day_first, today) == day:
                implied |= {whether: YesNo.YES, when: day}
        elif not written and (parts := ANSWER_AND_DATE.fullmatch(answer)):
            day = _past_day(when, parts["date"], day_first, today)
            if day and read_choice(whether, parts["answer"]) == YesNo.YES:
                implied |= {whether: YesNo.YES, when: day}
    if not (cells.get("neutered") or "neutered" in implied) and (said := neutering_in_sex(cells.get("sex", ""))):
        implied["neutered"] = said
    age = cells.get("age", "")
    for unit in BRACKETS.findall(headers.get("age", "")):  # 3 under "나이(세)"
        if age and not read_choice("age", age) and read_choice("age", with_unit := f"{age} {unit[1:-1]}"):
            implied["age"] = with_unit
    return implied


def _past_day(column: str, cell: str, day_first: bool | None, today: str) -> str | None:
    """A day that is still to come is an appointment."""
    if not cell:
        return None
    try:
        day = parse_detail(column, cell, day_first)
    except NabiError:
        return None
    return day if day and day <= today else None
