from datetime import timedelta

import pytest

from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import send, visit_of


def dates(gallery, ids):
    return [sighting.taken_at for sighting in gallery.sightings.get(ids)]


def test_a_corrected_date_goes_to_the_whole_visit_and_to_every_cat_in_its_photos(gallery):
    left, second, third = send(gallery, photo(1, 2), photo(1, shot=1), photo(1, shot=2))
    right = gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    gallery.circumstances.correct(second, {"taken_at": "2024-05-01T10:00"}, OPERATOR)
    assert {date[:10] for date in dates(gallery, [left, right, second, third])} == {"2024-05-01"}


def test_a_photo_that_is_picked_out_gets_its_own_date_and_visit(gallery):
    ids = send(gallery, photo(1), photo(1, shot=1))
    gallery.circumstances.correct(ids[0], {"taken_at": "2024-05-01T10:00"}, OPERATOR, only_this=True)
    assert dates(gallery, ids) == ["2024-05-01T10:00:00", None]
    assert [len(visit_of(gallery, [one]).sightings) for one in ids] == [1, 1]


@pytest.mark.parametrize(("zone", "hours"), [(None, 38), ("Asia/Seoul", 6), ("America/Los_Angeles", 6)])
def test_a_sighting_in_the_future_is_refused(gallery, zone, hours):
    gallery.change_settings(time_zone=zone)
    (sighting,) = send(gallery, photo(1))
    gallery.circumstances.correct(sighting, {"taken_at": gallery.clock.now().isoformat()}, OPERATOR)
    ahead = gallery.clock.now() + timedelta(hours=hours)
    with pytest.raises(NabiError, match="future"):
        gallery.circumstances.correct(sighting, {"taken_at": ahead.isoformat()}, OPERATOR)


def test_a_visits_colony_can_be_corrected_but_only_to_one_that_exists(gallery):
    gallery.colonies.add("Dock", OPERATOR)
    ids = send(gallery, photo(1), photo(1, shot=1), colony="Park")
    with pytest.raises(NabiError, match="no longer exists"):
        gallery.circumstances.correct(ids[0], {"colony_id": "Dokc"}, OPERATOR)
    gallery.circumstances.correct(ids[0], {"colony_id": str(gallery.colonies.find("Dock"))}, OPERATOR)
    assert [s.colony for s in gallery.sightings.get(ids)] == ["Dock", "Dock"]


def test_photos_that_are_taken_apart_are_visits_of_their_own(gallery):
    ids = send(gallery, photo(1), photo(2))
    gallery.circumstances.take_apart(ids, OPERATOR)
    assert len(gallery.inbox.page().groups) == 2
