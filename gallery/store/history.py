"""Every change to cats, colonies and sightings stores its rows before and after; undo.py plays them back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gallery.store.record import Record, now
from gallery.store.roles import Person
from gallery.store.schema import Link

Row = dict[str, Any]
PAGE = 30
COMPUTED = {"id", "seen_at"}  # columns that SQLite fills in, which the history leaves out
# The + keeps SQLite on the index of ids, which skips all older rows.
SIGHTINGS_SINCE = "FROM change_rows WHERE id > ? AND +table_name = 'sightings'"


class Action(StrEnum):
    """What a line of the history says was done."""

    UPLOAD = "upload"
    IMPORT = "import"
    NAME = "name"
    CORRECT = "correct"
    NEW_CAT = "new_cat"
    SPLIT = "split"
    ANNOTATE = "annotate"
    ASK = "ask"
    REPLY = "reply"
    VOUCH = "vouch"
    REMOVE = "remove"
    REBOX = "rebox"
    EDIT = "edit"
    COVER = "cover"
    MERGE = "merge"
    TELL_APART = "tell_apart"
    DELETE = "delete"
    ADD_COLONY = "add_colony"
    RENAME_COLONY = "rename_colony"
    MERGE_COLONIES = "merge_colonies"
    UNDO = "undo"
    INVITE = "invite"
    ROLE = "role"
    REVOKE = "revoke"
    TOKEN = "token"
    PURGE = "purge"
    MODEL = "model"
    SETTINGS = "settings"


@dataclass(frozen=True)
class Entry:
    """One line of the history."""

    id: int
    at: str
    person_id: int | None
    person: str | None
    action: Action
    subject: str
    undone: bool
    undoable: bool


class Change:
    """One action in the making. Its `id` stays None until it alters a row."""

    def __init__(self, record: Record, action: Action, subject: str, by: Person) -> None:
        self.record = record
        self.action = action
        self.subject = subject
        self.by = by
        self.id: int | None = None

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
        if before is not None and any(before.get(name) != value for name, value in values.items()):
            columns = ", ".join(f"{name} = ?" for name in values)
            self.record.run(f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), row_id)
            self._log(table, row_id, before)

    def delete(self, table: str, row_id: int) -> None:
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
        for cat_id in _cats_concerned(table, row_id, before, after):
            self.record.run("INSERT OR IGNORE INTO change_cats VALUES (?, ?)", cat_id, self.id)


def _as_json(row: Row | None) -> str | None:
    return None if row is None else json.dumps(row, ensure_ascii=False)


def _cats_concerned(table: str, row_id: int, before: Row | None, after: Row | None) -> set[int]:
    """The cats in whose own history a changed row appears."""
    if table == "cats":
        return {row_id}
    return {row["cat_id"] for row in (before, after) if row and "cat_id" in row}


def log(record: Record, action: Action, subject: str, by: Person) -> int:
    """Add a line to the history. With no rows under it, it cannot be undone."""
    return record.insert("changes", at=now(), person_id=by.id, action=action, subject=subject)


@contextmanager
def changing(record: Record, action: Action, by: Person, subject: str = "") -> Iterator[Change]:
    with record.transaction():
        change = Change(record, action, subject, by)
        yield change
        # What an action was, and about whom, may be clear only at its end.
        record.run("UPDATE changes SET action = ?, subject = ? WHERE id = ?", change.action, change.subject, change.id)


def entries(
    record: Record, *, cat_id: int | None = None, person_id: int | None = None, page: int = 0, only: int | None = None
) -> list[Entry]:
    """The history of the gallery, a cat or a person, newest first."""
    filters = {
        "c.id IN (SELECT change_id FROM change_cats WHERE cat_id = ?)": cat_id,
        "c.person_id = ?": person_id,
        "c.id = ?": only,
    }
    given = {test: value for test, value in filters.items() if value is not None}
    rows = record.all(
        f"""SELECT c.id, at, person_id, p.name AS person, action, subject, undone,
            NOT undone AND EXISTS (SELECT 1 FROM change_rows WHERE change_id = c.id) AS undoable
            FROM changes c LEFT JOIN people p ON p.id = person_id
            WHERE {" AND ".join(given) or "TRUE"} ORDER BY c.id DESC LIMIT {PAGE} OFFSET ?""",
        *given.values(),
        page * PAGE,
    )
    return [_entry(dict(row)) for row in rows]


def _entry(columns: Row) -> Entry:
    columns["action"] = Action(columns["action"])
    return Entry(**columns)


def mark(record: Record) -> int:
    """A number that grows with every changed row."""
    return record.value("SELECT coalesce(max(id), 0) FROM change_rows")


def changed_sightings(record: Record, earlier_mark: int) -> set[int]:
    return set(record.column(f"SELECT row_id {SIGHTINGS_SINCE}", earlier_mark))


def labels_since(record: Record, earlier_mark: int) -> int:
    """How many sightings have gained, changed or lost their cat."""
    return record.value(
        f"""SELECT count(DISTINCT row_id) {SIGHTINGS_SINCE}
           AND json_extract(before, '$.cat_id') IS NOT json_extract(after, '$.cat_id')""",
        earlier_mark,
    )
