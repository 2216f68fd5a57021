"""Time every feature, and print Markdown rows. Galleries hold generated features; photos are made from a CC0 cat."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import speed_inside, speed_outside
from benchmarks.driving import nabi
from benchmarks.generated import fill
from benchmarks.timing import milliseconds, tell
from gallery.gallery import Gallery

PARTS = ("peers", "import", "retrain", "doors", "busy", "crowd")


def trained_gallery(folder: Path, sightings: int) -> Gallery:
    """26 sightings a cat, so 13,000 make 500 cats. The retrain is timed as the whole command."""
    gallery = Gallery(folder / str(sightings))
    if not gallery.cats.count():
        fill(gallery, sightings, max(25, sightings // 26), pending=min(300, sightings // 10))
        gallery.change_settings(retrain_after=10**9)
        runs = []
        taken = milliseconds(lambda: runs.append(json.loads(nabi("train", "--json", "--data", gallery.folder).stdout)))
        tell(f"Retrain, {sightings:,} sightings", f"{taken / 1000:.0f} s, {runs[0]['pulse']['peak_megabytes']} MB")
    return gallery


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 100_000])
    parser.add_argument("--crowd-seconds", type=float, default=300)
    parser.add_argument("--galleries", type=Path, help="keep the generated galleries here between runs")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        kept = args.galleries or scratch
        if "peers" in args.only:
            speed_inside.against_peers(trained_gallery(kept, 10_000), scratch / "fast")
        if "import" in args.only:
            speed_inside.importing(scratch / "import")
        if "retrain" in args.only:
            speed_inside.epoch(trained_gallery(kept, 13_000))
        if "doors" in args.only:
            columns = [speed_outside.every_door(trained_gallery(kept, size), scratch) for size in args.sizes]
            tell("Sightings", " | ".join(f"{size:,}" for size in args.sizes))
            for row in columns[0]:
                tell(row, " | ".join(f"{column[row]:,.0f}" for column in columns))
        if "busy" in args.only:
            for job, ratio in speed_outside.while_busy(trained_gallery(kept, 10_000), scratch).items():
                tell(f"Identify during {job}", f"{ratio:.1f} × as long")
        if "crowd" in args.only:
            tell("20 volunteers", speed_outside.crowd(trained_gallery(kept, 10_000), args.crowd_seconds))


if __name__ == "__main__":
    main()
