"""A server takes in a camera's night while a volunteer asks: `python -m benchmarks.speed.night STREET/photos.csv`.

The night is made of the set's real frames, at 1920 by 1080. It has 30 visits with a frame every two seconds. A third
of all frames show only gravel. Each frame has its own shift, and a visit changes its pose every few frames.
"""

import argparse
import os
import statistics
import time
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageChops
from skimage import data

from benchmarks.driving import Client, server_process
from benchmarks.photo_sets.scoring import Row, read_table
from benchmarks.speed.outside import megabytes
from benchmarks.speed.timing import milliseconds, new_photo, print_row
from gallery.gallery import Gallery
from gallery.store.photos import encode
from gallery.store.roles import OPERATOR, Role

SIZE = (1920, 1080)
VISITS = 30
EMPTY_SHARE = 1 / 3
LARGEST_SHIFT = 0.06  # of the frame
DUSK = datetime(2025, 3, 5, 19)
BETWEEN_VISITS = timedelta(minutes=22)
BETWEEN_FRAMES = timedelta(seconds=2)
USUAL_ANSWERS = 15
PAUSE_SECONDS = 5
DAYS_A_YEAR = 365


def write_night(folder: Path, source: Path, rows: list[Row], frames: int, frames_a_pose: int) -> None:
    chance = np.random.default_rng(0)
    by_cat: dict[str, list[Path]] = {}
    for row in rows:
        by_cat.setdefault(row["cat"], []).append(source / row["file"])
    cats = sorted(by_cat.values(), key=len, reverse=True)[:VISITS]
    gravel = Image.fromarray(data.gravel()).convert("RGB")
    grain = Image.effect_noise(SIZE, 3).convert("RGB")
    for visit, paths in enumerate(cats):
        count = len(range(visit, frames, len(cats)))
        poses = cycle([Image.open(path).convert("RGB") for path in paths])
        for number in range(count):
            if number % frames_a_pose == 0:
                pose = next(poses)
            scene = pose if number < (1 - EMPTY_SHARE) * count else gravel
            left, top = chance.uniform(0, LARGEST_SHIFT, 2) * scene.size
            box = (left, top, left + (1 - LARGEST_SHIFT) * scene.width, top + (1 - LARGEST_SHIFT) * scene.height)
            frame = ImageChops.add(scene.resize(SIZE, Image.Resampling.BILINEAR, box), grain, offset=-128)
            moment = DUSK + visit * BETWEEN_VISITS + number * BETWEEN_FRAMES
            path = folder / f"Feeder_{moment:%Y%m%d%H%M%S}.jpg"
            path.write_bytes(encode(frame, 85))
            os.utime(path, (moment.timestamp(),) * 2)


def disk_bytes(gallery: Gallery) -> int:
    gallery.record.run("PRAGMA wal_checkpoint(TRUNCATE)")
    return sum(path.stat().st_size for path in gallery.folder.rglob("*") if path.is_file())


def answer_milliseconds(volunteer: Client) -> float:
    """From the end of the upload to the answer's screen. The photo is then taken back."""
    token = volunteer.store(new_photo(1600))
    replies = []
    taken = milliseconds(lambda: replies.append(volunteer.call("upload", file=token, file_name="cat.jpg")))
    volunteer.call("undo", change=replies[0]["undo"])
    return taken


def measure(scratch: Path, night: Path, frames: int) -> None:
    gallery, watched = Gallery(scratch / "data"), scratch / "ftp"
    watched.mkdir()
    gallery.colonies.add("Feeder", OPERATOR)
    gallery.cameras.add(watched, gallery.colonies.all()[0].id, OPERATOR)
    gallery.change_settings(retrain_after=0)
    with server_process(gallery.folder) as server:
        volunteer = Client(server.url).join(gallery, "Volunteer", Role.VOLUNTEER)
        usual = [answer_milliseconds(volunteer) for _ in range(USUAL_ANSWERS)]
        gallery.purge()
        before, began = disk_bytes(gallery), time.monotonic()
        night.rename(watched / "night")
        meanwhile, memory = [], []
        while gallery.record.value("SELECT coalesce(sum(files), 0) FROM deliveries") < frames:
            for _ in range(PAUSE_SECONDS):
                time.sleep(1)
                memory.append(megabytes(server))
            meanwhile.append(answer_milliseconds(volunteer))
        seconds = time.monotonic() - began
        usual += [answer_milliseconds(volunteer) for _ in range(USUAL_ANSWERS)]
    gallery.purge()
    kept, grown = gallery.sightings.all(), disk_bytes(gallery) - before
    ratios = np.array(meanwhile) / statistics.median(usual)
    print_row(f"{frames:,} frames", f"{seconds:.0f} s; {max(memory):,.0f} MB")
    print_row("Kept", f"{len(kept)} frames of {len({one.visit_id for one in kept})} visits")
    print_row("A usual answer", f"{statistics.median(usual):.0f} ms")
    print_row(
        "An answer meanwhile", f"{np.median(ratios):.2f} times that; 9 in 10 under {np.quantile(ratios, 0.9):.2f}"
    )
    print_row("Disk", f"{grown / 2**20:.0f} MB; {DAYS_A_YEAR * grown / 2**30:.0f} GB a year")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--frames", type=int, default=2000)
    parser.add_argument("--frames-a-pose", type=int, default=4, help="with 1, no frame repeats the one before")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        night = Path(scratch, "night")
        night.mkdir()
        write_night(night, args.table.parent, read_table(args.table), args.frames, args.frames_a_pose)
        measure(Path(scratch), night, args.frames)


if __name__ == "__main__":
    main()
