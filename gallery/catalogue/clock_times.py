"""Times of day, in English and Korean."""

import re
from datetime import time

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
CLOCKS = [
    re.compile(rf"(?P<hour>\d\d?)[:.](?P<minute>\d\d?)(?:[:.](?P<second>\d\d?){FRACTION})?{ZONE}"),
    re.compile(rf"(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d)(?:\d{{3}})?{FRACTION})?{ZONE}"),
    re.compile(r"(?P<hour>\d\d?)(?: ?[시時h](?: ?(?P<minute>\d\d?) ?[분分m]?)?(?: ?(?P<second>\d\d?) ?[초秒s])?)?"),
]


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
