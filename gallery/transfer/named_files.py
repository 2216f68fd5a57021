"""Finding the file that a CSV's row names, among those that came with the CSV and nowhere else."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from gallery.store.names import name_key
from gallery.transfer.reading import Entry
from reid_core.errors import NabiError


class NamedFiles:
    def __init__(self, entries: Sequence[Entry], root: Path | None) -> None:
        """`root` is where the entries lie on this machine, if they do. An absolute path into it then works too."""
        self.roots = [root.absolute(), root.resolve()] if root else []
        self.by_path = {entry.path: entry for entry in reversed(entries)}  # the first of a name wins
        self.by_key = {name_key(entry.path): entry for entry in reversed(entries)}
        # A browser sends chosen files without their folders.
        self.loose = root is None and all("/" not in entry.path for entry in entries)
        self.asked_as: dict[Entry, str] = {}

    def find(self, table: str, cell: str) -> Entry:
        path = self._path(table, cell)
        entry = self.by_path.get(path) or self.by_key.get(name_key(posixpath.basename(path) if self.loose else path))
        if entry is None:
            raise NabiError("The file did not come with the CSV.")
        if self.loose and self.asked_as.setdefault(entry, name_key(path)) != name_key(path):
            raise NabiError("Two rows' files share this name; put the CSV and its folders in a ZIP.")
        return entry

    def _path(self, table: str, cell: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(table), cell.replace("\\", "/")))
        for root in self.roots:
            whole = Path(os.path.normpath(root / path))
            if whole.is_relative_to(root):
                return normalize("NFC", whole.relative_to(root).as_posix())
        return normalize("NFC", path)
