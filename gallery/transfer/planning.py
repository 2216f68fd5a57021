"""What an import would do with a whole source. Nothing is stored."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from gallery.catalogue.cats import Cats
from gallery.catalogue.sightings import Sighting
from gallery.recognition.intake import Intake
from gallery.store.clock import Clock
from gallery.store.files import sha256
from gallery.store.names import name_key
from gallery.store.photos import encode
from gallery.store.record import Record
from gallery.transfer.identities import cats_of_rows
from gallery.transfer.planned_cats import PlannedCat, known_cats
from gallery.transfer.removals import Removals
from gallery.transfer.rows import Row, read_rows
from gallery.transfer.sources import Source


@dataclass(frozen=True)
class Plan:
    rows: list[Row]
    cats: dict[Row, PlannedCat]  # a pending row has none
    earlier: dict[Row, Sighting]  # of the rows whose cat or visit depends on what is there already


def plan_import(record: Record, clock: Clock, cats: Cats, intake: Intake, source: Source) -> Plan:
    rows = read_rows(source.items, clock)
    with record.transaction(write=False):
        known = known_cats(record, cats)
    has_sightings = record.one("SELECT 1 FROM sightings LIMIT 1") is not None
    earlier = {}
    anchors = {}
    for row in rows:
        namesakes = {cat.id: cat for cat in known.by_name[name_key(row.cat)] if cat.id}
        if not namesakes and not (row.visit and has_sightings):
            continue
        sha = _photo_of(row, intake, may_be_purged=any(cat.deleted_by for cat in namesakes.values()))
        if sha is None:
            continue
        if sighting := sighting_of(row, sha, namesakes, intake):
            earlier[row] = sighting
            if sighting.cat_id in namesakes:
                anchors[row] = namesakes[sighting.cat_id]
        elif removal := Removals(record).of_sighting(sha, row.box):
            cat = namesakes.get(removal.columns.get("cat_id", 0))
            if cat and cat.deleted_by:
                anchors[row] = cat
    return Plan(rows, cats_of_rows(rows, known, anchors), earlier)


def sighting_of(row: Row, sha: str, cat_ids: Collection[int | None], intake: Intake) -> Sighting | None:
    """The sighting that a row is about. Cats huddle, so an overlapping box counts only if it is the row's cat."""
    if row.box is None:
        own = (one for one in intake.sightings.in_photo(sha) if one.cat_id and one.cat_id in cat_ids)
        return next(own, None) or intake.sighting_at(sha, None)
    nearest = intake.sighting_at(sha, row.box)
    if nearest and (nearest.box == row.box or (nearest.cat_id and nearest.cat_id in cat_ids)):
        return nearest
    return None


def _photo_of(row: Row, intake: Intake, *, may_be_purged: bool) -> str | None:
    """The name under which the row's photo is stored. After a purge, only its clean copy gives that name again."""
    if row.item.read is None:
        return None
    with suppress(Exception):  # a bad file anchors nothing, and the import names it when it gets there
        data = row.item.read()
        sha = intake.known(data)
        if sha or not may_be_purged:
            return sha
        photo = intake.read(data)
        return photo.sha or sha256(encode(photo.image))
    return None
