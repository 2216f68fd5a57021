"""Writing files so that a kill, a full disk or a power cut leaves the old file or the new one, never half of one."""

import errno
import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import psutil

PARTIAL = ".partial"
DRAFT_NAME = re.compile(r"\.[0-9a-f]{16}(-(?P<process>\d{1,9}))?")
JOURNALS = ("-wal", "-shm")  # endings of the files beside a database. SQLite would apply old ones to a new file
CANNOT_SYNC_FOLDERS = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)  # as some mounted buckets and shares answer
UNREADABLE = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EACCES, errno.EIO)  # faults of one file
HELD_OPEN = (5, 32)  # Windows' codes for "access is denied" and "used by another process"
PAUSES_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def content_or_nothing(path: Path) -> bytes:
    """A file that is missing, or that the disk cannot read, is as good as empty."""
    try:
        return path.read_bytes()
    except OSError as error:
        if error.errno not in UNREADABLE:
            raise
        return b""


@contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[BinaryIO]:
    """Yield an open file, which becomes `path` once it is whole. Some buckets refuse to open a file twice."""
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}-{os.getpid()}{PARTIAL}")
    try:
        with draft.open("wb") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        replace_when_free(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    if sync:
        for entry in (path, *new_folders):
            sync_folder(entry.parent)


def clear_abandoned_drafts(folder: Path) -> None:
    """Those that a killed writer left. A draft is named after its process."""
    for draft in folder.glob(f".*{PARTIAL}"):
        named = DRAFT_NAME.fullmatch(draft.stem)
        if named and not (named["process"] and psutil.pid_exists(int(named["process"]))):
            draft.unlink(missing_ok=True)


def is_on_one_disk(one: Path, other: Path) -> bool:
    """False if either is not there."""
    return one.exists() and other.exists() and one.stat().st_dev == other.stat().st_dev


def replace_when_free(draft: Path, path: Path) -> None:
    """Windows refuses while a reader or a virus scanner holds either file, which is seldom for long."""
    for pause in PAUSES_SECONDS:
        try:
            draft.replace(path)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in HELD_OPEN:
                raise
        time.sleep(pause)
    draft.replace(path)


def write_whole(path: Path, data: bytes, *, sync: bool = True) -> None:
    with replacing(path, sync=sync) as file:
        file.write(data)


def sync_folder(folder: Path) -> None:
    """A new name outlasts a power cut only once its folder is synced."""
    if os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in CANNOT_SYNC_FOLDERS:
            raise
    finally:
        os.close(descriptor)
