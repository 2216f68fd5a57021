from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from PIL import ExifTags, Image

from gallery.recognition.intake.uploading import SentPhoto
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from reid_core.images.box import Box
from tests.support.drawn import draw, photo, saved
from tests.support.galleries import send, sent

SEOUL = ZoneInfo("Asia/Seoul")


def upload(gallery, *photos, **options):
    result = gallery.uploading.upload(photos, OPERATOR, **options)
    return gallery.sightings.get([sighting for visit in result.visits for sighting in visit])


def file(coat, name="", **facts):
    return SentPhoto(lambda: photo(coat), name, **facts)


def test_a_photo_with_no_date_is_seen_in_the_groups_own_time(gallery):
    for zone in ("UTC", "Nowhere/Land", "Asia/Seoul", "Europe/Paris"):
        gallery.clock.adopt(zone)
    (sighting,) = upload(gallery, file(1))
    assert gallery.settings.time_zone == "Asia/Seoul"
    assert abs(datetime.fromisoformat(sighting.seen_at).replace(tzinfo=SEOUL) - datetime.now(UTC)) < timedelta(hours=1)


def test_a_photo_just_taken_gets_the_phones_clock_however_late_it_arrives(gallery):
    gallery.clock.adopt("Asia/Seoul")
    (sighting,) = upload(gallery, file(1, saved_at=datetime(2025, 3, 1, 9, 30, tzinfo=UTC), just_taken=True))
    assert sighting.seen_at == "2025-03-01T18:30:00"


def test_an_undated_photo_that_waited_in_an_outbox_is_seen_when_it_was_chosen(gallery):
    gallery.clock.adopt("Asia/Seoul")
    chosen = datetime(2025, 3, 1, 9, 30, tzinfo=UTC)
    (waited,) = upload(gallery, file(1, saved_at=chosen - timedelta(minutes=5), sent_at=chosen))
    (from_the_future,) = upload(gallery, file(2, sent_at=datetime(2999, 1, 1, tzinfo=UTC)))
    assert waited.seen_at == "2025-03-01T18:30:00"
    assert from_the_future.seen_at <= gallery.clock.now().isoformat()


def test_the_date_in_a_files_name_counts_unless_the_photo_has_its_own(gallery):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2020:05:01 16:14:20"
    dated = SentPhoto(lambda: saved(draw(2), exif=exif), "IMG_20240305_152011.jpg")
    sightings = upload(gallery, file(1, "IMG_20240305_152011.jpg"), dated)
    assert [s.seen_at for s in sightings] == ["2024-03-05T15:20:11", "2020-05-01T16:14:20"]


def test_an_undated_album_is_never_seen_today(gallery):
    batch = upload(gallery, file(1), file(2), together=False)
    old_file = upload(gallery, file(3, saved_at=datetime(2022, 1, 1, tzinfo=UTC)))
    assert [s.seen_at for s in batch + old_file] == [None] * 3


def test_a_named_photo_that_is_sent_again_stands_apart_from_the_new_ones(gallery):
    old = send(gallery, photo(1))
    gallery.labelling.name_new(old, "Tom", OPERATOR)
    again = gallery.uploading.upload(sent(photo(1), photo(1, shot=1), photo(1, shot=2)), OPERATOR)
    assert (again.visits, again.known) == ([[2, 3], old], 1)


def test_a_two_cat_photo_that_is_sent_again_gains_no_sighting_wherever_its_boxes_are(gallery):
    (left,) = send(gallery, photo(1, 2))
    gallery.uploading.add_second_cat(left, Box(0.5, 0.1, 0.9, 0.8), OPERATOR)
    gallery.uploading.rebox(left, Box(0.1, 0.2, 0.2, 0.4), OPERATOR)
    send(gallery, photo(1, 2))
    assert len(gallery.sightings.all()) == 2


def test_a_second_cat_may_huddle_inside_the_first_ones_box(gallery):
    (first,) = send(gallery, photo(1))
    box = gallery.sightings.get([first])[0].box
    with pytest.raises(NabiError, match="Draw a box"):
        gallery.uploading.add_second_cat(first, box, OPERATOR)
    second = gallery.uploading.add_second_cat(first, replace(box, left=0.1), OPERATOR)
    gallery.labelling.name_new([second], "Second", OPERATOR)
    assert [s.cat for s in gallery.sightings.all()] == [None, "Second"]


def test_a_photo_that_is_added_later_joins_its_visit(gallery):
    first = send(gallery, photo(1))
    assert len({s.visit_id for s in upload(gallery, file(2), join=first)}) == 1
