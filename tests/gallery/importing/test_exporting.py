import os
import zipfile

import pytest

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.details import Flag
from gallery.store.consent import Consent
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, ids_of, send, visit_of, write_folder
from tests.support.importing import all_cats, exported_rows, run


@pytest.mark.parametrize("word", ["NA", "?", "-", "모름"])
def test_a_cat_and_a_colony_named_like_a_placeholder_survive_export_and_import(gallery, round_trip, word):
    gallery.labelling.name_new(send(gallery, photo(1), colony=word), word, OPERATOR)
    gallery.labelling.name(send(gallery, photo(2), colony="Dock"), 1, OPERATOR)
    gallery.curation.edit(enrol(gallery, "Tom", 3, colony="Dock"), {"colony_id": "1", "other_names": "없음"}, OPERATOR)
    found = {cat.name: (cat.colony, cat.sightings, cat.other_names) for cat in all_cats(round_trip())}
    assert found == {word: (word, 2, []), "Tom": (word, 2, ["없음"])}


def test_sightings_share_a_label_exactly_when_they_share_a_visit(gallery, bring, tmp_path):
    bring(*({"file": coat, "colony": "ABC"[coat // 2], "visit": "1" if coat < 4 else "dawn"} for coat in range(6)))
    send(gallery, photo(7), photo(8))
    gallery.export(tmp_path / "out.zip")
    labels = [row["visit"] for row in exported_rows(tmp_path / "out.zip")]
    assert [labels.index(label) for label in labels] == [0, 0, 2, 2, 4, 4, 6, 6]
    assert (labels[4], all(labels)) == ("dawn", True)


def test_a_visits_whole_conversation_survives_export_and_import_once(gallery, round_trip, tmp_path):
    ids = send(gallery, photo(1), photo(2))
    visit = visit_of(gallery, ids).id
    gallery.labelling.name_new(ids[:1], "Tom", OPERATOR)
    for _ in range(2):
        gallery.conversations.ask(visit, "Who, or\n“what”?", OPERATOR)
        gallery.conversations.answer(visit, "-", OPERATOR)
    gallery.conversations.tell(visit, "", OPERATOR, Flag.PREGNANT)
    gallery.conversations.withdraw(visit, Flag.PREGNANT, OPERATOR)
    gallery.conversations.tell(visit, "Limping", OPERATOR, Flag.INJURED)

    def said(source):
        (waiting,) = source.visits.existing(source.visits.waiting())
        return len(waiting.sightings), [(m.kind, m.flag, m.text, m.at) for m in waiting.conversation.messages]

    assert said(round_trip()) == said(gallery)
    row = exported_rows(tmp_path / "out.zip")[0]
    assert (row["flag"], row["note"], row["asked"], row["reply"]) == ("injured", "Who, or\n“what”?\nLimping", "yes", "")


def test_an_export_with_a_photo_missing_or_cut_gives_the_rest_and_a_list(gallery, opened, tmp_path):
    enrol(gallery, "Tom", 1)
    enrol(gallery, "Bo", 2, (0,), neutered="yes")
    _, cut, missing = (gallery.photos.path(sighting.photo) for sighting in gallery.sightings.all())
    cut.write_bytes(cut.read_bytes()[:-10])
    missing.unlink()
    report = gallery.export(tmp_path / "out.zip")
    assert (report.sightings, [one.sighting.cat for one in report.left_out]) == (1, ["Tom", "Bo"])
    listed = zipfile.ZipFile(tmp_path / "out.zip").read("missing-photos.txt").decode()
    assert all(path.name in listed for path in (cut, missing))
    copy = opened("copy")
    assert run(copy, tmp_path / "out.zip").skipped == []
    assert [(cat.name, cat.sightings, cat.details.neutered) for cat in all_cats(copy)] == [
        ("Bo", 0, "yes"),
        ("Tom", 1, None),
    ]


def test_a_wanderer_in_an_export_with_no_cat_ids_is_one_cat(gallery, bring):
    tom = {"cat": "Tom", "colony": "Park", "file": 1}
    bo = {"cat": "Bo", "colony": "Park", "home_colony": "-", "file": 4}
    wandering = [tom | {"file": 2, "colony": "Dock", "home_colony": "Park"}, bo | {"file": 5, "colony": "Dock"}]
    bring(tom, bo, *wandering, {"cat": "Bo", "file": 6})
    assert [(cat.name, cat.colony, cat.sightings) for cat in all_cats(gallery)] == [("Bo", None, 3), ("Tom", "Park", 2)]


def test_the_originals_are_known_where_their_export_was_imported(gallery, round_trip, tmp_path):
    root = write_folder(tmp_path / "in", {"Tom": 1, "Bo": 2})
    run(gallery, root)
    report = run(round_trip(), root)
    assert (report.known, report.change_id) == (4, None)


def test_an_older_export_brings_back_no_erased_text_and_doubles_no_event(gallery, tmp_path):
    tom = enrol(gallery, "Tom", 1, notes="sleeps at 12 Elm Street")
    gallery.timeline.add(tom, EventKind.TRAPPED, "2026-01-05", OPERATOR, "behind 12 Elm Street")
    gallery.conversations.tell(visit_of(gallery, ids_of(gallery, tom)).id, "at 12 Elm Street again", OPERATOR)
    gallery.export(tmp_path / "out.zip")
    gallery.erase("12 Elm Street", OPERATOR.agreeing(Consent.ERASE))
    before = contents(gallery)
    run(gallery, tmp_path / "out.zip")
    assert contents(gallery) == before


def test_the_draft_of_a_killed_export_is_cleared_by_the_next(gallery, tmp_path):
    dead, own = (tmp_path / f".{'0' * 16}-{process}.partial" for process in (2**22 + 1, os.getpid()))
    for draft in (dead, own):
        draft.touch()
    gallery.export(tmp_path / "out.zip")
    assert (dead.exists(), own.exists()) == (False, True)
