"""An import's speed against that of the networks alone, and its peak memory."""

import statistics
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from threading import Event, Thread

import psutil
from PIL import Image

from benchmarks.speed.timing import milliseconds, new_photo, print_row
from gallery.gallery import Gallery
from gallery.importing.sources import open_source
from gallery.recognition.intake.photos import main_box
from gallery.recognition.prefetching import THREADS
from reid_core.images.decoding import decode

WIDTHS = (1280, 4032)  # a shared album's, and a phone's own
PHOTOS_ALONE = 25  # before the import, and as many after it
READING_SECONDS = 0.05
FIRST_PHOTO = datetime(2024, 5, 6)
BETWEEN_PHOTOS = timedelta(seconds=97)


def importing(folder: Path, photos: int) -> None:
    """The photos are unnamed, so sorting them into visits is timed too."""
    for width in WIDTHS:
        album = folder / f"album-{width}"
        album.mkdir(parents=True)
        for number in range(photos):
            (album / f"{FIRST_PHOTO + number * BETWEEN_PHOTOS:%Y%m%d_%H%M%S}.jpg").write_bytes(new_photo(width))
        # In a fresh process, whose memory holds nothing of the benchmark's other parts.
        command = [sys.executable, "-m", __name__, str(album), str(folder / f"gallery-{width}")]
        figure = subprocess.check_output(command, text=True).strip()
        print_row(f"Import, {photos:,} photos of {width} px", figure)
        for path in album.iterdir():
            path.unlink()


def _measure(album: Path, folder: Path) -> str:
    gallery = Gallery(folder, lanes=THREADS)  # as `nabi import` has it
    gallery.load_networks()
    paths = sorted(album.iterdir())
    readings: list[int] = []
    done = Event()

    def watch_memory() -> None:
        while not done.wait(READING_SECONDS):
            readings.append(psutil.Process().memory_info().rss)

    def networks_alone() -> list[float]:
        ordinary = Gallery(folder)
        ordinary.load_networks()
        images = (decode(path.read_bytes()).image for path in paths[:PHOTOS_ALONE])
        return [_networks_milliseconds(ordinary, image) for image in images]

    before = networks_alone()
    Thread(target=watch_memory, daemon=True).start()
    with open_source(album) as source:
        each = milliseconds(lambda: gallery.import_from(source)) / len(paths)
    done.set()
    alone = statistics.median(before + networks_alone())
    return f"{each:.0f} ms a photo: {alone / each:.0%} of the networks' own speed; {max(readings) / 2**20:,.0f} MB"


def _networks_milliseconds(gallery: Gallery, image: Image.Image) -> float:
    """Finding the cat and describing it, and nothing else."""
    backbone, vision = gallery.models.live().backbone, gallery.vision
    return milliseconds(lambda: vision.describe(backbone, image, main_box(vision.find(image))))


if __name__ == "__main__":
    print(_measure(*map(Path, sys.argv[1:])))
