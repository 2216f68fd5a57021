"""Time every feature, and print Markdown rows. Galleries hold generated features; photos are made from a CC0 cat."""

import argparse
import json
import time
from enum import StrEnum, auto
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.driving import nabi
from benchmarks.speed import clips, importing, inside, outside, planning, report
from benchmarks.speed.generated import fill
from benchmarks.speed.timing import print_row
from gallery.gallery import Gallery
from trainer.recipe import Loss

SIGHTINGS_A_CAT = 26  # so 13,000 make 500 cats
FEWEST_CATS = 25
MOST_PENDING = 300
NEVER = 10**9  # labels before a retrain starts by itself


class Part(StrEnum):
    PEERS = auto()
    CLIPS = auto()
    IMPORT = auto()
    RETRAIN = auto()
    EXPERIMENT = auto()
    REPORT = auto()
    PLAN = auto()
    DOORS = auto()
    BUSY = auto()
    CROWD = auto()


def trained_gallery(folder: Path, sightings: int) -> Gallery:
    """Made on first use, and then its retrain is timed, as the whole command."""
    gallery = Gallery(folder / str(sightings))
    if gallery.cats.count():
        return gallery
    cats = max(FEWEST_CATS, sightings // SIGHTINGS_A_CAT)
    fill(gallery, sightings, cats, pending=min(MOST_PENDING, sightings // 4))
    gallery.change_settings(retrain_after=NEVER)
    start = time.perf_counter()
    run = json.loads(nabi("train", "--json", "--data", gallery.folder).stdout)
    seconds = time.perf_counter() - start
    print_row(f"Retrain, {sightings:,} sightings", f"{seconds:.0f} s, {run['pulse']['peak_megabytes']} MB")
    return gallery


def six_recipes(gallery: Gallery) -> None:
    """Every loss, as the whole command. The aim is under 3 minutes and 2.5 GB."""
    start = time.perf_counter()
    lines = nabi("experiment", "--loss", ",".join(Loss), "--json", "--data", gallery.folder).stdout.splitlines()
    seconds = time.perf_counter() - start
    megabytes = max(json.loads(line)["peak_megabytes"] for line in lines)
    print_row(f"Experiment, {len(lines)} recipes on 13,000 sightings", f"{seconds:.0f} s, {megabytes} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", type=Part, choices=list(Part), default=list(Part))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 100_000])
    parser.add_argument("--photos", type=int, default=200, help="in each timed import")
    parser.add_argument("--crowd-seconds", type=float, default=300)
    parser.add_argument("--galleries", type=Path, help="keep the generated galleries here between runs")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        kept = args.galleries or scratch
        if Part.PEERS in args.only:
            inside.against_peers(trained_gallery(kept, 10_000), scratch / "fast")
        if Part.CLIPS in args.only:
            clips.against_a_photo(trained_gallery(kept, 100))
        if Part.IMPORT in args.only:
            importing.importing(scratch / "import", args.photos)
        if Part.RETRAIN in args.only:
            inside.epoch(trained_gallery(kept, 13_000))
        if Part.EXPERIMENT in args.only:
            six_recipes(trained_gallery(kept, 13_000))
        if Part.REPORT in args.only:
            report.report(scratch / "report")
        if Part.PLAN in args.only:
            planning.planning(scratch / "plan")
        if Part.DOORS in args.only:
            columns = [outside.every_door(trained_gallery(kept, size), scratch) for size in args.sizes]
            print_row("Sightings", " | ".join(f"{size:,}" for size in args.sizes))
            for row in columns[0]:
                print_row(row, " | ".join(f"{column[row]:,.0f}" for column in columns))
        if Part.BUSY in args.only:
            for job, ratio in outside.while_busy(trained_gallery(kept, 10_000), scratch).items():
                print_row(f"Identify during {job}", f"{ratio:.1f} × as long")
        if Part.CROWD in args.only:
            print_row("20 volunteers", outside.crowd(trained_gallery(kept, 10_000), args.crowd_seconds))


if __name__ == "__main__":
    main()
