"""Drawn clips."""

import io
from fractions import Fraction

import av
from PIL import Image

from tests.support.drawn import HEIGHT, WIDTH, draw

RATE = 5  # frames a second
MJPEG = {"container": "avi", "codec": "mjpeg", "pixels": "yuvj420p"}  # as a trail camera writes
SILENCE = 1024  # samples


def scene(*coats, seconds=3):
    """The frames of these cats, or of an empty place. The view changes each second."""
    return [image for shot in range(seconds) for image in [draw(*coats, shot=shot)] * RATE]


def filmed(frames, container="mp4", codec="libx264", *, tags=None, pixels="yuv420p", rate=RATE, prepare=None):
    """`prepare` may change the stream before the first frame."""
    file = io.BytesIO()
    options = {"movflags": "use_metadata_tags"} if tags and container != "avi" else {}
    with av.open(file, "w", container, container_options=options) as out:
        out.metadata.update(tags or {})
        stream = out.add_stream(codec, rate=Fraction(rate), options={"x265-params": "log-level=none"})
        stream.width, stream.height = frames[0].size
        stream.pix_fmt = pixels
        if prepare:
            prepare(stream)
        for image in frames:
            out.mux(stream.encode(av.VideoFrame.from_image(image)))
        out.mux(stream.encode())
    return file.getvalue()


def clip(*coats, seconds=3, **options):
    return filmed(scene(*coats, seconds=seconds), **options)


def plain(colour):
    return [Image.new("RGB", (WIDTH, HEIGHT), colour)] * RATE


def sound_only():
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as out:
        stream = out.add_stream("aac", rate=8000, layout="mono")
        frame = av.AudioFrame("fltp", "mono", SILENCE)
        frame.sample_rate = 8000
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        out.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()
