"""Rebuild the public photo sets from their authors' repositories.

    python -m benchmarks.fetch_photos PHOTOS

The photos and their labels belong to those authors, and three of the five state no licence. Use them to repeat Nabi's
figures, and do not pass them on. The credits are printed, and saved beside each set.

Each repository's archive is read once. Its photos are picked out by the fingerprints in photo_sets/lists, and reduced
as the set has them. A photo that is not found is named and left out of photos.csv, and the exit status is then 1.
"""

import argparse
import sys
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from PIL import Image

from benchmarks.photo_sets.listing import LISTS, ListedPhoto, fingerprint_of, read_list
from benchmarks.photo_sets.scoring import COLUMNS, write_table
from reid_core.errors import NabiError
from reid_core.images.decoding import MAX_BYTES, decode

HOST = "https://github.com"
PATIENCE_SECONDS = 120
# Smaller, compressed copies of the sets' photos differed by up to 10 of the 256 bits, and most other photos by over 90.
MOST_BITS_APART = 24
NO_LICENCE = "no licence stated"


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    gives: str
    licence: str

    @property
    def credit(self) -> str:
        return f"{self.gives}: {HOST}/{self.name} at {self.commit} ({self.licence})"


@dataclass(frozen=True)
class PhotoSet:
    repositories: tuple[Repository, ...]
    jpeg_quality: int | None  # None keeps the authors' files as they are


PUBLIC_SETS = {
    "street": PhotoSet(
        repositories=(
            Repository(
                name="thefloppypig/streetcat",
                commit="db4c972b88160fda78d949694acc6f2ddbb8c1f7",
                gives="Feeder-camera frames",
                licence=NO_LICENCE,
            ),
        ),
        jpeg_quality=None,
    ),
    "campus": PhotoSet(
        repositories=(
            Repository(
                name="Tommy-150/SUAT-cats-full",
                commit="1deaef837e7e2d12194688180a0498ebe33fe989",
                gives="The colony south",
                licence="MIT",
            ),
            Repository(
                name="xh12362/campus-cat-system",
                commit="17ee7c06559df41d11d84d3e635c00333a715c33",
                gives="The colony north",
                licence=NO_LICENCE,
            ),
            Repository(
                name="diacoro926/ohana-gats-web",
                commit="2e9f111222318fb768e52dd1c0c8a92f3d90498d",
                gives="The colony shelter",
                licence=NO_LICENCE,
            ),
        ),
        jpeg_quality=74,
    ),
    "pets": PhotoSet(
        repositories=(
            Repository(
                name="gpriamo/Cat-Faces-Identification",
                commit="5bf662d0",
                gives="Pet cats",
                licence="the repository is MIT; the photos' origin is not stated",
            ),
        ),
        jpeg_quality=82,
    ),
}


class Picker:
    """Keeps, for each listed photo, the closest picture that it has been offered."""

    def __init__(self, listed: list[ListedPhoto], folder: Path, jpeg_quality: int | None) -> None:
        self._listed = listed
        self._folder = folder
        self._jpeg_quality = jpeg_quality
        self.bits_apart: dict[str, int] = {}  # by the file of each photo that was found

    def offer(self, data: bytes) -> None:
        try:
            image = decode(data).full()
        except NabiError:  # a repository holds code and pages too
            return
        fingerprint = fingerprint_of(image)
        # A picture stands for the nearest photo only, since frames of one visit have close fingerprints.
        nearest = min(self._listed, key=lambda photo: (photo.fingerprint ^ fingerprint).bit_count())
        apart = (nearest.fingerprint ^ fingerprint).bit_count()
        file = nearest.labels["file"]
        is_thumbnail = max(image.size) < max(nearest.size)
        if is_thumbnail or apart >= self.bits_apart.get(file, MOST_BITS_APART + 1):
            return
        self.bits_apart[file] = apart
        path = self._folder / file
        path.parent.mkdir(exist_ok=True)
        if self._jpeg_quality is None:
            path.write_bytes(data)
        else:
            image.resize(nearest.size, Image.Resampling.LANCZOS).save(path, "JPEG", quality=self._jpeg_quality)


def files_in(repository: Repository, host: str) -> Iterator[bytes]:
    """Read as they arrive. Nothing is unpacked, so no name in the archive decides where a file goes."""
    address = f"{host}/{repository.name}/archive/{repository.commit}.tar.gz"
    with urlopen(address, timeout=PATIENCE_SECONDS) as reply, tarfile.open(fileobj=reply, mode="r|gz") as archive:
        for member in archive:
            if member.isfile() and member.size <= MAX_BYTES and (file := archive.extractfile(member)):
                yield file.read()


def rebuild(photo_set: PhotoSet, listed: list[ListedPhoto], folder: Path, host: str) -> list[str]:
    """Returns the files that were not found."""
    folder.mkdir(parents=True, exist_ok=True)
    credit_lines = "".join(f"{repository.credit}\n" for repository in photo_set.repositories)
    (folder / "CREDITS.txt").write_text(credit_lines, encoding="utf-8")
    picker = Picker(listed, folder, photo_set.jpeg_quality)
    for repository in photo_set.repositories:
        print(repository.credit, flush=True)
        try:
            for data in files_in(repository, host):
                picker.offer(data)
        except (OSError, HTTPException, tarfile.TarError) as error:
            print(f"Could not fetch all of {repository.name}: {error}", file=sys.stderr)
    rows = [photo.labels for photo in listed]
    write_table(folder / "photos.csv", [row for row in rows if row["file"] in picker.bits_apart], COLUMNS)
    return [row["file"] for row in rows if row["file"] not in picker.bits_apart]


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="each set gets a folder in this one")
    parser.add_argument("--set", choices=PUBLIC_SETS, action="append", dest="sets", help="by default all three")
    parser.add_argument("--host", default=HOST, help="a mirror that serves OWNER/NAME/archive/COMMIT.tar.gz")
    parser.add_argument("--lists", type=Path, default=LISTS, help="the folder of the sets' lists")
    args = parser.parse_args(words)
    complete = True
    for name in args.sets or PUBLIC_SETS:
        listed = read_list(args.lists / f"{name}.csv")
        missing = rebuild(PUBLIC_SETS[name], listed, args.photos / name, args.host)
        for file in missing:
            print(f"Not found: {name}/{file}", file=sys.stderr)
        print(f"{name}: {len(listed) - len(missing)} of {len(listed)} photos.")
        complete = complete and not missing
    if not complete:
        sys.exit("Some photos are missing, so figures on these sets will differ from the published ones.")


if __name__ == "__main__":
    main()
