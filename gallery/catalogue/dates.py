"""Dates and times of day as people, spreadsheets and file names write them, in English and Korean."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from pathlib import PureWindowsPath

from dateutil import parser

from gallery.store.clock import Clock
from gallery.store.names import name_key
from reid_core.errors import NabiError
from reid_core.images.exif import plausible

# Every pattern here is for text in lower case, with plain digits and single spaces.
EXCEL_EPOCH = datetime(1899, 12, 30)
EXCEL_DAYS = re.compile(r"[3-6]\d{4}([.,]\d+)?")  # days since that epoch, from 1982 to 2091
UNIX_SECONDS = re.compile(r"1[0-9]{9}(\.[0-9]+)?")  # from 2001 to 2033
MONTHS = 12
YEAR = r"(?P<year>(?:19|20)\d\d)"
GAP = r"(?: ?[-/._] ?| )"
YEAR_FIRST = [
    re.compile(r"(?<!\d)'?(?P<year>\d{4}|\d\d) ?[년年] ?(?P<month>\d\d?) ?[월月] ?(?P<day>\d\d?)(?!\d) ?[일日号]?"),
    re.compile(rf"(?<!\d){YEAR}(?:{GAP}|:)(?P<month>\d\d?)(?:{GAP}|:)(?P<day>\d\d?)(?![\d:])"),
    re.compile(rf"(?<!\d){YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=(?:\d{{4}}|\d{{6}}|\d{{9}})?(?!\d))"),
]
YEAR_LAST = re.compile(rf"(?<![\d:])(?P<first>\d\d?){GAP}(?P<second>\d\d?){GAP}(?P<year>\d{{4}}|\d\d?)(?![\d:])")
YEAR_OR_MONTH = re.compile(rf"{YEAR}(?: ?[년年]?(?:{GAP})?(?<!\d)(?P<month>\d\d?) ?[월月]?| ?[년年])?\.?")
SHORT_RUN = re.compile(r"\d{6}(\d{4}|\d{6})?(?!\d)")  # 240305, perhaps with a time
MONTH_NAME = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
WEEKDAY = re.compile(
    r"\(?[월화수목금토일]요일\)?|\([월화수목금토일]\)|(?<!\S)[월화수목금토일](?!\S)"
    r"|\(?\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\)?"
)

# Parts of a file name whose digits can look like a date by chance.
IDENTIFIERS = re.compile(
    r"[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}"  # a UUID
    r"|(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{8,}(?![0-9a-z])"  # a hash
    r"|\d+_\d{10,}_\d+_[no]\b|received_\d+"  # Facebook's and Instagram's ids
)
EPOCH_NAME = re.compile(r"\D*(?P<milliseconds>1[3-9]\d{11})([-_ (~]\D*\d{0,3}\)?)?")  # from 2011 to 2033
YEAR_IN_THE_MIDDLE = re.compile(r"(?<!\d)(?!20[0-3]\d[01])(\d\d)(\d\d)(20[0-3]\d)(\d{6})(?!\d)")  # 03252025211500
UTC_NAME = re.compile(r"(?<![a-z])pxl_\d|\d_ios|\d ?\(?utc|\d{6}z")  # Pixel phones, OneDrive, and names that say so
# A time in a name has its seconds or a word for the hour, since four digits alone are more often a counter.
TIME_IN_NAME = re.compile(
    r"(?:[-_ .t]{0,3}| at )(?P<time>(?:오전|오후)? ?"
    r"(?:\d{6}(?=(?:\d{2,3})?(?!\d))|\d\d?[-_.:]\d\d[-_.:]\d\d(?!\d)|\d\d?시(?: ?\d\d?분)?(?: ?\d\d?초)?"
    r"|\d\d?[.:]\d\d(?= ?[ap]m))"
    r"(?: ?[ap]m(?![a-z]))?)"
)

CAMERA_NAME = re.compile(r"[A-Za-z\d_]{4}\d{4}")  # as the standard for memory cards has it
FURTHEST_ZONE = timedelta(hours=15)
HALF_DAY = 12
MINUTES = 60
# The hours of the 24 that each word can mean. "밤 12시" is left out, because it may belong to either day.
PERIODS = {
    "am": range(0, 12),
    "pm": range(12, 24),
    "오전": range(0, 12),
    "오후": range(12, 24),
    "새벽": range(1, 8),
    "아침": range(4, 12),
    "낮": range(10, 19),
    "저녁": range(16, 24),
    "밤": range(18, 24),
}
PERIOD = re.compile("|".join(PERIODS))
FRACTION = r"(?:[.,]\d+)?"
ZONE = r" ?(?:z|utc|gmt|[a-z]{1,3}[sde]t)? ?(?:[+-]\d\d?(?::?\d\d)?)?"
STATED_ZONE = re.compile(
    r"(?::\d\d|t\d{4,6})(?:[.,]\d+)? ?(?:[ap]m ?)?(?=[zug+-])(?:z|utc|gmt)? ?"
    r"(?:(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?$"
)
CLOCKS = [
    re.compile(rf"(?P<hour>\d\d?)[:.](?P<minute>\d\d?)(?:[:.](?P<second>\d\d?){FRACTION})?{ZONE}"),
    re.compile(rf"(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d)(?:\d{{3}})?{FRACTION})?{ZONE}"),
    re.compile(r"(?P<hour>\d\d?)(?: ?[시時h](?: ?(?P<minute>\d\d?) ?[분分m]?)?(?: ?(?P<second>\d\d?) ?[초秒s])?)?"),
]


class AmbiguousDate(NabiError):
    def __init__(self, text: str) -> None:
        super().__init__("The date “{text}” can be read in two ways; write it as YYYY-MM-DD.", text=text)


def day_comes_first(column: Iterable[str]) -> bool | None:
    """What a column's own dates prove about 01/02/2024; None if they prove nothing, or both."""
    proofs = set()
    for text in column:
        found = YEAR_LAST.search(name_key(text))
        if found and len(found["year"]) == 4:
            first, second = int(found["first"]), int(found["second"])
            if max(first, second) > MONTHS:
                proofs.add(first > MONTHS)
    return proofs.pop() if len(proofs) == 1 else None


def parse_moment(text: str, day_first: bool | None = None) -> datetime:
    """The time as written, with its zone if that is UTC or an offset from it."""
    plain = name_key(text)
    if EXCEL_DAYS.fullmatch(plain):
        seconds = timedelta(days=float(plain.replace(",", "."))).total_seconds()
        return EXCEL_EPOCH + timedelta(seconds=round(seconds))
    try:
        if MONTH_NAME.search(plain):
            return _with_month_name(plain).replace(tzinfo=_stated_zone(plain))
        day, found = _find_day(plain, day_first)
    except AmbiguousDate:
        raise AmbiguousDate(text) from None
    except (ValueError, ArithmeticError):
        raise NabiError("“{text}” is not a whole date; write it as YYYY-MM-DD.", text=text) from None
    rest = WEEKDAY.sub("", f"{plain[: found.start()]} {plain[found.end() :]}").strip(" .,_")
    clock = parse_clock_time(rest) if rest else time()
    if clock is None:
        raise NabiError("The time in “{text}” cannot be read; write it as YYYY-MM-DD HH:MM.", text=text)
    return datetime.combine(day, clock, _stated_zone(rest))


def _stated_zone(plain: str) -> timezone | None:
    found = STATED_ZONE.search(plain)
    if found is None:
        return None
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return timezone(-offset if found["sign"] == "-" else offset)


def written_day(text: str, day_first: bool | None = None) -> str:
    """A day, or only its month or year: 2025-03-05, 2025-03 or 2025."""
    found = YEAR_OR_MONTH.fullmatch(name_key(text))
    if found and not found["month"]:
        return found["year"]
    if found and 1 <= int(found["month"]) <= MONTHS:
        return f"{found['year']}-{int(found['month']):02}"
    return parse_moment(text.strip(), day_first).date().isoformat()


def parse_day(text: str, day_first: bool | None = None) -> str:
    """The same, for something that has happened to a cat."""
    day = written_day(text, day_first)
    if not plausible(datetime.fromisoformat(first_day_of(day))):
        raise NabiError("That date is in the future or too long ago.")
    return day


def first_day_of(day: str) -> str:
    return f"{day}-01-01"[: len("2025-01-01")]


def last_day_of(day: str) -> str:
    """2025-02 ends on 2025-02-28."""
    if day.count("-") == 2:
        return day
    year, _, month = day.partition("-")
    _, days = monthrange(int(year), int(month or MONTHS))
    return f"{year}-{month or MONTHS}-{days}"


def date_in_name(file_name: str) -> datetime | None:
    """The time that a camera or an app put in a name. It has a zone only where the name is known to be in UTC."""
    name = IDENTIFIERS.sub("#", name_key(PureWindowsPath(file_name).name))  # this class splits at both slashes
    moment = _moment_in_name(re.sub(r"\.[a-z]\w{1,3}$", "", name))
    return moment if moment and plausible(moment) else None


def _moment_in_name(stem: str) -> datetime | None:
    if epoch := EPOCH_NAME.fullmatch(stem):
        return datetime.fromtimestamp(int(epoch["milliseconds"]) // 1000, UTC)
    with suppress(ValueError, AmbiguousDate):
        stem = YEAR_IN_THE_MIDDLE.sub(r"#\1-\2-\3 \4", stem)
        day, found = _find_day(stem, None)
        written = TIME_IN_NAME.match(stem, found.end())
        clock = parse_clock_time(re.sub("[-_]", ":", written["time"].strip())) if written else None
        if clock is not None:
            return datetime.combine(day, clock, UTC if UTC_NAME.search(stem) else None)
        if not stem[found.end() :][:1].isdigit():  # more digits that are no time make the whole run a counter
            return datetime.combine(day, time())
    return None


def _find_day(plain: str, day_first: bool | None) -> tuple[date, re.Match[str]]:
    """The first day that is written in digits, and where. Raises ValueError if there is none."""
    matches = [found for pattern in (*YEAR_FIRST, YEAR_LAST) if (found := pattern.search(plain))]
    if not matches:
        raise AmbiguousDate(plain) if SHORT_RUN.match(plain) else ValueError(plain)
    found = min(matches, key=lambda match: (match.re is YEAR_LAST and len(match["year"]) < 4, match.start()))
    year = int(found["year"])
    if found.re is not YEAR_LAST:
        return date(year if len(found["year"]) == 4 else 2000 + year, int(found["month"]), int(found["day"])), found
    first, second = int(found["first"]), int(found["second"])
    either_order = first != second and max(first, second) <= MONTHS
    if len(found["year"]) < 4 or (either_order and day_first is None):  # 24-05-13 may begin or end with its year
        raise AmbiguousDate(plain)
    if first > MONTHS or (either_order and day_first):
        return date(year, second, first), found
    return date(year, first, second), found


def _with_month_name(plain: str) -> datetime:
    # The parser fills in what the text lacks. Two unlike defaults agree only if it gives year, month and day.
    one, other = (
        parser.parse(plain.upper(), default=default, ignoretz=True)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if one != other:
        raise ValueError(plain)
    return one.replace(microsecond=0)


def parse_clock_time(text: str) -> time | None:
    """From text in lower case, such as "3:20 pm", "t152011z" or "오후 3시 반". None if it is no time."""
    text = re.sub(r"^(t|at |- )|\s*(경|쯤)$", "", text)
    text = re.sub(r"([ap])\.m\.?", r"\1m", text)
    text = re.sub(r"시 ?반", "시 30분", text)
    period = PERIOD.search(text)
    digits = " ".join(PERIOD.sub(" ", text, count=1).split())
    found = next(filter(None, (clock.fullmatch(digits) for clock in CLOCKS)), None)
    if found is None:
        return None
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    readings = [hour % HALF_DAY, hour % HALF_DAY + HALF_DAY] if period and hour <= HALF_DAY else [hour]
    possible = PERIODS[period[0]] if period else range(2 * HALF_DAY)
    hours = [reading for reading in readings if reading in possible]
    return time(hours[0], minute, second) if hours and max(minute, second) < MINUTES else None


def clip_time(clock: Clock, stated: datetime, file_name: str, *, is_from_phone: bool) -> datetime:
    """A clip's time is meant to be UTC. Phones keep to that, but a camera knows no zone and writes its own clock."""
    if stated.tzinfo is None:
        return stated
    if not is_from_phone and CAMERA_NAME.fullmatch(PureWindowsPath(file_name).stem):
        return stated.replace(tzinfo=None)
    # A name may have the clock time at which the clip began, which tells its zone.
    named = date_in_name(file_name)
    if (
        named
        and not named.tzinfo
        and named.time() != time()
        and abs(named.replace(tzinfo=UTC) - stated) < FURTHEST_ZONE
    ):
        return named
    return clock.local(stated)


def capture_time(clock: Clock, in_photo: str | None, file_name: str, told: datetime | None = None) -> str | None:
    """The first possible one of: the photo's own time, the one that a phone or a sidecar told, the date in its name."""
    for moment in (datetime.fromisoformat(in_photo) if in_photo else None, told, date_in_name(file_name)):
        if moment and clock.is_possible(clock.local(moment)):
            return clock.local(moment).isoformat()
    return None


def wrong_time(clock: Clock, by_camera: datetime | None) -> str | None:
    """What a clock that cannot be right said. It still tells how far apart its photos are."""
    return by_camera.isoformat() if by_camera and not clock.is_possible(by_camera) else None


def stated_time(clock: Clock, text: str) -> datetime:
    """When a person or a program says that a photo was taken, on the gallery's clock."""
    is_unix_time = UNIX_SECONDS.fullmatch(text.strip())
    moment = clock.local(datetime.fromtimestamp(float(text), UTC) if is_unix_time else parse_moment(text))
    if not clock.is_possible(moment):
        raise NabiError("That date is in the future or too long ago.")
    return moment
