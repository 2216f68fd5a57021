import sqlite3

import pytest

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.cats import NameTaken
from gallery.store.consent import Consent
from gallery.store.history.changes import Change
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import ask, contents, enrol, find, happen, ids_of, names, populate, send


def test_a_merge_touches_only_its_cats_and_is_undone_exactly_after_a_restart(gallery, opened):
    one, two, three = populate(gallery, 3)
    gallery.curation.tell_apart(one, three, OPERATOR)
    before, bystander = contents(gallery), gallery.cats.get(three)
    change = gallery.curation.merge(one, two, OPERATOR)
    assert (gallery.cats.get(two).sightings, gallery.cats.get(three)) == (6, bystander)
    assert find(gallery, "cat 1") == two
    opened().undo(change.id)
    assert contents(gallery) == before
    assert names(ask(gallery, photo(10, shot=9)))[0] == "Cat 1"


def test_a_merge_shows_its_conflicts_and_never_blanks_a_detail(gallery):
    one = enrol(gallery, "One", 1, sex="f", neutered="yes", notes="shy", colony="Park")
    two = enrol(gallery, "Two", 2, sex="m", ear_tip="left", notes="limps")
    assert gallery.curation.preview_merge(one, two).conflicts == ["sex"]
    with pytest.raises(NabiError, match="differ in sex"):
        gallery.curation.merge(one, two, OPERATOR)
    gallery.curation.merge(one, two, OPERATOR, {"sex": one})
    cat = gallery.cats.get(two)
    kept = (cat.colony, cat.details.sex, cat.details.neutered, cat.details.ear_tip, cat.details.notes)
    assert kept == ("Park", "female", "yes", "left", "limps\nshy")


def test_a_merge_warns_of_cats_seen_in_one_photo(gallery):
    one, two = enrol(gallery, "One", 1), enrol(gallery, "Two", 2)
    (left,) = send(gallery, photo(1, 2))
    gallery.labelling.name([left], one, OPERATOR)
    right = gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    gallery.labelling.name([right], two, OPERATOR)
    assert gallery.curation.preview_merge(one, two).seen_together
    assert gallery.review.duplicates().pairs == []


def test_renaming_never_merges_and_many_photos_split_off_at_once(gallery):
    one, _ = enrol(gallery, "One", 1, range(3)), enrol(gallery, "Two", 2)
    with pytest.raises(NameTaken):
        gallery.curation.edit(one, {"name": " two"}, OPERATOR)
    enrol(gallery, "One", 3, range(4))
    assert [found.cat.id for found in gallery.review.divided()] == [one]
    larger, _ = gallery.review.clusters(one)
    gallery.labelling.name_new([s.id for visit in larger for s in visit], "Three", OPERATOR)
    assert [names(ask(gallery, photo(coat, shot=9)))[0] for coat in (1, 3)] == ["One", "Three"]
    assert gallery.history()[0].action == "split"


def test_a_merge_that_fails_halfway_changes_nothing(gallery, monkeypatch):
    one, two = populate(gallery, 2)
    before, history = contents(gallery), gallery.history()

    def fail(*_):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(Change, "delete", fail)
    with pytest.raises(sqlite3.OperationalError):
        gallery.curation.merge(one, two, OPERATOR)
    assert (contents(gallery), gallery.history()) == (before, history)


def test_deleted_and_merged_cats_leave_the_very_next_search(gallery):
    one, two, three = populate(gallery, 3)
    assert len(names(ask(gallery, photo(10, shot=9)))) == 3
    gallery.curation.merge(one, two, OPERATOR)
    gallery.curation.delete(three, OPERATOR)
    assert names(ask(gallery, photo(10, shot=9))) == ["Cat 2"]


def test_a_stale_edit_does_not_befall_the_survivor_of_a_merge(gallery):
    one, two = populate(gallery, 2)
    gallery.curation.merge(one, two, OPERATOR)
    with pytest.raises(NabiError, match="merged in the meantime"):
        gallery.curation.edit(one, {"notes": "stale"}, OPERATOR)


def test_a_merge_with_a_dead_cat_is_shown_first_and_later_photos_dispute_it(gallery):
    living, dead = enrol(gallery, "Living", 1, taken_at="2026-03-01"), enrol(gallery, "Dead", 2)
    happen(gallery, dead, "died 2025")
    preview = gallery.curation.preview_merge(living, dead)
    assert (preview.changes_care, preview.care.status) == (True, "dead")
    assert gallery.curation.merge(living, dead, OPERATOR).remarks
    assert gallery.cats.disputed() == [dead]


def test_a_cat_that_was_called_one_is_asked_about_again_only_if_new_photos_divide_it(gallery):
    one, _ = enrol(gallery, "One", 1, range(3)), enrol(gallery, "Two", 2)
    enrol(gallery, "One", 3, range(4))
    (divided,) = gallery.review.divided()
    groups = [[s.id for visit in group for s in visit] for group in gallery.review.clusters(one, in_two=True)]
    assert groups == divided.parts
    gallery.labelling.vouch(ids_of(gallery, one), OPERATOR)
    enrol(gallery, "One", 1, [7])
    assert gallery.review.divided() == []
    enrol(gallery, "One", 40, range(4))
    assert [found.cat.id for found in gallery.review.divided()] == [one]


def test_namesakes_merge_into_a_cat_with_one_name(gallery):
    one, two = populate(gallery, 2)
    gallery.curation.edit(one, {"name": "CAT 2"}, OPERATOR.agreeing(Consent.NAMESAKE))
    gallery.curation.merge(one, two, OPERATOR)
    assert [(cat.label, cat.other_names, cat.sightings) for cat in gallery.cats.named("Cat 2")] == [("Cat 2", [], 6)]


def test_a_cat_cannot_have_been_neutered_in_the_future(gallery):
    with pytest.raises(NabiError, match="future"):
        gallery.timeline.add(enrol(gallery, "Tom", 1), EventKind.NEUTERED, "2099-01-01", OPERATOR)
