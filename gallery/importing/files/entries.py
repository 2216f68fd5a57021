"""One file of a source: reading its bytes, and whether it is only something that a system left there."""

import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from unicodedata import normalize

from gallery.store.names import name_key
from reid_core.clips.limits import MAX_CLIP_BYTES, is_clip
from reid_core.errors import NabiError
from reid_core.images.decoding import MAX_BYTES

# Gives a seekable file, or raises a NabiError that says why this one file cannot be had.
Opener = Callable[[], IO[bytes]]

SYSTEM_NAMES = re.compile(
    r"\..*|~\$.*|__macosx|[#$@]recycle(\.bin)?|recycler|recycled|#snapshot|@eadir|@__thumb|@recently-snapshot"
    r"|system volume information|lost\+found|lost\.dir|found\.\d{3}|network trash folder|temporary items"
    r"|trash|recycle bin|recently deleted|휴지통|papelera|corbeille|papierkorb|lixeira|cestino|ゴミ箱|回收站"
)
SIDECARS = re.compile(
    r"icon|.*\.(aae|json|xmp|xml|txt|md|log|html?|ini|thm|lrv|lnk|url|webloc|db|dat|ctg|plist|pp3|dop|nomedia)"
    r"|.*:zone\.identifier"
)


@dataclass(frozen=True, eq=False)  # two entries may share a path
class Entry:
    """A file in a folder, a ZIP or an upload."""

    path: str
    opener: Opener
    fault: NabiError | None = None  # why it cannot be read, where that is known beforehand

    def read(self) -> bytes:
        if self.fault:
            raise self.fault
        return read_bytes(self.opener)


def read_bytes(opener: Opener) -> bytes:
    """One byte more than the limit at most, which is enough for the decoder to refuse the file."""
    try:
        with opener() as file:
            data = file.read(MAX_BYTES + 1)
            return data + file.read(MAX_CLIP_BYTES - MAX_BYTES) if is_clip(data) else data
    except (FileNotFoundError, ValueError):
        raise NabiError("The file was not found.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise NabiError(
            "The file cannot be read ({reason}).", reason=getattr(error, "strerror", None) or error
        ) from None


def opener_of(path: Path) -> Opener:
    return lambda: path.open("rb")


def read_path(path: Path) -> bytes:
    return read_bytes(opener_of(path))


def read_beside(table: Path, cell: str) -> bytes:
    return read_bytes(lambda: path_beside(table, cell).open("rb"))


def path_beside(table: Path, cell: str) -> Path:
    """The file that a table's cell names, whichever system wrote the cell."""
    spellings = [cell, *(normalize(form, cell.replace("\\", "/")) for form in ("NFC", "NFD"))]
    paths = [table.parent / spelling for spelling in spellings]
    return next((path for path in paths if path.exists()), paths[0])


def is_system_folder(name: str) -> bool:
    return bool(SYSTEM_NAMES.fullmatch(name_key(name)))


def is_litter(path: str) -> bool:
    parts = path.split("/")
    return any(map(is_system_folder, parts)) or bool(SIDECARS.fullmatch(name_key(parts[-1])))
