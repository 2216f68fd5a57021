import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from reid_core.images.decoding import decode
from reid_core.images.exif import plausible
from tests.support.drawn import draw, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")

SMALL = draw(1).resize((48, 32))
TAKEN, SCANNED, EDITED = "2024:05:01 16:14:20", "2024:05:02 10:00:00", "2025:01:01 09:00:00"
DIRECTORY_END = 64  # bytes of a block: its headers and four entries, which the longer values follow


def exif_block(original=TAKEN, digitized=None, edited=None):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.ResolutionUnit] = 2
    exif[ExifTags.Base.XResolution] = 72.0
    if edited is not None:
        exif[ExifTags.Base.DateTime] = edited
    dates = {ExifTags.Base.DateTimeOriginal: original, ExifTags.Base.DateTimeDigitized: digitized}
    exif[ExifTags.IFD.Exif] = {tag: value for tag, value in dates.items() if value is not None}
    return exif.tobytes()


def with_block(block, kind="JPEG"):
    """The block goes in after saving, because some encoders parse it."""
    whole = exif_block()
    if kind in ("JPEG", "PNG", "WEBP"):
        return saved(SMALL, kind, exif=block)
    data = saved(SMALL, kind, exif=whole)
    start = data.index(b"MM\0*")
    size = len(whole) - len(b"Exif\0\0") - 12  # the AVIF encoder takes the orientation's entry out
    return data[:start] + block[6:].ljust(size, b"\0")[:size] + data[start + size :]


@pytest.mark.parametrize(
    ("dates", "best"),
    [
        ((TAKEN, SCANNED, EDITED), "2024-05-01 16:14:20"),
        (("2024-05-01T16:14:20+09:00", None, EDITED), "2024-05-01 16:14:20"),
        (("2024/05/01 16:14", None, EDITED), "2024-05-01 16:14:00"),
        ((TAKEN + "\0\0\0", None, EDITED), "2024-05-01 16:14:20"),
        ((TAKEN.encode(), None, EDITED), "2024-05-01 16:14:20"),
        ((None, SCANNED, EDITED), "2024-05-02 10:00:00"),
        (("    :  :     :  :  ", SCANNED, EDITED), "2024-05-02 10:00:00"),
        (("0000:00:00 00:00:00", SCANNED, EDITED), "2024-05-02 10:00:00"),
        (("\0" * 19, "", EDITED), "2025-01-01 09:00:00"),
        (("1970:01:01 00:00:00", None, EDITED), "None"),
    ],
)
def test_the_capture_time_is_the_best_date_present(dates, best):
    assert str(decode(with_block(exif_block(*dates))).taken_at) == best


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize("block", [b"Exif\0\0MM\0*", b"Exif\0\0MM\0*\0", b"Exif\0\0nonsense", exif_block()[:30]])
def test_sound_pixels_with_a_broken_exif_block_are_accepted_undated(kind, block):
    picture = decode(with_block(block, kind))
    assert (sorted(picture.image.size), picture.taken_at) == ([32, 48], None)


def test_a_png_whose_exif_block_fails_its_checksum_is_accepted_undated():
    picture = decode(with_block(exif_block(), "PNG").replace(b"2024", b"2023"))
    assert (picture.image, picture.taken_at) == (SMALL, None)


@pytest.mark.parametrize("end_marker", [b"\xff\xd9", b""])
def test_an_exif_block_that_is_cut_among_its_values_still_gives_its_orientation(end_marker):
    whole = exif_block()
    for length in range(DIRECTORY_END, whole.index(TAKEN.encode())):
        picture = decode(with_block(whole[:length])[:-2] + end_marker)
        assert (picture.image.size, picture.taken_at) == ((32, 48), None), length


def test_a_jpeg_that_needs_mending_keeps_its_date_and_orientation():
    picture = decode(with_block(exif_block())[:-2])
    assert (picture.image.size, str(picture.taken_at)) == ((32, 48), "2024-05-01 16:14:20")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
@given(st.integers(7, 130), st.lists(st.tuples(st.integers(6, 100), st.integers(0, 255)), max_size=5))
def test_no_damage_to_the_exif_block_loses_the_photo(kind, length, faults):
    block = bytearray(exif_block())
    for place, value in faults:
        block[place] = value
    assert sorted(decode(with_block(bytes(block[:length]), kind)).image.size) == [32, 48]


@pytest.fixture(params=["AAA+12", "UTC", "BBB-14"])
def any_server_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_a_time_later_than_anywhere_on_earth_is_implausible(any_server_zone):
    now = datetime.now(UTC).replace(tzinfo=None)
    assert [plausible(now + timedelta(hours=hours)) for hours in (0, 13.9, 14.1, 38)] == [True, True, False, False]
