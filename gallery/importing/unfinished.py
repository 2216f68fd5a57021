"""A note in the record that an import is going, so that after a restart Nabi can say how far it came, and go on."""

from dataclasses import dataclass
from typing import Any

from gallery.catalogue.cats import Cat, Cats
from gallery.importing.applying import rows_added
from gallery.store.history.changes import mark
from gallery.store.history.entries import Action
from gallery.store.record import Record
from gallery.store.roles import Person

SETTING = "unfinished_import"


@dataclass(frozen=True)
class UnfinishedImport:
    added: int
    cats_made: list[Cat]
    plan_id: str


def begin_or_go_on(record: Record, by: Person, plan_id: str) -> int | None:
    """Returns the change of the part that was stored before an interruption."""
    if not is_unfinished(record, plan_id):
        note_start(record, by, plan_id)
    return _change_of(record, record.setting(SETTING))


def note_start(record: Record, by: Person, plan_id: str = "") -> None:
    record.set_setting(SETTING, {"mark": mark(record), "person_id": by.id, "plan": plan_id})


def is_unfinished(record: Record, plan_id: str) -> bool:
    return (record.setting(SETTING) or {}).get("plan") == plan_id


def note_end(record: Record) -> None:
    record.set_setting(SETTING, None)


def unfinished_import(record: Record, cats: Cats) -> UnfinishedImport | None:
    """What it stored is read from the history, which is exact however the server stopped."""
    start = record.setting(SETTING)
    if start is None:
        return None
    change_id = _change_of(record, start)
    made = cats.by_id(rows_added(record, change_id, "cats"))
    added = len(rows_added(record, change_id, "sightings"))
    return UnfinishedImport(added, list(made.values()), start.get("plan", ""))


def _change_of(record: Record, start: dict[str, Any]) -> int | None:
    return record.value(
        """SELECT min(change_id) FROM change_rows r JOIN changes c ON c.id = change_id
           WHERE r.id > ? AND action = ? AND person_id IS ?""",
        start["mark"],
        Action.IMPORT,
        start["person_id"],
    )
