"""Where an import's rows come from: a folder, a ZIP, a CSV or a workbook.

Every file under a source is read by an item, read as a table, ignored, or skipped with its cause.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath

from gallery.store.names import name_key
from gallery.transfer.archives import open_archive
from gallery.transfer.choices import NOTHING_CHOSEN, Choices, FolderRole, SourceFolder
from gallery.transfer.file_names import printable
from gallery.transfer.folders import Folder, lineage, read_folders
from gallery.transfer.items import Item, Source
from gallery.transfer.listing import list_folder, name_on_disk
from gallery.transfer.litter import is_litter
from gallery.transfer.named_files import NamedFiles, PhotosAmong, PhotosBeside
from gallery.transfer.reading import Entry, Opener, opener_of, read_bytes, read_path
from gallery.transfer.roster_folders import RosterCats
from gallery.transfer.rosters import is_table, read_rosters
from gallery.transfer.sheet_tables import Table
from gallery.transfer.subjects import Setting
from gallery.transfer.table_items import Photos, add_table
from reid_core.errors import NabiError

ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".egg", ".alz")
# The decoder names these as no photos. They must not make their folder look like a cat's.
DOCUMENTS = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".hwp", ".hwpx", ".rtf", ".odt")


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
        source = Source([])
        if refusal := _add_tables(source, read_rosters(name, read_path(path), choices), PhotosBeside(path)):
            raise refusal
        yield source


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
    """Files that came together. Their tables are read first, and the photos that those leave out by their folders."""

    def __init__(
        self, entries: list[Entry], choices: Choices, top: str | None = None, root: Path | None = None
    ) -> None:
        """`top` is the name of the folder that was chosen, and `root` its place on this machine."""
        self.entries = entries
        self.choices = choices
        self.top = () if top is None else (top,)
        self.named_files = NamedFiles([entry for entry in entries if not _holds_others(entry.path)], root)
        self.cats_by_row: dict[Entry, set[str]] = {}
        self.tables: list[Table] = []  # those that are read
        self.source = Source([])

    def read(self) -> Source:
        tables = [entry for entry in self.entries if is_table(entry.path) and not is_litter(entry.path)]
        folder_keys = {name_key(name) for entry in self.entries for name in entry.path.split("/")[:-1]}
        for table in tables:
            self._add_table(table, Setting(len(self.entries) == 1, folder_keys))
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

    def _add_table(self, entry: Entry, setting: Setting) -> None:
        try:
            tables = read_rosters(entry.path, entry.read(), self.choices, setting)
        except NabiError as error:
            if len(self.entries) == 1:
                raise
            self.source.skipped.append((entry.path, error))
            return
        refusal = _add_tables(self.source, tables, PhotosAmong(self.named_files, entry.path, self.cats_by_row))
        self.tables += [table for table in tables if not table.refusal]
        if refusal and setting.is_alone:
            self.source.skipped.append((entry.path, refusal))
        elif refusal:
            self.source.ignored.append(entry.path)
            self.source.remarks.append((entry.path, refusal))

    def _add_by_folder(self, photos: list[Entry]) -> None:
        telling = [entry for entry in (*photos, *self.cats_by_row) if not entry.path.lower().endswith(DOCUMENTS)]
        reading = read_folders(map(self._folder, telling), chosen=bool(self.top or self.tables))
        counts = Counter(above for entry in photos for above in lineage(self._folder(entry)))
        chosen = {folder: FolderRole(role) for folder in counts if (role := self.choices.folders.get("/".join(folder)))}
        roster = RosterCats(line.cells for table in self.tables if not table.is_own for line in table.lines())
        reading = roster.applied_to(reading, counts).with_roles(chosen)
        # A folder in which a CSV finds other cats is no cat's own.
        mixed = {
            reading.cat_folder(self._folder(entry))
            for entry, cats in self.cats_by_row.items()
            if cats - {"", name_key(roster.cells(reading.cat(self._folder(entry)), [])["cat"])}
        } - chosen.keys()
        for folder in sorted(counts):
            role = FolderRole.NEITHER if folder in mixed else reading.roles.get(folder, FolderRole.NEITHER)
            self.source.folders.append(SourceFolder("/".join(folder), role, counts[folder]))
        lists_photos = any(table.is_own for table in self.tables)
        concerned: set[Folder] = set()
        for entry in photos:
            folder = self._folder(entry)
            if reading.is_left_out(folder):
                self.source.ignored.append(entry.path)
                continue
            cat = "" if reading.cat_folder(folder) in mixed else reading.cat(folder)
            cells = roster.cells(cat, reading.colonies(folder))
            self.source.items.append(Item(entry.path, cells, entry.read, _file_name(entry.path)))
            concerned.update(lineage(folder))
            if lists_photos:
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


def _add_tables(source: Source, tables: list[Table], photos: Photos) -> NabiError | None:
    """Returns the cause, if none of a file's tables is read."""
    source.tables.extend(table.summary() for table in tables)
    refusals = [(table.name, table.refusal) for table in tables if table.refusal]
    if len(refusals) == len(tables):
        source.remarks.extend(refusals[1:])
        return refusals[0][1]
    source.remarks.extend(refusals)
    for table in tables:
        source.remarks.extend(table.remarks)
        if not table.refusal:
            add_table(source, table, photos)
    return None
