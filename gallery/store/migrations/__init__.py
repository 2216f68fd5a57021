"""The steps from an empty file to today's format. A released step never changes, so none uses Nabi's other code."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gallery.store.migrations import format_2, format_2_events, format_3_files


@dataclass(frozen=True)
class Migration:
    script: str  # a file in this folder
    then: tuple[Callable[[sqlite3.Connection], None], ...] = ()  # for what SQL alone cannot do plainly


MIGRATIONS = (
    Migration("001_record.sql"),
    Migration("002_identities.sql", (format_2.convert, format_2_events.convert)),
    Migration("003_care.sql", (format_3_files.convert,)),
)
FORMAT = len(MIGRATIONS)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Each step is one transaction, so a kill leaves the format before it or the one after."""
    for number, migration in enumerate(MIGRATIONS[version:], start=version + 1):
        script = Path(__file__).with_name(migration.script).read_text("utf-8")
        # A table that others point at can be rebuilt only while foreign keys are off.
        connection.execute("PRAGMA foreign_keys = OFF")
        try:
            connection.executescript(f"BEGIN IMMEDIATE; {script}")
            for step in migration.then:
                step(connection)
            connection.execute(f"PRAGMA user_version = {number}")
            connection.commit()
        finally:
            connection.rollback()
            connection.execute("PRAGMA foreign_keys = ON")
