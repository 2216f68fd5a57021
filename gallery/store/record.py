"""The SQLite record: connections, transactions and migrations."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock

from gallery.store import ownership
from gallery.store.feature_file import FeatureFile, FeaturesDiscarded
from gallery.store.migrations import FORMAT, migrate
from gallery.store.names import number_key, search_key
from gallery.store.photos import photo_files
from reid_core.errors import NabiError

WAIT_SECONDS = 60  # for another writer to finish
RECORD_FILE = "record.sqlite"
TELLTALE_TABLES = {"sightings", "change_rows", "settings"}  # every format has them
# For a list of any length as one parameter: f"id IN {LISTED}", listed(ids)
LISTED = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def sql_list(words: Iterable[StrEnum]) -> str:
    """Our own enum's values as an SQL list, for fixed pieces of SQL. Users' text goes in as parameters."""
    return "(" + ", ".join(f"'{word}'" for word in words) + ")"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def has_gallery(folder: Path) -> bool:
    path = folder / RECORD_FILE
    return path.exists() and path.stat().st_size > 0


def is_unused(folder: Path) -> bool:
    """Neither a gallery, nor the photos of one that has lost its record."""
    return not has_gallery(folder) and not any(photo_files(folder))


def refuse_newer(version: int) -> None:
    if version > FORMAT:
        raise NabiError(
            "This data is in format {found}, from a newer Nabi; this one reads up to {known}, so upgrade it.",
            found=version,
            known=FORMAT,
        )


def _refuse_unless_openable(folder: Path) -> None:
    """Looks before anything is written. SQLite would take an empty file for a new database, and delete its log."""
    version, tables = 0, set()
    if has_gallery(folder):
        with closing(sqlite3.connect(folder / RECORD_FILE, timeout=WAIT_SECONDS)) as record:
            (version,) = record.execute("PRAGMA user_version").fetchone()
            tables = {name for (name,) in record.execute("SELECT name FROM sqlite_master")}
    if not version and not tables:
        ownership.refuse_if_orphaned(folder)
    elif not version or not tables >= TELLTALE_TABLES:
        raise NabiError(
            "The record.sqlite in {folder} is not Nabi's; put the right one back, or restore a backup into a new "
            "folder.",
            folder=folder,
        )
    refuse_newer(version)


class Record:
    """Gives each thread its own connection."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()
        self.feature_file = FeatureFile(folder, WAIT_SECONDS)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "migration.lock"):
            _refuse_unless_openable(folder)
            self.feature_file.mend()
            self.run("PRAGMA journal_mode = WAL")
            migrate(self.connection, self.value("PRAGMA user_version"))
            ownership.claim(folder, self.setting("gallery_id"))

    @property
    def connection(self) -> sqlite3.Connection:
        """Between two transactions, it follows a features file that has been deleted or replaced."""
        connection = getattr(self._local, "connection", None)
        if connection is None or not (connection.in_transaction or self._has_present_features()):
            self._local.connection = connection = self._connect()
        return connection

    @property
    def features_identity(self) -> int | None:
        """Of the file that this thread is reading."""
        return self._local.features_identity

    def _has_present_features(self) -> bool:
        return self.features_identity == self.feature_file.identity()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.folder / RECORD_FILE, timeout=WAIT_SECONDS, isolation_level=None)
        connection.row_factory = sqlite3.Row
        connection.create_function("search_key", 1, search_key, deterministic=True)
        connection.create_function("number_key", 1, number_key, deterministic=True)
        self._local.features_identity = self.feature_file.attach_to(connection)
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA main.synchronous = FULL; PRAGMA store.synchronous = FULL;"
        )
        return connection

    @contextmanager
    def noticing_damage(self) -> Iterator[None]:
        """SQLite does not say which of the two files failed. If it was the features, they are started afresh."""
        try:
            yield
        except sqlite3.IntegrityError:
            raise
        except sqlite3.DatabaseError as error:
            self.feature_file.mend()
            if hasattr(self._local, "connection") and not self._has_present_features():
                raise FeaturesDiscarded from error
            raise

    def close(self) -> None:
        """Close this thread's connection."""
        self.connection.close()
        del self._local.connection

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing; with `write=False`, one steady view. An inner transaction joins the outer one."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            self.connection.rollback()
            raise

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        with self.noticing_damage():
            return self.connection.execute(sql, values)

    def all(self, sql: str, *values: object) -> list[sqlite3.Row]:
        cursor = self.run(sql, *values)
        with self.noticing_damage():
            return cursor.fetchall()

    def one(self, sql: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.all(sql, *values)), None)

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.all(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def insert(self, table: str, **row: object) -> int:
        columns = ", ".join(row)
        blanks = ", ".join("?" for _ in row)
        return self.run(f"INSERT INTO {table} ({columns}) VALUES ({blanks})", *row.values()).lastrowid or 0

    def setting(self, name: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM settings WHERE name = ?", name)
        return default if text is None else json.loads(text)

    def set_setting(self, name: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
