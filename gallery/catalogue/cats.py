"""Cats and their names: adding one, and reading one, a few or a filtered list."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from itertools import count

from gallery.catalogue.care.account import Care, Neutering, details_of
from gallery.catalogue.care.events import DEPARTURES, IN_THE_STREET, EventKind
from gallery.catalogue.care.reading import MAY_BE_DISPUTED, accounts_of
from gallery.catalogue.covers import COVER
from gallery.catalogue.details import Details, Status
from gallery.catalogue.visits.messages import open_injuries
from gallery.store.clock import Clock
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.changes import Change
from gallery.store.history.schema import pointing_at
from gallery.store.names import name_key, search_key, tidy_name
from gallery.store.record import LISTED, Record, listed, now, sql_list
from gallery.store.roles import Person
from reid_core.errors import NabiError
from reid_core.findings import NO_COLONY

RECENT_DAYS = 30
REGULAR_DAYS = 90
# Pieces of SQL about the cat that a query calls c.
LAST_SEEN = f"""nullif(max(
    coalesce((SELECT max(seen_at) FROM sightings WHERE cat_id = c.id), ''),
    coalesce((SELECT max(day) FROM events WHERE cat_id = c.id AND kind IN {sql_list(IN_THE_STREET)}), '')), '')"""
FIRST_SEEN = "(SELECT min(coalesce(seen_at, '')) FROM sightings WHERE cat_id = c.id)"
HAS_PHOTO = "EXISTS (SELECT 1 FROM sightings WHERE cat_id = c.id)"
DESCRIPTION = "coalesce(coat, '') || ' ' || coalesce(notes, '')"
NAMESAKES = """FROM names own JOIN names same USING (key)
    JOIN cats twin ON twin.id = same.cat_id AND twin.name = same.name
    WHERE own.cat_id = c.id AND own.name = c.name AND twin.id != c.id"""
NAMESAKES_COLONIES = f"(SELECT json_group_array(twin.colony_id) {NAMESAKES}) AS namesakes_colonies"
SELECT = f"""
SELECT c.*, o.name AS colony, {LAST_SEEN} AS last_seen,
    (SELECT count(*) FROM sightings WHERE cat_id = c.id) AS sightings,
    (SELECT json_group_array(name) FROM names WHERE cat_id = c.id AND name != c.name) AS other_names,
    {NAMESAKES_COLONIES}, {COVER} AS cover
FROM cats c LEFT JOIN colonies o ON o.id = c.colony_id"""


class Show(StrEnum):
    """The questions that caretakers ask."""

    ALL = "all"
    IN_THE_STREET = "in_the_street"
    NOT_NEUTERED = "not_neutered"
    CHECK_EAR = "check_ear"
    NOT_SEEN = "not_seen"
    NEW = "new"
    NO_PHOTO = "no_photo"
    MISSING = "missing"
    GONE = "gone"


BY_SIGHTINGS = {
    Show.NOT_SEEN: f"coalesce({LAST_SEEN}, '') < recently",
    # An undated photo may be years old, so one such is enough for a cat not to count as new.
    Show.NEW: f"added_at >= recently AND {FIRST_SEEN} >= recently",
    Show.NO_PHOTO: f"NOT {HAS_PHOTO}",
}
BY_CARE: dict[Show, Callable[[Care], bool]] = {
    Show.NOT_NEUTERED: lambda care: care.is_to_neuter,
    Show.CHECK_EAR: lambda care: care.neutering == Neutering.PROBABLY and not care.gone,
    Show.MISSING: lambda care: care.status == Status.MISSING,
    Show.GONE: lambda care: care.gone,
}
WITHOUT_THE_GONE = (Show.IN_THE_STREET, Show.NOT_SEEN, Show.NO_PHOTO)


@dataclass(frozen=True)
class Cat:
    id: int
    name: str
    label: str  # the name, and what tells this cat from its namesakes
    other_names: list[str]
    colony_id: int | None
    colony: str | None
    cover: int | None  # a sighting
    is_cover_chosen: bool  # by a person
    sightings: int
    last_seen: str | None
    details: Details
    care: Care
    injuries: list[int]  # the visits on which it was reported as hurt, until a curator closes them

    @property
    def public_label(self) -> str:
        """For what leaves the group. It tells namesakes apart by their numbers, and never by their colonies."""
        return self.name if self.label == self.name else f"{self.name} #{self.id}"


@dataclass(frozen=True)
class Whereabouts:
    """What a search needs to know of a cat."""

    id: int
    colony_id: int | None
    gone: bool
    has_photo: bool
    last_seen: str | None


@dataclass(frozen=True)
class Listing:
    cats: list[Cat]
    total: int


class NameTaken(Unconfirmed):
    def __init__(self, name: str, holders: list[Cat]) -> None:
        super().__init__("A cat is already called “{name}”.", Consent.NAMESAKE, name=name)
        self.holders = holders


class Cats:
    def __init__(self, record: Record, clock: Clock) -> None:
        self.record = record
        self.clock = clock

    def survivor(self, cat_id: int) -> int | None:
        """The cat that an id means today, after any merges."""
        sql = "SELECT id FROM cats WHERE id = ?1 UNION ALL SELECT cat_id FROM merged_cats WHERE id = ?1"
        return self.record.value(sql, cat_id)

    def get(self, cat_id: int) -> Cat:
        for cat in self.by_id([self.survivor(cat_id) or 0]).values():
            return cat
        raise NabiError("That cat has been deleted.")

    def by_id(self, ids: Iterable[int]) -> dict[int, Cat]:
        with self.record.transaction(write=False):
            rows = self.record.all(f"{SELECT} WHERE c.id IN {LISTED}", listed(ids))
            care = self.care([row["id"] for row in rows])
            injuries = open_injuries(self.record)
        return {row["id"]: _cat(row, care[row["id"]], injuries.get(row["id"], [])) for row in rows}

    def care(self, ids: Sequence[int]) -> dict[int, Care]:
        return {cat_id: account.now for cat_id, account in accounts_of(self.record, self.clock, ids).items()}

    def named(self, name: str) -> list[Cat]:
        """Every cat that has this name, or has it as another name. A name is not an identity."""
        ids = self.record.column("SELECT cat_id FROM names WHERE key = ?", name_key(name))
        return list(self.by_id(ids).values())

    def add(self, change: Change, name: str, colony_id: int | None, unused_id: int | None = None) -> int:
        cat_id = change.insert("cats", id=unused_id, name=tidy_name(name), colony_id=colony_id, added_at=now())
        self.add_name(change, cat_id, name)
        return cat_id

    def add_name(self, change: Change, cat_id: int, name: str) -> None:
        if self._name_row(cat_id, name) is None:
            change.insert("names", cat_id=cat_id, name=tidy_name(name), key=name_key(name))

    def drop_name(self, change: Change, cat_id: int, name: str) -> None:
        if row_id := self._name_row(cat_id, name):
            change.delete("names", row_id)

    def _name_row(self, cat_id: int, name: str) -> int | None:
        return self.record.value("SELECT id FROM names WHERE cat_id = ? AND key = ?", cat_id, name_key(name))

    def ask_about_namesakes(self, name: str, by: Person) -> None:
        """Before a person gives a cat a name, ask whether they mean a cat that has it."""
        holders = self.named(name)
        if holders and Consent.NAMESAKE not in by.agreed:
            raise NameTaken(tidy_name(name), holders)

    def remove(self, change: Change, cat_id: int) -> None:
        for link in pointing_at("cats"):
            change.delete_linked(link, cat_id)
        change.delete("cats", cat_id)

    def count(self) -> int:
        return self.record.value("SELECT count(*) FROM cats")

    def spare_name(self, word: str) -> str:
        """Such as "Cat 12", for a cat that nobody has a name for yet."""
        names = (f"{word} {number}" for number in count(self.count() + 1))
        return next(name for name in names if not self.named(name))

    def names_without_photos(self) -> list[str]:
        """Of the cats that are only on a roster, which no answer can suggest."""
        return self.record.column(f"SELECT DISTINCT name FROM cats c WHERE NOT {HAS_PHOTO} ORDER BY 1")

    def without_photos(self, colony_id: int | None, most: int) -> Listing:
        """Those that may turn up in a colony: its own, and then those whose colony is not known."""
        colonies = [colony_id, NO_COLONY] if colony_id else [None]
        listings = [self.search(colony=colony, show=Show.NO_PHOTO, size=most) for colony in colonies]
        cats = [cat for listing in listings for cat in listing.cats]
        return Listing(cats[:most], sum(listing.total for listing in listings))

    def whereabouts(self) -> list[Whereabouts]:
        rows = self.record.all(f"SELECT id, colony_id, {HAS_PHOTO}, {LAST_SEEN} FROM cats c ORDER BY id")
        gone = self._gone(row["id"] for row in rows)
        return [
            Whereabouts(cat_id, colony_id, cat_id in gone, bool(has_photo), last_seen)
            for cat_id, colony_id, has_photo, last_seen in rows
        ]

    def _gone(self, among: Iterable[int]) -> set[int]:
        """Only a cat that has left at some time can be gone, and the others' events need not be read."""
        sql = f"SELECT DISTINCT cat_id FROM events WHERE kind != 'seen' AND kind IN {sql_list(DEPARTURES)}"
        have_left = set(self.record.column(sql)).intersection(among)
        return {cat_id for cat_id, care in self.care(list(have_left)).items() if care.gone}

    def regulars(self, colony_id: int, most: int) -> list[tuple[Cat, int]]:
        """A colony's cats, each with the number of days on which it was seen lately, the most days first."""
        since = self.clock.now() - timedelta(days=REGULAR_DAYS)
        rows = self.record.all(
            f"""SELECT id, (SELECT count(*) FROM (
                    SELECT date(seen_at) FROM sightings WHERE cat_id = c.id AND seen_at >= ?1
                    UNION SELECT day FROM events WHERE cat_id = c.id AND kind = '{EventKind.SEEN}' AND day >= ?1
                )) AS days FROM cats c WHERE colony_id = ?2 ORDER BY days DESC, {LAST_SEEN} DESC, id""",
            since.date().isoformat(),
            colony_id,
        )
        gone = self._gone(cat_id for cat_id, _ in rows)
        days_seen = dict([(cat_id, days) for cat_id, days in rows if cat_id not in gone][:most])
        cats = self.by_id(days_seen)
        return [(cats[cat_id], days) for cat_id, days in days_seen.items() if cat_id in cats]

    def disputed(self) -> list[int]:
        """The cats whose evidence disagrees."""
        ids = self.record.column(MAY_BE_DISPUTED)
        return sorted(cat_id for cat_id, care in self.care(ids).items() if care.disputes)

    def seen_together(self, cat_ids: Iterable[int]) -> set[frozenset[int]]:
        """Each pair of cats that one photo shows, and of which one is among these."""
        # CROSS JOIN and + make SQLite walk these cats' photos, and not every pair of sightings.
        sql = f"""SELECT a.cat_id, b.cat_id FROM sightings a CROSS JOIN sightings b USING (photo)
                  WHERE a.cat_id IN {LISTED} AND a.cat_id != +b.cat_id"""
        return set(map(frozenset, self.record.all(sql, listed(cat_ids))))

    def search(
        self, text: str = "", colony: int | None = None, show: Show = Show.ALL, page: int = 0, size: int | None = None
    ) -> Listing:
        """Cats by any of their names, coat, microchip or notes. Without a `size`, one page holds them all."""
        recently = self.clock.now() - timedelta(days=RECENT_DAYS)
        ids = self.record.column(
            f"""SELECT id FROM cats c, (SELECT ?3 AS recently)
                WHERE {BY_SIGHTINGS.get(show, "TRUE")}
                AND (?1 IS NULL OR coalesce(colony_id, {NO_COLONY}) = ?1)
                AND (?2 = ''
                     OR id IN (SELECT cat_id FROM names WHERE instr(search_key(name), ?2))
                     OR instr(search_key({DESCRIPTION}), ?2)
                     OR instr(number_key(microchip), nullif(number_key(?2), '')))
                ORDER BY name COLLATE NOCASE, id""",
            colony,
            search_key(text),
            recently.date().isoformat(),
        )
        if show in WITHOUT_THE_GONE:
            gone = self._gone(ids)
            ids = [cat_id for cat_id in ids if cat_id not in gone]
        if show in BY_CARE:
            care = self.care(ids)
            ids = [cat_id for cat_id in ids if cat_id in care and BY_CARE[show](care[cat_id])]
        shown = ids if size is None else ids[page * size : (page + 1) * size]
        cats = self.by_id(shown)
        return Listing([cats[cat_id] for cat_id in shown if cat_id in cats], len(ids))


def labels_of(record: Record, cat_ids: Iterable[int]) -> dict[int, str]:
    sql = f"""SELECT c.id, c.name, c.colony_id, o.name AS colony, {NAMESAKES_COLONIES}
              FROM cats c LEFT JOIN colonies o ON o.id = c.colony_id WHERE c.id IN {LISTED}"""
    return {row["id"]: _label(row) for row in record.all(sql, listed(cat_ids))}


def _label(row: sqlite3.Row) -> str:
    namesakes_colonies = json.loads(row["namesakes_colonies"])
    if not namesakes_colonies:
        return row["name"]
    if row["colony"] and row["colony_id"] not in namesakes_colonies:
        return f"{row['name']} ({row['colony']})"
    return f"{row['name']} #{row['id']}"


def _cat(row: sqlite3.Row, care: Care, injuries: list[int]) -> Cat:
    return Cat(
        id=row["id"],
        name=row["name"],
        label=_label(row),
        other_names=json.loads(row["other_names"]),
        colony_id=row["colony_id"],
        colony=row["colony"],
        cover=row["cover"],
        is_cover_chosen=row["cover"] is not None and row["cover"] == row["cover_id"],
        sightings=row["sightings"],
        last_seen=row["last_seen"],
        details=details_of(dict(row), care),
        care=care,
        injuries=injuries,
    )
