"""Recording, correcting and removing a cat's events."""

from datetime import UTC, date, datetime, timedelta

import pytest

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.care.trapping_day import trapping_day
from gallery.catalogue.cats import Show
from gallery.catalogue.dates import last_day_of, parse_day
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.staleness import Stale
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, happen, ids_of, on_a_page, send
from tests.support.stories import told
from trainer.dataset import load_dataset


@pytest.fixture
def tom(gallery):
    return enrol(gallery, "Tom", 10, colony="Park")


def kinds(gallery, cat):
    return [event.kind for event in gallery.timeline.of_cat(cat)]


@pytest.mark.parametrize(
    ("text", "day", "last"),
    [
        ("2024", "2024", "2024-12-31"),
        ("2024년", "2024", "2024-12-31"),
        ("2024-2", "2024-02", "2024-02-29"),
        ("2024. 11.", "2024-11", "2024-11-30"),
        ("2024년 5월", "2024-05", "2024-05-31"),
        ("5 March 2024", "2024-03-05", "2024-03-05"),
        ("20240305", "2024-03-05", "2024-03-05"),
    ],
)
def test_a_date_may_be_only_a_month_or_a_year(text, day, last):
    assert (parse_day(text), last_day_of(day)) == (day, last)


@pytest.mark.parametrize("text", ["2024-13", "2099", "1950", "202403", "soon"])
def test_an_impossible_or_unclear_date_is_refused(text):
    with pytest.raises(NabiError):
        parse_day(text)


def care(gallery, cat):
    return gallery.cats.get(cat).care


def test_a_finding_of_intact_takes_a_neutered_cat_to_the_curators_and_back_to_the_traps(gallery):
    tom = enrol(gallery, "Tom", 10, neutered="yes")
    change = gallery.timeline.add(tom, EventKind.INTACT, "", OPERATOR)
    assert "disagrees with itself" in str(change.remarks[0])
    assert (gallery.cats.get(tom).details.neutered, gallery.cats.disputed()) == (None, [tom])
    assert gallery.cats.search(show=Show.NOT_NEUTERED).total == 1
    gallery.timeline.remove(gallery.timeline.of_cat(tom)[0].id, OPERATOR)
    assert (care(gallery, tom).neutering, gallery.cats.disputed()) == ("intact", [])


def test_a_tipped_ear_alone_keeps_a_cat_apart_from_those_to_trap(gallery):
    tom = enrol(gallery, "Tom", 10, ear_tip="tipped")
    sections = trapping_day([gallery.cats.get(tom)], date.today())
    assert [section for section, cats in sections.items() if cats] == ["check_ear"]


def test_a_step_from_two_people_is_one_and_each_takes_back_only_their_own_word(gallery, tom, person):
    ann, bo = (on_a_page(gallery, person(name, Role.CURATOR)) for name in ("Ann", "Bo"))
    anns = gallery.timeline.tap(tom, EventKind.TRAPPED, ann)
    gallery.timeline.tap(tom, EventKind.CLINIC, ann)
    gallery.timeline.tap(tom, EventKind.TRAPPED, bo)
    assert (kinds(gallery, tom), care(gallery, tom).stage) == (["trapped", "clinic"], "clinic")
    assert gallery.timeline.of_cat(tom)[0].person == "Ann, Bo"
    gallery.undo(anns.id)
    assert gallery.timeline.of_cat(tom)[0].person == "Bo"


def test_a_photo_on_a_later_day_frees_a_trapped_cat_and_says_so(gallery, tom):
    gallery.timeline.tap(tom, EventKind.TRAPPED, OPERATOR, datetime.now(UTC) - timedelta(days=2))
    change = gallery.labelling.name(send(gallery, photo(10, shot=5)), tom, OPERATOR)
    assert not care(gallery, tom).is_held
    assert "back in the street" in str(change.remarks[0])


@pytest.mark.parametrize(("answer", "stage"), [(Consent.STILL_HELD, "trapped"), (Consent.FREE_AGAIN, "released")])
def test_a_photo_on_the_day_of_the_trapping_is_asked_about(gallery, tom, person, answer, stage):
    jun = person("Jun")
    gallery.timeline.tap(tom, EventKind.TRAPPED, jun)
    ids = send(gallery, photo(10, shot=5), by=jun)
    with pytest.raises(Unconfirmed, match="still held"):
        gallery.labelling.name(ids, tom, jun)
    gallery.labelling.name(ids, tom, jun.agreeing(answer))
    assert care(gallery, tom).stage == stage


@pytest.mark.parametrize(
    ("first", "second"),
    [("died 2025-01", "neutered 2025-03"), ("died 2025-01", "vaccinated 2026"), ("treated 2026", "died 2025")],
)
def test_care_after_a_death_is_asked_about_and_then_disputed(gallery, tom, person, first, second):
    ann = person("Ann", Role.CURATOR)
    happen(gallery, tom, first)
    ((kind, day),) = told(second)
    with pytest.raises(Unconfirmed, match="after its death"):
        gallery.timeline.add(tom, kind, day, ann)
    assert gallery.cats.disputed() == []
    gallery.timeline.add(tom, kind, day, ann.agreeing(Consent.AFTER_DEATH))
    assert gallery.cats.disputed() == [tom]


def test_a_cat_with_a_date_of_neutering_is_off_the_list_to_trap_until_that_is_undone(gallery):
    tom = enrol(gallery, "Tom", 10, neutered="no")
    change = gallery.timeline.add(tom, EventKind.NEUTERED, "2026-05-05", OPERATOR)
    assert gallery.cats.search(show=Show.NOT_NEUTERED).total == 0
    gallery.undo(change.id)
    assert gallery.cats.search(show=Show.NOT_NEUTERED).total == 1


def test_a_volunteer_records_only_seen_and_trapped_and_removes_only_their_own(gallery, tom, person):
    jun, mina = person("Jun"), person("Mina")
    for kind in set(EventKind) - {EventKind.SEEN, EventKind.TRAPPED}:
        with pytest.raises(NotAllowed):
            gallery.timeline.tap(tom, kind, jun)
    gallery.timeline.tap(tom, EventKind.TRAPPED, jun)
    (event,) = gallery.timeline.of_cat(tom)
    with pytest.raises(NotAllowed):
        gallery.timeline.remove(event.id, mina)
    gallery.timeline.remove(event.id, jun)
    assert kinds(gallery, tom) == []


def test_a_tap_that_waited_has_its_own_day_counts_once_and_teaches_no_model(gallery, tom, person):
    then = datetime.now(UTC) - timedelta(days=3)
    for name in ("Jun", "Mina"):
        gallery.timeline.tap(tom, EventKind.SEEN, person(name), then)
    assert kinds(gallery, tom) == ["seen"]
    assert gallery.cats.get(tom).last_seen == gallery.clock.local(then).date().isoformat()
    assert gallery.cats.search(show=Show.NOT_SEEN).total == 0
    assert len(load_dataset(gallery)) == 2


def test_moves_can_be_recorded_in_any_order_and_removed(gallery, tom):
    for name in ("Dock", "Hill"):
        gallery.colonies.add(name, OPERATOR)

    def homes():
        return [*(event.left_colony for event in gallery.timeline.of_cat(tom)), gallery.cats.get(tom).colony]

    gallery.timeline.move(tom, str(gallery.colonies.find("Hill")), "2026", OPERATOR)
    gallery.timeline.move(tom, str(gallery.colonies.find("Dock")), "2025", OPERATOR)
    assert homes() == ["Park", "Dock", "Hill"]
    first, second = gallery.timeline.of_cat(tom)
    with pytest.raises(NabiError, match="another order"):
        gallery.timeline.correct(second.id, "2024", "", OPERATOR)
    with pytest.raises(NabiError, match="lived there already"):
        gallery.timeline.move(tom, str(gallery.colonies.find("Hill")), "", OPERATOR)
    gallery.timeline.remove(second.id, OPERATOR)
    assert homes() == ["Park", "Dock"]
    gallery.timeline.remove(first.id, OPERATOR)
    assert homes() == ["Park"]


@pytest.mark.parametrize(("found_intact", "neutering"), [("2024", "neutered"), ("2026", "disputed")])
def test_a_merge_keeps_every_event_and_its_preview_says_what_follows(gallery, tom, found_intact, neutering):
    twin = enrol(gallery, "Twin", 20)
    happen(gallery, tom, f"intact {found_intact}")
    happen(gallery, twin, "neutered 2025-01-01, treated 2025-06")
    before, preview = contents(gallery), gallery.curation.preview_merge(twin, tom)
    change = gallery.curation.merge(twin, tom, OPERATOR)
    assert (preview.changes_care, preview.care.neutering, care(gallery, tom).neutering) == (True, neutering, neutering)
    assert sorted(kinds(gallery, tom)) == ["intact", "neutered", "treated"]
    gallery.undo(change.id)
    assert contents(gallery) == before


def test_a_split_takes_the_chosen_events_along(gallery, tom):
    happen(gallery, tom, "vaccinated 2024, neutered 2025")
    events = [gallery.timeline.of_cat(tom)[1].id]
    gallery.labelling.name_new(ids_of(gallery, tom)[:1], "Other", OPERATOR, events)
    assert (kinds(gallery, tom), kinds(gallery, find(gallery, "Other"))) == (["vaccinated"], ["neutered"])
    assert gallery.cats.get(tom).details.neutered is None


def test_a_death_that_a_page_did_not_show_is_asked_about_and_a_sighting_is_not(gallery, tom):
    first, second = (send(gallery, photo(10, shot=shot)) for shot in (5, 6))
    old_page = on_a_page(gallery)
    gallery.timeline.tap(tom, EventKind.SEEN, OPERATOR)
    gallery.labelling.name(first, tom, old_page)
    happen(gallery, tom, "died")
    with pytest.raises(Stale):
        gallery.labelling.name(second, tom, old_page)


def test_a_month_given_to_an_older_record_counts_in_that_month(gallery, tom):
    gallery.timeline.tap(tom, EventKind.TRAPPED, OPERATOR, datetime(2024, 1, 5, 12, tzinfo=UTC))
    gallery.timeline.correct(gallery.timeline.of_cat(tom)[0].id, "2025-03", "", OPERATOR)
    assert gallery.timeline.of_cat(tom)[0].last_day.startswith("2025-03")


def test_moves_that_go_with_a_split_take_the_colony_along(gallery, tom):
    for name, year in (("Dock", "2024"), ("Hill", "2025")):
        gallery.colonies.add(name, OPERATOR)
        gallery.timeline.move(tom, str(gallery.colonies.find(name)), year, OPERATOR)
    before = contents(gallery)
    moves = [event.id for event in gallery.timeline.of_cat(tom)]
    change = gallery.labelling.name_new(ids_of(gallery, tom)[:1], "Other", OPERATOR, moves)
    other = gallery.cats.get(find(gallery, "Other"))
    assert (gallery.cats.get(tom).colony, other.colony) == ("Park", "Hill")
    assert [event.left_colony for event in gallery.timeline.of_cat(other.id)] == ["Park", "Dock"]
    gallery.undo(change.id)
    assert contents(gallery) == before
