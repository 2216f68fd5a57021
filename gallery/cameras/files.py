"""The files in a camera's folder: which have been taken in, and which are bad. Nothing here writes to that folder."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from gallery.cameras.cameras import Camera
from gallery.importing.files.encodings import printable
from gallery.store.record import LISTED, Record, listed
from reid_core.errors import NabiError

DIGEST_BYTES = 8  # what SQLite's integers hold
NANOSECONDS = 10**9
LAST_SECOND = 2**32  # in 2106; Windows cannot convert every later one


def digest_of(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:DIGEST_BYTES], signed=True)


@dataclass(frozen=True, slots=True)
class File:
    """As it was at one moment."""

    path: Path
    size: int
    written_ns: int

    @classmethod
    def at(cls, path: Path) -> "File | None":
        """None if it has gone."""
        try:
            status = path.stat()
        except OSError:
            return None
        return cls(path, status.st_size, status.st_mtime_ns)

    @property
    def stamp(self) -> int:
        """Tells a file that was taken in, without reading it again."""
        return digest_of(os.fsencode(f"{self.path} {self.size} {self.written_ns}"))

    @property
    def written_at(self) -> datetime:
        return datetime.fromtimestamp(min(max(0, self.written_ns // NANOSECONDS), LAST_SECOND), UTC)


@dataclass(frozen=True)
class BadFile:
    name: str  # its path within the camera's folder
    reason: NabiError


class FileLedger:
    """It keeps digests, and the names of bad files only."""

    def __init__(self, record: Record) -> None:
        self.record = record

    def has_taken(self, digest: int) -> bool:
        """By a file's stamp, or by its content. The second knows a file that was moved or copied again."""
        return self.record.one("SELECT 1 FROM taken_files WHERE digest = ?", digest) is not None

    def is_new(self, file: File) -> bool:
        stamp = file.stamp
        if self.has_taken(stamp):
            return False
        return not self.record.one("SELECT 1 FROM bad_files WHERE id = ? AND stamp = ?", key_of(file.path), stamp)

    def note_taken(self, file: File, content: int) -> None:
        self.record.run("INSERT OR IGNORE INTO taken_files VALUES (?), (?)", file.stamp, content)
        self.record.run("DELETE FROM bad_files WHERE id = ?", key_of(file.path))

    def note_bad(self, camera: Camera, path: Path, reason: NabiError, stamp: int | None) -> list[BadFile]:
        """With no `stamp` it is tried again even if it has not changed. Returns it, unless it was listed just so."""
        key = key_of(path)
        if self.record.one("SELECT 1 FROM bad_files WHERE id = ? AND stamp IS ?", key, stamp):
            return []
        name = printable(path.relative_to(camera.folder).as_posix())
        values = (key, camera.id, name, stamp, reason.sentence, json.dumps(reason.values, default=str))
        self.record.run("INSERT OR REPLACE INTO bad_files VALUES (?, ?, ?, ?, ?, ?)", *values)
        return [BadFile(name, reason.with_traceback(None))]

    def bad_files(self, camera: Camera) -> list[BadFile]:
        rows = self.record.all("SELECT name, sentence, blanks FROM bad_files WHERE camera_id = ? ORDER BY 1", camera.id)
        return [BadFile(name, NabiError(sentence, **json.loads(blanks))) for name, sentence, blanks in rows]

    def keys_of_bad(self, camera: Camera) -> set[int]:
        return set(self.record.column("SELECT id FROM bad_files WHERE camera_id = ?", camera.id))

    def forget_bad(self, keys: Collection[int]) -> None:
        """For files that are gone. It looks first, since every write calls for a backup."""
        among = f"FROM bad_files WHERE id IN {LISTED}"
        if self.record.one(f"SELECT 1 {among}", listed(keys)):
            self.record.run(f"DELETE {among}", listed(keys))


def key_of(path: Path) -> int:
    return digest_of(os.fsencode(path))


def oldest_first(files: Iterable[File]) -> list[File]:
    return sorted(files, key=lambda file: (file.written_ns, file.path))
