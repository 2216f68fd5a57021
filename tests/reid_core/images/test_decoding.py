import struct
import zlib
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from gallery.catalogue.visits.occasions import NEAR_COPY_BITS
from reid_core.errors import NabiError
from reid_core.images.copies import likeness
from reid_core.images.decoding import MAX_BYTES, decode
from reid_core.images.exif import TURNS
from tests.support.drawn import draw, photo, saved, turned


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


def png_that_claims(width, height):
    data = bytearray(saved(Image.new("RGB", (8, 8)), "PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_every_format_gives_the_same_picture(kind):
    assert difference(decode(saved(draw(1), kind, quality=95)).image, draw(1)) < 4


def test_an_mpo_gives_its_first_frame():
    assert difference(decode(saved(draw(1), "MPO", save_all=True, append_images=[draw(2)])).image, draw(1)) < 4


def test_cmyk_keeps_its_colours():
    assert difference(decode(saved(draw(1).convert("CMYK"), quality=95)).image, draw(1)) < 4


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    image = decode(saved(Image.fromarray(np.full((20, 20), 128 * 257, np.uint16)), "PNG")).image
    assert image.getpixel((5, 5)) == (128, 128, 128)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_pixels_under_alpha_stay_hidden(mode):
    hidden = Image.new("RGBA", (20, 20), (200, 0, 0, 0)).convert(mode)
    assert decode(saved(hidden, "PNG")).image.getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize("orientation", [0, 1, *TURNS, 99])
def test_every_orientation_comes_out_upright(orientation):
    assert difference(decode(turned(draw(1), orientation)).image, draw(1)) < 4


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("2024:05:01 16:14:20", datetime(2024, 5, 1, 16, 14, 20)),
        ("0000:00:00 00:00:00", None),
        ("2024:02:31 10:00:00", None),
        ("1970:01:01 00:00:00", None),
        ("2999:01:01 00:00:00", None),
        ("", None),
    ],
)
def test_the_capture_time_is_kept_unless_it_is_impossible(written, kept):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = written
    assert decode(saved(draw(1), exif=exif)).taken_at == kept


@pytest.mark.parametrize("profile", [b"broken", ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()])
def test_a_useless_colour_profile_does_not_lose_the_photo(profile):
    assert difference(decode(saved(draw(1), icc_profile=profile)).image, draw(1)) < 4


@pytest.mark.parametrize(
    ("kind", "size", "kept"),
    [
        ("JPEG", (4608, 3456), (2048, 1536)),
        ("JPEG", (4032, 3024), (2016, 1512)),
        ("JPEG", (300, 3264), (188, 2048)),
        ("JPEG", (2049, 30), (2048, 30)),
        ("JPEG", (9248, 400), (2048, 89)),
        ("JPEG", (1500, 30), (1500, 30)),
        ("PNG", (5000, 100), (2048, 41)),
        ("HEIF", (2600, 100), (2048, 79)),
    ],
)
def test_a_large_photo_is_kept_at_2048_pixels_or_a_free_halving_close_to_it(kind, size, kept):
    picture = decode(saved(Image.new("RGB", size), kind))
    assert picture.full().size == kept
    assert 1024 <= max(picture.image.size) <= 2048


def test_the_kept_copy_is_upright_and_clean_like_the_working_image():
    picture = decode(turned(draw(1).resize((2400, 1600)), 6))
    assert difference(picture.full().resize(picture.image.size), picture.image) < 2
    assert (picture.full().size, picture.full().info) == ((2048, 1365), {})


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True, "subsampling": 0}]


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("size", [(480, 320), (2403, 301)])
@pytest.mark.parametrize("lost", [1, 2])
def test_a_whole_jpeg_with_no_end_marker_is_accepted(options, size, lost):
    whole = saved(draw(1).resize(size), **options)
    assert decode(whole[:-lost]).full() == decode(whole).full()


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("share", [0.3, 0.5, 0.9, 0.98])
def test_part_of_a_jpeg_is_refused(options, share):
    whole = saved(draw(1), quality=95, **options)
    with pytest.raises(NabiError, match="cut off"):
        decode(whole[: int(share * len(whole))])


@pytest.mark.parametrize(("options", "marker"), [(JPEG_KINDS[1], b"\xff\xc4"), (JPEG_KINDS[2], b"\xff\xd3")])
def test_a_jpeg_cut_between_two_of_its_parts_is_refused(options, marker):
    whole = saved(draw(1), **options)
    with pytest.raises(NabiError, match="cut off"):
        decode(whole[: whole.rindex(marker)])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a JPEG"),
        (photo(1)[:3000], "cut off"),
        (png_that_claims(20_000, 20_000), "megapixels"),
        (saved(Image.new("RGB", (3, 3))), "narrower"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(NabiError, match=cause):
        decode(data)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(NabiError, match="60 MB"):
        decode(photo(1) + bytes(MAX_BYTES))


SMALL = [saved(draw(1).resize((48, 32)), kind) for kind in ("JPEG", "PNG", "WEBP", "HEIF", "AVIF")]


@given(st.sampled_from(SMALL), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_damaged_bytes_give_a_picture_or_a_refusal(data, faults):
    damaged = bytearray(data)
    for place, value in faults:
        damaged[place % len(data)] = value
    try:
        assert decode(bytes(damaged)).image.mode == "RGB"
    except NabiError as refusal:
        assert str(refusal).endswith(".")


def test_a_chat_apps_copy_keeps_its_likeness_and_another_shot_does_not():
    def bits(data):
        return (int.from_bytes(likeness(draw(1))) ^ int.from_bytes(likeness(decode(data).image))).bit_count()

    assert bits(saved(draw(1).resize((360, 240)), quality=60)) <= NEAR_COPY_BITS < bits(photo(1, shot=1))


@pytest.mark.slow
def test_real_files_of_every_format_decode_without_metadata(photos):
    for path in [*(photos / "formats").iterdir(), *(photos / "phone").iterdir()]:
        image = decode(path.read_bytes()).image
        assert (image.mode, image.info, dict(image.getexif())) == ("RGB", {}, {}), path
