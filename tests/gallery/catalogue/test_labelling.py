from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest

from gallery.catalogue.cats import NameTaken
from gallery.store.roles import OPERATOR, Role
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import enrol, ids_of, populate, send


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
    gallery.labelling.name([moved], two, OPERATOR)
    enrol(gallery, "Cat 1", 10, range(3))
    with pytest.raises(NabiError, match="in the meantime"):
        gallery.labelling.name([moved], one, OPERATOR, only_pending=True)
    assert ids_of(gallery, one) == rest


def test_a_volunteer_dates_and_flags_a_sighting_and_sees_the_answer(gallery, person):
    mina, curator = person("Mina"), person("Joon", Role.CURATOR)
    ids = send(gallery, photo(1), by=mina)
    gallery.labelling.annotate(ids, mina, taken_at="2024-05-01T10:00", flag="injured", note="left paw")
    assert len(gallery.sightings.awaiting_reply()) == 1
    gallery.labelling.reply(ids, "Vet on Monday", curator)
    (own,) = gallery.sightings.by_person(mina.id)
    assert (own.seen_at, own.reply, gallery.sightings.awaiting_reply()) == ("2024-05-01T10:00:00", "Vet on Monday", [])
    assert [entry.action for entry in gallery.history(person_id=mina.id)] == ["annotate", "upload"]


def test_a_question_keeps_the_flags_note_and_a_date_is_for_the_whole_visit(gallery):
    first, second = send(gallery, photo(1), photo(1, shot=1))
    gallery.labelling.annotate([first], OPERATOR, taken_at="2024-05-01", flag="injured", note="bleeding")
    gallery.labelling.ask([first], "Who?", OPERATOR)
    asked, other = gallery.sightings.get([first, second])
    assert (asked.note, other.seen_at) == ("bleeding\nWho?", "2024-05-01T00:00:00")


def test_a_double_tap_or_two_people_at_once_make_one_cat(gallery, person):
    people = [person("One"), person("Two")]
    ids = [send(gallery, photo(1, shot=shot), by=by) for shot, by in enumerate(people)]
    spellings = ["치즈 Tom", " 치즈  TOM ", normalize("NFD", "치즈 tom"), "치즈 Ｔｏｍ"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(gallery.labelling.name_new, ids * 2, spellings, people * 2))
    assert [cat.sightings for cat in gallery.cats.search().cats] == [2]


def test_a_new_cat_is_not_slipped_into_an_old_one_of_that_name(gallery):
    enrol(gallery, "Cheese", 1)
    with pytest.raises(NameTaken):
        gallery.labelling.name_new(send(gallery, photo(2)), "cheese", OPERATOR)


def test_a_missing_cat_that_is_seen_again_is_flagged_for_curators(gallery):
    cat = enrol(gallery, "Lost", 1, status="missing")
    gallery.labelling.name(send(gallery, photo(1, shot=5)), cat, OPERATOR)
    assert [visit[0].flag for visit in gallery.sightings.awaiting_reply()] == ["seen_again"]


def test_a_correction_keeps_the_cat_that_was_wrongly_suggested(gallery):
    wrong, right = enrol(gallery, "Wrong", 1), enrol(gallery, "Right", 2)
    ids = send(gallery, photo(1, shot=5))
    gallery.identify.of_sightings(gallery.sightings.get(ids))
    gallery.labelling.name(ids, right, OPERATOR)
    assert gallery.sightings.get(ids)[0].not_cat_id == wrong
    assert vars(gallery.models.uptake()[1]) == {"named": 1, "took_first": 0, "matches": 1, "overruled": 1}


def test_one_new_name_in_two_colonies_is_not_one_cat(gallery):
    gallery.labelling.name_new(send(gallery, photo(1), colony="Park"), "치즈", OPERATOR)
    with pytest.raises(NameTaken):
        gallery.labelling.name_new(send(gallery, photo(2), colony="Dock"), "치즈", OPERATOR)


def test_the_flag_for_a_missing_cat_follows_corrections(gallery):
    lost, other = enrol(gallery, "Lost", 1, status="missing"), enrol(gallery, "Other", 2)
    ids, flags = send(gallery, photo(1, shot=5)), []
    for cat in (other, lost, other):
        gallery.labelling.name(ids, cat, OPERATOR)
        flags.append(gallery.sightings.get(ids)[0].flag)
    assert flags == [None, "seen_again", None]
