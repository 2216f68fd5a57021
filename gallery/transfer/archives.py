"""The files in a ZIP. Nothing is unpacked to disk: members are read one at a time."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from gallery.transfer.reading import Opener
from gallery.transfer.tables import as_text
from reid_core.decoding import MAX_BYTES
from reid_core.errors import NabiError

MAX_GIGABYTES = 64
MAX_FILES = 200_000
MAX_GROWTH = 20  # photos hardly compress, so a ZIP that grows more than this holds something else
ENCRYPTED = 0x1  # bits of a member's flags
NAME_IS_UTF8 = 0x800
ABSOLUTE = re.compile(r"/|[A-Za-z]:")


@contextmanager
def open_archive(opener: Opener) -> Iterator[dict[str, Opener]]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(opener())
            file.seek(0, os.SEEK_END)
            packed_size = file.tell()
            archive = stack.enter_context(zipfile.ZipFile(file))
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise NabiError("The ZIP is damaged or cut off.") from None
        members = archive.infolist()
        _refuse_too_large(members, packed_size)
        files: dict[str, Opener] = {}
        for member, name in zip(members, _names(members), strict=True):
            if ABSOLUTE.match(name) or ".." in name.split("/"):
                raise NabiError("The ZIP is refused, because “{name}” points outside its folder.", name=name)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & ENCRYPTED:
                raise NabiError("The ZIP has a password or an unusual compression; pack it again without.")
            if name in files:
                raise NabiError("The ZIP holds “{name}” twice.", name=name)
            if name and not name.endswith("/"):
                files[name] = partial(archive.open, member)
        yield files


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
    names = [member.filename for member in members]
    unmarked = [
        place
        for place, member in enumerate(members)
        if not member.flag_bits & NAME_IS_UTF8 and member.filename == member.orig_filename
    ]
    # All names together tell their encoding far better than one short name does.
    raw = "\n".join(names[place].replace("\n", " ") for place in unmarked).encode("cp437")
    for place, name in zip(unmarked, as_text(raw).split("\n"), strict=False):
        names[place] = name
    return [name.replace("\\", "/") for name in names]
