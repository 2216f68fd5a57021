"""An action applies to what the person saw. If someone else has changed that since, they are told and asked.

Between two actions of one person there is nothing to ask: the later one holds, whichever arrives first.
"""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

from gallery.store.history.entries import Action, Entry, entries_by_id
from gallery.store.record import Record
from gallery.store.roles import Person
from reid_core.errors import NabiError


class Stale(NabiError):
    """Nothing was changed. The action goes ahead if the person repeats it, having seen today's version."""

    def __init__(self, since: list[Entry], now: dict[str, Any], *, is_new: bool = False) -> None:
        super().__init__("This has changed since you opened the page.")
        self.since = since
        self.now = now  # the columns that differ, with their present values
        self.is_new = is_new  # the row did not exist yet


class Superseded(NabiError):
    def __init__(self) -> None:
        super().__init__("You have changed this again since, and your later change stays.")


def unseen_change(
    record: Record, by: Person, table: str, row_id: int, columns: Sequence[str], own_change: int | None
) -> Stale | None:
    """How others have changed a row, in these columns or, with none given, in any."""
    rows = _changes_since(record, by, table, row_id, columns, own_change)
    if all(is_own(row["person_id"], by) for row in rows):
        return None
    then, now = json.loads(rows[0]["before"] or "{}"), json.loads(rows[-1]["after"] or "{}")
    since = entries_by_id(record, [row["change_id"] for row in rows])
    return Stale(since, _differing(then, now, columns) if now else {}, is_new=not then)


def refuse_to_overwrite(
    record: Record, by: Person, table: str, row_id: int, columns: Sequence[str], own_change: int | None
) -> None:
    if stale := unseen_change(record, by, table, row_id, columns, own_change):
        raise stale
    rows = _changes_since(record, by, table, row_id, columns, own_change)
    if rows and by.tapped_at and (rows[-1]["tapped_at"] or "") > by.tapped_at:
        raise Superseded


def is_own(person_id: int | None, by: Person) -> bool:
    """The command has no id, and may be anyone."""
    return by.id is not None and person_id == by.id


def _changes_since(
    record: Record, by: Person, table: str, row_id: int, columns: Sequence[str], own_change: int | None
) -> list[sqlite3.Row]:
    """Those that the person's page did not show, oldest first. None if the columns are as they were after all."""
    if by.seen is None:
        return []
    sql = """SELECT change_id, before, after, person_id, tapped_at FROM change_rows r JOIN changes c ON c.id = change_id
             WHERE table_name = ? AND row_id = ? AND r.id > ? AND change_id IS NOT ? ORDER BY r.id"""

    def differs(first: sqlite3.Row, last: sqlite3.Row) -> bool:
        return bool(_differing(json.loads(first["before"] or "{}"), json.loads(last["after"] or "{}"), columns))

    rows = [row for row in record.all(sql, table, row_id, by.seen.last_row, own_change) if differs(row, row)]
    return rows if rows and differs(rows[0], rows[-1]) else []


def _differing(then: dict[str, Any], now: dict[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    return {column: now.get(column) for column in columns or then | now if then.get(column) != now.get(column)}


def refuse_if_logged_since(record: Record, by: Person, action: Action, subject_start: str = "") -> None:
    """The same check for people, settings and models, whose changes leave a line in the history and no rows."""
    if by.seen is None:
        return
    sql = "SELECT id FROM changes WHERE id > ? AND action = ? AND substr(subject, 1, length(?3)) = ?3"
    if ids := record.column(sql, by.seen.last_line, action, subject_start):
        raise Stale(entries_by_id(record, ids), {})
