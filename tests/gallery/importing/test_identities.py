import secrets

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gallery.importing.sources import Item, Source, open_source
from gallery.store.consent import Consent
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import contents, find, ids_of, send, write_folder
from tests.support.importing import all_cats, planned, remarks, run, write_csv

PARK = {"cat": "치즈", "colony": "Park"}
DOCK = {"cat": "치즈", "colony": "Dock"}
NAMESAKES = [PARK | {"file": 1, "neutered": "yes"}, PARK | {"file": 2}, DOCK | {"file": 3}, DOCK | {"sex": "male"}]
each_with_its_own_gallery = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)


def homes(gallery):
    return sorted((cat.colony or "", cat.sightings) for cat in all_cats(gallery))


@each_with_its_own_gallery
@given(st.permutations(NAMESAKES), st.integers(1, len(NAMESAKES)))
def test_namesakes_of_two_colonies_stay_two_cats_in_any_order_and_in_one_csv_or_two(opened, tmp_path, rows, cut):
    gallery = opened(secrets.token_hex(8))
    said = "".join(
        remarks(run(gallery, write_csv(tmp_path / "cats.csv", *part))) for part in (rows[:cut], rows[cut:]) if part
    )
    found = {cat.colony: (cat.sightings, cat.details.neutered, cat.details.sex) for cat in all_cats(gallery)}
    assert (found, len(all_cats(gallery))) == ({"Park": (2, "yes", None), "Dock": (1, None, "male")}, 2)
    assert "Same cat?" in said


ROSTER_ROW = st.fixed_dictionaries(
    {
        "cat": st.just("치즈"),
        "colony": st.sampled_from(["", "Park", "Dock"]),
        "sex": st.sampled_from(["", "female", "male"]),
        "microchip": st.sampled_from(["", "", "41", "42"]),
    }
)


@settings(each_with_its_own_gallery, max_examples=150)
@given(st.lists(ROSTER_ROW, min_size=1, max_size=5))
def test_a_roster_gives_the_same_cats_in_either_order_loses_no_detail_and_adds_nothing_again(opened, rows):
    results = []
    for order in (rows, rows[::-1]):
        gallery = opened(secrets.token_hex(8))
        source = Source([Item("row", row, None) for row in order])
        assert "keeps its" not in remarks(gallery.import_from(source))
        assert gallery.import_from(source).change_id is None
        results.append(sorted(repr((cat.colony, cat.details)) for cat in all_cats(gallery)))
        gallery.record.close()
    assert results[0] == results[1]


@pytest.mark.parametrize(("column", "values"), [("sex", ("♀", "male")), ("microchip", ("4101", "4102"))])
def test_namesakes_of_one_colony_are_told_apart_by_sex_or_microchip(gallery, bring, column, values):
    bring(PARK | {"file": 1, column: values[0]})
    bring(PARK | {"file": 2, column: values[1]}, PARK | {"file": 3, column: values[0]})
    assert homes(gallery) == [("Park", 1), ("Park", 2)]


def test_a_row_with_no_colony_means_the_only_cat_of_its_name(gallery, bring):
    bring({"cat": "치즈", "file": 1}, PARK | {"file": 2})
    bring({"cat": "치즈", "file": 3})
    assert homes(gallery) == [("Park", 3)]


@pytest.mark.parametrize("row", [{"cat": "치즈", "file": 3}, {"cat": "치즈", "neutered": "yes"}])
def test_a_row_that_could_mean_two_cats_is_kept_apart_once(gallery, bring, row):
    bring(PARK | {"file": 1}, DOCK | {"file": 2})
    assert "kept apart" in remarks(bring(row))
    assert homes(gallery)[1:] == [("Dock", 1), ("Park", 1)]
    assert bring(row).change_id is None


def test_a_photo_that_is_there_anchors_the_other_rows_of_its_cat(gallery, bring):
    bring(PARK | {"file": 1}, DOCK | {"file": 2})
    bring({"cat": "치즈", "file": 3}, {"cat": "치즈", "file": 2})
    assert homes(gallery) == [("Dock", 2), ("Park", 1)]


def test_a_cat_fits_a_colony_where_it_was_seen_unless_a_namesake_lives_there(gallery, bring):
    bring(DOCK | {"file": 1, "home_colony": "Park"})
    bring(DOCK | {"file": 2})
    assert homes(gallery) == [("Park", 2)]
    gallery.labelling.name_new(send(gallery, photo(3), colony="Dock"), "치즈", OPERATOR.agreeing(Consent.NAMESAKE))
    bring(DOCK | {"file": 4})
    assert homes(gallery) == [("Dock", 2), ("Park", 2)]


def test_a_cat_with_no_colony_is_given_to_neither_of_two_namesakes(gallery, bring):
    bring({"cat": "치즈", "file": 1})
    bring(PARK | {"file": 2}, DOCK | {"file": 3})
    assert homes(gallery) == [("", 1), ("Dock", 1), ("Park", 1)]


def test_a_roster_does_not_bring_back_a_namesake_that_was_merged(gallery, bring):
    park, dock = bring(PARK, DOCK).cats_made
    gallery.curation.merge(dock.id, park.id, OPERATOR, {"colony": park.id})
    assert bring(PARK, DOCK).change_id is None


def test_a_wanderer_and_namesakes_of_one_colony_survive_export_and_import(gallery, bring, round_trip):
    rows = [PARK | {"file": 1, "cat_id": 1}, DOCK | {"file": 2, "cat_id": 1}, PARK | {"file": 3, "cat_id": 2}]
    bring(*rows, PARK | {"cat_id": 3}, PARK | {"cat_id": 4}, {"cat": "치즈", "file": 4, "cat_id": 5})
    assert homes(round_trip()) == homes(gallery) == [("", 1), ("Park", 0), ("Park", 0), ("Park", 1), ("Park", 2)]


def test_planning_stores_nothing(gallery, tmp_path):
    before = contents(gallery)
    plan = planned(gallery, write_csv(tmp_path / "cats.csv", *NAMESAKES))
    assert [step.change.home for step in plan.steps] == ["Park", "Park", "Dock", "Dock"]
    assert (len(plan.new_cats), contents(gallery)) == (2, before)


@pytest.mark.parametrize("purged", [False, True])
def test_a_deleted_cats_folder_stays_deleted_with_a_remark(gallery, tmp_path, purged):
    root = write_folder(tmp_path / "in", {"Tom": 1, "Bo": 2})
    run(gallery, root)
    deletion = gallery.curation.delete(find(gallery, "Tom"), OPERATOR)
    if purged:
        gallery.purge()
    (root / "Tom/new.jpg").write_bytes(photo(1, shot=9))
    report = run(gallery, root)
    assert (report.added, report.known, report.stayed_deleted, report.skipped) == (0, 2, 3, [])
    assert f"undo #{deletion.id} in History" in remarks(report)
    assert [cat.name for cat in all_cats(gallery)] == ["Bo"]


def test_a_deleted_cats_roster_row_stays_deleted_but_its_name_is_free(gallery, bring):
    gallery.curation.delete(bring(PARK).cats_made[0].id, OPERATOR)
    assert (bring(PARK, DOCK).stayed_deleted, homes(gallery)) == (1, [("Dock", 0)])
    assert bring(PARK | {"file": 1}).added == 1


def test_a_removed_sighting_stays_removed_and_lends_its_name_to_no_other_cat_in_the_photo(gallery, bring):
    rows = [{"cat": "Tom", "file": (1, 2)}, {"cat": "Tom", "file": 3}]
    bring(*rows)
    first = gallery.sightings.all()[0]
    gallery.uploading.add_second_cat(first.id, first.found[1], OPERATOR)
    gallery.labelling.remove([first.id], OPERATOR)
    report = bring(*rows)
    assert (report.stayed_deleted, report.change_id, len(ids_of(gallery, first.cat_id))) == (1, None, 1)


def test_an_import_that_was_undone_can_be_run_again(gallery, bring):
    gallery.undo(bring(*NAMESAKES).change_id)
    assert (bring(*NAMESAKES).added, homes(gallery)) == (3, [("Dock", 1), ("Park", 2)])


@pytest.mark.parametrize("spelling", ["985,112,003,456,000", "985112003456000.0", "985 112 003 456 000"])
def test_a_spreadsheets_spelling_of_a_microchip_makes_no_second_cat(gallery, bring, spelling):
    bring(PARK | {"microchip": "985112003456000"})
    assert bring(PARK | {"microchip": spelling}).change_id is None


def test_a_rosters_namesakes_of_one_colony_are_two_cats_if_they_contradict_each_other(gallery, tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text("이름,급식소,중성화\n치즈,공원,O\n치즈,공원,X\n치즈,공원,X\n나비,공원,O\n나비,공원,\n", "utf-8")
    for _ in range(2):
        with open_source(roster) as source:
            gallery.import_from(source)
        assert [cat.details.neutered for cat in gallery.cats.named("치즈")] == ["yes", "no"]
        assert len(gallery.cats.named("나비")) == 1
