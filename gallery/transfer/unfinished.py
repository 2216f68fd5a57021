"""A note in the record that an import is going, so that after a restart Nabi can say how far it came."""

from dataclasses import dataclass

from gallery.catalogue.cats import Cat, Cats
from gallery.store.entries import Action
from gallery.store.history import mark
from gallery.store.record import Record
from gallery.store.roles import Person

SETTING = "unfinished_import"


@dataclass(frozen=True)
class UnfinishedImport:
    added: int
    cats_made: list[Cat]


def note_start(record: Record, by: Person) -> None:
    record.set_setting(SETTING, {"mark": mark(record), "person_id": by.id})


def note_end(record: Record) -> None:
    record.set_setting(SETTING, None)


def unfinished_import(record: Record, cats: Cats) -> UnfinishedImport | None:
    """What it stored is read from the history, which is exact however the server stopped."""
    start = record.setting(SETTING)
    if start is None:
        return None
    change_id = record.value(
        """SELECT min(change_id) FROM change_rows r JOIN changes c ON c.id = change_id
           WHERE r.id > ? AND action = ? AND person_id IS ?""",
        start["mark"],
        Action.IMPORT,
        start["person_id"],
    )
    sql = "SELECT row_id FROM change_rows WHERE change_id = ? AND +table_name = ? AND before IS NULL"
    made = cats.by_id(record.column(sql, change_id, "cats"))
    return UnfinishedImport(len(record.column(sql, change_id, "sightings")), list(made.values()))
