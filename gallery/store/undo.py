"""The one undo: put a change's rows back, unless they have changed since or newer rows need them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from gallery.store.history import Change, Entry, Row, changing, entries
from gallery.store.record import LISTED, Record, listed
from gallery.store.roles import Person
from reid_core.errors import NabiError

UNDOABLE = ("colonies", "cats", "names", "merged_cats", "distinct_pairs", "sightings")
UNIQUE = {"colonies": ("key",), "names": ("key",), "sightings": ("photo", "box")}
Place = tuple[str, int]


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
    interrupted: bool = False  # by another change, as can happen in the course of an import


def undo(record: Record, change_id: int, by: Person) -> Change:
    """Undo a change. The undo is a change too, and undoing it is a redo."""
    with changing(record, "undo", by) as change:
        entry = next(iter(entries(record, only=change_id)), None)
        if entry is None or not entry.undoable:
            raise NabiError("That action cannot be undone, or has been undone already.")
        by.require_owner(entry.person_id)
        change.subject = f"#{entry.id} {entry.subject}".strip()
        steps = _steps(record, change_id)
        if blocked := set(_obstacles(change, steps)):
            raise UndoBlocked(_blame(record, change_id, blocked) or _blame(record, change_id, blocked, "undoes"))
        # Removals go first, so that a name that comes back finds its place free.
        for (table, row_id), step in sorted(steps.items(), key=lambda item: item[1].before is not None):
            if step.before is None:
                change.delete(table, row_id)
            elif step.after is None:
                change.insert(table, id=row_id, **step.before)
            else:
                change.update(table, row_id, **dict.fromkeys(step.after) | step.before)
        record.run("UPDATE changes SET undoes = ? WHERE id = ?", change_id, change.id)
        link: int | None = change_id
        while link is not None:
            link = record.value("UPDATE changes SET undone = NOT undone WHERE id = ? RETURNING undoes", link)
    return change


def _steps(record: Record, change_id: int) -> dict[Place, Step]:
    steps: dict[Place, Step] = {}
    for row in record.run("SELECT * FROM change_rows WHERE change_id = ? ORDER BY id", change_id):
        before, after = (json.loads(row[side] or "null") for side in ("before", "after"))
        step = steps.setdefault((row["table_name"], row["row_id"]), Step(before, before))
        step.interrupted |= step.after != before
        step.after = after
    return {place: step for place, step in steps.items() if step.before != step.after}


def _obstacles(change: Change, steps: dict[Place, Step]) -> Iterator[Place]:
    """Rows whose present state stands in the way."""
    record = change.record
    links = [(t, key["from"], key["table"]) for t in UNDOABLE for key in record.all(f"PRAGMA foreign_key_list({t})")]
    exists = cache(lambda table, row_id: change.read(table, row_id) is not None)
    for (table, row_id), step in steps.items():
        if step.interrupted or change.read(table, row_id) != step.after:
            yield table, row_id
        if step.before is None:
            for child, column, parent in links:
                if parent == table:
                    users = record.column(f"SELECT id FROM {child} WHERE {column} = ?", row_id)
                    yield from ((child, user) for user in users if (child, user) not in steps)
            continue
        for child, column, parent in links:
            needed = step.before.get(column) if child == table else None
            if needed and parent == "photos" and not record.one("SELECT 1 FROM photos WHERE sha = ?", needed):
                raise NabiError("That action cannot be undone, because its photos were purged.")
            if needed and parent in UNDOABLE and (parent, needed) not in steps and not exists(parent, needed):
                yield parent, needed
        if columns := UNIQUE.get(table):
            test = " AND ".join(f"{column} = ?" for column in columns)
            holders = record.column(f"SELECT id FROM {table} WHERE {test}", *(step.before[c] for c in columns))
            yield from ((table, holder) for holder in holders if (table, holder) not in steps)


def _blame(record: Record, change_id: int, places: set[Place], kind: str = "undoes IS NULL") -> list[Entry]:
    """The latest changes in force on these rows."""
    ids: set[int] = set()
    for table in UNDOABLE:
        ids.update(
            record.column(
                f"""SELECT max(change_id) FROM change_rows JOIN changes c ON c.id = change_id
                    WHERE table_name = ? AND row_id IN {LISTED} AND change_id != ? AND NOT undone AND {kind}
                    GROUP BY row_id""",
                table,
                listed(row_id for place, row_id in places if place == table),
                change_id,
            )
        )
    return [entry for later in sorted(ids, reverse=True)[:20] for entry in entries(record, only=later)]
