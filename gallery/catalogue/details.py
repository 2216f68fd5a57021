"""What is recorded about a cat. None means "not known", which differs from "no"."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from gallery.catalogue.dates import parse_moment
from gallery.store.names import name_key, tidy_text
from reid_core.decoding import plausible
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


RAISED_BY_PEOPLE = (Flag.INJURED, Flag.PREGNANT, Flag.NURSING)
# A cat with one of these is no longer in the street: it is not counted, trapped or called a match.
GONE = (Status.ADOPTED, Status.DEAD)

# Each stored value, with the other ways in which people write it.
Spellings = dict[StrEnum, str]
YES_NO: Spellings = {YesNo.YES: "y true 1 o 예 네 완료", YesNo.NO: "n false 0 x 아니요 아니오 미완료"}
CHOICES: dict[str, Spellings] = {
    "sex": {Sex.FEMALE: "f 암 암컷 여아", Sex.MALE: "m 수 수컷 남아"},
    "age": {Age.KITTEN: "새끼 자묘", Age.YOUNG: "청소년", Age.ADULT: "성묘", Age.SENIOR: "노묘"},
    "neutered": YES_NO,
    "ear_tip": {EarTip.LEFT: "l 왼쪽 좌", EarTip.RIGHT: "r 오른쪽 우", EarTip.NONE: "no 없음"},
    "vaccinated": YES_NO,
    "status": {Status.PRESENT: "있음", Status.MISSING: "실종", Status.ADOPTED: "입양", Status.DEAD: "deceased 사망"},
    "flag": {
        Flag.INJURED: "부상",
        Flag.PREGNANT: "임신",
        Flag.NURSING: "수유",
        Flag.SEEN_AGAIN: "",
        Flag.SEVERAL_CATS: "",
    },
}
DATES = ("neutered_on", "vaccinated_on")
NOT_KNOWN = {"", "unknown", "not known", "?", "-", "n/a", "na", "null", "모름", "미상"}


@dataclass(frozen=True)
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

    @classmethod
    def parse(cls, texts: Mapping[str, str], day_first: bool | None = None) -> "Details":
        """From what a person typed."""
        values: dict[str, Any] = {name: parse_detail(name, texts.get(name, ""), day_first) for name in DETAILS}
        return cls(**values)

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Details":
        """From the columns of the record."""
        return cls(**{name: stored_detail(name, row[name]) for name in DETAILS})

    def items(self) -> list[tuple[str, str | None]]:
        return [(name, getattr(self, name)) for name in DETAILS]

    @property
    def gone(self) -> bool:
        return self.status in GONE


DETAILS = tuple(field.name for field in fields(Details))


def stored_detail(name: str, value: str | None) -> Any:
    """A column's text as its enum, where the column has one."""
    if value is None or name not in CHOICES:
        return value
    return next(choice for choice in CHOICES[name] if choice == value)


def parse_detail(name: str, text: str, day_first: bool | None = None) -> str | None:
    if name not in CHOICES and name not in DATES:
        return tidy_text(text)
    key = name_key(text)
    if key in NOT_KNOWN:
        return None
    if name in DATES:
        moment = parse_moment(text.strip(), day_first)
        if not plausible(moment):
            raise NabiError("That date is in the future or too long ago.")
        return moment.date().isoformat()
    for value, spellings in CHOICES[name].items():
        if key == value or key in spellings.split():
            return value
    raise NabiError(
        "“{text}” is not a value for {name}; use {choices}, or leave it empty.",
        text=text,
        name=name,
        choices=", ".join(CHOICES[name]),
    )
