"""The lists of the public sets' photos: labels, size and a 256-bit fingerprint for each, and no pixels.

    python -m benchmarks.photo_sets.listing PHOTOS

writes the lists anew from sets on disk. That is needed only when a set changes.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from benchmarks.photo_sets.galleries import SETS
from benchmarks.photo_sets.scoring import COLUMNS, Row, read_table, write_table
from reid_core.images.copies import likeness
from reid_core.images.decoding import decode

LISTS = Path(__file__).with_name("lists")


@dataclass(frozen=True)
class ListedPhoto:
    labels: Row  # its row of photos.csv
    size: tuple[int, int]
    fingerprint: int


def fingerprint_of(image: Image.Image) -> int:
    return int.from_bytes(likeness(image))


def read_list(path: Path) -> list[ListedPhoto]:
    return [
        ListedPhoto(
            labels={column: row[column] for column in COLUMNS},
            size=(int(row["width"]), int(row["height"])),
            fingerprint=int(row["fingerprint"], 16),
        )
        for row in read_table(path)
    ]


def write_list(folder: Path, path: Path) -> None:
    rows = []
    for row in read_table(folder / "photos.csv"):
        image = decode((folder / row["file"]).read_bytes()).full()
        fingerprint = f"{fingerprint_of(image):064x}"
        rows.append(row | {"width": str(image.width), "height": str(image.height), "fingerprint": fingerprint})
    write_table(path, rows, [*COLUMNS, "width", "height", "fingerprint"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="a folder with one subfolder for each set")
    args = parser.parse_args()
    for name in SETS:
        write_list(args.photos / name, LISTS / f"{name}.csv")


if __name__ == "__main__":
    main()
