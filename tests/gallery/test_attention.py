"""What needs attention, and when it stops doing so."""

from datetime import UTC, datetime, timedelta

import pytest

from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR
from tests.support.cameras import add_camera, receive, write
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, happen, send, visit_of


def ago(days):
    return (datetime.now() - timedelta(days=days)).date().isoformat()


def needs(gallery, colonies=None):
    return [(need.concern, getattr(need.subject, "name", None)) for need in gallery.attention.needs(colonies)]


def regular(gallery, days_ago, name="Tom", coat=10, **cells):
    cat_id = enrol(gallery, name, coat, **cells)
    happen(gallery, cat_id, ", ".join(f"seen {ago(days)}" for days in days_ago))
    return cat_id


@pytest.mark.parametrize(
    ("days_ago", "is_overdue"),
    [
        (range(2, 20), False),
        (range(3, 20), True),
        (range(14, 70, 7), False),
        (range(15, 70, 7), True),
        ([6, 7, 8, 15, 16, 17, 24, 25], False),
        (range(10, 14), False),
        (range(100, 120), False),
    ],
    ids=["daily", "daily, late", "weekly", "weekly, late", "comes in spells", "no habit yet", "long gone"],
)
def test_a_regular_is_overdue_by_its_own_habit(gallery, days_ago, is_overdue):
    regular(gallery, days_ago)
    assert needs(gallery) == [("overdue", "Tom")] * is_overdue


@pytest.mark.parametrize("step", ["seen", "missing", "adopted", "clinic"])
def test_an_overdue_cat_leaves_the_list_once_it_is_accounted_for(gallery, step):
    happen(gallery, regular(gallery, range(5, 12)), f"{step} {ago(0)}")
    assert needs(gallery) == []


def test_a_probable_visit_ends_no_absence_and_a_confirmed_one_does(gallery):
    tom = regular(gallery, range(5, 12))
    ids = send(gallery, photo(10, shot=5))
    gallery.guesses.renew()
    assert (list(gallery.guesses.probably_seen()), needs(gallery)) == ([tom], [("overdue", "Tom")])
    gallery.labelling.name(ids, tom, OPERATOR)
    assert needs(gallery) == []


def test_a_newcomer_is_trapped_and_leaves_the_list_when_it_is_neutered(gallery):
    enrol(gallery, "From an old album", 40)
    gallery.labelling.name_new(send(gallery, photo(10)), "Tom", OPERATOR)
    stages = [needs(gallery)]
    for kind in ("trapped", "clinic", "neutered", "released"):
        happen(gallery, find(gallery, "Tom"), f"{kind} {ago(0)}")
        stages.append(needs(gallery))
    assert stages == [[("newcomer", "Tom")], [("in_a_trap", "Tom")], [], [], []]


def test_a_cat_that_is_trapped_again_is_listed_again(gallery):
    happen(gallery, enrol(gallery, "Tom", 10), f"trapped {ago(90)}, released {ago(88)}, trapped {ago(1)}")
    assert needs(gallery) == [("in_a_trap", "Tom")]


def test_an_injury_comes_first_in_its_own_colony_with_or_without_a_name_until_it_is_closed(gallery):
    tom = regular(gallery, range(5, 12), colony="Park")
    regular(gallery, range(5, 12), "Bo", 40, colony="Dock")
    ids = send(gallery, photo(10, shot=5), colony="Park")
    visit_id, park = visit_of(gallery, ids).id, [gallery.colonies.find("Park")]
    gallery.conversations.tell(visit_id, "", OPERATOR, Flag.INJURED)
    assert needs(gallery, park) == [("injured", None), ("overdue", "Tom")]
    gallery.labelling.name(ids, tom, OPERATOR)
    assert needs(gallery) == [("injured", "Tom"), ("overdue", "Bo")]
    gallery.conversations.answer(visit_id, "Healed", OPERATOR)
    assert needs(gallery, park) == []


def test_a_camera_is_quiet_by_its_own_habit_until_it_delivers_again(gallery, tmp_path):
    camera = add_camera(gallery, tmp_path / "ftp")

    def needs_after(days_ago):
        gallery.record.run("DELETE FROM deliveries")
        for days in days_ago:
            gallery.record.insert("deliveries", camera_id=camera.id, day=ago(days), last_at="", files=1)
        return len(needs(gallery))

    assert [needs_after(days) for days in ([], range(7, 40, 7), range(2, 9), range(3, 9))] == [0, 0, 0, 1]
    receive(gallery, camera, write(camera, photo(shot=1)))
    assert needs(gallery) == []
    gallery.record.run("UPDATE cameras SET added_at = ?", (datetime.now(UTC) - timedelta(days=4)).isoformat())
    assert needs_after([]) == 1
    gallery.record.run("UPDATE cameras SET by_server = 0")
    assert needs_after([9]) == 0
