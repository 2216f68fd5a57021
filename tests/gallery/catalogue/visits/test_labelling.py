from unicodedata import normalize

import pytest

from gallery.catalogue.cats import NameTaken
from gallery.importing.sources import Item, Source
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.staleness import Stale
from gallery.store.roles import OPERATOR, Role
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, ids_of, on_a_page, populate, send, visit_of


def test_a_stale_confirmation_reaches_the_survivor_or_is_refused(gallery):
    one, two, three, four = populate(gallery, 4)
    ids = send(gallery, photo(10, shot=9))
    gallery.curation.merge(one, two, OPERATOR)
    gallery.curation.merge(two, three, OPERATOR)
    gallery.curation.delete(four, OPERATOR)
    with pytest.raises(NabiError, match="deleted"):
        gallery.labelling.name(ids, four, OPERATOR)
    gallery.labelling.name(ids, one, OPERATOR)
    assert gallery.sightings.get(ids)[0].cat_id == three


def test_one_correction_changes_one_sighting_and_no_job_or_stale_page_overwrites_it(gallery):
    one, two = populate(gallery, 2)
    moved, *rest = ids_of(gallery, one)
    stale = on_a_page(gallery)
    gallery.labelling.name([moved], two, OPERATOR)
    enrol(gallery, "Cat 1", 10, range(3))
    with pytest.raises(Stale):
        gallery.labelling.name([moved], one, stale)
    assert ids_of(gallery, one) == rest


def test_a_correction_keeps_the_cat_that_was_wrongly_suggested(gallery):
    wrong, right = enrol(gallery, "Wrong", 1), enrol(gallery, "Right", 2)
    ids = send(gallery, photo(1, shot=5))
    gallery.identify.of_sightings(gallery.sightings.get(ids))
    gallery.labelling.name(ids, right, OPERATOR)
    assert gallery.sightings.get(ids)[0].not_cat_id == wrong
    assert vars(gallery.models.uptake()[1]) == {"named": 1, "took_first": 0, "matches": 1, "overruled": 1}


@pytest.mark.parametrize("spelling", ["치즈 Tom", " 치즈  TOM ", normalize("NFD", "치즈 tom"), "치즈 Ｔｏｍ"])
@pytest.mark.parametrize("colony", ["Park", "Dock"])
def test_a_new_cat_under_a_name_given_a_moment_ago_is_asked_about_and_never_joins_the_first(gallery, spelling, colony):
    gallery.labelling.name_new(send(gallery, photo(1), colony="Park"), "치즈 Tom", OPERATOR)
    second = send(gallery, photo(2), colony=colony)
    with pytest.raises(NameTaken) as asked:
        gallery.labelling.name_new(second, spelling, OPERATOR)
    assert [cat.colony for cat in asked.value.holders] == ["Park"]
    gallery.labelling.name_new(second, spelling, OPERATOR.agreeing(Consent.NAMESAKE))
    cats = gallery.cats.named("치즈 tom")
    assert ([cat.sightings for cat in cats], len({cat.label.casefold() for cat in cats})) == ([1, 1], 2)


def test_splitting_off_under_the_name_of_a_merged_cat_makes_it_a_cat_again(gallery):
    one, two = enrol(gallery, "A", 1), enrol(gallery, "B", 2)
    photos = ids_of(gallery, one)
    gallery.curation.merge(one, two, OPERATOR)
    gallery.labelling.name_new(photos, "a", OPERATOR)
    assert (ids_of(gallery, find(gallery, "A")), gallery.cats.get(two).other_names) == (photos, [])


def flags_after_naming(gallery, ids, cat):
    gallery.labelling.name(ids, cat, OPERATOR)
    return visit_of(gallery, ids).conversation.flags


def test_a_missing_cat_that_is_seen_again_is_flagged_and_the_flag_follows_corrections(gallery):
    lost, other = enrol(gallery, "Lost", 1, status="missing"), enrol(gallery, "Other", 2)
    ids = send(gallery, photo(1, shot=5))
    assert [flags_after_naming(gallery, ids, cat) for cat in (other, lost)] == [[], ["seen_again"]]
    assert gallery.visits.waiting() == [visit_of(gallery, ids).id]
    assert (flags_after_naming(gallery, ids, other), gallery.visits.waiting()) == ([], [])


@pytest.mark.parametrize("taken_at", ["2024-05-01", ""])
def test_a_photo_from_before_a_cat_went_missing_or_with_no_date_raises_no_flag(gallery, taken_at):
    lost, ids = enrol(gallery, "Lost", 1, status="missing"), send(gallery, photo(1, shot=5))
    gallery.circumstances.correct(ids[0], {"taken_at": taken_at}, OPERATOR)
    assert flags_after_naming(gallery, ids, lost) == []


@pytest.mark.parametrize("how", ["correct", "split", "remove"])
def test_a_cat_that_loses_its_last_photo_leaves_its_colony_and_undo_brings_it_back(gallery, how):
    ghost, real = enrol(gallery, "Ghost", 1, colony="Park"), enrol(gallery, "Real", 2, colony="Dock")
    ids, before = ids_of(gallery, ghost), contents(gallery)
    change = {
        "correct": lambda: gallery.labelling.name(ids, real, OPERATOR),
        "split": lambda: gallery.labelling.name_new(ids, "Other", OPERATOR),
        "remove": lambda: gallery.labelling.remove(ids, OPERATOR),
    }[how]()
    assert (gallery.cats.named("Ghost"), "was removed" in str(change.remarks[0])) == ([], True)
    gallery.undo(change.id)
    assert contents(gallery) == before


def test_a_cat_with_details_is_not_deleted_with_its_last_photo_unless_a_curator_says_so(gallery, person):
    ghost, real = enrol(gallery, "Ghost", 1, neutered="yes"), enrol(gallery, "Real", 2)
    curator = person("Joon", Role.CURATOR)
    with pytest.raises(Unconfirmed, match="real cat"):
        gallery.labelling.name(ids_of(gallery, ghost), real, curator)
    gallery.undo(gallery.labelling.name(ids_of(gallery, ghost), real, curator.agreeing(Consent.DROP_EMPTY_CAT)).id)
    gallery.labelling.name(ids_of(gallery, ghost), real, curator.agreeing(Consent.KEEP_EMPTY_CAT))
    assert gallery.cats.get(ghost).details.neutered == "yes"


def test_a_cat_from_a_roster_stays_when_a_wrong_photo_is_taken_from_it(gallery):
    gallery.import_from(Source([Item("line 2", {"cat": "Listed"}, None)]))
    ids = send(gallery, photo(1))
    gallery.labelling.name(ids, find(gallery, "Listed"), OPERATOR)
    gallery.labelling.name_new(ids, "Other", OPERATOR)
    assert gallery.cats.count() == 2
