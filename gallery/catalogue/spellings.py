"""What people write in a roster's cells, and the stored values that it means.

A cell is understood whole or not at all: "not spayed yet?" must never be read by one of its words.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from gallery.store.names import name_key

# Each list is split at commas. Case, width and spaces do not count.
NOT_KNOWN = (
    "na, n/a, n.a, #n/a, <na>, nan, null, undefined, tbd, tba, tbc, unknown, unk, not known, unsure, "
    "not sure, don't know, dont know, unnamed, no name, nameless, untitled, unidentified, unlabeled, unlabelled, "
    "unknown cat, not applicable, blank, empty, #value!, #ref!, #name?, #null!, #div/0!, #num!, "
    "#spill!, #calc!, "
    "모름, 몰라, 몰라요, 모르겠음, 미상, 이름 없음, 이름 모름, 이름 미정, 무명, 미정, 불명, 미확인, 확인 불가, "
    "확인 필요, 알 수 없음, 해당 없음, 정보 없음"
)
NOTHING = "none, 없음"  # no name or chip, but a real answer about an ear tip or an operation
ONLY_MARKS = re.compile(r"[-‐‑‒–—―−ㅡᅳ_?.·*/\\~]*")
SPOILT_NUMBER = re.compile(r"\d([.,]\d+)?e\+\d+|\d[.,]\d+e\d\d")

TICKS = "yes, y, true, t, 1, 1.0, o, ○, ◯, ⭕, ●, ◎, ㅇ, ㅇㅇ, v, ✓, ✔, ☑, ✅, √, 예, 네, 유, 있음"
CROSSES = "no, n, false, f, 0, 0.0, ×, ✗, ✘, ✕, ❌, ☐, x, ㄴ, ㄴㄴ, none, 아니요, 아니오, 아님, 무, 없음"
DONE = f"{TICKS}, done, complete, completed, 완, 완료, 함, 했음, 됨"
NOT_DONE = f"{CROSSES}, not done, not yet, never, 미완, 미완료, 안 함, 안 했음, 안 됨, 아직, 미실시"
PLANNED = "planned, scheduled, booked, to do, needed, 예정, 예약, 대기, 필요"

# For each detail and stored value, the words that mean just that.
SAME = {
    "sex": {
        "female": "f, ♀, girl, queen, she, 암, 암컷, 암놈, 암고양이, 여, 여아, 여자, 여자아이",
        "male": "m, ♂, boy, tom, tomcat, he, 수, 숫, 수컷, 숫컷, 수놈, 숫놈, 수고양이, 남, 남아, 남자, 남자아이",
    },
    "age": {
        "kitten": "baby, 새끼, 새끼 고양이, 자묘, 아기, 아기 고양이, 아깽이, 애기",
        "young": "juvenile, junior, adolescent, teen, teenager, 청소년, 청소년묘, 캣초딩",
        "adult": "grown, mature, 성묘, 어른, 성체",
        "senior": "old, elderly, geriatric, 노묘, 노령, 노령묘, 고령",
    },
    "neutered": {
        "yes": f"{DONE}, neutered, spayed, castrated, fixed, altered, desexed, sterilised, sterilized, tnr, tnr'd, "
        "tnred, tnr done, spayed/neutered, 중성화, 중성화 완료, 중성화 함, 중성화 됨, 중성화 o, 수술 완료, tnr 완료",
        "no": f"{NOT_DONE}, intact, entire, unneutered, unspayed, unaltered, unfixed, not neutered, not spayed, "
        "not fixed, 미중성화, 비중성화, 중성화 전, 중성화 안 함, 중성화 안 됨, 중성화 미완료, 중성화 x, 미수술",
    },
    "vaccinated": {
        "yes": f"{DONE}, vaccinated, vaxxed, 접종, 접종 완료, 접종 함",
        "no": f"{NOT_DONE}, unvaccinated, not vaccinated, 미접종, 접종 전, 접종 안 함",
    },
    "ear_tip": {
        "left": "l, left ear, left tip, left tipped, 왼, 왼쪽, 왼 귀, 왼쪽 귀, 좌, 좌측",
        "right": "r, right ear, right tip, right tipped, 오른, 오른쪽, 오른 귀, 오른쪽 귀, 우, 우측",
        "tipped": "yes, y, true, o, ○, ✓, ✔, ear tipped, eartipped, 예, 네, 유, 있음, 컷팅, 커팅, 귀 컷팅, 귀 커팅",
        "none": "no, n, false, 0, ×, ✗, ❌, no tip, not tipped, untipped, 없음, 무, 안 함, 아니요, 아니오, x",
    },
    "status": {
        "present": "active, alive, here, resident, 있음, 생존, 활동, 활동 중, 거주, 거주 중, 관리 중, 돌봄 중",
        "missing": "lost, disappeared, mia, 실종, 실종됨, 행방불명, 행불, 사라짐, 안 보임",
        "adopted": "adoption, rehomed, homed, 입양, 입양됨, 입양 감, 입양 완료",
        "dead": "deceased, died, passed away, rip, r.i.p, rainbow bridge, 사망, 죽음, 폐사, 무지개다리, "
        "무지개다리 건넘, 고양이별",
    },
    "species": {
        "cat": "cats, feline, kitten, felis catus, 고양이, 묘, 猫, gato, chat, katze",
        "other_animal": "dog, dogs, canine, puppy, rabbit, bird, other, 개, 강아지, 犬, 狗, perro",
    },
    "flag": {
        "injured": "injury, hurt, wounded, 부상, 다침, 상처",
        "pregnant": "expecting, 임신, 임신 중, 임신묘",
        "nursing": "lactating, 수유, 수유 중, 수유묘",
        "seen_again": "seen again",
        "several_cats": "several cats",
    },
}
# Words that mean the value and something more, which is worth a note.
MORE = {
    "sex": {
        "female": "spayed, fs, sf, f/s, fn, f/n",
        "male": "mn, nm, m/n",
    },
    "age": {"kitten": "newborn, 젖먹이, 꼬물이", "young": "young adult"},
    "neutered": {"no": f"{PLANNED}, 중성화 예정, 수술 예정, tnr 예정, 포획 예정, 중성화 필요"},
    "vaccinated": {"yes": "up to date, fully vaccinated", "no": f"{PLANNED}, 접종 예정, 접종 필요"},
    "status": {
        "present": "released, returned, return to field, returned to field, tnr, snr, 방사, 방사 완료",
        "dead": "euthanasia, doa, dead on arrival, "
        "euthanised, euthanized, put to sleep, roadkill, 안락사, 로드킬, 병사, 사고사",
    },
    "flag": {"injured": "limping, bleeding, 절뚝, 절뚝거림, 골절, 출혈", "pregnant": "만삭"},
}

MONTHS_IN = {
    12.0: "years, year, yrs, yr, yo, y/o, y, 살, 세, 년",
    1.0: "months, month, mths, mos, mo, m, 개월, 달",
    12 / 52: "weeks, week, wks, wk, w, 주",
    12 / 365: "days, day, 일",
}
AGE_BELOW_MONTHS = {"kitten": 6, "young": 24, "adult": 120, "senior": 360}
AGE_HEDGES = re.compile(r"^(about|around|approx\.?|~|약|만|생후|추정)+|(old|령|쯤|정도|가량|추정|\(추정\))+$")
AGE_OR_MORE = re.compile(r"ormore|orolder|andolder|andup|\+|이상")
AGE_PART = re.compile(r"(?P<least>\d{1,3}(?:\.\d+)?)(?:(?:[-~–]|to)(?P<most>\d{1,3}(?:\.\d+)?))?(?P<unit>[^\d.]+)")
REMARK = re.compile(r"(?P<answer>[^(]+)\((?P<remark>[\d\-./년월일]+)\)")  # a date after the answer: "완료 (2023-05)"


@dataclass(frozen=True)
class Reading:
    value: str
    says_more: bool


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    # A phone's keyboard adds U+FE0F to ♀ and ✔, and curls an apostrophe.
    return name_key(text).replace(" ", "").replace("\ufe0f", "").replace("’", "'").rstrip(".")


def _keys(words: str) -> set[str]:
    return {_key(word) for word in words.split(",")}


def _readings(detail: str) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    for says_more, vocabulary in ((True, MORE), (False, SAME)):
        for value, words in vocabulary.get(detail, {}).items():
            readings |= dict.fromkeys(_keys(words), Reading(value, says_more))
            readings[value] = Reading(value, False)
    return readings


_PLACEHOLDERS = _keys(NOT_KNOWN) | _keys(NOTHING)
_READINGS = {detail: _readings(detail) for detail in SAME}
# Beside a sex, a bare "no" or "done" does not say what it answers.
_NEUTERING_WORDS = _READINGS["neutered"].keys() - _keys(f"{DONE}, {NOT_DONE}, {PLANNED}")
_UNIT_MONTHS = {unit: months for months, units in MONTHS_IN.items() for unit in _keys(units)}


@lru_cache(maxsize=4096)
def is_placeholder(text: str) -> bool:
    """Whether a cell only says that there is nothing to say. Ask `read_choice` first: "none" is a real ear tip."""
    if text[-1:].isdigit():  # most cells of a large table, and no placeholder
        return False
    key = _key(text)
    if key[:1] + key[-1:] in ("()", "[]"):
        key = key[1:-1]
    return key in _PLACEHOLDERS or key.rstrip("?") in _PLACEHOLDERS or bool(ONLY_MARKS.fullmatch(key))


def read_choice(detail: str, text: str) -> str | None:
    """The stored value that a cell means, or None if it is not understood."""
    reading = _read(detail, _key(text))
    return reading.value if reading else None


def adds_to_choice(detail: str, text: str) -> bool:
    """Whether a cell is understood, and says more than its stored value does."""
    reading = _read(detail, _key(text))
    return reading is not None and reading.says_more


def neutering_in_sex(text: str) -> str | None:
    """What the likes of "spayed female", "MN" or "수컷(중성화)" say about neutering."""
    key = _key(text)
    if key in _READINGS["sex"]:
        return "yes" if _READINGS["sex"][key].says_more else None  # a vet's abbreviation
    if key in _NEUTERING_WORDS:
        return _READINGS["neutered"][key].value
    both = _sex_and_neutering(key)
    return both[1] if both else None


def is_spoilt_number(text: str) -> bool:
    """Whether a spreadsheet has rounded a long number, such as a microchip's, to the likes of 9.85112E+14."""
    return bool(SPOILT_NUMBER.fullmatch(_key(text)))


def _read(detail: str, key: str) -> Reading | None:
    readings = _READINGS[detail]
    if key in readings:
        return readings[key]
    if (dated := REMARK.fullmatch(key)) and dated["answer"] in readings:
        return Reading(readings[dated["answer"]].value, True)
    if detail == "sex" and (both := _sex_and_neutering(key)):
        return Reading(both[0], True)
    return _read_age(key) if detail == "age" else None


def _sex_and_neutering(key: str) -> tuple[str, str] | None:
    for word, sex in _READINGS["sex"].items():
        for rest in (key.removeprefix(word), key.removesuffix(word)):
            if rest != key and (neutering := rest.strip("()/,-")) in _NEUTERING_WORDS:
                return sex.value, _READINGS["neutered"][neutering].value
    return None


def _read_age(key: str) -> Reading | None:
    """From the likes of "3살", "2-3 years" or "1년 6개월". A range must lie within one stage of life."""
    amounts, is_open = AGE_OR_MORE.subn("", AGE_HEDGES.sub("", key))
    parts = list(AGE_PART.finditer(amounts))
    if not parts or AGE_PART.sub("", amounts) or any(part["unit"] not in _UNIT_MONTHS for part in parts):
        return None
    least = sum(float(part["least"]) * _UNIT_MONTHS[part["unit"]] for part in parts)
    most = sum(float(part["most"] or part["least"]) * _UNIT_MONTHS[part["unit"]] for part in parts)
    stage = _stage(least)
    return Reading(stage, True) if stage and stage == ("senior" if is_open else _stage(most)) else None


def _stage(months: float) -> str | None:
    return next((stage for stage, limit in AGE_BELOW_MONTHS.items() if months < limit), None)
