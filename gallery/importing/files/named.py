"""Finding the file that a table's row names, and the one that tells a photo's time."""

import io
import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from unicodedata import normalize

from gallery.importing.files.entries import Entry, path_beside
from gallery.store.names import name_key
from reid_core.errors import NabiError

SIDECAR_NAME = re.compile(r"(?P<stem>.+?)(?P<suffix>\.\w{3,4})(\.s[\w-]*)?(?P<copy>\(\d+\))?\.json")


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

    def named(self, cell: str) -> Entry:
        """If the file is not there, reading it says so."""
        try:
            return self.files.find(self.table, cell)
        except NabiError as fault:
            return Entry(cell, io.BytesIO, fault)

    def found(self, cell: str) -> Entry | None:
        return self.files.find_anywhere(self.table, cell)


@dataclass(frozen=True)
class PhotosBeside:
    """For a table that the operator gave by its own path, which may name any file that they can read."""

    table: Path

    def named(self, cell: str) -> Entry:
        return Entry(cell.replace("\\", "/"), lambda: path_beside(self.table, cell).open("rb"))

    def found(self, cell: str) -> Entry | None:
        with suppress(OSError):  # such as a name that is too long
            if path_beside(self.table, cell).is_file():
                return self.named(cell)
        return None


class Sidecars:
    """Google Takeout keeps a photo's time in a JSON file beside it, whose long name it may cut short."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        names = ((SIDECAR_NAME.fullmatch(entry.path), entry) for entry in entries)
        self._by_photo = {f"{name['stem']}{name['copy'] or ''}{name['suffix']}": entry for name, entry in names if name}

    def time_of(self, photo_path: str) -> datetime | None:
        with suppress(LookupError, TypeError, ValueError, OverflowError, OSError, RecursionError, NabiError):
            seconds = json.loads(self._by_photo[photo_path].read())["photoTakenTime"]["timestamp"]
            return datetime.fromtimestamp(int(seconds), UTC)
        return None
