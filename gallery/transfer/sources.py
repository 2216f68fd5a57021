"""Where an import's rows come from: a folder, a ZIP or a CSV."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from unicodedata import normalize

from gallery.catalogue.details import DETAILS
from gallery.store.names import name_key
from gallery.transfer.tables import as_text, read_table
from reid_core.decoding import MAX_BYTES
from reid_core.errors import NabiError

MAX_ZIP_GIGABYTES = 64
MAX_ZIP_FILES = 200_000
MAX_ZIP_GROWTH = 20  # photos hardly compress, so a ZIP that grows more than this holds something else
SIGHTING_COLUMNS = ("colony", "visit", "taken_at", "box", "uploaded_at", "flag", "note", "asked", "reply")
CAT_COLUMNS = ("home_colony", "other_names", "cover", *DETAILS)
NO_HOME = "-"  # in home_colony, where an empty cell means the colony of the sighting
NO_WORDS = "-"  # in reply: a curator closed it without an answer
LITTER = re.compile(r"\..*|__macosx|thumbs\.db|ehthumbs\.db|desktop\.ini|icon|\$recycle\.bin|@eadir|.*\.(aae|lnk)")
Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Item:
    """One row to import: its cells, and the way to its photo."""

    label: str
    cells: Mapping[str, str]
    read: Callable[[], bytes] | None  # None for a cat that has no photo


@dataclass(frozen=True)
class Source:
    items: list[Item]
    unknown_columns: list[str] = field(default_factory=list)


def read_bytes(opener: Opener) -> bytes:
    """One byte more than the limit at most, which is enough for the decoder to refuse the file."""
    try:
        with opener() as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, ValueError):
        raise NabiError("The file was not found.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise NabiError(
            "The file cannot be read ({reason}).", reason=getattr(error, "strerror", None) or error
        ) from None


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def read_path(path: Path) -> bytes:
    return read_bytes(_opener(path))


def read_beside(table: Path, cell: str) -> bytes:
    """The file that a CSV's cell names, whichever system wrote the cell."""
    spellings = [cell, *(normalize(form, cell.replace("\\", "/")) for form in ("NFC", "NFD"))]
    paths = [table.parent / spelling for spelling in spellings]
    return read_bytes(lambda: next((path for path in paths if path.exists()), paths[0]).open("rb"))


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
        yield _from_files({name: _opener(file) for name, file in files.items() if not is_table(name)}, 0)
    elif path.suffix.lower() == ".zip":
        with open_uploads({path.name: path}) as source:
            yield source
    else:
        yield _from_table(read_path(path), partial(read_beside, path))


@contextmanager
def open_uploads(files: Mapping[str, Path]) -> Iterator[Source]:
    """One ZIP, or files that came together, by name. A CSV among them can name only the others."""
    archives = [path for name, path in files.items() if name.lower().endswith(".zip")]
    if not archives:
        yield _from_bundle({name: _opener(path) for name, path in files.items()})
        return
    if len(files) > 1:
        raise NabiError("Import a ZIP by itself, with no other files.")
    try:
        archive = zipfile.ZipFile(archives[0])
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise NabiError("The ZIP is damaged or cut off.") from None
    with archive:
        yield _from_bundle(_members(archive, archives[0].stat().st_size))


def unlabelled(files: Mapping[str, Path], colony: str) -> Source:
    """Photos to leave pending. Like any upload, one with no capture time counts as seen today."""
    cells = {"colony": colony, "uploaded_at": datetime.now().isoformat()}
    openers = _without_litter({name: _opener(path) for name, path in files.items()})
    return Source([Item(name, cells, partial(read_bytes, opener)) for name, opener in openers.items()])


def _members(archive: zipfile.ZipFile, packed_size: int) -> dict[str, Opener]:
    """Nothing is unpacked to disk: members are read one at a time."""
    members = archive.infolist()
    allowed = min(MAX_ZIP_GIGABYTES * 2**30, MAX_ZIP_GROWTH * packed_size + MAX_BYTES)
    if len(members) > MAX_ZIP_FILES or sum(member.file_size for member in members) > allowed:
        raise NabiError(
            "The ZIP holds more than {files} files, or expands past {size} GB or {growth} times its size.",
            files=MAX_ZIP_FILES,
            size=MAX_ZIP_GIGABYTES,
            growth=MAX_ZIP_GROWTH,
        )
    # Windows and macOS write names without saying how; zipfile then reads the bytes as CP437.
    unmarked = [m for m in members if not m.flag_bits & 0x800 and m.filename == m.orig_filename]
    decoded = as_text("\n".join(m.filename.replace("\n", " ") for m in unmarked).encode("cp437")).split("\n")
    spelled = dict(zip(map(id, unmarked), decoded, strict=False))
    files: dict[str, Opener] = {}
    for member in members:
        name = spelled.get(id(member), member.filename).replace("\\", "/")
        if re.match(r"/|[A-Za-z]:", name) or ".." in name.split("/"):
            raise NabiError("The ZIP is refused, because “{name}” points outside its folder.", name=name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise NabiError("The ZIP has a password or an unusual compression; pack it again without.")
        if name in files:
            raise NabiError("The ZIP holds “{name}” twice.", name=name)
        if name and not name.endswith("/"):
            files[name] = partial(archive.open, member)
    return files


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
        return _from_files(files, int(wrapped))
    by_key = {name_key(name): opener for name, opener in files.items()}
    loose = all("/" not in name for name in files)  # a browser sends chosen files without their folders

    def read(cell: str) -> bytes:
        path = PurePosixPath(tables[0]).parent / cell.replace("\\", "/")
        opener = files.get(str(path)) or by_key.get(name_key(path.name if loose else str(path)))
        if opener is None:
            raise NabiError("The file did not come with the CSV.")
        if loose and taken.setdefault(opener, path) != path:
            raise NabiError("Two rows' files share this name; put the CSV and its folders in a ZIP.")
        return read_bytes(opener)

    taken: dict[Opener, PurePosixPath] = {}
    return _from_table(read_bytes(files[tables[0]]), read)


def _from_files(files: Mapping[str, Opener], depth: int) -> Source:
    """The folder at `depth` names the cat. A photo in no such folder is pending."""
    items = []
    for name, opener in _without_litter(files).items():
        folders = name.split("/")[depth:-1]
        items.append(Item(name, {"cat": folders[0] if folders else ""}, partial(read_bytes, opener)))
    return Source(items)


def _from_table(data: bytes, read: Callable[[str], bytes]) -> Source:
    table = read_table(data, ("file", "cat"), (*SIGHTING_COLUMNS, *CAT_COLUMNS))
    items = [
        Item(f"{line.cells['file']} (line {line.number})".strip(), line.cells, partial(read, line.cells["file"]))
        if line.cells["file"]
        else Item(f"line {line.number}", line.cells, None)
        for line in table.lines
    ]
    return Source(items, table.unknown_columns)
