"""Reading a researcher's split from a table: which sighting each line means, and which part it is in."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from gallery.gallery import Gallery
from gallery.store.files import sha256
from gallery.tables.columns import header_key
from gallery.tables.reading import AS_WRITTEN, read_sheets
from gallery.tables.table import LONGEST_QUOTE, Table, table_of
from reid_core.errors import NabiError
from reid_core.images.box import Box
from trainer.dataset import Dataset, load_dataset, split_crop
from trainer.evaluation.own_splits import Part, keep_split
from trainer.evaluation.results import StoredError
from trainer.experiment import OwnSplit
from trainer.runs import Runs

PART_HEADERS = ("split", "set", "subset", "part", "partition", "role", "분할", "구분")  # the likeliest first
PART_WORDS = {
    Part.TRAIN: ("train", "training", "학습", "훈련"),
    Part.VALIDATION: ("validation", "valid", "val", "dev", "검증"),
    Part.GALLERY: ("gallery", "database", "reference", "갤러리"),
    Part.QUERY: ("query", "queries", "probe", "질의", "쿼리"),
}
CHECKSUM = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True)
class SplitLine:
    number: int
    part: Part
    file: str
    box: str
    cat: str


def read_split(gallery: Gallery, table: Path | str, *, originals: bool = True, by_photo: bool = False) -> OwnSplit:
    """A CSV or workbook with the columns `file` and `split`. Lines with no split are left out.

    A file is named as an export names it or, with `originals`, by its path from the table's folder.
    """
    path = Path(table)
    sheet = _split_sheet(path)
    data = load_dataset(gallery)
    finder = _Finder(gallery, data, path.parent if originals else None)
    lines: dict[int, SplitLine] = {}
    for line in _lines(sheet):
        for sighting in finder.sightings(line):
            if sighting in lines:
                raise NabiError(
                    "Lines {first} and {line} of the split name the same photo: {file}.",
                    first=lines[sighting].number,
                    line=line.number,
                    file=line.file[:LONGEST_QUOTE],
                )
            lines[sighting] = line
    parts = {sighting: line.part for sighting, line in lines.items()}
    split = keep_split(path.name, parts, data, Runs(gallery.folder), by_photo=by_photo)
    return replace(split, remarks=(*split.remarks, *(StoredError.of(remark) for _, remark in sheet.remarks)))


def _split_sheet(path: Path) -> Table:
    for sheet in read_sheets(path.read_bytes()).sheets:
        table = table_of(path.name, sheet, AS_WRITTEN)
        if "file" in table.headers and _part_header(table):
            if table.fault:
                raise table.fault
            return table
    raise NabiError("A split needs the columns “file” and “split”.")


def _part_header(table: Table) -> str | None:
    by_key = {header_key(column.header): column.header for column in table.columns}
    return next((by_key[word] for word in PART_HEADERS if word in by_key), None)


def _lines(table: Table) -> list[SplitLine]:
    parts = table.cells_under(_part_header(table) or "")
    return [
        SplitLine(line.number, _part(line.number, part), *(line.cells.get(name, "") for name in ("file", "box", "cat")))
        for part, line in zip(parts, table.lines(), strict=True)
        if part
    ]


def _part(number: int, word: str) -> Part:
    for part, words in PART_WORDS.items():
        if header_key(word) in words:
            return part
    raise NabiError(
        "Line {line} of the split says “{word}”; write train, validation, gallery or query.",
        line=number,
        word=word[:LONGEST_QUOTE],
    )


class _Finder:
    def __init__(self, gallery: Gallery, data: Dataset, originals: Path | None) -> None:
        self._gallery = gallery
        self._originals = originals
        self._in_photo: dict[str, list[tuple[int, Box, int]]] = defaultdict(list)
        for sighting, crop, cat in zip(data.ids.tolist(), data.crops, data.cats.tolist(), strict=True):
            photo, box = split_crop(crop)
            self._in_photo[photo].append((sighting, box, cat))

    def sightings(self, line: SplitLine) -> list[int]:
        """Where a photo shows several named cats, the line's box or cat chooses. With neither, it means them all."""
        found = self._in_photo[self._photo(line)]
        if len(found) > 1 and line.box:
            found = [(sighting, box, cat) for sighting, box, cat in found if box == Box.parse(line.box)]
        elif len(found) > 1 and line.cat:
            named = {cat.id for cat in self._gallery.cats.named(line.cat)}
            found = [(sighting, box, cat) for sighting, box, cat in found if cat in named]
        if not found:
            raise NabiError(
                "Line {line} of the split fits no named cat in {file}; name the cat, or leave the line out.",
                line=line.number,
                file=line.file[:LONGEST_QUOTE],
            )
        return [sighting for sighting, _, _ in found]

    def _photo(self, line: SplitLine) -> str:
        name = PurePosixPath(line.file.replace("\\", "/"))
        known = self._gallery.intake.known_upload
        photo = known(name.stem.lower()) if CHECKSUM.fullmatch(name.stem.lower()) else None
        if photo is None and self._originals and (self._originals / name).is_file():
            photo = known(sha256((self._originals / name).read_bytes()))
        if photo is None:
            raise NabiError(
                "Line {line} of the split names a photo that the gallery does not have: {file}. Name it as an export "
                "does or, with the command, by the path of the imported file from the table's folder.",
                line=line.number,
                file=line.file[:LONGEST_QUOTE],
            )
        return photo
