"""Every change to cats, colonies and sightings stores its rows before and after; undo.py plays them back."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from gallery.store.history.entries import Action
from gallery.store.history.schema import Link
from gallery.store.history.staleness import Stale, refuse_to_overwrite, unseen_change
from gallery.store.record import Record, now
from gallery.store.roles import Person
from reid_core.errors import NabiError

Row = dict[str, Any]
COMPUTED = {"id", "seen_at"}  # columns that SQLite fills in, which the history leaves out
# The + keeps SQLite on the index of ids, which skips all older rows.
SIGHTINGS_SINCE = "FROM change_rows WHERE id > ? AND +table_name = 'sightings'"


class Change:
    """One action in the making, and then its result. Its `id` stays None until it alters a row.

    It refuses to overwrite or delete what has changed since the person's page was drawn.
    """

    def __init__(self, record: Record, action: Action, subject: str, by: Person) -> None:
        self.record = record
        self.action = action
        self.subject = subject
        self.by = by
        self.id: int | None = None
        self.remarks: list[NabiError] = []  # what else it did, which the person should hear of

    def unseen(self, table: str, row_id: int, *columns: str) -> Stale | None:
        return unseen_change(self.record, self.by, table, row_id, columns, self.id)

    def relies_on(self, table: str, row_id: int, *columns: str) -> None:
        """Ask first if this row, or these columns of it, changed since the person saw it."""
        if stale := self.unseen(table, row_id, *columns):
            raise stale

    def is_newer_than_page(self, table: str, row_id: int) -> bool:
        sql = "SELECT 1 FROM change_rows WHERE table_name = ? AND row_id = ? AND id > ? AND before IS NULL"
        return self.by.seen is not None and self.record.one(sql, table, row_id, self.by.seen.last_row) is not None

    def concerns(self, cat_ids: Iterable[int]) -> None:
        """Show this change in these cats' own histories."""
        for cat_id in cat_ids:
            self.record.run("INSERT OR IGNORE INTO change_cats VALUES (?, ?)", cat_id, self.id)

    def read(self, table: str, row_id: int) -> Row | None:
        """A row without its empty columns, so that a column added by a later format does not block an undo."""
        row = self.record.one(f"SELECT * FROM {table} WHERE id = ?", row_id)
        if row is None:
            return None
        return {column: value for column, value in dict(row).items() if value is not None and column not in COMPUTED}

    def insert(self, table: str, **values: object) -> int:
        row_id = self.record.insert(table, **values)
        self._log(table, row_id, None)
        return row_id

    def update(self, table: str, row_id: int, **values: object) -> None:
        before = self.read(table, row_id)
        if before is None:
            return
        if differing := [name for name, value in values.items() if before.get(name) != value]:
            refuse_to_overwrite(self.record, self.by, table, row_id, differing, self.id)
            columns = ", ".join(f"{name} = ?" for name in values)
            self.record.run(f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), row_id)
            self._log(table, row_id, before)

    def delete(self, table: str, row_id: int) -> None:
        refuse_to_overwrite(self.record, self.by, table, row_id, (), self.id)
        before = self.read(table, row_id)
        self.record.run(f"DELETE FROM {table} WHERE id = ?", row_id)
        self._log(table, row_id, before)

    def repoint(self, link: Link, old: int, new: int) -> None:
        for row_id in self.rows_with(link, old):
            self.update(link.table, row_id, **{link.column: new})

    def delete_linked(self, link: Link, parent_id: int) -> None:
        for row_id in self.rows_with(link, parent_id):
            self.delete(link.table, row_id)

    def rows_with(self, link: Link, parent_id: int) -> list[int]:
        return self.record.column(f"SELECT id FROM {link.table} WHERE {link.column} = ?", parent_id)

    def _log(self, table: str, row_id: int, before: Row | None) -> None:
        if self.id is None:
            self.id = log(self.record, self.action, self.subject, self.by)
        after = self.read(table, row_id)
        self.record.insert(
            "change_rows",
            change_id=self.id,
            table_name=table,
            row_id=row_id,
            before=_as_json(before),
            after=_as_json(after),
        )
        self.concerns(_cats_concerned(table, row_id, before, after))


def _as_json(row: Row | None) -> str | None:
    return None if row is None else json.dumps(row, ensure_ascii=False)


def _cats_concerned(table: str, row_id: int, before: Row | None, after: Row | None) -> set[int]:
    """The cats in whose own history a changed row appears."""
    if table == "cats":
        return {row_id}
    return {row["cat_id"] for row in (before, after) if row and "cat_id" in row}


def log(record: Record, action: Action, subject: str, by: Person) -> int:
    """Add a line to the history. With no rows under it, it cannot be undone."""
    return record.insert("changes", at=now(), tapped_at=by.tapped_at, person_id=by.id, action=action, subject=subject)


@contextmanager
def changing(record: Record, action: Action, by: Person, subject: str = "") -> Iterator[Change]:
    with record.transaction():
        change = Change(record, action, subject, by)
        yield change
        # What an action was, and about whom, may be clear only at its end.
        record.run("UPDATE changes SET action = ?, subject = ? WHERE id = ?", change.action, change.subject, change.id)


def mark(record: Record) -> int:
    """A number that grows with every changed row."""
    return record.value("SELECT coalesce(max(id), 0) FROM change_rows")


def changed_sightings(record: Record, earlier_mark: int) -> set[int]:
    return set(record.column(f"SELECT row_id {SIGHTINGS_SINCE}", earlier_mark))


def labels_since(record: Record, earlier_mark: int, *, corrected: bool = False) -> int:
    """How many sightings have gained, changed or lost their cat; or only those that were taken for another first."""
    among = (
        "AND row_id IN (SELECT id FROM sightings WHERE cat_id NOT NULL AND not_cat_id NOT NULL)" if corrected else ""
    )
    return record.value(
        f"""SELECT count(DISTINCT row_id) {SIGHTINGS_SINCE} {among}
           AND json_extract(before, '$.cat_id') IS NOT json_extract(after, '$.cat_id')""",
        earlier_mark,
    )
