"""A feeder's daily round: a colony's cats, and who has seen each of them today."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.cats import Cat, Cats, Show
from gallery.catalogue.details import Status
from gallery.store.clock import Clock
from gallery.store.record import LISTED, Record, listed

MOST_FACES = 120


@dataclass(frozen=True)
class Face:
    cat: Cat
    is_seen: bool  # today, with a tap or in a photo
    seen_by: list[str]  # an imported photo has no sender


@dataclass(frozen=True)
class Round:
    faces: list[Face]
    total: int
    ends_at: datetime  # the next midnight, with its zone


class Rounds:
    def __init__(self, record: Record, clock: Clock, cats: Cats) -> None:
        self.record = record
        self.clock = clock
        self.cats = cats

    def today(self, colony_id: int | None) -> Round:
        """None is every colony. The order is that of the names, so that a face stays where the thumb knows it."""
        listing = self.cats.search(colony=colony_id, show=Show.IN_THE_STREET, size=MOST_FACES)
        cats = sorted(listing.cats, key=lambda cat: cat.care.status == Status.MISSING)
        day = self.clock.now().date()
        witnesses = self._witnesses([cat.id for cat in cats], day.isoformat())
        faces = [Face(cat, cat.id in witnesses, list(filter(None, witnesses.get(cat.id, [])))) for cat in cats]
        midnight = datetime.combine(day + timedelta(days=1), time(), self.clock.zone).astimezone()
        return Round(faces, listing.total, midnight)

    def _witnesses(self, cat_ids: list[int], day: str) -> dict[int, list[str | None]]:
        rows = self.record.all(
            f"""SELECT cat_id, name FROM (
                    SELECT cat_id, person_id FROM events WHERE cat_id IN {LISTED} AND kind = ? AND day = ?
                    UNION SELECT cat_id, person_id FROM sightings
                    WHERE cat_id IN {LISTED} AND seen_at >= ? AND date(seen_at) = ?
                ) LEFT JOIN people ON id = person_id ORDER BY name""",
            *(listed(cat_ids), EventKind.SEEN, day),
            *(listed(cat_ids), day, day),
        )
        witnesses: dict[int, list[str | None]] = {}
        for cat_id, name in rows:
            witnesses.setdefault(cat_id, []).append(name)
        return witnesses
