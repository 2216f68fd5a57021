"""Format 1 kept a visit's label, flag, note, question and answer on each sighting. Format 2 gives them to the visit.

The history is rewritten to match, so that earlier actions can still be undone.
"""

import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]
SAID = ("flag", "note", "asked", "reply")
MOVED = ("visit", *SAID)


@dataclass
class OldSighting:
    """A sighting as it is now or, if it was removed, as it last was."""

    columns: Row
    written_by: dict[str, int] = field(default_factory=dict)  # for each of SAID, the last change that edited it

    @property
    def waiting(self) -> bool:
        return self.columns.get("reply") is None and bool(self.columns.get("asked") or self.columns.get("flag"))


def convert(record: sqlite3.Connection) -> None:
    sightings = _all_sightings(record)
    visit_of = {}
    for label, ids in _visits(sightings):
        visit_id = record.execute("INSERT INTO visits (label) VALUES (?)", [label]).lastrowid or 0
        visit_of.update(dict.fromkeys(ids, visit_id))
        _write_conversation(record, visit_id, [sightings[sighting_id] for sighting_id in ids])
    record.executemany("UPDATE sightings SET visit_id = ?2 WHERE id = ?1", visit_of.items())
    _rewrite_history(record, visit_of)
    record.execute("DROP INDEX sightings_for_curators")
    for column in MOVED:
        record.execute(f"ALTER TABLE sightings DROP COLUMN {column}")


def _history(record: sqlite3.Connection) -> list[sqlite3.Row]:
    return record.execute("SELECT * FROM change_rows WHERE table_name = 'sightings' ORDER BY id").fetchall()


def _all_sightings(record: sqlite3.Connection) -> dict[int, OldSighting]:
    sightings: dict[int, OldSighting] = defaultdict(lambda: OldSighting({}))
    for row in _history(record):
        before, after = json.loads(row["before"] or "null"), json.loads(row["after"] or "null")
        sighting = sightings[row["row_id"]]
        sighting.columns = after or before or {}
        for column in SAID:
            if before and after and before.get(column) != after.get(column):
                sighting.written_by[column] = row["change_id"]
    for row in record.execute("SELECT * FROM sightings"):
        sightings[row["id"]].columns = dict(row)
    return sightings


def _visits(sightings: dict[int, OldSighting]) -> list[tuple[str | None, list[int]]]:
    """Each visit's label and sightings. A label such as "1" holds only within one colony, sender and cat."""
    visits: dict[object, tuple[str | None, list[int]]] = {}
    for sighting_id in sorted(sightings):
        columns = sightings[sighting_id].columns
        label = columns.get("visit")
        scope = [columns.get(column) for column in ("colony_id", "person_id", "cat_id")]
        _, ids = visits.setdefault((label, *scope) if label else sighting_id, (label, []))
        ids.append(sighting_id)
    return list(visits.values())


def _write_conversation(record: sqlite3.Connection, visit_id: int, sightings: list[OldSighting]) -> None:
    """What was answered comes first, then the answers, then what still waits. So the visit waits if any photo did."""
    settled = [sighting for sighting in sightings if not sighting.waiting]
    waiting = [sighting for sighting in sightings if sighting.waiting]
    for group, columns in ((settled, ("flag", "asked", "note")), (settled, ("reply",)), (waiting, SAID)):
        written = []
        for sighting in group:
            for column in columns:
                message = _message(sighting.columns, column)
                if message and message not in written:
                    written.append(message)
                    _insert_message(record, {"visit_id": visit_id} | message, sighting, column)


def _message(columns: Row, column: str) -> Row | None:
    """What one column of a sighting becomes. The note of a sighting that was asked about is the question's text."""
    if column == "flag" and columns.get("flag"):
        return {"kind": "flag", "flag": columns["flag"]}
    if column == "asked" and columns.get("asked"):
        return {"kind": "question", "text": columns.get("note")}
    if column == "note" and columns.get("note") and not columns.get("asked"):
        return {"kind": "note", "text": columns["note"]}
    if column == "reply" and columns.get("reply") is not None:
        return {"kind": "answer", "text": columns["reply"] or None}
    return None


def _insert_message(record: sqlite3.Connection, message: Row, sighting: OldSighting, column: str) -> None:
    """The message takes its author and time from the action that wrote it, and undoing that action takes it back."""
    sql = "SELECT * FROM changes WHERE id = ? AND NOT undone"
    change = record.execute(sql, [sighting.written_by.get(column)]).fetchone()
    if change:
        message |= {"person_id": change["person_id"], "at": change["at"]}
    message = {name: value for name, value in message.items() if value is not None}
    sql = f"INSERT INTO messages ({', '.join(message)}) VALUES ({', '.join('?' for _ in message)})"
    message_id = record.execute(sql, list(message.values())).lastrowid
    if change:
        record.execute(
            "INSERT INTO change_rows (change_id, table_name, row_id, after) VALUES (?, 'messages', ?, ?)",
            [change["id"], message_id, json.dumps(message, ensure_ascii=False)],
        )


def _rewrite_history(record: sqlite3.Connection, visit_of: dict[int, int]) -> None:
    for row in _history(record):
        before = _rewritten(row["before"], visit_of[row["row_id"]])
        after = _rewritten(row["after"], visit_of[row["row_id"]])
        if before == after:
            record.execute("DELETE FROM change_rows WHERE id = ?", [row["id"]])
        else:
            record.execute("UPDATE change_rows SET before = ?, after = ? WHERE id = ?", [before, after, row["id"]])


def _rewritten(text: str | None, visit_id: int) -> str | None:
    if text is None:
        return None
    kept = {column: value for column, value in json.loads(text).items() if column not in MOVED}
    return json.dumps(kept | {"visit_id": visit_id}, ensure_ascii=False)
