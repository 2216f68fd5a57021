import subprocess
import sys
from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageFilter

from reid_core.clips.decoding import APPLE_TIME, Clip, open_clip
from reid_core.clips.limits import MAX_CLIP_BYTES, is_clip
from reid_core.errors import NabiError
from tests.support.clips import MJPEG, clip, filmed, plain, scene, sound_only
from tests.support.drawn import draw, saved


def first_frame(data):
    with open_clip(data) as opened:
        return next(opened.sharpest(opened.stretches(3)))[1]


def difference(one, other):
    return np.abs(np.asarray(one, int) - np.asarray(other, int)).mean()


def test_a_photo_is_no_clip_even_in_the_same_kind_of_file():
    assert not any(is_clip(saved(draw(1), kind)) for kind in ("JPEG", "PNG", "WEBP", "HEIF", "AVIF"))
    assert not is_clip(b"#EXTM3U\n#EXTINF:1,\ncat.mp4\n")


def test_photos_do_not_load_the_video_decoder():
    code = "import sys, gallery.gallery; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "options",
    [{}, {"container": "mov", "codec": "libx265", "pixels": "yuv420p10le"}, MJPEG],
)
def test_every_frame_that_is_asked_for_comes_in_its_own_colours(options):
    with open_clip(clip(1, **options)) as opened:
        frames = [image for _, image in opened.sharpest(opened.stretches(3))]
    assert len(frames) == 3
    for shot, image in enumerate(frames):
        assert difference(image, draw(1, shot=shot)) < 4


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_clip_is_upright(degrees):
    lying = [image.rotate(-degrees, expand=True) for image in scene(1)]
    data = filmed(lying, prepare=lambda stream: stream.set_display_rotation(degrees))
    assert difference(first_frame(data), draw(1)) < 4


def test_pixels_that_are_not_square_are_stretched():
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert first_frame(filmed([image.resize((240, 320)) for image in scene(1)], prepare=widen)).size == (480, 320)


@pytest.mark.parametrize(("transfer", "grey", "white"), [(18, 0.38, 0.75), (16, 0.38, 0.58)])
def test_the_reference_grey_and_white_of_hdr_look_grey_and_white(transfer, grey, white):
    def tag(stream):
        stream.codec_context.color_trc = transfer

    def shown(signal):
        data = filmed(plain((round(255 * signal),) * 3), codec="libx265", pixels="yuv420p10le", prepare=tag)
        return np.asarray(first_frame(data)).mean()

    assert 95 < shown(grey) < 115
    assert shown(white) > 235


def test_the_sharp_frame_of_a_stretch_is_taken():
    blurred = draw(1).filter(ImageFilter.GaussianBlur(6))
    with open_clip(filmed([blurred, draw(1), blurred], **MJPEG)) as opened:
        assert [number for number, _ in opened.sharpest(opened.stretches(1))] == [1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tags": {"creation_time": "2024-05-06T10:08:09Z"}}, datetime(2024, 5, 6, 10, 8, 9, tzinfo=UTC)),
        (
            {"tags": {"creation_time": "2025-01-01T00:00:00Z", APPLE_TIME: "2024-05-06T19:08:09+0900"}},
            datetime(2024, 5, 6, 19, 8, 9),
        ),
        ({"tags": {"date": "2024-05-06 19:08:09"}, **MJPEG}, datetime(2024, 5, 6, 19, 8, 9)),
        ({"tags": {"creation_time": "1970-01-01T00:00:05Z"}}, None),
        ({}, None),
    ],
)
def test_a_clip_tells_when_it_was_filmed(options, expected):
    with open_clip(clip(1, seconds=1, **options)) as opened:
        assert opened.camera_time == expected


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: clip(1)[:2000], "cut off"),
        (lambda: clip(1)[:-300], "cut off"),
        (lambda: clip(1)[:12], "cut off"),
        (lambda: clip(1, **MJPEG)[:30_000], "cut off"),
        (sound_only, "no picture"),
        (lambda: filmed(plain("grey"), rate=Fraction(1, 30)), "longer than 120 seconds"),
        (lambda: filmed([Image.new("RGB", (5120, 2880))], **MJPEG), "larger than 4K"),
        (lambda: clip(1).ljust(MAX_CLIP_BYTES + 1), "larger than 300 MB"),
    ],
)
def test_a_bad_clip_is_refused_with_its_cause_before_any_frame_is_decoded(make, cause, monkeypatch):
    monkeypatch.delattr(Clip, "_decode")
    with pytest.raises(NabiError, match=cause):
        first_frame(make())
