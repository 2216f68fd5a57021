"""Probably seen."""

import csv
import io
import zipfile

import pytest

from gallery.importing.sources import open_source
from gallery.store.roles import OPERATOR
from reid_core.matching.head import Head
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, happen, send


def probable(gallery):
    by_cat = gallery.guesses.probably_seen()
    return {gallery.cats.get(cat_id).name: [guess.sightings for guess in own] for cat_id, own in by_cat.items()}


@pytest.fixture
def toms(gallery):
    enrol(gallery, "Tom", 10)
    enrol(gallery, "Bo", 20)
    ids = send(gallery, photo(10, shot=5))
    send(gallery, photo(40))
    gallery.guesses.renew()
    return ids


def test_a_sure_visit_is_probably_seen_and_the_record_does_not_change_for_it(gallery, toms):
    tom = find(gallery, "Tom")
    happen(gallery, tom, "missing 2025-01-01")
    before = contents(gallery)
    gallery.guesses.renew()
    cat = gallery.cats.get(tom)
    assert (probable(gallery), contents(gallery)) == ({"Tom": [toms]}, before)
    assert (cat.care.status, cat.last_seen, cat.sightings) == ("missing", None, 2)
    assert toms[0] not in [label.id for label in gallery.features.labels(gallery.models.live().backbone)]


def test_it_follows_a_merge_and_its_undo(gallery, toms):
    change = gallery.curation.merge(find(gallery, "Tom"), find(gallery, "Bo"), OPERATOR)
    assert probable(gallery) == {"Bo": [toms]}
    gallery.guesses.renew()
    gallery.undo(change.id)
    gallery.guesses.renew()
    assert probable(gallery) == {"Tom": [toms]}


def test_no_guess_outlives_its_model(gallery, toms):
    live = gallery.models.live()
    with gallery.record.transaction():
        gallery.record.set_setting(
            "live_model", gallery.models.add(live.backbone, Head(), live.recipe, live.calibration)
        )
    assert probable(gallery) == {}
    gallery.guesses.renew()
    assert probable(gallery) == {"Tom": [toms]}


@pytest.mark.parametrize("verb", ["named", "declined", "removed"])
def test_it_ends_as_soon_as_a_person_decides(gallery, toms, verb):
    if verb == "removed":
        gallery.labelling.remove(toms, OPERATOR)
    else:
        gallery.labelling.name(toms * (verb == "named"), find(gallery, "Tom"), OPERATOR, toms * (verb == "declined"))
    assert probable(gallery) == {}
    gallery.guesses.renew()
    assert probable(gallery) == {}


def test_a_few_at_a_time_reach_every_visit(gallery, toms):
    enrol(gallery, "Stranger", 40, [3, 4])
    for _ in range(2):
        gallery.guesses.renew(most=1)
    assert set(probable(gallery)) == {"Tom", "Stranger"}


def test_an_export_names_the_probable_cat_and_an_import_does_not_take_it_for_a_name(toms, opened, tmp_path):
    opened().export(tmp_path / "out.zip")
    text = zipfile.ZipFile(tmp_path / "out.zip").read("sightings.csv").decode("utf-8-sig")
    cells = [(row["cat"], row["probable_cat"]) for row in csv.DictReader(io.StringIO(text))]
    assert cells == [("Tom", "")] * 2 + [("Bo", "")] * 2 + [("", "Tom"), ("", "")]
    copy = opened("copy")
    with open_source(tmp_path / "out.zip") as source:
        report = copy.import_from(source)
    assert (copy.sightings.count_pending(), report.left_out_columns, report.remarks) == (2, [], [])
    assert contents(copy)["messages"] == []
