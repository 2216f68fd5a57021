"""Finding the file that a table's row names."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unicodedata import normalize

from gallery.store.names import name_key
from gallery.transfer.reading import Entry, path_beside, read_beside
from reid_core.errors import NabiError


class NamedFiles:
    """The files that came with a table. It can name no others."""

    def __init__(self, entries: Sequence[Entry], root: Path | None) -> None:
        """`root` is where the entries lie on this machine, if they do. An absolute path into it then works too."""
        self.roots = [root.absolute(), root.resolve()] if root else []
        self.by_path = {entry.path: entry for entry in reversed(entries)}  # the first of a name wins
        self.by_key = {name_key(entry.path): entry for entry in reversed(entries)}
        # A browser sends chosen files without their folders.
        self.loose = root is None and all("/" not in entry.path for entry in entries)
        self.asked_as: dict[Entry, str] = {}
        self.by_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self.by_name[name_key(posixpath.basename(entry.path))].append(entry)

    def find(self, table: str, cell: str) -> Entry:
        path = self._path(table, cell)
        entry = self.by_path.get(path) or self.by_key.get(name_key(posixpath.basename(path) if self.loose else path))
        if entry is None:
            raise NabiError("The file did not come with the CSV.")
        if self.loose and self.asked_as.setdefault(entry, name_key(path)) != name_key(path):
            raise NabiError("Two rows' files share this name; put the CSV and its folders in a ZIP.")
        return entry

    def find_anywhere(self, table: str, cell: str) -> Entry | None:
        """A roster seldom says in which folder a photo lies, so the only file of that name will do."""
        with suppress(NabiError):
            return self.find(table, cell)
        namesakes = self.by_name.get(name_key(cell), [])
        return namesakes[0] if len(namesakes) == 1 and not self.loose else None

    def _path(self, table: str, cell: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(table), cell.replace("\\", "/")))
        for root in self.roots:
            whole = Path(os.path.normpath(root / path))
            if whole.is_relative_to(root):
                return normalize("NFC", whole.relative_to(root).as_posix())
        return normalize("NFC", path)


@dataclass(frozen=True)
class PhotosAmong:
    """For a table in a folder, a ZIP or an upload."""

    files: NamedFiles
    table: str
    cats_by_row: dict[Entry, set[str]]  # gains the key of each cat that a row gives a file to

    def named(self, cell: str, cat: str) -> Callable[[], bytes]:
        try:
            return self._claim(self.files.find(self.table, cell), cat)
        except NabiError as error:
            return partial(_refuse, error)

    def found(self, cell: str, cat: str) -> Callable[[], bytes] | None:
        entry = self.files.find_anywhere(self.table, cell)
        return self._claim(entry, cat) if entry else None

    def _claim(self, entry: Entry, cat: str) -> Callable[[], bytes]:
        self.cats_by_row.setdefault(entry, set()).add(name_key(cat))
        return entry.read


@dataclass(frozen=True)
class PhotosBeside:
    """For a table that the operator gave by its own path, which may name any file that they can read."""

    table: Path

    def named(self, cell: str, cat: str) -> Callable[[], bytes]:
        return partial(read_beside, self.table, cell)

    def found(self, cell: str, cat: str) -> Callable[[], bytes] | None:
        with suppress(OSError):  # such as a name that is too long
            if path_beside(self.table, cell).is_file():
                return self.named(cell, cat)
        return None


def _refuse(error: NabiError) -> bytes:
    raise error
