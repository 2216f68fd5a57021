"""Erasing a text that should never have been typed, such as an address, from the record and its history."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from gallery.importing.choices import forget_choices_with
from gallery.maintenance.erasures import Erasure, note_erasure
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.changes import log
from gallery.store.history.entries import Action
from gallery.store.names import GAP, INVISIBLE, name_key
from gallery.store.record import LISTED, Record, listed
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError

FEWEST_LETTERS = 2
# The columns that hold what people typed. A row's `key` follows its `name`.
TYPED = {
    "cats": ("name", "coat", "microchip", "notes"),
    "names": ("name",),
    "colonies": ("name",),
    "people": ("name",),
    "join_requests": ("name",),
    "messages": ("text",),
    "events": ("note",),
    "visits": ("label",),
    "cameras": ("folder",),
    "bad_files": ("name",),
    "changes": ("subject",),
}
PRESENT_NAMES = """
SELECT name FROM names UNION SELECT name FROM colonies UNION SELECT name FROM people WHERE NOT revoked"""
# Their subjects are numbers and settings that Nabi wrote, and reads again.
UNTYPED_SUBJECTS = (Action.PURGE, Action.ERASE, Action.MODEL, Action.SETTINGS)
Row = dict[str, Any]


@dataclass(frozen=True)
class Erased:
    places: int
    warnings: list[NabiError]


@dataclass(frozen=True)
class Rewrite:
    """One row that holds the text, and what it is to hold."""

    table: str
    key: Row
    values: Row
    since_line: int | None  # the history's line before which the row did not hold the text; None for a mere copy


def erase(record: Record, text: str, by: Person) -> Erased:
    """A row and its copies in the history change alike, so every action can still be undone."""
    by.require(Permission.MANAGE_DATA)
    pattern = _pattern(text)
    with record.transaction():
        _refuse_present_names(record, pattern)
        rewrites = [*_in_rows(record, pattern), *_in_history(record, pattern), *_in_receipts(record, pattern)]
        forget_choices_with(record, pattern)
        if rewrites:
            _ask_first(len(rewrites), by)
            for rewrite in rewrites:
                _apply(record, rewrite)
            line = log(record, Action.ERASE, str(len(rewrites)), by)
            first = min((rewrite.since_line for rewrite in rewrites if rewrite.since_line is not None), default=0)
            note_erasure(record, Erasure(first, line))
    # Also with no place left: the bytes of a deleted row linger, as do those of an erasure that was cut short.
    return Erased(len(rewrites), _wipe_unused_bytes(record))


def _pattern(text: str) -> re.Pattern[str]:
    """Finds the text in any letter case, and with any white space between its words."""
    words = unicodedata.normalize("NFC", text.translate(INVISIBLE)).split()
    if sum(letter.isalnum() for word in words for letter in word) < FEWEST_LETTERS:
        raise NabiError("The text to erase needs at least {limit} letters or digits.", limit=FEWEST_LETTERS)
    return re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)


def _refuse_present_names(record: Record, pattern: re.Pattern[str]) -> None:
    for name in record.column(PRESENT_NAMES):
        if pattern.search(name):
            raise NabiError(
                "“{name}” is the name of a cat, a colony or a person; rename it, or revoke the person, first.",
                name=name,
            )
    if any(map(pattern.search, record.column("SELECT folder FROM cameras"))):
        raise NabiError("A camera's folder has that text in its path; remove the camera first.")


def _ask_first(places: int, by: Person) -> None:
    if Consent.ERASE not in by.agreed:
        raise Unconfirmed(
            "Places that hold this text: {n}. Erasing cannot be undone, and the next backup drops the older ones "
            "that hold it.",
            Consent.ERASE,
            n=places,
        )


def _new_values(table: str, row: Row, pattern: re.Pattern[str]) -> Row:
    """Of the columns that hold the text."""
    holding = [column for column in TYPED[table] if pattern.search(row.get(column) or "")]
    values = {column: pattern.sub(GAP, row[column]) for column in holding}
    if "name" in values and "key" in row:
        values["key"] = name_key(values["name"])
    return values


def _in_rows(record: Record, pattern: re.Pattern[str]) -> Iterator[Rewrite]:
    for table in TYPED:
        for row in map(dict, record.run(f"SELECT * FROM {table}")):
            if row.get("action") not in UNTYPED_SUBJECTS and (values := _new_values(table, row, pattern)):
                yield Rewrite(table, {"id": row["id"]}, values, _since_line(record, table, row["id"]))


def _since_line(record: Record, table: str, row_id: int) -> int | None:
    if table == "changes":
        return row_id
    has_history = record.one("SELECT 1 FROM change_rows WHERE table_name = ? AND row_id = ?", table, row_id)
    return None if has_history else 0


def _in_history(record: Record, pattern: re.Pattern[str]) -> Iterator[Rewrite]:
    for row in record.run(f"SELECT * FROM change_rows WHERE table_name IN {LISTED}", listed(TYPED)):
        sides = {}
        for side in ("before", "after"):
            state = json.loads(row[side] or "{}")
            if values := _new_values(row["table_name"], state, pattern):
                sides[side] = json.dumps(state | values, ensure_ascii=False)
        if sides:
            yield Rewrite("change_rows", {"id": row["id"]}, sides, row["change_id"])


def _in_receipts(record: Record, pattern: re.Pattern[str]) -> Iterator[Rewrite]:
    """A receipt stays, so that its action is still not done twice. Only the parts that hold the text are emptied."""
    for row in record.run("SELECT * FROM receipts"):
        reply = json.loads(row["reply"])
        emptied = {name: _nothing_like(part) for name, part in reply.items() if _shows(part, pattern)}
        if emptied:
            key = {"action_id": row["action_id"], "person_id": row["person_id"]}
            yield Rewrite("receipts", key, {"reply": json.dumps(reply | emptied)}, None)


def _shows(part: object, pattern: re.Pattern[str]) -> bool:
    """A part of a reply may be a sentence, a list of them, or an address."""
    if isinstance(part, list):
        return any(_shows(item, pattern) for item in part)
    return isinstance(part, str) and bool(pattern.search(part) or pattern.search(unquote_plus(part)))


def _nothing_like(part: object) -> list[str] | None:
    return [] if isinstance(part, list) else None


def _apply(record: Record, rewrite: Rewrite) -> None:
    columns = ", ".join(f"{column} = ?" for column in rewrite.values)
    condition = " AND ".join(f"{column} = ?" for column in rewrite.key)
    sql = f"UPDATE {rewrite.table} SET {columns} WHERE {condition}"
    record.run(sql, *rewrite.values.values(), *rewrite.key.values())


def _wipe_unused_bytes(record: Record) -> list[NabiError]:
    """SQLite leaves old text in free space and in its log. Returns a warning if a reader holds the log."""
    record.run("VACUUM main")
    is_busy = record.value("PRAGMA main.wal_checkpoint(TRUNCATE)")
    if is_busy:
        return [NabiError("The database was busy, so its file may still hold the text's bytes; erase it once more.")]
    return []
