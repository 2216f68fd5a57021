"""Cats and their names: adding one, and reading one, a few or a filtered list."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from gallery.catalogue.details import GONE, Details, Status, YesNo
from gallery.store.history import Change
from gallery.store.names import name_key, tidy_name
from gallery.store.record import LISTED, Record, listed, now, sql_list
from reid_core.errors import NabiError

RECENT_DAYS = 30
# Pieces of SQL about the cat that a query calls c.
LAST_SEEN = "(SELECT max(seen_at) FROM sightings WHERE cat_id = c.id)"
FIRST_SEEN = "(SELECT min(seen_at) FROM sightings WHERE cat_id = c.id)"
IS_GONE = f"coalesce(c.status, '') IN {sql_list(GONE)}"
IS_NEUTERED = f"c.neutered IS '{YesNo.YES}'"
SELECT = f"""
SELECT c.*, o.name AS colony, {LAST_SEEN} AS last_seen,
    (SELECT count(*) FROM sightings WHERE cat_id = c.id) AS sightings,
    (SELECT json_group_array(name) FROM names WHERE cat_id = c.id AND name != c.name) AS other_names,
    coalesce((SELECT id FROM sightings WHERE id = c.cover_id AND cat_id = c.id),
             (SELECT min(id) FROM sightings WHERE cat_id = c.id)) AS cover
FROM cats c LEFT JOIN colonies o ON o.id = c.colony_id"""


class Show(StrEnum):
    """The questions that caretakers ask."""

    ALL = "all"
    NOT_NEUTERED = "not_neutered"
    NOT_SEEN = "not_seen"
    NEW = "new"
    MISSING = "missing"
    GONE = "gone"


CONDITIONS = {
    Show.ALL: "TRUE",
    Show.NOT_NEUTERED: f"NOT {IS_NEUTERED} AND NOT {IS_GONE}",
    Show.NOT_SEEN: f"coalesce({LAST_SEEN}, '') < date('now', 'localtime', '-{RECENT_DAYS} days') AND NOT {IS_GONE}",
    Show.NEW: f"coalesce({FIRST_SEEN}, added_at) >= date('now', '-{RECENT_DAYS} days')",
    Show.MISSING: f"status = '{Status.MISSING}'",
    Show.GONE: IS_GONE,
}


@dataclass(frozen=True)
class Cat:
    id: int
    name: str
    other_names: list[str]
    colony_id: int | None
    colony: str | None
    cover: int | None  # a sighting
    sightings: int
    last_seen: str | None
    details: Details


@dataclass(frozen=True)
class Whereabouts:
    """What a search needs to know of a cat."""

    id: int
    colony_id: int | None
    gone: bool


@dataclass(frozen=True)
class Listing:
    cats: list[Cat]
    total: int


class NameTaken(NabiError):
    def __init__(self, name: str) -> None:
        super().__init__("A cat is already called “{name}”; choose that cat, or another name.", name=name)


class Cats:
    def __init__(self, record: Record) -> None:
        self.record = record

    def survivor(self, cat_id: int) -> int | None:
        """The cat that an id means today, after any merges."""
        sql = "SELECT id FROM cats WHERE id = ?1 UNION ALL SELECT cat_id FROM merged_cats WHERE id = ?1"
        return self.record.value(sql, cat_id)

    def get(self, cat_id: int) -> Cat:
        row = self.record.one(f"{SELECT} WHERE c.id = ?", self.survivor(cat_id))
        if row is None:
            raise NabiError("That cat has been deleted.")
        return _cat(row)

    def by_id(self, ids: Iterable[int]) -> dict[int, Cat]:
        return {row["id"]: _cat(row) for row in self.record.all(f"{SELECT} WHERE c.id IN {LISTED}", listed(ids))}

    def find(self, name: str) -> int | None:
        """The cat with this name, or with this as one of its other names."""
        return self.record.value("SELECT cat_id FROM names WHERE key = ?", name_key(name))

    def add(self, change: Change, name: str, colony_id: int | None) -> int:
        cat_id = change.insert("cats", name=tidy_name(name), colony_id=colony_id, added_at=now())
        self.add_name(change, cat_id, name)
        return cat_id

    def add_name(self, change: Change, cat_id: int, name: str) -> None:
        holder = self.find(name)
        if holder is None:
            change.insert("names", cat_id=cat_id, name=tidy_name(name), key=name_key(name))
        elif holder != cat_id:
            raise NameTaken(name)

    def count(self) -> int:
        return self.record.value("SELECT count(*) FROM cats")

    def whereabouts(self) -> list[Whereabouts]:
        rows = self.record.all(f"SELECT id, colony_id, {IS_GONE} FROM cats c")
        return [Whereabouts(cat_id, colony_id, bool(gone)) for cat_id, colony_id, gone in rows]

    def seen_together(self, cat_id: int, other_id: int) -> bool:
        """Whether one photo shows both."""
        # CROSS JOIN and + make SQLite walk the first cat's photos, and not every pair of the two cats' sightings.
        sql = "SELECT 1 FROM sightings a CROSS JOIN sightings b USING (photo) WHERE a.cat_id = ? AND +b.cat_id = ?"
        return self.record.one(sql, cat_id, other_id) is not None

    def search(
        self, text: str = "", colony: int | None = None, show: Show = Show.ALL, page: int = 0, size: int | None = None
    ) -> Listing:
        """Cats by any of their names, coat or microchip. Without a `size`, one page holds them all."""
        ids = self.record.column(
            f"""SELECT id FROM cats c
                WHERE {CONDITIONS[show]}
                AND (?1 IS NULL OR colony_id = ?1)
                AND (?2 = ''
                     OR id IN (SELECT cat_id FROM names WHERE instr(key, ?2))
                     OR instr(lower(coat), ?2)
                     OR instr(lower(microchip), ?2))
                ORDER BY name COLLATE NOCASE""",
            colony,
            name_key(text),
        )
        shown = ids if size is None else ids[page * size : (page + 1) * size]
        cats = self.by_id(shown)
        return Listing([cats[cat_id] for cat_id in shown if cat_id in cats], len(ids))


def _cat(row: sqlite3.Row) -> Cat:
    return Cat(
        id=row["id"],
        name=row["name"],
        other_names=json.loads(row["other_names"]),
        colony_id=row["colony_id"],
        colony=row["colony"],
        cover=row["cover"],
        sightings=row["sightings"],
        last_seen=row["last_seen"],
        details=Details.from_row(dict(row)),
    )
