from PIL import ExifTags, Image

from gallery.store.photos import View
from gallery.store.roles import OPERATOR
from tests.support.drawn import draw, photo, saved
from tests.support.galleries import ask, enrol, names, send, sent


def test_the_capture_time_is_kept_and_the_place_is_not(gallery):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:01 16:14:20"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "SECRETALLEY"
    data = saved(draw(1), exif=exif, comment="SECRETALLEY", xmp=b"SECRETALLEY")
    (sighting,) = gallery.sightings.get(send(gallery, data))
    assert sighting.taken_at == "2024-05-01T16:14:20"
    stored = [path.read_bytes() for path in gallery.folder.rglob("*") if path.is_file()]
    served = [gallery.photos.view(sighting.photo, sighting.box, view) for view in View]
    assert not any(b"SECRETALLEY" in content or b"Exif\0" in content for content in stored + served)


def test_a_photo_sent_twice_is_said_to_be_known(gallery):
    first = send(gallery, photo(1))
    again = gallery.uploading.upload(sent(photo(1)), OPERATOR)
    assert (again.visits, again.known, again.change.id) == ([first], 1, None)


def test_naming_one_of_two_cats_leaves_the_other_alone(gallery):
    (left,) = send(gallery, photo(1, 2))
    right = gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    gallery.labelling.name_new([left], "Left", OPERATOR)
    assert [s.cat for s in gallery.sightings.get([left, right])] == ["Left", None]
    gallery.labelling.name_new([right], "Right", OPERATOR)
    assert [names(ask(gallery, photo(coat, shot=3)))[0] for coat in (1, 2)] == ["Left", "Right"]


def test_a_16_megapixel_photo_is_kept_at_2048_pixels(gallery):
    (sighting,) = gallery.sightings.get(send(gallery, saved(draw(1).resize((4608, 3072)))))
    assert gallery.photos.image(sighting.photo).size == (2048, 1365)


def test_a_chat_apps_smaller_copy_is_known_and_not_seen_today(gallery):
    enrol(gallery, "Tom", 1, (0,), taken_at="2020-01-01")
    copy = gallery.uploading.upload(sent(saved(draw(1).resize((360, 240)), quality=80)), OPERATOR)
    assert (copy.known, [s.seen_at for s in gallery.sightings.all()]) == (1, ["2020-01-01T00:00:00"])


def test_sending_a_photo_again_mends_its_cut_file(gallery):
    (sighting,) = gallery.sightings.get(send(gallery, photo(1)))
    gallery.photos.path(sighting.photo).write_bytes(b"cut")
    send(gallery, photo(1))
    assert (gallery.check().problems, gallery.check().sightings) == ([], 1)
