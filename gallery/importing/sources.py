"""Reading a source: a folder, a ZIP, a CSV, a workbook, or files that were uploaded together.

Every file in it is read by an item, read as a table, ignored, or skipped with its cause.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from gallery.catalogue.spellings import read_choice
from gallery.importing.choices import NOTHING_CHOSEN, Choices, FolderRole
from gallery.importing.files.archives import unpacked
from gallery.importing.files.encodings import printable
from gallery.importing.files.entries import Entry, Opener, is_litter, opener_of, read_path
from gallery.importing.files.listing import list_folder, name_on_disk
from gallery.importing.files.named import NamedFiles, PhotosAmong, PhotosBeside, Sidecars
from gallery.importing.folders import Folder, FolderReading, lineage, read_folders
from gallery.importing.roster_folders import RosterCats
from gallery.store.names import loose_key, name_key
from gallery.tables.columns import is_own_header
from gallery.tables.reading import is_table, read_rosters
from gallery.tables.subjects import Setting
from gallery.tables.table import Line, Remark, Table, TableChoices, quoted
from gallery.tables.titles import Kind, kind_of
from gallery.tables.values import Species, known_text
from reid_core.errors import NabiError
from reid_core.terms import Term

ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".egg", ".alz")
# The decoder names these as no photos. They must not make their folder look like a cat's.
DOCUMENTS = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".hwp", ".hwpx", ".rtf", ".odt")
BETWEEN_FILES = re.compile(r"\s*[,;\n]\s*")
PHOTOS_OF_A_FOLDER = 5

Remembered = Mapping[str, TableChoices] | None


@dataclass(frozen=True, slots=True)
class Item:
    """One row to import: its cells, and the way to its photo."""

    label: str
    cells: Mapping[str, str]
    read: Callable[[], bytes] | None  # None for a cat that has no photo
    path: str = ""  # of the photo, whose name may hold its date
    table: Table | None = None
    line: Line | None = None

    @property
    def file_name(self) -> str:
        return PureWindowsPath(self.path).name  # which knows both kinds of slash


@dataclass(frozen=True)
class SourceFolder:
    path: str
    role: FolderRole
    photos: int  # in it and below it
    some: list[str]  # the paths of a few of those
    is_in_a_cat: bool
    is_guessed: bool  # Nabi could have read it in another way


@dataclass
class Source:
    items: list[Item]
    ignored: list[str] = field(default_factory=list)  # litter and sidecars, which are no error
    skipped: list[Remark] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    other_animals: int = 0  # rows
    colonies: list[str] = field(default_factory=list)  # those of an export that have no cat or photo
    tables: list[Table] = field(default_factory=list)
    folders: list[SourceFolder] = field(default_factory=list)  # each before those in it
    sidecars: Sidecars = field(default_factory=lambda: Sidecars([]))

    def require_rows(self) -> None:
        for table in self.tables:
            if table.refusal and not self.items and len(self.skipped) == 1:
                raise table.refusal
        if not (self.items or self.skipped or self.colonies or self.other_animals):
            raise NabiError("There are no photos to import there.")


@contextmanager
def open_source(path: Path, choices: Choices = NOTHING_CHOSEN, remembered: Remembered = None) -> Iterator[Source]:
    """A path on this machine. A CSV that is given by its own name may name any file that the operator can read."""
    if not path.exists():
        raise NabiError("{path} does not exist.", path=printable(str(path)))
    name = name_on_disk(path.resolve().name if path.name in ("", "..") else path.name) or ""
    if path.is_dir():
        with unpacked(list_folder(path)) as entries:
            yield Reading(entries, choices, remembered, top=name, root=path).whole()
    elif path.suffix.lower() == ".zip":
        with open_uploads({path.name: opener_of(path)}, choices, remembered) as source:
            yield source
    else:
        reading = Reading([], choices, remembered)
        reading.add_tables(name, read_path(path), PhotosBeside(path), Setting())
        yield reading.source


@contextmanager
def open_uploads(
    files: Mapping[str, Opener], choices: Choices = NOTHING_CHOSEN, remembered: Remembered = None
) -> Iterator[Source]:
    """Files that came together, by name. A CSV among them can name only the others."""
    with uploaded_entries(files) as (entries, top):
        yield Reading(entries, choices, remembered, top).whole()


@contextmanager
def uploaded_entries(files: Mapping[str, Opener]) -> Iterator[tuple[list[Entry], str | None]]:
    """With the name of the folder that was chosen, if one was."""
    entries = [Entry(printable(name), opener) for name, opener in files.items()]
    tops = {entry.path.partition("/")[0] for entry in entries}
    top = tops.pop() if len(tops) == 1 and all("/" in entry.path for entry in entries) else None
    if top is not None:
        entries = [replace(entry, path=entry.path.partition("/")[2]) for entry in entries]
    with unpacked(entries) as inside:
        yield inside, top


def unlabelled(files: Sequence[tuple[str, Opener]], colony: str) -> Source:
    """Photos to leave pending. Two of them may share a name."""
    entries = [Entry(printable(name), opener) for name, opener in files]
    items = [Item(one.path, {"colony": colony}, one.read, one.path) for one in entries if not is_litter(one.path)]
    return Source(items, [entry.path for entry in entries if is_litter(entry.path)], sidecars=Sidecars(entries))


class Reading:
    """Tables are read first. The photos that they leave out are then read by their folders."""

    def __init__(
        self,
        entries: list[Entry],
        choices: Choices,
        remembered: Remembered,
        top: str | None = None,
        root: Path | None = None,
    ) -> None:
        """`top` is the name of the folder that was chosen, and `root` its place on this machine."""
        self.entries = entries
        self.choices = choices
        self.remembered = remembered or {}
        self.top = () if top is None else (top,)
        self.named_files = NamedFiles([entry for entry in entries if not _holds_others(entry.path)], root)
        self.cats_by_row: dict[Entry, set[str]] = defaultdict(set)  # the keys of the cats that rows give a file to
        self.other_animals: set[str] = set()  # the keys of their names
        self.source = Source([], sidecars=Sidecars(entries))

    def whole(self) -> Source:
        source = self.source
        tables = [entry for entry in self.entries if is_table(entry.path) and not is_litter(entry.path)]
        folder_keys = {loose_key(name) for entry in self.entries for name in entry.path.split("/")[:-1]}
        for table in tables:
            try:
                photos_among = PhotosAmong(self.named_files, table.path)
                self.add_tables(table.path, table.read(), photos_among, Setting(len(self.entries) == 1, folder_keys))
            except NabiError as error:
                if len(self.entries) == 1:
                    raise
                source.skipped.append((table.path, error))
        done = {*tables, *self.cats_by_row}
        photos = []
        for entry in (entry for entry in self.entries if entry not in done):
            if is_litter(entry.path):
                source.ignored.append(entry.path)
            elif entry.fault:
                source.skipped.append((entry.path, entry.fault))
            elif entry.path.lower().endswith(ARCHIVES):
                source.skipped.append((entry.path, NabiError("Unpack this archive, or import a ZIP by itself.")))
            else:
                photos.append(entry)
        if photos:
            self._add_by_folder(photos)
        return source

    def add_tables(self, path: str, data: bytes, photos: PhotosAmong | PhotosBeside, setting: Setting) -> None:
        """A file that gives no rows is an error if it came alone or is damaged. Else it may be any other list."""
        source = self.source
        tables = read_rosters(path, data, self.choices.tables, self.remembered, setting)
        source.tables += tables
        for table in tables:
            source.remarks += table.remarks
            if table.refusal is None:
                self._add_rows(table, photos)
            elif table.refusal is table.fault:
                source.skipped.append((table.name, table.refusal))
            elif table is not tables[0] or not all(other.refusal for other in tables):
                source.remarks.append((table.name, table.refusal))
            elif setting.is_alone:
                source.skipped.append((path, table.refusal))
            else:
                source.ignored.append(path)
                source.remarks.append((path, table.refusal))

    def _add_rows(self, table: Table, photos: PhotosAmong | PhotosBeside) -> None:
        source = self.source
        lines = list(table.lines())
        others = {line.cells.get("cat_id") for line in lines if line.cells.get("species") == Species.OTHER} - {None}
        names_by_number = "cat_id" in table.headers and not (table.is_own and is_own_header(table.headers["cat_id"]))
        is_own, is_export = table.is_own, table.is_export
        for line in lines:
            cells, place = line.cells, _place(table, line)
            if names_by_number and not known_text(cells.get("cat", "")) and known_text(cells.get("cat_id", "")):
                cells["cat"] = cells["cat_id"]
            file, cat = known_text(cells.get("file", "")), known_text(cells.get("cat", ""))
            entries = _files_named(photos, file, is_required=is_own or not cat)
            for entry in entries.values():
                self.cats_by_row[entry].add(name_key(cat))
            if cells.get("species", Species.OTHER if cells.get("cat_id") in others else "") == Species.OTHER:
                source.other_animals += 1
                source.ignored += [entry.path for entry in entries.values()]
                self.other_animals.add(loose_key(cat))
            elif entries:
                labels = {Term.of("{name} ({place})", name=name, place=place): one for name, one in entries.items()}
                source.items += [Item(label, cells, one.read, one.path, table, line) for label, one in labels.items()]
            elif cat:
                source.items.append(Item(place, cells, None, "", table, line))
                if file and read_choice("neutered", file) is None:  # O or X only says whether somebody has a photo
                    line.noted["file"] = file
                    remark = NabiError(
                        "The photo “{name}” was not found, so only the cat's details were read.", name=file
                    )
                    source.remarks.append((place, remark))
            elif is_export and "colony" in cells:
                source.colonies.append(cells["colony"])
            elif not _is_blank_form(line):
                text = quoted([*cells.values(), *line.noted.values(), *line.extras.values()])
                refusal = NabiError("The row names neither a file nor a cat, so it was left out: {text}.", text=text)
                source.skipped.append((place, refusal))

    def _add_by_folder(self, photos: list[Entry]) -> None:
        source = self.source
        read = [table for table in source.tables if not table.refusal]
        telling = [entry for entry in (*photos, *self._claimed()) if not entry.path.lower().endswith(DOCUMENTS)]
        reading = read_folders(map(self._folder, telling), chosen=bool(self.top or read))
        counts = Counter(above for entry in photos for above in lineage(self._folder(entry)))
        roster = RosterCats(item.cells for item in source.items if item.table and not item.table.is_own)
        others = self.other_animals - {loose_key(item.cells.get("cat", "")) for item in source.items}
        chosen = {folder: FolderRole.LEFT_OUT for folder in counts if loose_key(folder[-1]) in others}
        chosen |= {
            folder: FolderRole(role) for folder in counts if (role := self.choices.folders.get("/".join(folder)))
        }
        reading = roster.applied_to(reading, counts).with_roles(chosen)
        # A folder in which a CSV finds other cats is no cat's own.
        mixed = {
            reading.cat_folder(self._folder(entry))
            for entry in self._claimed()
            if self.cats_by_row[entry] - {"", name_key(roster.cells(reading.cat(self._folder(entry)), [])["cat"])}
        } - chosen.keys()
        lists_photos = any(table.is_own for table in read)
        some: dict[Folder, list[str]] = defaultdict(list)
        for entry in photos:
            folder = self._folder(entry)
            for above in lineage(folder):
                some[above] += [entry.path][: PHOTOS_OF_A_FOLDER - len(some[above])]
            if reading.is_left_out(folder):
                source.ignored.append(entry.path)
                continue
            cat = "" if reading.cat_folder(folder) in mixed else reading.cat(folder)
            source.items.append(Item(entry.path, roster.cells(cat, reading.colonies(folder)), entry.read, entry.path))
            if lists_photos:
                source.remarks.append((entry.path, NabiError("No CSV names this file, so it was read by its folder.")))
        self._describe_folders(reading, counts, some, mixed)

    def _describe_folders(
        self, reading: FolderReading, counts: Counter[Folder], some: dict[Folder, list[str]], mixed: set[Folder | None]
    ) -> None:
        guesses = [(folder, remark) for folder, remark in reading.remarks if folder in counts and folder not in mixed]
        guesses = [(folder, remark) for folder, remark in guesses if not reading.is_left_out(folder)]
        self.source.remarks += [("/".join(folder[len(self.top) :] or folder), remark) for folder, remark in guesses]
        guessed = {folder for folder, _ in guesses if kind_of(folder[-1]) not in (Kind.DEVICE, Kind.UNSORTED)}
        for folder in sorted(counts):
            role = FolderRole.NEITHER if folder in mixed else reading.roles.get(folder, FolderRole.NEITHER)
            is_in_a_cat = folder not in reading.roles and reading.cat_folder(folder) is not None
            self.source.folders.append(
                SourceFolder("/".join(folder), role, counts[folder], some[folder], is_in_a_cat, folder in guessed)
            )

    def _claimed(self) -> list[Entry]:
        return [entry for entry in self.cats_by_row if not entry.fault]

    def _folder(self, entry: Entry) -> Folder:
        return (*self.top, *entry.path.split("/")[:-1])


def _holds_others(path: str) -> bool:
    return is_table(path) or path.lower().endswith(ARCHIVES)


def _place(table: Table, line: Line) -> Term:
    if table.sheet:
        return Term.of("{sheet}, line {number}", sheet=table.sheet, number=line.number)
    return Term.of("line {number}", number=line.number)


def _files_named(photos: PhotosAmong | PhotosBeside, cell: str, *, is_required: bool) -> dict[str, Entry]:
    """A roster's row is about its cat, which arrives even if its photo does not. Its cell may name several files."""
    if not cell:
        return {}
    if entry := photos.named(cell) if is_required else photos.found(cell):
        return {cell: entry}
    found = {name: photos.found(name) for name in BETWEEN_FILES.split(cell) if name}
    return {name: entry or photos.named(name) for name, entry in found.items()} if any(found.values()) else {}


def _is_blank_form(line: Line) -> bool:
    """Whether a row holds only what was filled in ahead: its colony and unticked boxes."""
    cells = [cell for column, cell in line.cells.items() if column != "colony"]
    return not any(known_text(cell) and cell not in ("no", "none") for cell in [*cells, *line.noted.values()])
