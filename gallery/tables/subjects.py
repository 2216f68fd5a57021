"""Whether a table is about cats. A list of volunteers has names too, and a summary has a column of cats."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gallery.store.names import loose_key, name_key
from gallery.tables.columns import PERSON, Fit, meaning_of
from gallery.tables.other_rows import is_count
from gallery.tables.titles import Kind, kind_of

ONLY_OF_CATS = {"neutered", "neutered_on", "ear_tip", "microchip", "vaccinated", "vaccinated_on", "coat", "species"}
ANIMAL_SEX = re.compile(r"[암수숫♀♂]|[여남]아|queen|tom|spayed|neutered")
CAT_TITLE = re.compile(r"\b(cats?|kittens?|strays?|tnr)\b|고양이|냥이|개체")
OTHER_TITLE = re.compile(
    rf"{PERSON.pattern}|\b(donations?|expenses?|costs|supplies|inventory|rota|shifts?|vets|summary|statistics|stats)\b"
    r"|봉사|회계|지출|물품|재고|당번|요약|통계|집계"
)
SUBJECT = re.compile(rf"(?P<cats>{CAT_TITLE.pattern})|{OTHER_TITLE.pattern}")
CARER = re.compile(r"\b(feeder|carer|caretaker|caregiver)\b|담당자|캣맘|돌보미")
OTHER_HEADER = re.compile(
    r"\b(phone|mobile|tel|telephone|e ?mail|contact|amount|donation|donated|price|quantity|qty|role|shifts?|weekday"
    r"|availability|joined|surname)\b|연락처|전화|휴대폰|핸드폰|메일|금액|후원|회비|입금|계좌|수량|단가|역할|직책|요일|가입"
)
LIST_WORDS = re.compile(
    r"\b(sheet|table|tab|page|list|roster|register|records?|log|main|master|current|new|old|tnr|medical|health"
    r"|vaccinations?|males?|females?)\d*\b|시트|명단|명부|목록|리스트|대장|현황|관리|기록|개체|접종|건강|신규|암컷|수컷"
)


@dataclass(frozen=True)
class Setting:
    """What lies around a table."""

    is_alone: bool = True  # the person gave this very file, and not a folder that has it
    folder_keys: Collection[str] = ()


def is_about_cats(
    titles: list[str], headers: list[str], naming: str, values: Mapping[str, list[str]], setting: Setting
) -> bool:
    """`titles` has the nearest first, and the file's name last. `naming` is the header of the names or numbers.

    `values` is by column.
    """
    meaning = meaning_of(naming)
    fit = meaning.fit if meaning and "cat" in values else Fit.LOOSE
    names = values.get("cat", [])
    if fit is Fit.OWN and "file" in values:
        return True
    only_counts = bool(names) and all(map(is_count, names))
    if only_counts and fit is Fit.USUAL and not values.keys() & {"file", "sex", "coat"}:
        return False
    signs = len(values.keys() & ONLY_OF_CATS) + any(ANIMAL_SEX.match(name_key(sex)) for sex in values.get("sex", []))
    if setting.is_alone and fit is not Fit.LOOSE:
        titles = titles[:-1]
    # The last such word is a title's subject: "cat volunteers", or "회원용 고양이 명단".
    telling = [words[-1] for title in titles if (words := list(SUBJECT.finditer(_words(title))))]
    if telling and not telling[0]["cats"]:
        return signs > 1
    if fit is not Fit.LOOSE or signs:
        return True
    header_words = " | ".join(map(_words, headers))
    if OTHER_HEADER.search(header_words) and not CARER.search(header_words):  # beside a carer, the phone is the carer's
        return False
    has_folders = any(loose_key(name) in setting.folder_keys for name in names)
    return setting.is_alone or bool(telling) or has_folders or bool(values.keys() & {"file", "colony"})


def may_be_a_colony(sheet_name: str) -> bool:
    rest = LIST_WORDS.sub("", _words(sheet_name)).strip(" 0123456789()")
    return bool(rest) and kind_of(rest) in (Kind.NAME, Kind.GROUP, Kind.NAME_OR_DESCRIPTION)


def _words(text: str) -> str:
    return re.sub(r"[_-]", " ", name_key(text))
