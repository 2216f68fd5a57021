"""The time and memory of planning a roster's import, as its rows, its columns and its namesakes grow."""

import csv
import random
import resource
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import nabi  # noqa: F401  (it sets the collector as the command has it)
from benchmarks.speed.timing import print_row
from gallery.gallery import Gallery
from gallery.importing.sources import open_source

# Rows, columns that Nabi does not know, and how many different names the rows share.
SIZES = ((7_500, 8, 7_500), (30_000, 8, 30_000), (30_000, 32, 30_000), (7_500, 8, 10), (30_000, 8, 10))
HEADERS = ["Animal ID", "Animal Name", "Species", "Sex", "Colour", "Location", "Altered", "Outcome", "Outcome Date"]


def planning(folder: Path) -> None:
    folder.mkdir(parents=True)
    for rows, unknown, names in SIZES:
        _write_roster(folder / "roster.csv", rows, unknown, names)
        # In a fresh process, whose memory holds nothing of the benchmark's other parts.
        figure = subprocess.check_output([sys.executable, "-m", __name__, str(folder)], text=True).strip()
        print_row(f"Plan, {rows:,} rows of {len(HEADERS) + unknown} columns with {names:,} names", figure)


def _write_roster(path: Path, rows: int, unknown: int, names: int) -> None:
    chance = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*HEADERS, *(f"Extra {number}" for number in range(unknown))])
        for row in range(rows):
            details = (
                ("Male", "Female"),
                ("Black", "Tabby", "Calico"),
                [f"Yard {n}" for n in range(40)],
                ("Yes", "No"),
            )
            outcome = [chance.choice(("Adoption", "Died", "Transfer")), date(2024, 1, 1) + timedelta(row % 700)]
            extras = (chance.randrange(1000) for _ in range(unknown))
            writer.writerow(
                [f"A{row:06}", f"Tom {row % names}", "Cat", *map(chance.choice, details), *outcome, *extras]
            )


def _measure(folder: Path) -> str:
    gallery = Gallery(folder / "gallery")
    before, start = _peak_megabytes(), time.perf_counter()
    with open_source(folder / "roster.csv") as source:
        gallery.plan_import(source)
    return f"{time.perf_counter() - start:.1f} s, {_peak_megabytes():.0f} MB, of which {before:.0f} before it began"


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    print(_measure(Path(sys.argv[1])))
