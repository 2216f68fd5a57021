"""Reading the history: who did what, line by line."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from gallery.store.record import LISTED, Record, listed

PAGE = 30
SELECT = """
SELECT c.*, p.name AS person, NOT undone AND EXISTS (SELECT 1 FROM change_rows WHERE change_id = c.id) AS undoable
FROM changes c LEFT JOIN people p ON p.id = person_id"""


class Action(StrEnum):
    """What a line of the history says was done."""

    UPLOAD = "upload"
    IMPORT = "import"
    DELIVERY = "delivery"
    NAME = "name"
    CORRECT = "correct"
    NEW_CAT = "new_cat"
    SPLIT = "split"
    ANNOTATE = "annotate"
    ASK = "ask"
    REPLY = "reply"
    TELL = "tell"
    TAKE_APART = "take_apart"
    SORT = "sort"
    SIFT = "sift"
    VOUCH = "vouch"
    REMOVE = "remove"
    REBOX = "rebox"
    EDIT = "edit"
    EVENT = "event"
    CORRECT_EVENT = "correct_event"
    REMOVE_EVENT = "remove_event"
    COVER = "cover"
    MERGE = "merge"
    TELL_APART = "tell_apart"
    DELETE = "delete"
    ADD_COLONY = "add_colony"
    RENAME_COLONY = "rename_colony"
    MERGE_COLONIES = "merge_colonies"
    ADD_CAMERA = "add_camera"
    REMOVE_CAMERA = "remove_camera"
    UNDO = "undo"
    INVITE = "invite"
    ROLE = "role"
    REVOKE = "revoke"
    TOKEN = "token"
    PURGE = "purge"
    ERASE = "erase"
    MODEL = "model"
    SETTINGS = "settings"


WITH_FIELDS = (Action.EDIT, Action.ANNOTATE, Action.EVENT, Action.CORRECT_EVENT, Action.REMOVE_EVENT)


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
    fields: list[str]  # of an edit: the columns that it changed, and each kind of event as event_KIND
    undoes: "Entry | None"

    @property
    def original(self) -> "Entry":
        """The action that a chain of undos is about."""
        return self.undoes.original if self.undoes else self

    @property
    def takes_back(self) -> bool:
        """True for an undo, and false for an action or for its redo."""
        return self.undoes is not None and not self.undoes.takes_back


def entries(record: Record, *, cat_id: int | None = None, person_id: int | None = None, page: int = 0) -> list[Entry]:
    """The history of the gallery, a cat or a person, newest first."""
    filters = {"c.id IN (SELECT change_id FROM change_cats WHERE cat_id = ?)": cat_id, "c.person_id = ?": person_id}
    given = {condition: value for condition, value in filters.items() if value is not None}
    where = " AND ".join(given) or "TRUE"
    rows = record.all(f"{SELECT} WHERE {where} ORDER BY c.id DESC LIMIT {PAGE} OFFSET ?", *given.values(), page * PAGE)
    return [_entry(record, row) for row in rows]


def entries_by_id(record: Record, ids: Iterable[int]) -> list[Entry]:
    """Newest first, and at most a page of them."""
    rows = record.all(f"{SELECT} WHERE c.id IN {LISTED} ORDER BY c.id DESC LIMIT {PAGE}", listed(ids))
    return [_entry(record, row) for row in rows]


def _entry(record: Record, row: sqlite3.Row) -> Entry:
    action = Action(row["action"])
    return Entry(
        id=row["id"],
        at=row["at"],
        person_id=row["person_id"],
        person=row["person"],
        action=action,
        subject=row["subject"],
        undone=bool(row["undone"]),
        undoable=bool(row["undoable"]),
        fields=_fields(record, row["id"]) if action in WITH_FIELDS else [],
        undoes=entries_by_id(record, [row["undoes"]])[0] if row["undoes"] else None,
    )


def _fields(record: Record, change_id: int) -> list[str]:
    fields = []
    for row in record.all("SELECT * FROM change_rows WHERE change_id = ? ORDER BY id", change_id):
        before, after = json.loads(row["before"] or "{}"), json.loads(row["after"] or "{}")
        if row["table_name"] in ("cats", "sightings"):
            fields += [column for column in before | after if before.get(column) != after.get(column)]
        elif row["table_name"] == "events":
            fields.append(f"event_{(after or before)['kind']}")
        elif row["table_name"] == "names":
            fields.append("other_names")
    if "name" in fields:  # a cat's own name has a row in `names` too
        fields = [field for field in fields if field != "other_names"]
    return list(dict.fromkeys(fields))
