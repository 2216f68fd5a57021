"""Where an import's rows come from: a folder, a ZIP or a CSV.

Every file under a source is read by an item, read as a table, ignored, or skipped with its cause.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath

from gallery.store.names import name_key
from gallery.transfer.archives import open_archive
from gallery.transfer.choices import NOTHING_CHOSEN, Choices, FolderRole, SourceFolder, SourceTable
from gallery.transfer.columns import CAT_COLUMNS, REQUIRED_COLUMNS, SIGHTING_COLUMNS
from gallery.transfer.file_names import printable
from gallery.transfer.folders import Folder, lineage, read_folders
from gallery.transfer.listing import list_folder, name_on_disk
from gallery.transfer.litter import is_litter
from gallery.transfer.named_files import NamedFiles
from gallery.transfer.reading import Entry, Opener, opener_of, read_beside, read_bytes, read_path
from gallery.transfer.tables import Line, NoHeader, Table, read_table
from reid_core.errors import NabiError

ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".egg", ".alz")
# The decoder names these as no photos. They must not make their folder look like a cat's.
DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".hwp", ".hwpx", ".rtf", ".odt", ".ods")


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
    tables: list[SourceTable] = field(default_factory=list)
    folders: list[SourceFolder] = field(default_factory=list)  # each before those in it


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


@contextmanager
def open_source(path: Path, choices: Choices = NOTHING_CHOSEN) -> Iterator[Source]:
    """A path on this machine. A CSV that is given by its own name may name any file that the operator can read."""
    if not path.exists():
        raise NabiError("{path} does not exist.", path=printable(str(path)))
    name = name_on_disk(path.resolve().name if path.name in ("", "..") else path.name) or ""
    if path.is_dir():
        yield Bundle(list_folder(path), choices, top=name, root=path).read()
    elif path.suffix.lower() == ".zip":
        with open_uploads({path.name: opener_of(path)}, choices) as source:
            yield source
    else:
        table = _read_table(read_path(path))
        items = [_row(name, line, partial(read_beside, path, line.cells["file"])) for line in table.lines]
        yield Source(items, table.unknown_columns)


@contextmanager
def open_uploads(files: Mapping[str, Opener], choices: Choices = NOTHING_CHOSEN) -> Iterator[Source]:
    """One ZIP, or files that came together, by name. A CSV among them can name only the others."""
    entries = [Entry(printable(name), opener) for name, opener in files.items()]
    tops = {entry.path.partition("/")[0] for entry in entries}
    if len(tops) == 1 and all("/" in entry.path for entry in entries):
        inside = [Entry(entry.path.partition("/")[2], entry.opener) for entry in entries]
        yield Bundle(inside, choices, top=tops.pop()).read()
    elif len(entries) == 1 and entries[0].path.lower().endswith(".zip"):
        with open_archive(entries[0].opener) as members:
            yield Bundle(members, choices).read()
    else:
        yield Bundle(entries, choices).read()


def unlabelled(files: Sequence[tuple[str, Opener]], colony: str) -> Source:
    """Photos to leave pending. Two of them may share a name."""
    source = Source([])
    for name, opener in files:
        label = printable(name)
        if is_litter(label):
            source.ignored.append(label)
        else:
            source.items.append(Item(label, {"colony": colony}, partial(read_bytes, opener), _file_name(label)))
    return source


class Bundle:
    """Files that came together. Their CSVs are read first, and the photos that those leave out by their folders."""

    def __init__(
        self, entries: list[Entry], choices: Choices, top: str | None = None, root: Path | None = None
    ) -> None:
        """`top` is the name of the folder that was chosen, and `root` its place on this machine."""
        self.entries = entries
        self.choices = choices
        self.top = () if top is None else (top,)
        self.named_files = NamedFiles([entry for entry in entries if not _holds_others(entry.path)], root)
        self.cats_by_row: dict[Entry, set[str]] = {}
        self.has_table = False
        self.source = Source([])

    def read(self) -> Source:
        tables = [entry for entry in self.entries if is_table(entry.path) and not is_litter(entry.path)]
        for table in tables:
            self._add_table(table)
        done = {*tables, *self.cats_by_row}
        photos = []
        for entry in self.entries:
            if entry in done:
                continue
            if is_litter(entry.path):
                self.source.ignored.append(entry.path)
            elif entry.fault:
                self.source.skipped.append((entry.path, entry.fault))
            elif entry.path.lower().endswith(ARCHIVES):
                self.source.skipped.append((entry.path, NabiError("Unpack this archive, or import a ZIP by itself.")))
            else:
                photos.append(entry)
        self._add_by_folder(photos)
        return self.source

    def _add_table(self, entry: Entry) -> None:
        try:
            table = _read_table(entry.read())
        except NabiError as error:
            if len(self.entries) == 1:
                raise
            if isinstance(error, NoHeader):
                self.source.ignored.append(entry.path)
                self.source.remarks.append((entry.path, error))
            else:
                self.source.skipped.append((entry.path, error))
            return
        self.has_table = True
        unknown = self.source.unknown_columns
        unknown += [column for column in table.unknown_columns if column not in unknown]
        for line in table.lines:
            self.source.items.append(_row(entry.path, line, self._reader(entry.path, line)))

    def _reader(self, table: str, line: Line) -> Callable[[], bytes]:
        try:
            entry = self.named_files.find(table, line.cells["file"])
        except NabiError as error:
            return partial(_refuse, error)
        self.cats_by_row.setdefault(entry, set()).add(name_key(line.cells["cat"]))
        return entry.read

    def _add_by_folder(self, photos: list[Entry]) -> None:
        telling = [entry for entry in (*photos, *self.cats_by_row) if not entry.path.lower().endswith(DOCUMENTS)]
        reading = read_folders(map(self._folder, telling), chosen=bool(self.top) or self.has_table)
        counts = Counter(above for entry in photos for above in lineage(self._folder(entry)))
        chosen = {folder: FolderRole(role) for folder in counts if (role := self.choices.folders.get("/".join(folder)))}
        reading = reading.with_roles(chosen)
        # A folder in which a CSV finds other cats is no cat's own.
        mixed = {
            reading.cat_folder(self._folder(entry))
            for entry, cats in self.cats_by_row.items()
            if cats - {"", name_key(reading.cat(self._folder(entry)))}
        } - chosen.keys()
        for folder in sorted(counts):
            role = FolderRole.NEITHER if folder in mixed else reading.roles.get(folder, FolderRole.NEITHER)
            self.source.folders.append(SourceFolder("/".join(folder), role, counts[folder]))
        concerned: set[Folder] = set()
        for entry in photos:
            folder = self._folder(entry)
            if reading.is_left_out(folder):
                self.source.ignored.append(entry.path)
                continue
            cells = {"cat": "" if reading.cat_folder(folder) in mixed else reading.cat(folder)}
            if colony := reading.colony(folder):
                cells["colony"] = colony
            self.source.items.append(Item(entry.path, cells, entry.read, _file_name(entry.path)))
            concerned.update(lineage(folder))
            if self.has_table:
                remark = NabiError("No CSV names this file, so it was read by its folder.")
                self.source.remarks.append((entry.path, remark))
        for folder, remark in reading.remarks:
            if folder in concerned and folder not in mixed:
                self.source.remarks.append(("/".join(folder[len(self.top) :] or folder), remark))

    def _folder(self, entry: Entry) -> Folder:
        return (*self.top, *entry.path.split("/")[:-1])


def _holds_others(path: str) -> bool:
    return is_table(path) or path.lower().endswith(ARCHIVES)


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which knows both kinds of slash


def _refuse(error: NabiError) -> bytes:
    raise error


def _read_table(data: bytes) -> Table:
    return read_table(data, REQUIRED_COLUMNS, (*SIGHTING_COLUMNS, *CAT_COLUMNS))


def _row(table: str, line: Line, read: Callable[[], bytes]) -> Item:
    if file := line.cells["file"]:
        return Item(f"{file} (line {line.number})", line.cells, read, _file_name(file), table)
    return Item(f"line {line.number}", line.cells, None, table=table)
