"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from dateutil import parser

from reid_core.errors import NabiError

EXCEL_EPOCH = datetime(1899, 12, 30)
DAY_AND_MONTH = re.compile(r"(\d{1,2})\s*[-/.]\s*(\d{1,2})\s*[-/.]\s*(\d{4}|\d{2})(?!\d)")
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
    pairs = [(int(m[1]), int(m[2])) for text in column if (m := DAY_AND_MONTH.match(text)) and len(m[3]) == 4]
    proofs = {first > 12 for first, second in pairs if max(first, second) > 12}
    return proofs.pop() if len(proofs) == 1 else None


def parse_moment(text: str, day_first: bool | None = None) -> datetime:
    """The clock time as written; a zone is dropped, as it is for photos."""
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        return EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if (found := DAY_AND_MONTH.match(text)) and (
        len(found[3]) == 2 or (day_first is None and int(found[1]) != int(found[2]) <= 12 >= int(found[1]))
    ):
        raise AmbiguousDate(text)
    spelled = text
    for pattern, replacement in SPELLINGS:
        spelled = re.sub(pattern, replacement, spelled)
    try:
        # Two defaults agree only if the text itself gives the year, the month and the day.
        one, other = (
            parser.parse(spelled, default=default, dayfirst=bool(found and day_first), ignoretz=True)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        if one == other:
            return one.replace(microsecond=0)
    except (ValueError, ArithmeticError):
        pass
    raise NabiError("“{text}” is not a whole date; write it as YYYY-MM-DD.", text=text)
