"""The columns that a table can have, and what people call them. A header is understood whole or not at all."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.details import DETAILS
from gallery.store.names import name_key

SUMMARY_COLUMNS = ("flag", "note", "asked", "reply")  # a conversation in short, for people to read and write
SIGHTING_COLUMNS = ("colony", "visit", "taken_at", "box", "uploaded_at", *SUMMARY_COLUMNS, "conversation")
CAT_COLUMNS = ("home_colony", "other_names", "cover", *DETAILS, "cat_id", "events")
EXPORT_COLUMNS = ("file", "cat", *SIGHTING_COLUMNS, *CAT_COLUMNS)
EVENT_COLUMNS = {
    "trapped_on": EventKind.TRAPPED,
    "released_on": EventKind.RELEASED,
    "adopted_on": EventKind.ADOPTED,
    "died_on": EventKind.DIED,
}
COLUMNS = (*EXPORT_COLUMNS, *EVENT_COLUMNS, "status_on", "species")
# Nabi works these out, and never reads them.
COUNTED_COLUMNS = ("last_seen", "sightings")  # in the list of cats
PROBABLE_CAT = "probable_cat"  # in the export
AS_NOTES = "as_notes"  # in place of a column: its cells are kept in the notes, under their header
LEFT_OUT = "left_out"
COLUMN_CHOICES = (LEFT_OUT, AS_NOTES, *COLUMNS)

NO_HOME = "-"  # in home_colony, where an empty cell means the colony of the sighting
HOME_NAMED_DASH = "-\N{WORD JOINER}"  # a colony really called "-"; a name drops the invisible character
NO_WORDS = "-"  # in reply: a curator closed it without an answer

# Each list is split at commas. Case, spaces and punctuation do not count.
USUAL = {
    "file": "file name, file path, files, photo file, photo file name, image file, image path, image name, photo path, "
    "photo name, 파일, 파일명, 파일 이름, 파일 경로, 사진 파일, 사진 파일명, 사진명, 사진 경로, 이미지 파일",
    "cat": "cat name, cat's name, cats, name of cat, pet name, animal name, 고양이, 고양이 이름, 고양이명, "
    "냥이, 냥이 이름, 길고양이, 길고양이 이름, 길냥이, 길냥이 이름, 개체명, 개체 이름, 묘명, 아이 이름, 동물 이름",
    "colony": "colony name, feeding station, feeding site, feeding spot, feeding place, feeder station, 급식소, "
    "급식소명, 급식소 이름, 급식소 위치, 급식 장소, 급식처, 급식지, 밥자리, 밥자리 이름, 밥터, 콜로니",
    "visit": "visit id, 방문",
    "taken_at": "date taken, taken, taken on, photo date, 촬영일, 촬영 일시, 촬영 날짜, 촬영 일자, 찍은 날",
    "other_names": "other name, alias, aliases, aka, also known as, nickname, nicknames, 다른 이름, 별명, 별칭, 애칭",
    "coat": "base colour name, colour, color, colours, colors, coat colour, coat color, fur, fur colour, fur color, "
    "coat pattern, colour/pattern, color/pattern, color/markings, colour/markings, 털색, 털 색깔, 털 색상, 모색, 색, "
    "색깔, 색상, 털 무늬, 털색/무늬, 코트",
    "sex": "sex name, gender, m/f, f/m, male/female, 성별, 암수, 성",
    "age": "age group, age class, life stage, estimated age, est age, approx age, 나이, 연령, 연령대, 추정 나이, "
    "추정 연령, 나이대",
    "neutered": "neuter, spayed, spay, fixed, altered, desexed, sterilised, sterilized, spayed/neutered, spay/neuter, "
    "neutered/spayed, spayed or neutered, tnr, tnr'd, tnred, tnr done, 중성화, 중성화 수술, 중성화 완료, tnr 완료",
    "ear_tip": "ear tipped, ear tipping, tipped, ear notch, ear notched, ear cut, 귀 커팅, 귀 컷팅, 귀 컷, 귀 표식, "
    "귀 표시, 이어팁, 귀 절단, 커팅",
    "vaccinated": "vaccination, vaccinations, vaccine, vaccines, vax, vaxxed, shots, 접종, 예방 접종, 백신, 백신 접종",
    "neutered_on": "surgery date, 수술일, 수술 날짜, 수술 일자",
    "vaccinated_on": "vaccination given date, last vaccinated, last vaccination, 최근 접종일, 마지막 접종일",
    "microchip": "identichip number, chip, chip number, chip no, chip id, microchip number, microchip no, "
    "microchip id, 칩, 칩 번호, 마이크로칩, 마이크로칩 번호, 내장칩, 내장칩 번호, 동물 등록 번호",
    "status": "outcome, outcome type, operation type, current status, 상태, 현재 상태, 현 상태, 현황, 근황",
    "notes": "comment, comments, remark, remarks, memo, 비고, 메모, 특이 사항, 참고, 참고 사항, 노트",
    "cat_id": "cat no, cat number, animal id, animal number, animal no, animal code, shelter code, case number, "
    "개체 번호, 관리 번호, 고양이 번호",
    "species": "species name, animal type, 축종, 동물 종류",
    "status_on": "outcome date, status date, operation date",
}
# These count only where the table has no better header for the column.
LOOSE = {
    "file": "photo, photos, picture, pictures, image, images, pic, img, path, 사진, 이미지, 대표 사진, 경로",
    "cat": "name, names, 이름, 명칭, 호칭",
    "colony": "location, display location, 방사 장소, 포획 장소, site, area, place, zone, station, territory, 구역, "
    "장소, 위치, 지역, 영역, 서식지, 활동 구역, 활동 지역, 활동 영역, 사는 곳, 구역명",
    "taken_at": "date, date seen, date time, timestamp, 날짜, 일시, 일자",
    "neutered": "s/n",
    "species": "type, kind, 종, 종류",
    "coat": "pattern, markings, 무늬, 외모, 생김새",
    "notes": "description, features, details, 특징, 설명, 기타",
}
# These count by themselves, or with a word for a date.
EVENTS = {
    "trapped_on": "trapped, trapping, trap, captured, capture, 포획",
    "released_on": "released, release, 방사",
    "adopted_on": "adopted, adoption, 입양",
    "died_on": "died, death, deceased, 사망, 폐사",
}
# "중성화 여부" and "neuter date" are a column's word with one of these.
WHETHER = re.compile(r"(여부|유무|상태|status|yn|yesno|ox)$")
WHEN = re.compile(r"(날짜|일자|일시|시기|날|일|date|on)$|^date(of)?")
PREFIX = re.compile(r"^(animal|primary)")  # shelters' programs put it before any column
DATE_OF = {"neutered": "neutered_on", "vaccinated": "vaccinated_on"}
BRACKETS = re.compile(r"[(\[{][^)\]}]*[)\]}]")
NUMBERING = re.compile(r"^\d{1,2}[.)] ")
# In brackets after "name" or "sex", these say that the column is about somebody else.
PERSON = re.compile(
    r"\b(volunteer|donor|sponsor|member|owner|adopter|feeder|carer|caretaker|staff|contact|person|people)s?\b"
    r"|봉사자|후원|기부|회원|보호자|입양자|담당자|캣맘|돌보미|연락"
)


class Fit(IntEnum):
    OWN = 0  # Nabi's own name for the column
    USUAL = 1
    LOOSE = 2


@dataclass(frozen=True)
class Meaning:
    column: str
    fit: Fit


def header_key(text: str) -> str:
    return re.sub(r"[\W_]+", "", name_key(text))


_OWN_WORDS = {name: name for name in COLUMNS}
_MEANINGS = {
    header_key(word): Meaning(column, fit)
    for fit, vocabulary in ((Fit.LOOSE, LOOSE), (Fit.USUAL, USUAL), (Fit.USUAL, EVENTS), (Fit.USUAL, _OWN_WORDS))
    for column, words in vocabulary.items()
    for word in words.split(",")
}


@lru_cache(maxsize=4096)
def meaning_of(header: str) -> Meaning | None:
    text = NUMBERING.sub("", name_key(header))
    if (own := re.sub(r"[\s_-]+", "_", text.strip('"'))) in EXPORT_COLUMNS:
        return Meaning(own, Fit.OWN)
    if any(PERSON.search(aside) for aside in BRACKETS.findall(text)):
        return None
    bare = BRACKETS.sub("", text)
    spellings = (text.replace("#", "number"), text, bare, PREFIX.sub("", bare))
    return next(filter(None, map(_look_up, spellings)), None) or _in_two_languages(bare)


def is_own_header(header: str) -> bool:
    meaning = meaning_of(header)
    return meaning is not None and meaning.fit is Fit.OWN


def column_called(word: str) -> str | None:
    """A quick look, for cells that are seldom headers."""
    meaning = _MEANINGS.get(header_key(word))
    return meaning.column if meaning else None


def _look_up(text: str) -> Meaning | None:
    key = header_key(text)
    if key in _MEANINGS:
        return _MEANINGS[key]
    whether = _MEANINGS.get(WHETHER.sub("", key))
    if whether and whether.column in (*DATE_OF, "ear_tip"):
        return whether
    when = _MEANINGS.get(WHEN.sub("", key, count=1))
    if when and when.column in (*DATE_OF, *EVENT_COLUMNS):
        return Meaning(DATE_OF.get(when.column, when.column), Fit.USUAL)
    return None


def _in_two_languages(text: str) -> Meaning | None:
    """From the likes of "이름 / Name" and "비고/메모", whose parts agree."""
    parts = re.split(r"[/·]", text) if re.search("[/·]", text) else re.findall(r"[가-힣][가-힣 ]*|[^가-힣]+", text)
    meanings = [_look_up(part) for part in parts if header_key(part)]
    columns = {meaning.column if meaning else None for meaning in meanings}
    return meanings[0] if len(columns) == 1 else None
