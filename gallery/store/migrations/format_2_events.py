"""Format 1 kept a cat's status, neutering and vaccination in its own columns. Format 2 derives them from events.

The history is rewritten to match, so that earlier actions can still be undone.
"""

import json
import sqlite3
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Any

Row = dict[str, Any]
Fact = tuple[str, str | None]  # an event's kind and day
MOVED = ("neutered", "neutered_on", "vaccinated", "vaccinated_on", "status")
DENIALS = {"neutered": "intact", "vaccinated": "unvaccinated"}


@dataclass
class Events:
    """Each cat's events, as far as its history has been played."""

    ids: count = field(default_factory=lambda: count(1))
    now: dict[int, dict[Fact, Row]] = field(default_factory=dict)
    last_made: dict[tuple[int, Fact], Row] = field(default_factory=dict)

    def become(self, cat_id: int, columns: Row, at: str, person_id: int | None, *, is_undo: bool) -> dict[Fact, Row]:
        """An undo brings back the very event that was there before, so that the action before it can be undone too."""
        before = self.now.get(cat_id, {})
        for fact in _facts(columns):
            if fact not in before and not (is_undo and (cat_id, fact) in self.last_made):
                self.last_made[cat_id, fact] = _event(next(self.ids), cat_id, fact, at, person_id)
        self.now[cat_id] = {fact: self.last_made[cat_id, fact] for fact in _facts(columns)}
        return before


def convert(record: sqlite3.Connection) -> None:
    events = Events()
    history = """SELECT r.*, at, person_id, undoes FROM change_rows r JOIN changes c ON c.id = change_id
                 WHERE table_name = 'cats' ORDER BY r.id"""
    for row in record.execute(history).fetchall():
        cat_id, columns = row["row_id"], json.loads(row["after"] or "{}")
        before = events.become(cat_id, columns, row["at"], row["person_id"], is_undo=row["undoes"] is not None)
        _log(record, row["change_id"], before, events.now[cat_id])
        _drop_columns(record, row)
    for cat in record.execute("SELECT * FROM cats").fetchall():
        events.become(cat["id"], dict(cat), cat["added_at"], None, is_undo=False)
        for event in events.now[cat["id"]].values():
            blanks = ", ".join("?" for _ in event)
            record.execute(f"INSERT INTO events ({', '.join(event)}) VALUES ({blanks})", list(event.values()))
    # The ids of events that are only in the history must not be given again.
    record.execute("DELETE FROM sqlite_sequence WHERE name = 'events'")
    record.execute("INSERT INTO sqlite_sequence VALUES ('events', ?)", [next(events.ids) - 1])
    for column in MOVED:
        record.execute(f"ALTER TABLE cats DROP COLUMN {column}")


def _facts(columns: Row) -> list[Fact]:
    """Where a cat was both "not neutered" and neutered on some day, both are kept, and the day then counts."""
    facts: list[Fact] = []
    for name, denial in DENIALS.items():
        if columns.get(name) == "no":
            facts.append((denial, None))
        if columns.get(name) == "yes" or columns.get(f"{name}_on"):
            facts.append((name, columns.get(f"{name}_on")))
    if status := columns.get("status"):
        facts.append(("died" if status == "dead" else status, None))
    return facts


def _event(event_id: int, cat_id: int, fact: Fact, at: str, person_id: int | None) -> Row:
    kind, day = fact
    recorded_at = datetime.fromisoformat(at).astimezone().replace(tzinfo=None).isoformat()  # format 1 knew no zone
    columns = {"id": event_id, "cat_id": cat_id, "kind": kind, "day": day, "recorded_at": recorded_at}
    return {name: value for name, value in (columns | {"person_id": person_id}).items() if value is not None}


def _log(record: sqlite3.Connection, change_id: int, before: dict[Fact, Row], after: dict[Fact, Row]) -> None:
    for side, events, others in (("before", before, after), ("after", after, before)):
        for fact, event in events.items():
            if fact not in others:
                columns = {name: value for name, value in event.items() if name != "id"}
                record.execute(
                    f"INSERT INTO change_rows (change_id, table_name, row_id, {side}) VALUES (?, 'events', ?, ?)",
                    [change_id, event["id"], json.dumps(columns)],
                )


def _drop_columns(record: sqlite3.Connection, row: sqlite3.Row) -> None:
    before, after = _without_moved(row["before"]), _without_moved(row["after"])
    if before == after:
        record.execute("DELETE FROM change_rows WHERE id = ?", [row["id"]])
    else:
        record.execute("UPDATE change_rows SET before = ?, after = ? WHERE id = ?", [before, after, row["id"]])


def _without_moved(text: str | None) -> str | None:
    if text is None:
        return None
    return json.dumps(
        {name: value for name, value in json.loads(text).items() if name not in MOVED}, ensure_ascii=False
    )
