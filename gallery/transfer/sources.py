"""Where an import's rows come from: a folder, a ZIP or a CSV."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from unicodedata import normalize

from gallery.store.names import name_key
from gallery.transfer.archives import open_archive
from gallery.transfer.columns import CAT_COLUMNS, REQUIRED_COLUMNS, SIGHTING_COLUMNS
from gallery.transfer.reading import Opener, opener_of, read_beside, read_bytes, read_path
from gallery.transfer.tables import read_table
from reid_core.errors import NabiError

LITTER = re.compile(r"\..*|__macosx|thumbs\.db|ehthumbs\.db|desktop\.ini|icon|\$recycle\.bin|@eadir|.*\.(aae|lnk)")


@dataclass(frozen=True)
class Item:
    """One row to import: its cells, and the way to its photo."""

    label: str
    cells: Mapping[str, str]
    read: Callable[[], bytes] | None  # None for a cat that has no photo
    file_name: str = ""  # the photo's own name, which may hold its date
    table: str = ""  # the CSV that the row is from


@dataclass(frozen=True)
class Source:
    items: list[Item]
    unknown_columns: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # litter and sidecars, which are no error
    skipped: list[tuple[str, NabiError]] = field(default_factory=list)
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """A path on this machine. Its CSV may name any file that the operator can read."""
    if not path.exists():
        raise NabiError("{path} does not exist.", path=path)
    if path.is_dir():
        files = {file.relative_to(path).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}
        # A folder's labels are its subfolders; a CSV that lies in it is imported by its own name.
        yield _from_files({name: opener_of(file) for name, file in files.items() if not is_table(name)}, depth=0)
    elif path.suffix.lower() == ".zip":
        with open_uploads({path.name: opener_of(path)}) as source:
            yield source
    else:
        yield _from_table(path.name, read_path(path), partial(read_beside, path))


@contextmanager
def open_uploads(files: Mapping[str, Opener]) -> Iterator[Source]:
    """One ZIP, or files that came together, by name. A CSV among them can name only the others."""
    archives = [opener for name, opener in files.items() if name.lower().endswith(".zip")]
    if not archives:
        yield _from_bundle(files)
        return
    if len(files) > 1:
        raise NabiError("Import a ZIP by itself, with no other files.")
    with open_archive(archives[0]) as members:
        yield _from_bundle(members)


def unlabelled(files: Sequence[tuple[str, Opener]], colony: str) -> Source:
    """Photos to leave pending. Two of them may share a name."""
    items = [
        Item(name, {"colony": colony}, partial(read_bytes, opener), file_name=PurePosixPath(name).name)
        for file in files
        for name, opener in _without_litter(dict([file])).items()
    ]
    return Source(items)


def _without_litter(files: Mapping[str, Opener]) -> dict[str, Opener]:
    return {
        normalize("NFC", name): opener
        for name, opener in files.items()
        if not any(LITTER.fullmatch(part.strip().lower()) for part in name.split("/"))
    }


def _from_bundle(files: Mapping[str, Opener]) -> Source:
    files = _without_litter(files)
    tables = [name for name in files if is_table(name)]
    if len(tables) > 1:
        raise NabiError("There are several CSV files ({names}); keep one.", names=", ".join(tables[:5]))
    if not tables:
        parts = [name.split("/") for name in files if "/" in name]
        # Zipping or choosing a folder puts that folder around the cats' own.
        wrapped = len({path[0] for path in parts}) == 1 and any(len(path) > 2 for path in parts)
        return _from_files(files, depth=1 if wrapped else 0)
    return _from_table(tables[0], read_bytes(files[tables[0]]), _reader_within(files, PurePosixPath(tables[0]).parent))


def _reader_within(files: Mapping[str, Opener], folder: PurePosixPath) -> Callable[[str], bytes]:
    """Reads the files that a CSV in `folder` names, from among those that came with it."""
    taken: dict[Opener, PurePosixPath] = {}
    by_key = {name_key(name): opener for name, opener in files.items()}
    loose = all("/" not in name for name in files)  # a browser sends chosen files without their folders

    def read(cell: str) -> bytes:
        path = folder / cell.replace("\\", "/")
        opener = files.get(str(path)) or by_key.get(name_key(path.name if loose else str(path)))
        if opener is None:
            raise NabiError("The file did not come with the CSV.")
        if loose and taken.setdefault(opener, path) != path:
            raise NabiError("Two rows' files share this name; put the CSV and its folders in a ZIP.")
        return read_bytes(opener)

    return read


def _from_files(files: Mapping[str, Opener], depth: int) -> Source:
    """The folder at `depth` names the cat. A photo in no such folder is pending."""
    items = []
    for name, opener in _without_litter(files).items():
        folders = name.split("/")[depth:-1]
        cells = {"cat": folders[0] if folders else ""}
        items.append(Item(name, cells, partial(read_bytes, opener), PurePosixPath(name).name))
    return Source(items)


def _from_table(name: str, data: bytes, read: Callable[[str], bytes]) -> Source:
    table = read_table(data, REQUIRED_COLUMNS, (*SIGHTING_COLUMNS, *CAT_COLUMNS))
    items = []
    for line in table.lines:
        if file := line.cells["file"]:
            file_name = PureWindowsPath(file).name
            items.append(Item(f"{file} (line {line.number})", line.cells, partial(read, file), file_name, name))
        else:
            items.append(Item(f"line {line.number}", line.cells, None, table=name))
    return Source(items, table.unknown_columns)
