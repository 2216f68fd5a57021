"""The sheets of an XLSX, XLS or ODS file."""

import io
import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass

from gallery.tables import workbook_cells
from gallery.tables.sheets import Sheet, SheetRow
from reid_core.errors import NabiError

ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0"  # XLS, and any workbook with a password
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
PICTURE_FOLDERS = ("xl/media/", "Pictures/")
MAX_UNPACKED_MEGABYTES = 50
MAX_SECONDS = 30


@dataclass(frozen=True)
class Workbook:
    sheets: list[Sheet]
    has_pictures: bool = False
    hidden: tuple[str, ...] = ()  # the names of sheets that were not read


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_START, OLE_START))


def read_workbook(data: bytes) -> Workbook:
    if data.startswith(OLE_START) and ENCRYPTED in data:
        raise _unreadable()
    members = _members(data)
    parts = [member for member in members if not member.filename.startswith(PICTURE_FOLDERS)]
    if sum(member.file_size for member in parts) > MAX_UNPACKED_MEGABYTES * 2**20:
        raise _too_large()
    command = [sys.executable, "-P", workbook_cells.__file__]
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise _too_large() from None
    if child.returncode < 0 or child.returncode == workbook_cells.TOO_LARGE:  # below 0, it ran out of memory
        raise _too_large()
    if child.returncode:
        raise _unreadable()
    found = json.loads(child.stdout)
    sheets = []
    for sheet in (sheet for sheet in found if not sheet["hidden"]):
        banners = set(sheet["banners"])
        rows = [SheetRow(index + 1, cells, index in banners) for index, cells in enumerate(sheet["rows"]) if any(cells)]
        sheets.append(Sheet(rows, sheet["name"]))
    return Workbook(sheets, len(parts) < len(members), tuple(one["name"] for one in found if one["hidden"]))


def _members(data: bytes) -> list[zipfile.ZipInfo]:
    if not data.startswith(ZIP_START):
        return []
    try:
        return zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise _unreadable() from None


def _unreadable() -> NabiError:
    return NabiError("The file has a password, is damaged or is no workbook; save it again as XLSX with no password.")


def _too_large() -> NabiError:
    return NabiError(
        "The workbook has more than {rows} rows in a sheet, {cells} cells or {size} MB unpacked; "
        "copy the roster to a new one.",
        rows=workbook_cells.MAX_ROWS,
        cells=workbook_cells.MAX_CELLS,
        size=MAX_UNPACKED_MEGABYTES,
    )
