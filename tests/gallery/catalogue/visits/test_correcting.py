from datetime import timedelta

import pytest

from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import send


def test_a_corrected_date_goes_to_every_cat_in_that_photo_and_to_no_other_photo(gallery):
    left, other_day = send(gallery, photo(1, 2), photo(1, shot=1))
    right = gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    gallery.circumstances.correct(left, {"taken_at": "2024-05-01T10:00"}, OPERATOR)
    dates = [s.taken_at for s in gallery.sightings.get([left, right, other_day])]
    assert dates == ["2024-05-01T10:00:00", "2024-05-01T10:00:00", None]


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
