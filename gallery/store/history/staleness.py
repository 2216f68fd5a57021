"""An action applies to what the person saw. If that has changed since, they are told and asked."""

import json
from collections.abc import Sequence
from typing import Any

from gallery.store.history.entries import Action, Entry, entries_by_id
from gallery.store.history.versions import Version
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


def unseen_change(
    record: Record, seen: Version, table: str, row_id: int, columns: Sequence[str], own_change: int | None
) -> Stale | None:
    """How a row differs from what it was, in these columns or, with none given, in any."""
    sql = """SELECT change_id, before, after FROM change_rows
             WHERE table_name = ? AND row_id = ? AND id > ? AND change_id IS NOT ? ORDER BY id"""
    rows = record.all(sql, table, row_id, seen.last_row, own_change)
    if not rows:
        return None
    then, now = json.loads(rows[0]["before"] or "{}"), json.loads(rows[-1]["after"] or "{}")
    differing = {column: now.get(column) for column in columns or then | now if then.get(column) != now.get(column)}
    if not differing:
        return None
    since = entries_by_id(record, [row["change_id"] for row in rows])
    return Stale(since, differing if now else {}, is_new=not then)


def refuse_if_logged_since(record: Record, by: Person, action: Action, subject_start: str = "") -> None:
    """The same check for people, settings and models, whose changes leave a line in the history and no rows."""
    if by.seen is None:
        return
    sql = "SELECT id FROM changes WHERE id > ? AND action = ? AND substr(subject, 1, length(?3)) = ?3"
    if ids := record.column(sql, by.seen.last_line, action, subject_start):
        raise Stale(entries_by_id(record, ids), {})
