"""What the values of one column mean. That is decided once for the whole column, and once for each spelling."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import time
from enum import StrEnum

from gallery.catalogue.dates import AmbiguousDate, day_comes_first, parse_day, parse_moment, written_day
from gallery.catalogue.details import CHOICES, DATES, Status, YesNo
from gallery.catalogue.spellings import adds_to_choice, is_placeholder, neutering_in_sex, read_choice
from gallery.store.names import name_key
from gallery.tables.columns import AS_NOTES, BRACKETS, DATE_OF, EVENT_COLUMNS, LEFT_OUT
from gallery.tables.csv_files import Verbatim, unguard
from gallery.tables.private import without_private
from reid_core.errors import NabiError


class DayOrder(StrEnum):
    DAY_FIRST = "day_first"
    MONTH_FIRST = "month_first"


class Species(StrEnum):
    CAT = "cat"
    OTHER = "other_animal"


OPTIONS: dict[str, tuple[str, ...]] = {**CHOICES, "species": tuple(Species)}
MOMENTS = ("taken_at", "uploaded_at")
DAYS = (*DATES, *EVENT_COLUMNS, "status_on")
COLONIES = ("colony", "home_colony")
FREE_TEXTS = ("coat", "notes", "note", "reply", "other_names", AS_NOTES)
STATUS_BY_DATE = {"died_on": Status.DEAD, "adopted_on": Status.ADOPTED}
MOST_UNKNOWN_SPELLINGS = 30  # beyond that, a column is free text and not a few words to ask about
ANSWER_AND_DATE = re.compile(r"(?P<answer>[^\d(]*)\(?(?P<date>\d[^)]*)\)?")
CROSSES = ("x", "×", "✗", "✘", "✕", "❌", "☒")
ZEROS = ("0", "0.0")
JANUARY_OR_OCTOBER = re.compile(r"(?P<year>\d{4})\.1")  # as a number, 2025.10 loses its zero


@dataclass(frozen=True, slots=True)
class Value:
    means: str = ""  # as Nabi's own table would have it. Empty is not known
    implies: Mapping[str, str] = field(default_factory=dict)  # for other columns, as "spayed" does under sex
    options: tuple[str, ...] = ()  # what a person may say that it means
    is_question: bool = False
    is_noted: bool = False  # it says more than `means`, so the cell is kept as a note too
    is_private: bool = False  # a part of it was left out
    cause: NabiError | None = None  # why it is not understood
    rests_on_column: bool = False  # the other values settle it, as a tick does an X

    def answered(self, answer: str, *, is_remembered: bool) -> "Value":
        """An answer about an earlier file does not hold against this file's own column."""
        if not self.options or answer not in ("", *self.options) or (is_remembered and self.rests_on_column):
            return self
        if answer == self.means:
            return replace(self, is_question=False, cause=None)
        return Value(answer, options=self.options)


def known_text(cell: str) -> str:
    """The cell, or nothing if it only says "not known"."""
    if not name_key(cell) or (is_placeholder(cell) and not isinstance(cell, Verbatim)):
        return ""
    return cell


class ColumnReader:
    def __init__(self, column: str, header: str, spellings: Collection[str], order: str | None = None) -> None:
        """`order` is a person's word on the dates. It counts where those do not settle it themselves."""
        self.column = column
        self.header = header
        self.spellings = spellings
        is_dated = column in (*MOMENTS, *DAYS, *DATE_OF)
        proven = day_comes_first(spellings) if is_dated else None
        self.day_first = order == DayOrder.DAY_FIRST if proven is None and order else proven
        self.needs_order = is_dated and proven is None and any(map(_reads_both_ways, spellings))

    def values(self, *, is_exact: bool, keep_private: bool) -> dict[str, Value]:
        """By spelling. `is_exact` is for Nabi's own export, whose cells mean just what they say."""
        if self.column == LEFT_OUT:
            return {}
        values = {spelling: self._read(unguard(spelling)) for spelling in self.spellings}
        if not is_exact:
            values |= self._doubted(values)
        if not (is_exact or keep_private) and self.column in (*FREE_TEXTS, *COLONIES):
            values = {spelling: self._public(value) for spelling, value in values.items()}
        return values

    def fits(self, rows: int, *, is_loose: bool) -> bool:
        """Whether these values can be what the header says. `rows` is how many have one."""
        said = [spelling for spelling in self.spellings if known_text(spelling)]
        if not said:
            return True
        if self.column in COLONIES:
            places = [one for one in said if without_private(one) == one and not read_choice("status", one)]
            return not is_loose or 2 * len(places) > len(said)
        if self.column == "microchip":
            return any(letter.isdigit() for spelling in said for letter in spelling)
        if self.column in (*MOMENTS, *DAYS):
            return self.needs_order or any(value.options or not value.cause for value in map(self._read, said))
        if self.column not in OPTIONS:
            return True
        unknown = [spelling for spelling in said if self._read(spelling).is_question]
        if self.column == "species":
            return not is_loose or len(unknown) < len(said)
        if _counts_the_rows(said, rows) and (is_loose or unknown) and self.column != "age":
            return False
        return len(unknown) <= MOST_UNKNOWN_SPELLINGS or 2 * len(unknown) < len(said)

    def _read(self, text: str) -> Value:
        if self.column in OPTIONS:
            return self._dated_answer(text) or replace(self._choice(text), options=OPTIONS[self.column])
        if self.column in (*MOMENTS, *DAYS):
            return self._date(text) if known_text(text) else Value()
        return Value(text)

    def _choice(self, text: str) -> Value:
        column = self.column
        neutered = neutering_in_sex(text) if column == "sex" else None
        units = BRACKETS.findall(self.header) if column == "age" else []  # 3 under "나이(세)"
        for spelling in [text, *(f"{text} {unit[1:-1]}" for unit in units)]:
            if (means := read_choice(column, spelling)) or neutered:
                implies = {"neutered": neutered} if neutered else {}
                return Value(means or "", implies, is_noted=adds_to_choice(column, spelling))
        if is_placeholder(text):
            return Value()
        if column == "species":
            cause = NabiError("“{text}” was taken for another animal than a cat.", text=text)
            return Value(Species.OTHER, is_question=True, cause=cause)
        return _question(text)

    def _dated_answer(self, text: str) -> Value | None:
        """From "2023. 5. 1." or "완료 (2023-05-01)"."""
        parts = ANSWER_AND_DATE.fullmatch(text)
        is_yes = parts is not None and read_choice(self.column, parts["answer"]) == YesNo.YES
        written = parts["date"] if parts and is_yes else text
        if self.column in DATE_OF and not JANUARY_OR_OCTOBER.fullmatch(written):
            with suppress(NabiError):
                return Value(implies={DATE_OF[self.column]: parse_day(written, self.day_first)})
        return None

    def _date(self, text: str) -> Value:
        if self.column in DAYS and (found := JANUARY_OR_OCTOBER.fullmatch(text)):
            return replace(_question(text), options=(f"{found['year']}-01", f"{found['year']}-10"))
        try:
            day = written_day(text, self.day_first)
            if self.column in DAYS and day.count("-") < 2:
                return Value(day)
            moment = parse_moment(text, self.day_first)
        except NabiError as cause:
            return self._without_date(text, cause)
        has_time = moment.tzinfo or (self.column in MOMENTS and moment.time() != time())
        return Value(moment.isoformat() if has_time else day)

    def _without_date(self, text: str, cause: NabiError) -> Value:
        """A cat whose day of death cannot be read, or is only ticked, is dead all the same."""
        status = STATUS_BY_DATE.get(self.column)
        tick = read_choice("vaccinated", text) if status and name_key(text) not in CROSSES else None
        implies = {"status": status} if status and (tick == YesNo.YES or _reads_both_ways(text)) else {}
        return Value(implies=implies) if tick else Value(implies=implies, is_noted=True, cause=cause)

    def _doubted(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """The spellings that the rest of the column casts doubt on.

        An X is a tick unless it stands beside one. A formula gives 0 for a blank cell, so 0 needs numbers beside it.
        """
        keys = {spelling: name_key(spelling).replace("\ufe0f", "") for spelling in values}
        zeros = [spelling for spelling, key in keys.items() if key in ZEROS]
        others = [key for spelling, key in keys.items() if key not in ZEROS and known_text(spelling)]
        has_numbers = any(key.replace(".", "").isdecimal() for key in others)
        if self.column not in OPTIONS:
            is_name = self.column in ("cat", *COLONIES)
            is_blank = self.column in ("microchip", "coat", *MOMENTS, *DAYS) or (is_name and not has_numbers)
            return dict.fromkeys(zeros if is_blank and (others or self.column != "cat") else [], Value())
        has_tick = any(value.means not in ("", "no", "none") or value.implies for value in values.values())
        crosses = [spelling for spelling, key in keys.items() if key in CROSSES and values[spelling].means]
        doubted = ([] if has_tick else crosses) + (zeros if others and not has_numbers else [])
        settled = {one: replace(values[one], rests_on_column=True) for one in crosses}
        return settled | {one: replace(_question(one), options=OPTIONS[self.column]) for one in doubted}

    def _public(self, value: Value) -> Value:
        public = without_private(value.means)
        if public == value.means:
            return value
        return Value("" if self.column in COLONIES else public, is_private=True)


def _question(text: str) -> Value:
    cause = NabiError("Nabi cannot tell what “{text}” means, so it counts as not known.", text=text)
    return Value(is_question=True, is_noted=True, cause=cause)


def _reads_both_ways(text: str) -> bool:
    """Whether only the order of its day and month is in doubt."""
    try:
        parse_moment(text)
    except AmbiguousDate:
        with suppress(NabiError):
            return bool(parse_moment(text, day_first=True))
    except NabiError:
        pass
    return False


def _counts_the_rows(said: list[str], rows: int) -> bool:
    if len(said) != rows or not all(spelling.isdecimal() and len(spelling) < 10 for spelling in said):
        return False
    return min(map(int, said)) > 0
