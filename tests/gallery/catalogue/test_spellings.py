import pytest

from gallery.catalogue.details import Age, EarTip, Flag, Sex, Status, YesNo
from gallery.catalogue.spellings import MORE, SAME, adds_to_choice, is_placeholder, is_spoilt_number, read_choice

ENUMS = {"sex": Sex, "age": Age, "neutered": YesNo, "vaccinated": YesNo}
ENUMS |= {"ear_tip": EarTip, "status": Status, "flag": Flag}


@pytest.mark.parametrize(
    "text", ["", " ", "NA", "Ｎ／Ａ", "#N/A", "??", "？", "-", "—", "Unknown", "(unnamed)", "NaN", "이름 없음", "없음"]
)
def test_a_placeholder_is_not_a_name(text):
    assert is_placeholder(text)


@pytest.mark.parametrize("text", ["Nana", "나비", "X", "7", "0", "Tom?", "Unknown Soldier", "🐈", "Nat", "Nil"])
def test_a_short_or_odd_name_is_a_name(text):
    assert not is_placeholder(text)


@pytest.mark.parametrize(
    ("detail", "text", "value", "worth_a_note"),
    [
        ("sex", "♀\ufe0f", "female", False),
        ("sex", "Ｍ", "male", False),
        ("sex", "Neutered male", "male", True),
        ("age", "3살", "adult", True),
        ("age", "5개월", "kitten", True),
        ("age", "약 1년 6개월", "young", True),
        ("age", "2 years", "adult", True),
        ("age", "3-4 yrs old", "adult", True),
        ("age", "8 weeks", "kitten", True),
        ("age", "12세", "senior", True),
        ("neutered", "TRUE", "yes", False),
        ("neutered", "○", "yes", False),
        ("neutered", "Spayed", "yes", False),
        ("neutered", "완료 (2023-05)", "yes", True),
        ("neutered", "intact", "no", False),
        ("neutered", "중성화 안함", "no", False),
        ("neutered", "예정", "no", True),
        ("vaccinated", "✓", "yes", False),
        ("ear_tip", "없음", "none", False),
        ("status", "무지개 다리", "dead", False),
        ("flag", "limping", "injured", True),
    ],
)
def test_an_odd_cell_is_understood(detail, text, value, worth_a_note):
    assert (read_choice(detail, text), adds_to_choice(detail, text)) == (value, worth_a_note)


@pytest.mark.parametrize(
    ("detail", "text"),
    [
        ("neutered", "yes?"),
        ("neutered", "완료 (아마도)"),
        ("neutered", "maybe spayed"),
        ("neutered", "?"),
        ("vaccinated", "spayed"),
        ("ear_tip", "maybe"),
        ("status", "입양 예정"),
        ("age", "3"),
        ("age", "2021년"),
        ("age", "1-3 years"),
        ("age", "3 kg"),
        ("age", "6개월 미만"),
    ],
)
def test_a_doubtful_cell_is_not_guessed(detail, text):
    assert (read_choice(detail, text), adds_to_choice(detail, text)) == (None, False)


@pytest.mark.parametrize("detail", ENUMS)
def test_every_word_and_stored_value_has_one_meaning(detail):
    assert set(SAME[detail]) == set(ENUMS[detail])
    for value, words in [*SAME[detail].items(), *MORE.get(detail, {}).items()]:
        assert {read_choice(detail, word) for word in [value, *words.split(",")]} == {value}


def test_a_number_that_a_spreadsheet_rounded_is_noticed():
    assert all(map(is_spoilt_number, ["9.85112E+14", "9,85112e+14", "4.1E+14", "9E+14", "9.85112E14"]))
    assert not any(map(is_spoilt_number, ["985112000123456", "4E12345678", "1E14", ""]))
