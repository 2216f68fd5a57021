"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil import parser

from reid_core.errors import NabiError

EXCEL_EPOCH = datetime(1899, 12, 30)
EXCEL_DAYS = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # days since that epoch, from 1982 to 2091
DAY_AND_MONTH = re.compile(r"(?P<first>\d{1,2})\s*[-/.]\s*(?P<second>\d{1,2})\s*[-/.]\s*(?P<year>\d{4}|\d{2})(?!\d)")
MONTHS = 12
# Korean and EXIF spellings, rewritten so that dateutil reads them: the date, a weekday, morning and afternoon.
SPELLINGS = [
    (r"^(\d{4})\s*[년.:]\s*(\d{1,2})\s*[월.:]\s*(\d{1,2})\s*[일.]?", r"\1-\2-\3 "),
    (r"\(?[월화수목금토일]요일\)?|\([월화수목금토일]\)", ""),
    (r"오전\s*([\d:]+)", r"\1 AM"),
    (r"오후\s*([\d:]+)", r"\1 PM"),
]


class AmbiguousDate(NabiError):
    def __init__(self, text: str) -> None:
        super().__init__("The date “{text}” can be read in two ways; write it as YYYY-MM-DD.", text=text)


def day_comes_first(column: Iterable[str]) -> bool | None:
    """What a column's own dates prove about 01/02/2024; None if they prove nothing, or both."""
    proofs = set()
    for text in column:
        found = DAY_AND_MONTH.match(text)
        if found and len(found["year"]) == 4:
            first, second = int(found["first"]), int(found["second"])
            if max(first, second) > MONTHS:
                proofs.add(first > MONTHS)
    return proofs.pop() if len(proofs) == 1 else None


def parse_moment(text: str, day_first: bool | None = None) -> datetime:
    """The clock time as written; a zone is dropped, as it is for photos."""
    if EXCEL_DAYS.fullmatch(text):
        seconds = timedelta(days=float(text.replace(",", "."))).total_seconds()
        return EXCEL_EPOCH + timedelta(seconds=round(seconds))
    found = DAY_AND_MONTH.match(text)
    if found and _is_ambiguous(found, day_first):
        raise AmbiguousDate(text)
    spelled = text
    for pattern, replacement in SPELLINGS:
        spelled = re.sub(pattern, replacement, spelled)
    with suppress(ValueError, ArithmeticError):
        # The parser fills in what the text lacks. Two unlike defaults agree only if it gives year, month and day.
        one, other = (
            parser.parse(spelled, default=default, dayfirst=bool(found and day_first), ignoretz=True)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        if one == other:
            return one.replace(microsecond=0)
    raise NabiError("“{text}” is not a whole date; write it as YYYY-MM-DD.", text=text)


def _is_ambiguous(found: re.Match[str], day_first: bool | None) -> bool:
    if len(found["year"]) == 2:  # 24-05-13 may begin or end with its year
        return True
    first, second = int(found["first"]), int(found["second"])
    return day_first is None and first != second and max(first, second) <= MONTHS
