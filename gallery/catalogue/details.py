"""What is recorded about a cat. None means "not known", which differs from "no"."""

from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from gallery.catalogue.dates import parse_day
from gallery.catalogue.spellings import is_placeholder, read_choice
from gallery.store.names import name_key, tidy_text
from reid_core.errors import NabiError


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"


class Age(StrEnum):
    KITTEN = "kitten"
    YOUNG = "young"
    ADULT = "adult"
    SENIOR = "senior"


class YesNo(StrEnum):
    YES = "yes"
    NO = "no"


class EarTip(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    TIPPED = "tipped"  # on a side that is not known
    NONE = "none"


class Status(StrEnum):
    PRESENT = "present"
    MISSING = "missing"
    ADOPTED = "adopted"
    DEAD = "dead"


class Flag(StrEnum):
    """Why a visit needs a curator's attention."""

    INJURED = "injured"
    PREGNANT = "pregnant"
    NURSING = "nursing"
    SEEN_AGAIN = "seen_again"  # set by Nabi, when a missing cat is named
    SEVERAL_CATS = "several_cats"  # set by an import, which gave the name to the largest cat in the photo


TIPPED = (EarTip.LEFT, EarTip.RIGHT, EarTip.TIPPED)
RAISED_BY_PEOPLE = (Flag.INJURED, Flag.PREGNANT, Flag.NURSING)
# A cat with one of these is no longer in the street: it is not counted, trapped or called a match.
GONE = (Status.ADOPTED, Status.DEAD)

CHOICES: dict[str, tuple[StrEnum, ...]] = {
    "sex": tuple(Sex),
    "age": tuple(Age),
    "neutered": tuple(YesNo),
    "ear_tip": tuple(EarTip),
    "vaccinated": tuple(YesNo),
    "status": tuple(Status),
    "flag": tuple(Flag),
}
DATES = ("neutered_on", "vaccinated_on")


@dataclass(frozen=True, slots=True)
class Details:
    coat: str | None = None
    sex: Sex | None = None
    age: Age | None = None
    neutered: YesNo | None = None
    neutered_on: str | None = None
    ear_tip: EarTip | None = None
    vaccinated: YesNo | None = None
    vaccinated_on: str | None = None
    microchip: str | None = None
    status: Status | None = None
    notes: str | None = None

    def items(self) -> list[tuple[str, str | None]]:
        return [(name, getattr(self, name)) for name in DETAILS]

    @property
    def gone(self) -> bool:
        return self.status in GONE


DETAILS = tuple(field.name for field in fields(Details))
FROM_EVENTS = ("neutered", "neutered_on", "vaccinated", "vaccinated_on", "status")  # care/account.py works these out
STORED_DETAILS = tuple(name for name in DETAILS if name not in FROM_EVENTS)


def stored_detail(name: str, value: str | None) -> Any:
    """A column's text as its enum, where the column has one."""
    if value is None or name not in CHOICES:
        return value
    return next(choice for choice in CHOICES[name] if choice == value)


def parse_detail(name: str, text: str, day_first: bool | None = None) -> str | None:
    if name not in CHOICES and name not in DATES:
        return tidy_text(text)
    if name in CHOICES:
        for choice in CHOICES[name]:
            if choice in (name_key(text), read_choice(name, text)):
                return choice
    if is_placeholder(text):
        return None
    if name in DATES:
        return parse_day(text, day_first)
    raise NabiError(
        "“{text}” is not a value for {name}; use {choices}, or leave it empty.",
        text=text,
        name=name,
        choices=", ".join(CHOICES[name]),
    )
