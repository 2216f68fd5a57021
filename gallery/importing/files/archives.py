"""The files in a ZIP. Nothing is unpacked to disk: members are read one at a time."""

import os
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from gallery.importing.files.encodings import WESTERN_IN_A_ZIP, decode_names, printable
from gallery.importing.files.entries import Entry, Opener, is_litter
from reid_core.errors import NabiError
from reid_core.images.decoding import MAX_BYTES

MAX_GIGABYTES = 64
MAX_FILES = 200_000
MAX_GROWTH = 20  # photos hardly compress, so a ZIP that grows more than this holds something else
ENCRYPTED = 0x1  # bits of a member's flags
NAME_IS_UTF8 = 0x800
UNICODE_PATH = 0x7075  # an extra field: a version byte, the CRC of the plain name, and the name in UTF-8
ABSOLUTE = re.compile(r"/|[A-Za-z]:")


@contextmanager
def open_archive(opener: Opener) -> Iterator[list[Entry]]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(opener())
            file.seek(0, os.SEEK_END)
            packed_size = file.tell()
            archive = stack.enter_context(zipfile.ZipFile(file))
        except PermissionError as error:
            raise NabiError("The file cannot be read ({reason}).", reason=error.strerror) from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise NabiError("The ZIP is damaged or cut off.") from None
        members = archive.infolist()
        _refuse_too_large(members, packed_size)
        yield list(_entries(archive))


def _entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    members = archive.infolist()
    paths = set()
    for member, name in zip(members, _names(members), strict=True):
        if ABSOLUTE.match(name) or ".." in name.split("/"):
            raise NabiError("The ZIP is refused, because “{name}” points outside its folder.", name=name)
        path = "/".join(part for part in name.split("/") if part not in ("", "."))
        if not path or name.endswith("/"):
            continue
        fault = None
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & ENCRYPTED:
            fault = NabiError("The ZIP has a password or an unusual compression; pack it again without.")
        elif path in paths:
            fault = NabiError("The ZIP holds “{name}” twice.", name=path)
        paths.add(path)
        yield Entry(printable(path), partial(archive.open, member), fault)


def _refuse_too_large(members: list[zipfile.ZipInfo], packed_size: int) -> None:
    allowed = min(MAX_GIGABYTES * 2**30, MAX_GROWTH * packed_size + MAX_BYTES)
    if len(members) > MAX_FILES or sum(member.file_size for member in members) > allowed:
        raise NabiError(
            "The ZIP holds more than {files} files, or expands past {size} GB or {growth} times its size.",
            files=MAX_FILES,
            size=MAX_GIGABYTES,
            growth=MAX_GROWTH,
        )


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Windows and macOS write names without saying in which encoding, and zipfile then reads them as CP437."""
    stated = [_stated_name(member) for member in members]
    unstated = [member.filename for member, name in zip(members, stated, strict=True) if name is None]
    decoded = iter(decode_names([name.encode("cp437") for name in unstated], WESTERN_IN_A_ZIP) or unstated)
    return [(next(decoded) if name is None else name).replace("\\", "/") for name in stated]


def _stated_name(member: zipfile.ZipInfo) -> str | None:
    """The name, where the ZIP itself leaves no doubt about it."""
    if member.flag_bits & NAME_IS_UTF8 or member.filename != member.orig_filename:
        return member.filename
    expected_start = struct.pack("<BI", 1, zlib.crc32(member.filename.encode("cp437")))
    extra = member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack("<HH", extra[:4])
        content, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == UNICODE_PATH and content.startswith(expected_start) and content != expected_start:
            return content.removeprefix(expected_start).decode("utf-8", "replace")
    return member.filename if member.filename.isascii() else None


@contextmanager
def unpacked(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """With the members of each ZIP at the top in its place. A bad ZIP refuses everything only if it came alone."""
    with ExitStack() as stack:
        files = []
        for entry in entries:
            if "/" in entry.path or not entry.path.lower().endswith(".zip") or entry.fault or is_litter(entry.path):
                files.append(entry)
                continue
            try:
                files += stack.enter_context(open_archive(entry.opener))
            except NabiError as fault:
                if len(entries) == 1:
                    raise
                files.append(replace(entry, fault=fault))
        yield files
