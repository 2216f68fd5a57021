"""A 10 s clip against a photo, each from its bytes to the verdict."""

import io
import statistics
from dataclasses import dataclass
from functools import partial

import av
from PIL import Image

from benchmarks.speed.timing import milliseconds, new_photo, print_row
from gallery.gallery import Gallery

SECONDS = 10
RATE = 30
ROUNDS = 5
PAN = 0.25  # of the scene, from the first frame to the last


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]
    megabits: int  # a second
    key_seconds: int  # between key frames


CAMERAS = {
    "a phone's 1080p": Camera((1920, 1080), 12, 1),
    "a chat app's 720p": Camera((1280, 720), 2, 3),
    "720p with one key frame": Camera((1280, 720), 2, SECONDS),
}


def new_clip(camera: Camera) -> bytes:
    """H.264 that pans across the CC0 cat."""
    scene = Image.open(io.BytesIO(new_photo(round(camera.size[0] / (1 - PAN)))))
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as out:
        options = {"preset": "superfast", "g": str(camera.key_seconds * RATE), "sc_threshold": "0"}
        stream = out.add_stream("libx264", RATE, options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = camera.size
        stream.bit_rate = camera.megabits * 10**6
        for number in range(SECONDS * RATE):
            left, top = (int(side * PAN * number / (SECONDS * RATE)) for side in scene.size)
            image = scene.crop((left, top, left + stream.width, top + stream.height))
            out.mux(stream.encode(av.VideoFrame.from_image(image)))
        out.mux(stream.encode())
    return file.getvalue()


def against_a_photo(gallery: Gallery) -> None:
    """They take turns, so that a busy moment slows all alike."""
    files = {"photo": new_photo()} | {name: new_clip(camera) for name, camera in CAMERAS.items()}
    work = {name: partial(gallery.identify.of_files, [data]) for name, data in files.items()}
    rounds = [{name: milliseconds(job) for name, job in work.items()} for _ in range(ROUNDS)]
    taken = {name: statistics.median(one[name] for one in rounds) for name in work}
    for name in CAMERAS:
        ratio = taken[name] / taken["photo"]
        print_row(f"Identify a {SECONDS} s clip, {name}", f"{taken[name]:.0f} ms: {ratio:.1f} × a photo")
