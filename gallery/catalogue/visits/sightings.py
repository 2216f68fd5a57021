"""Reading sightings."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from gallery.catalogue.cats import labels_of
from gallery.store.record import LISTED, Record, listed
from reid_core.errors import NabiError
from reid_core.images.box import WHOLE, Box
from reid_core.images.quality import Flaw

# The finder saw a cat, or a person drew a box or said that there is one.
SHOWS_CAT = f"p.boxes != '' OR s.box != '{WHOLE}' OR s.checked"
SELECT = f"""
SELECT s.*, c.name AS cat, o.name AS colony, e.name AS person, v.label AS visit_label, p.boxes, p.likeness,
    {SHOWS_CAT} AS shows_cat
FROM sightings s JOIN photos p ON p.sha = s.photo JOIN visits v ON v.id = s.visit_id
LEFT JOIN cats c ON c.id = s.cat_id
LEFT JOIN colonies o ON o.id = s.colony_id LEFT JOIN people e ON e.id = s.person_id"""


@dataclass(frozen=True)
class Sighting:
    """The columns of `sightings` in the record, with the names that they point to and the photo's own facts."""

    id: int
    photo: str
    box: Box
    cat_id: int | None
    cat: str | None
    cat_label: str | None  # the name, and what tells the cat from its namesakes
    not_cat_id: int | None
    colony_id: int | None
    colony: str | None
    visit_id: int
    visit_label: str | None  # what an imported table called the visit
    taken_at: str | None
    uploaded_at: str | None  # only for a photo that was sent from the street, not from an album
    seen_at: str | None  # the first of those two that is known
    wrong_time: str | None  # what a clock that cannot be right said
    person_id: int | None
    person: str | None
    camera_id: int | None
    brightness: float | None
    flaw: Flaw | None
    checked: bool
    found: list[Box]  # every cat that the finder saw in the photo
    likeness: bytes
    shows_cat: bool


def read_boxes(text: str) -> list[Box]:
    return [Box.parse(line) for line in text.splitlines()]


def _sighting(row: sqlite3.Row, cat_label: str | None) -> Sighting:
    columns = dict(row)
    columns["box"] = Box.parse(row["box"])
    columns["found"] = read_boxes(columns.pop("boxes"))
    columns["flaw"] = Flaw(row["flaw"]) if row["flaw"] else None
    return Sighting(**columns, cat_label=cat_label)


class Sightings:
    def __init__(self, record: Record) -> None:
        self.record = record

    def _where(self, clause: str, *values: object) -> list[Sighting]:
        rows = self.record.all(f"{SELECT} WHERE {clause}", *values)
        labels = labels_of(self.record, {row["cat_id"] for row in rows if row["cat_id"]})
        # Another person may delete the cat between the two queries.
        return [_sighting(row, labels.get(row["cat_id"], row["cat"])) for row in rows]

    def all(self) -> list[Sighting]:
        return self._where("TRUE ORDER BY s.id")

    def existing(self, ids: Sequence[int]) -> list[Sighting]:
        """In the order given, without those that are gone."""
        found = {sighting.id: sighting for sighting in self._where(f"s.id IN {LISTED}", listed(ids))}
        return [found[i] for i in dict.fromkeys(ids) if i in found]

    def get(self, ids: Sequence[int]) -> list[Sighting]:
        if not ids:
            raise NabiError("Choose at least one photo.")
        sightings = self.existing(ids)
        if len(sightings) < len(set(ids)):
            raise NabiError("That sighting has been removed.")
        return sightings

    def of_cat(self, cat_id: int) -> list[Sighting]:
        return self._where("s.cat_id = ? ORDER BY seen_at DESC, s.id DESC", cat_id)

    def colonies_of(self, person_id: int | None) -> set[int]:
        """Where a person has photographed cats, and where those cats live."""
        sql = """SELECT colony_id FROM sightings WHERE person_id = ?1
                 UNION SELECT c.colony_id FROM sightings s JOIN cats c ON c.id = s.cat_id WHERE s.person_id = ?1"""
        return set(self.record.column(sql, person_id)) - {None}

    def in_photo(self, photo: str) -> list[Sighting]:
        return self._where("s.photo = ? ORDER BY s.id", photo)

    def in_visits(self, visit_ids: Sequence[int]) -> list[Sighting]:
        return self._where(f"s.visit_id IN {LISTED} ORDER BY s.id", listed(visit_ids))

    def newest_of(self, cat_id: int, count: int = 3) -> list[int]:
        sql = "SELECT id FROM sightings WHERE cat_id = ? ORDER BY seen_at DESC LIMIT ?"
        return self.record.column(sql, cat_id, count)

    def count_pending(self) -> int:
        return self.record.value("SELECT count(*) FROM sightings WHERE cat_id IS NULL")
