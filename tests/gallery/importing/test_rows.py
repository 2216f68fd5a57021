import pytest

from gallery.batch_identify import read_questions
from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.importing import all_cats, remarks, write_csv

TOM = {"cat": "Tom", "file": 1}


def visits(gallery):
    return [sighting.visit_id for sighting in gallery.sightings.all()]


def conversation(gallery):
    return gallery.visits.get(visits(gallery)[0]).conversation


@pytest.mark.parametrize("word", ["NA", "?", "unknown", "모름", "-", "n/a"])
def test_a_placeholder_is_no_cat_colony_visit_or_detail(gallery, bring, word):
    unknown = dict.fromkeys(("colony", "visit", "microchip", "coat", "other_names"), word)
    report = bring({"file": 2, "cat": word}, TOM | unknown, TOM | unknown | {"file": 3})
    (tom,) = all_cats(gallery)
    assert (tom.name, tom.other_names, tom.details.microchip, tom.details.coat) == ("Tom", [], None, None)
    assert (gallery.colonies.all(), len(set(visits(gallery))), report.remarks) == ([], 3, [])


@pytest.mark.parametrize(
    ("column", "cell", "value", "note"),
    [
        ("sex", "♀", "female", None),
        ("neutered", "TRUE", "yes", None),
        ("age", "3살", "adult", "age: 3살"),
        ("neutered", "예정", "no", "neutered: 예정"),
        ("neutered_on", "2023-05", "2023-05", None),
        ("neutered_on", "last spring", None, "neutered_on: last spring"),
        ("neutered_on", "2099-01-01", None, "neutered_on: 2099-01-01"),
        ("status", "on holiday", None, "status: on holiday"),
    ],
)
def test_an_odd_detail_is_understood_or_kept_as_a_note(gallery, bring, column, cell, value, note):
    report = bring(TOM | {column: cell})
    (tom,) = all_cats(gallery)
    assert (report.added, getattr(tom.details, column), tom.details.notes) == (1, value, note)
    assert (column in remarks(report)) == (value is None)
    assert bring(TOM | {column: cell}).change_id is None


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("taken_at", "2099-01-01", "future"),
        ("taken_at", "01/02/2024", "two ways"),
        ("box", "1 2 3", "four numbers"),
        ("asked", "perhaps", "neither yes nor no"),
        ("conversation", "hello", "as an export writes it"),
        ("colony", "x" * 101, "at most 100"),
    ],
)
def test_an_odd_cell_of_a_sighting_is_kept_as_a_note_with_its_cause(gallery, bring, column, cell, cause):
    report = bring(TOM | {column: cell})
    assert (report.added, gallery.sightings.all()[0].seen_at) == (1, None)
    assert cause in remarks(report)
    assert [message.text for message in conversation(gallery).messages] == [f"{column}: {cell}"]


def test_a_note_over_the_limit_costs_only_its_end(gallery, bring):
    assert "cut to the limit" in remarks(bring(TOM | {"notes": "a" * 200_000}))
    assert all_cats(gallery)[0].details.notes == "a" * 50_000


def test_a_microchip_that_excel_spoilt_is_not_stored_and_an_old_one_is_replaced(gallery, bring):
    assert "Excel spoilt" in remarks(bring(TOM | {"microchip": "9.85112E+14"}))
    assert all_cats(gallery)[0].details.microchip is None
    gallery.record.run("UPDATE cats SET microchip = '9.85112E+14'")
    bring({"cat": "Tom", "microchip": "985112003456789"})
    assert [cat.details.microchip for cat in all_cats(gallery)] == ["985112003456789"]


def test_a_date_comes_from_the_cell_or_the_files_name_or_is_not_known(gallery, bring, tmp_path):
    names = ["IMG_20240305_152011.jpg", "IMG_20240306_152011.jpg", "old.jpg"]
    for coat, name in enumerate(names):
        (tmp_path / name).write_bytes(photo(coat))
    bring({"file": names[0]}, {"file": names[1], "taken_at": "2020-01-02"}, {"file": names[2]})
    assert [one.seen_at for one in gallery.sightings.all()] == ["2024-03-05T15:20:11", "2020-01-02T00:00:00", None]


def test_a_named_photo_of_two_cats_with_no_box_gets_a_remark_and_a_place_in_review_once(gallery, bring):
    assert "several cats" in remarks(bring(TOM | {"file": (1, 2)}, {"file": (3, 4)}))
    assert (gallery.visits.waiting(), conversation(gallery).flags) == (visits(gallery)[:1], [Flag.SEVERAL_CATS])
    gallery.conversations.answer(visits(gallery)[0], "", OPERATOR)
    assert bring(TOM | {"file": (1, 2)}).change_id is None


def test_a_visit_label_holds_within_its_file_colony_and_cat(gallery, bring):
    places = [("Tom", "Park"), ("Tom", "Park"), ("Bo", "Park"), ("", "Park"), ("", "Dock")]
    bring(*({"file": n, "cat": cat, "colony": colony, "visit": "1"} for n, (cat, colony) in enumerate(places)))
    bring({"file": 9, "cat": "Tom", "colony": "Park", "visit": "1"})
    assert [visits(gallery).index(visit) for visit in visits(gallery)] == [0, 0, 2, 3, 4, 5]


def test_a_resumed_import_continues_its_visits(gallery, bring):
    rows = [{"file": coat, "visit": "1", "asked": "TRUE", "note": "Who?"} for coat in range(3)]
    bring(rows[1])
    bring(*rows)
    assert (len(set(visits(gallery))), len(conversation(gallery).messages), conversation(gallery).asked) == (1, 1, True)


def test_a_later_table_gathers_single_photos_into_a_visit(gallery, bring):
    bring({"file": 1}, {"file": 2})
    bring({"file": 1, "visit": "v"}, {"file": 2, "visit": "v"})
    assert (len(set(visits(gallery))), gallery.sightings.all()[0].visit_label) == (1, "v")


def test_one_rows_reply_does_not_close_anothers_flag(gallery, bring):
    bring({"file": 1, "visit": "v", "flag": "injured"}, {"file": 2, "visit": "v", "asked": "yes", "reply": "Tom"})
    assert (conversation(gallery).waiting, conversation(gallery).last_answer.text) == (True, "Tom")


def test_a_visit_label_in_an_identify_csv_holds_within_its_colony(tmp_path):
    cells = [("Park", "1"), ("Dock", "1"), ("Park", "1"), ("NA", "NA"), ("NA", "NA"), ("Hill", "2"), ("", "2")]
    rows = [{"file": f"{n}", "colony": colony, "visit": visit} for n, (colony, visit) in enumerate(cells)]
    questions = read_questions([str(write_csv(tmp_path / "ask.csv", *rows))])
    found = [("".join(question.files), question.colony) for question in questions]
    assert found == [("02", "Park"), ("1", "Dock"), ("3", ""), ("4", ""), ("56", "Hill")]
