"""A note in the record that an import is going, so that after a restart Nabi can say how far it came, and go on."""

from dataclasses import dataclass
from typing import Any

from gallery.catalogue.cats import Cat, Cats
from gallery.store.history.changes import mark
from gallery.store.history.entries import Action
from gallery.store.record import Record
from gallery.store.roles import Person
from gallery.transfer.namesakes import SAME_AS_CAT
from gallery.transfer.planned_cats import PlannedCat
from gallery.transfer.planning import Plan

SETTING = "unfinished_import"


@dataclass(frozen=True)
class UnfinishedImport:
    added: int
    cats_made: list[Cat]
    plan_id: str


@dataclass(frozen=True)
class Approved:
    """A plan that a person has seen, which the import runs as it is."""

    plan: Plan
    change_id: int | None  # of the part that was stored before an interruption, so that one undo takes all
    cats_made: list[int]  # by that part


def approve(record: Record, by: Person, plan_id: str, plan: Plan) -> Approved:
    if not is_unfinished(record, plan_id):
        note_start(record, by, plan_id)
    start = record.setting(SETTING)
    return Approved(plan, _change_of(record, start), list(start.get("made", {}).values()))


def note_start(record: Record, by: Person, plan_id: str = "") -> None:
    record.set_setting(SETTING, {"mark": mark(record), "person_id": by.id, "plan": plan_id})


def note_cat_made(record: Record, planned: PlannedCat, cat_id: int) -> None:
    """Call this in the transaction that makes the cat. A cat with no photo has nothing else to be known again by."""
    start = record.setting(SETTING)
    record.set_setting(SETTING, start | {"made": start.get("made", {}) | {planned.founder: cat_id}})


def is_unfinished(record: Record, plan_id: str) -> bool:
    return (record.setting(SETTING) or {}).get("plan") == plan_id


def answers_so_far(record: Record, plan_id: str) -> dict[str, str]:
    """As `Decisions.namesakes`: the rows whose cat this import has made are that cat."""
    start = record.setting(SETTING) or {}
    made = start.get("made", {}) if start.get("plan") == plan_id else {}
    return {key: f"{SAME_AS_CAT}{cat_id}" for key, cat_id in made.items()}


def note_end(record: Record) -> None:
    record.set_setting(SETTING, None)


def unfinished_import(record: Record, cats: Cats) -> UnfinishedImport | None:
    """What it stored is read from the history, which is exact however the server stopped."""
    start = record.setting(SETTING)
    if start is None:
        return None
    change_id = _change_of(record, start)
    sql = "SELECT row_id FROM change_rows WHERE change_id = ? AND +table_name = ? AND before IS NULL"
    made = cats.by_id(record.column(sql, change_id, "cats"))
    added = len(record.column(sql, change_id, "sightings"))
    return UnfinishedImport(added, list(made.values()), start.get("plan", ""))


def _change_of(record: Record, start: dict[str, Any]) -> int | None:
    return record.value(
        """SELECT min(change_id) FROM change_rows r JOIN changes c ON c.id = change_id
           WHERE r.id > ? AND action = ? AND person_id IS ?""",
        start["mark"],
        Action.IMPORT,
        start["person_id"],
    )
