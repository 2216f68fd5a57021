"""The SQLite record: connections, transactions and migrations."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock

from gallery.store.migrations import FORMAT, migrate
from gallery.store.names import search_key
from reid_core.errors import NabiError

WAIT_SECONDS = 60  # for another writer to finish
RECORD_FILE = "record.sqlite"
FEATURES_FILE = "features.sqlite"
# Features never change and can be computed again. In a file of their own, they stay out of each snapshot.
FEATURES_SCHEMA = """
CREATE TABLE IF NOT EXISTS store.features (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo TEXT NOT NULL, box TEXT NOT NULL, fingerprint TEXT NOT NULL, vector BLOB NOT NULL,
    UNIQUE (photo, box, fingerprint)
)"""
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
    return (folder / RECORD_FILE).exists()


def refuse_newer(version: int) -> None:
    if version > FORMAT:
        raise NabiError(
            "This data is in format {found}, from a newer Nabi; this one reads up to {known}, so upgrade it.",
            found=version,
            known=FORMAT,
        )


class Record:
    """Gives each thread its own connection."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "migration.lock"):
            self._migrate()

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        refuse_newer(version)
        self.run("PRAGMA store.page_size = 16384")  # a vector would leave a quarter of a smaller page empty
        self.run("PRAGMA journal_mode = WAL")
        migrate(self.connection, version)
        self.run(FEATURES_SCHEMA)

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.folder / RECORD_FILE, timeout=WAIT_SECONDS, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.create_function("search_key", 1, search_key, deterministic=True)
            connection.execute("ATTACH ? AS store", [str(self.folder / FEATURES_FILE)])
            connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA main.synchronous = FULL; PRAGMA store.synchronous = FULL;"
            )
            self._local.connection = connection
        return self._local.connection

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
        return self.connection.execute(sql, values)

    def all(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self.run(sql, *values).fetchall()

    def one(self, sql: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.all(sql, *values)), None)

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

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
