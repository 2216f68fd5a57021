"""The one undo: put a change's rows back, unless they have changed since or newer rows need them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.changes import Change, Row, changing, log
from gallery.store.history.entries import Action, Entry, entries_by_id
from gallery.store.history.schema import DISPENSABLE, UNDOABLE, UNIQUE, links_from, pointing_at
from gallery.store.record import LISTED, Record, listed
from gallery.store.roles import Person
from reid_core.errors import NabiError

CATS_IN_ONE_STEP = 2  # a correction or a merge concerns two; an undo that reaches more is asked about
Place = tuple[str, int]  # a table, and a row's id in it


class UndoBlocked(NabiError):
    def __init__(self, later: list[Entry]) -> None:
        super().__init__(
            "Nothing was changed: later actions depend on this one, so undo them first ({later}).",
            later=", ".join(f"#{entry.id}" for entry in later),
        )
        self.later = later


@dataclass
class Step:
    """A row as it was before a whole change and as that change left it."""

    before: Row | None
    after: Row | None
    interrupted: bool = False  # another change wrote to the row in between, as can happen during an import


def undo(record: Record, change_id: int, by: Person) -> Change:
    """Undo a change. The undo is a change too, and undoing it is a redo."""
    with changing(record, Action.UNDO, by.having_seen(None)) as change:  # `_obstacles` is the stricter check
        entry = next(iter(entries_by_id(record, [change_id])), None)
        if entry is None or not entry.undoable:
            raise NabiError("That action cannot be undone, or has been undone already.")
        by.require_owner(entry.person_id)
        change.subject = entry.original.subject
        steps = _without_moot(change, _steps(record, change_id))
        if blocked := set(_obstacles(change, steps)):
            raise UndoBlocked(_blame(record, change_id, blocked))
        _ask_if_wide(change, entry, steps)
        _play_back(change, steps)
        if change.id is None:  # all that it had left went with a cat that is gone
            change.id = log(record, change.action, change.subject, by)
        change.concerns(_cats_of(record, change_id))
        record.run("UPDATE changes SET undoes = ? WHERE id = ?", change_id, change.id)
        _flip_undone(record, change_id)
    return change


def _steps(record: Record, change_id: int) -> dict[Place, Step]:
    steps: dict[Place, Step] = {}
    for row in record.run("SELECT * FROM change_rows WHERE change_id = ? ORDER BY id", change_id):
        before = json.loads(row["before"] or "null")
        step = steps.setdefault((row["table_name"], row["row_id"]), Step(before, before))
        if step.after != before:
            step.interrupted = True
        step.after = json.loads(row["after"] or "null")
    return {place: step for place, step in steps.items() if step.before != step.after}


def _without_moot(change: Change, steps: dict[Place, Step]) -> dict[Place, Step]:
    """Leave out dispensable rows that are gone already, or that would come back to a cat that is gone."""
    kept = {}
    for (table, row_id), step in steps.items():
        if table in DISPENSABLE and change.read(table, row_id) is None:
            lost = _lost_parents(change, table, step.before or {})
            if step.after is not None or any(parent not in steps for parent in lost):
                continue
        kept[table, row_id] = step
    return kept


def _cats_of(record: Record, change_id: int) -> list[int]:
    return record.column("SELECT cat_id FROM change_cats WHERE change_id = ?", change_id)


def _ask_if_wide(change: Change, entry: Entry, steps: dict[Place, Step]) -> None:
    cats = len(_cats_of(change.record, entry.id))
    is_wide = cats > CATS_IN_ONE_STEP or entry.original.action in (Action.IMPORT, Action.DELIVERY)
    if is_wide and Consent.WIDE_UNDO not in change.by.agreed:
        raise Unconfirmed(
            "This changes all that the action touched (cats: {cats}, sightings: {sightings}).",
            Consent.WIDE_UNDO,
            cats=cats,
            sightings=sum(table == "sightings" for table, _ in steps),
        )


def _play_back(change: Change, steps: dict[Place, Step]) -> None:
    # Rows are removed first, so that a name that comes back finds its place free.
    for (table, row_id), step in steps.items():
        if step.before is None:
            change.delete(table, row_id)
    for (table, row_id), step in steps.items():
        if step.before is None:
            continue
        if step.after is None:
            change.insert(table, id=row_id, **step.before)
        else:
            emptied = dict.fromkeys(step.after)  # columns that `before` lacks were empty then
            change.update(table, row_id, **emptied | step.before)


def _flip_undone(record: Record, change_id: int) -> None:
    """Undoing an undo puts the first change in force again, and so on down the chain."""
    link: int | None = change_id
    while link is not None:
        link = record.value("UPDATE changes SET undone = NOT undone WHERE id = ? RETURNING undoes", link)


def _obstacles(change: Change, steps: dict[Place, Step]) -> Iterator[Place]:
    """Rows whose present state stands in the way."""
    for (table, row_id), step in steps.items():
        if step.interrupted or change.read(table, row_id) != step.after:
            yield table, row_id
        if step.before is None:
            needed = _users(change, table, row_id)
        else:
            _refuse_if_purged(change.record, step.before)
            needed = [*_lost_parents(change, table, step.before), *_rivals(change.record, table, step.before)]
        yield from (place for place in needed if place not in steps)


def _users(change: Change, table: str, row_id: int) -> list[Place]:
    """Rows that point at one that is to go."""
    return [(link.table, user) for link in pointing_at(table) for user in change.rows_with(link, row_id)]


def _lost_parents(change: Change, table: str, row: Row) -> list[Place]:
    """Rows that one that is to come back points at, and that are gone."""
    parents = [(link.parent, row[link.column]) for link in links_from(table) if link.column in row]
    return [parent for parent in parents if change.read(*parent) is None]


def _rivals(record: Record, table: str, row: Row) -> list[Place]:
    """Rows that hold a unique value of one that is to come back."""
    if table not in UNIQUE:
        return []
    condition = " AND ".join(f"{column} = ?" for column in UNIQUE[table])
    values = [row[column] for column in UNIQUE[table]]
    return [(table, rival) for rival in record.column(f"SELECT id FROM {table} WHERE {condition}", *values)]


def _refuse_if_purged(record: Record, row: Row) -> None:
    if "photo" in row and not record.one("SELECT 1 FROM photos WHERE sha = ?", row["photo"]):
        raise NabiError("That action cannot be undone, because its photos were purged.")


def _blame(record: Record, change_id: int, places: set[Place]) -> list[Entry]:
    """The latest changes in force on these rows. Undos are named only where no other action is to blame."""
    ids = _latest_changes(record, change_id, places, undos=False)
    ids = ids or _latest_changes(record, change_id, places, undos=True)
    return entries_by_id(record, ids)


def _latest_changes(record: Record, change_id: int, places: set[Place], *, undos: bool) -> set[int]:
    sql = f"""SELECT max(change_id) FROM change_rows JOIN changes c ON c.id = change_id
              WHERE table_name = ? AND row_id IN {LISTED} AND change_id != ? AND NOT undone AND (undoes NOT NULL) = ?
              GROUP BY row_id"""
    ids: set[int] = set()
    for table in UNDOABLE:
        rows = [row_id for place_table, row_id in places if place_table == table]
        ids.update(record.column(sql, table, listed(rows), change_id, undos))
    return ids
