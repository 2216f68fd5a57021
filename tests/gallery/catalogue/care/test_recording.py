"""A cat's events, and what follows from them."""

from datetime import UTC, datetime, timedelta

import pytest

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.cats import Show
from gallery.catalogue.dates import last_day_of, parse_day
from gallery.store.history.staleness import Stale
from gallery.store.roles import OPERATOR, NotAllowed
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, happen, ids_of, on_a_page, send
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


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("intact", {"neutered": "no", "neutered_on": None}),
        ("neutered 2025-05, intact 2026-01-01", {"neutered": "yes", "neutered_on": "2025-05"}),
        ("vaccinated 2026-01-01, vaccinated 2024, unvaccinated", {"vaccinated": "yes", "vaccinated_on": "2026-01-01"}),
        ("missing 2025-03, seen 2025-04-01", {"status": "present"}),
        ("missing 2025-03, seen 2025-03-10", {"status": "missing"}),
        ("missing, trapped 2024-01-01", {"status": "missing"}),
        ("present, missing 2025", {"status": "missing"}),
        ("intact, present, adopted 2025", {"status": "adopted"}),
        ("neutered, vaccinated 2026, present, missing 2025", {"status": "missing"}),
        ("missing 2025, present", {"status": "present"}),
        ("adopted 2025, seen 2026-01-01", {"status": "adopted"}),
        ("adopted 2025, present 2026-01-01", {"status": "present"}),
        ("died 2025, present 2026-01-01", {"status": "dead"}),
        ("trapped 2026-01-01", {"stage": "trapped", "status": None}),
        ("trapped 2026-01-01, neutered 2026-01-02", {"stage": "clinic"}),
        ("trapped 2026-01-01, released 2026-01-04, neutered 2026-01-02", {"stage": "released"}),
        ("trapped 2026-01-01, adopted 2026-02", {"stage": None}),
    ],
)
def test_what_follows_from_events_in_the_order_they_were_recorded(gallery, tom, story, expected):
    happen(gallery, tom, story)
    care = gallery.cats.get(tom).care
    assert {name: getattr(care, name) for name in expected} == expected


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


@pytest.mark.parametrize(
    ("believed", "details", "left"),
    [("Tom", ("no", None), ["intact", "treated"]), ("Twin", ("yes", "2025-01-01"), ["intact", "neutered", "treated"])],
)
def test_a_merge_joins_events_and_drops_only_those_that_overturn_the_choice(gallery, tom, believed, details, left):
    twin = enrol(gallery, "Twin", 20)
    happen(gallery, tom, "intact 2024")
    happen(gallery, twin, "neutered 2025-01-01, treated 2025-06")
    before = contents(gallery)
    with pytest.raises(NabiError, match="differ in neutered"):
        gallery.curation.merge(twin, tom, OPERATOR)
    change = gallery.curation.merge(twin, tom, OPERATOR, {"neutered": find(gallery, believed)})
    merged = gallery.cats.get(tom).details
    assert ((merged.neutered, merged.neutered_on), kinds(gallery, tom)) == (details, left)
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


@pytest.mark.parametrize(
    ("toms", "twins", "left"),
    [
        ("missing 2025-03", "present 2024, seen 2025-06-01", ["present", "missing", "seen", "missing"]),
        ("present 2023", "missing 2024-01, seen 2024-06-01, died 2025", ["present", "missing", "seen"]),
    ],
)
def test_the_status_chosen_in_a_merge_holds_and_earlier_events_stay(gallery, tom, toms, twins, left):
    twin = enrol(gallery, "Twin", 20)
    happen(gallery, tom, toms)
    happen(gallery, twin, twins)
    chosen = gallery.cats.get(tom).details.status
    gallery.curation.merge(twin, tom, OPERATOR, {"status": tom})
    assert (gallery.cats.get(tom).details.status, kinds(gallery, tom)) == (chosen, left)


def test_a_month_given_to_an_older_record_counts_in_that_month(gallery, tom):
    gallery.timeline.tap(tom, EventKind.TRAPPED, OPERATOR, datetime(2024, 1, 5, 12, tzinfo=UTC))
    gallery.timeline.correct(gallery.timeline.of_cat(tom)[0].id, "2025-03", "", OPERATOR)
    assert gallery.timeline.of_cat(tom)[0].by_day.startswith("2025-03")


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
