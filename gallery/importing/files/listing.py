"""Everything that lies under a folder on this machine, with what cannot be read named too."""

import errno
import os
import stat
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from gallery.importing.files.encodings import WESTERN_ON_DISK, decode_names, printable
from gallery.importing.files.entries import Entry, is_system_folder, opener_of
from reid_core.errors import NabiError


def list_folder(root: Path) -> list[Entry]:
    """By path below `root`. Links are followed, and each folder is listed once."""
    entries = []
    for path, fault in walk(root):
        parts = path.relative_to(root).parts or (root.name,)
        names = [name_on_disk(part) for part in parts]
        if None in names and fault is None:
            fault = NabiError("The name is in an unknown encoding; rename it.")
        label = "/".join(name or printable(part) for name, part in zip(names, parts, strict=True))
        entries.append(Entry(label, opener_of(path), fault))
    return sorted(entries, key=lambda entry: entry.path.split("/"))


def name_on_disk(name: str) -> str | None:
    """Python gives bytes that are not UTF-8 as surrogates. None if those fit no encoding."""
    if not any("\ud800" <= letter <= "\udfff" for letter in name):
        return printable(name)
    decoded = decode_names([os.fsencode(name)], WESTERN_ON_DISK)
    return printable(decoded[0]) if decoded else None


def walk(root: Path) -> Iterator[tuple[Path, NabiError | None]]:
    """Each file, and each path that cannot be read with its cause."""
    listed = set(root.resolve().parents)  # a link to one of these would lead back to the root
    waiting = deque([root])
    while waiting:
        path = waiting.popleft()
        try:
            if not _is_folder(path):
                yield path, None
                continue
            if path.resolve() in listed:
                raise NabiError("The link leads to a folder that is read already, or back to itself.")
            is_litter = any(map(is_system_folder, path.relative_to(root).parts))
            if not is_litter:  # a link may lead to a hidden folder, which is then read under the link's name
                listed.add(path.resolve())
            for child in _children(path):
                if not child.is_symlink():
                    waiting.appendleft(Path(child))
                elif is_litter or is_system_folder(child.name):
                    yield Path(child), None
                else:  # links wait until last, so that a folder is read under its own name where it has one
                    waiting.append(Path(child))
        except NabiError as fault:
            yield path, fault


def _is_folder(path: Path) -> bool:
    try:
        mode = path.stat().st_mode
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ELOOP):
            raise NabiError("The link leads nowhere.") from None
        raise NabiError("The file cannot be read ({reason}).", reason=error.strerror) from None
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
        raise NabiError("That is neither a file nor a folder.")
    return stat.S_ISDIR(mode)


def _children(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as children:
            return sorted(children, key=lambda child: child.name)
    except OSError as error:
        raise NabiError("The folder cannot be read ({reason}).", reason=error.strerror) from None
