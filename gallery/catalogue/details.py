"""What is recorded about a cat. None means "not known", which differs from "no"."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from gallery.catalogue.dates import parse_moment
from gallery.store.names import name_key, tidy_text
from reid_core.errors import NabiError

YES_NO = {"yes": "y true 1 o 예 네 완료", "no": "n false 0 x 아니요 아니오 미완료"}
# Each stored value, with the other ways in which people write it.
CHOICES = {
    "sex": {"female": "f 암 암컷 여아", "male": "m 수 수컷 남아"},
    "age": {"kitten": "새끼 자묘", "young": "청소년", "adult": "성묘", "senior": "노묘"},
    "neutered": YES_NO,
    "ear_tip": {"left": "l 왼쪽 좌", "right": "r 오른쪽 우", "none": "no 없음"},
    "vaccinated": YES_NO,
    "status": {"present": "있음", "missing": "실종", "adopted": "입양", "dead": "deceased 사망"},
    "flag": {"injured": "부상", "pregnant": "임신", "nursing": "수유", "seen_again": ""},  # of a sighting
}
DATES = ("neutered_on", "vaccinated_on")
NOT_KNOWN = {"", "unknown", "not known", "?", "-", "n/a", "na", "null", "모름", "미상"}


@dataclass(frozen=True)
class Details:
    coat: str | None = None
    sex: str | None = None
    age: str | None = None
    neutered: str | None = None
    neutered_on: str | None = None
    ear_tip: str | None = None
    vaccinated: str | None = None
    vaccinated_on: str | None = None
    microchip: str | None = None
    status: str | None = None
    notes: str | None = None

    @classmethod
    def parse(cls, texts: Mapping[str, str], day_first: bool | None = None) -> "Details":
        return cls(**{name: parse_detail(name, texts.get(name, ""), day_first) for name in DETAILS})

    @property
    def gone(self) -> bool:
        return self.status in ("adopted", "dead")


DETAILS = tuple(field.name for field in fields(Details))


def parse_detail(name: str, text: str, day_first: bool | None = None) -> str | None:
    if name not in CHOICES and name not in DATES:
        return tidy_text(text)
    key = name_key(text)
    if key in NOT_KNOWN:
        return None
    if name in DATES:
        return parse_moment(text.strip(), day_first).date().isoformat()
    for value, spellings in CHOICES[name].items():
        if key == value or key in spellings.split():
            return value
    raise NabiError(
        "“{text}” is not a value for {name}; use {choices}, or leave it empty.",
        text=text,
        name=name,
        choices=", ".join(CHOICES[name]),
    )
