import io
from base64 import b64decode, b64encode

import pytest
from PIL import ExifTags, Image

from benchmarks.speed.timing import new_photo
from reid_core.images.copies import LARGEST_CHANGE, largest_change, sketch
from reid_core.images.decoding import decode
from tests.support.pages import identify

SHRINK = """async (text) => {
  const { shrunk } = await import("/nabi/media/shrinking.js");
  const file = await shrunk(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], "cat"));
  return btoa(Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
}"""
PLACE = b"Mangwon market"
TIMES = {ExifTags.Base.DateTimeOriginal: "2024:05:06 19:08:09", ExifTags.Base.OffsetTimeOriginal: "+09:00"}


def located(width, kind="JPEG", orientation=6, endian="<"):
    exif = Image.Exif()
    exif.endian = endian
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.Exif] = TIMES
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (37, 33, 22), ExifTags.GPS.GPSMapDatum: PLACE.decode()}
    buffer = io.BytesIO()
    Image.open(io.BytesIO(new_photo(width))).save(
        buffer, kind, quality=92, exif=exif.tobytes(), xmp=PLACE, comment=PLACE
    )
    return buffer.getvalue()


def shrunk(page, photo):
    return b64decode(page.evaluate(SHRINK, b64encode(photo).decode()))


def test_a_shrunk_photo_keeps_its_time_and_which_way_is_up_and_loses_its_place(sign_in):
    page = sign_in()
    photos = [located(2400), located(400, endian=">") + PLACE, located(400, orientation=7)]
    for photo in photos + [located(400, kind) for kind in ("PNG", "WEBP", "AVIF")]:
        small = shrunk(page, photo)
        exif = Image.open(io.BytesIO(small)).getexif()
        assert PLACE in photo and PLACE not in small
        assert ExifTags.IFD.GPSInfo not in exif
        assert exif.get_ifd(ExifTags.IFD.Exif) == TIMES
        before, after = decode(photo), decode(small)
        assert after.taken_at == before.taken_at
        assert after.image.width < after.image.height <= 1600
        assert largest_change(sketch(before.image), sketch(after.image)) <= LARGEST_CHANGE


@pytest.mark.slow
def test_what_the_browser_cannot_decode_is_sent_as_it_is(sign_in):
    page = sign_in()
    for file in (located(400, "HEIF"), located(400)[:-2000], b"not a photo", b""):
        assert shrunk(page, file) == file


@pytest.mark.slow
@pytest.mark.parametrize("width", [400, 4032])
def test_a_photo_sent_twice_and_then_whole_counts_once(sign_in, gallery, width):
    page, photo = sign_in(), located(width)
    before = gallery.record.value("SELECT count(*) FROM sightings")
    identify(page, photo)
    identify(page, photo)
    assert gallery.record.value("SELECT count(*) FROM sightings") == before + 1
    stored = gallery.record.one("SELECT * FROM photos ORDER BY rowid DESC")
    assert (stored["height"], stored["taken_at"]) == (min(width, 1600), "2024-05-06T19:08:09")
    assert gallery.intake.known(photo) is None
    assert gallery.intake.read(photo).sha == stored["sha"]
