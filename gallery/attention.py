"""Needs attention: what somebody should do next. Nothing is stored, so a need ends when its cause does."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from itertools import pairwise
from statistics import median_low

import numpy as np

from gallery.cameras.cameras import Camera, Cameras
from gallery.catalogue.care.events import IN_THE_STREET
from gallery.catalogue.care.trappings import Stage
from gallery.catalogue.cats import BY_SIGHTINGS, LAST_SEEN, RECENT_DAYS, REGULAR_DAYS, Cat, Cats, Show
from gallery.catalogue.details import Status
from gallery.catalogue.visits.messages import open_injuries
from gallery.catalogue.visits.sightings import Sighting
from gallery.catalogue.visits.visits import Visits
from gallery.store.record import LISTED, Record, listed, sql_list
from reid_core.findings import NO_COLONY

FEWEST_DAYS = 5  # on which a cat was seen, for it to have a habit
LONG_GAP_QUANTILE = 0.9
GAPS_ALLOWED = 2
# Accounts judge these cats. A release on a later day rules the others out quickly.
MAY_BE_IN_A_TRAP = """SELECT cat_id FROM events t WHERE kind != 'seen' AND kind = 'trapped' AND NOT EXISTS (
    SELECT 1 FROM events
    WHERE cat_id = t.cat_id AND kind = 'released' AND day > coalesce(t.day, t.recorded_at) || '~')"""
DAYS_SEEN = f"""
SELECT cat_id, substr(seen_at, 1, 10) FROM sightings WHERE cat_id IN {LISTED} AND seen_at >= ?2
UNION SELECT cat_id, day FROM events WHERE cat_id IN (SELECT value FROM json_each(?1))
    AND kind IN {sql_list(IN_THE_STREET)} AND day >= ?2 AND length(day) = 10"""


class Concern(StrEnum):
    """The most urgent first."""

    INJURED = "injured"
    IN_A_TRAP = "in_a_trap"
    QUIET_CAMERA = "quiet_camera"
    OVERDUE = "overdue"
    NEWCOMER = "newcomer"  # that is not known to be neutered


@dataclass(frozen=True)
class Habit:
    """How often a cat, or a camera's files, have come."""

    last: date
    usual_gap: int  # in days
    allowed_gap: int

    @classmethod
    def of(cls, days: Sequence[date]) -> "Habit":
        """`days` are in order. One day alone gives the habit of coming daily."""
        gaps = [(later - earlier).days for earlier, later in pairwise(days)] or [1]
        long_gap = int(np.quantile(gaps, LONG_GAP_QUANTILE, method="nearest"))
        return cls(days[-1], median_low(gaps), GAPS_ALLOWED * long_gap)

    def is_broken_on(self, day: date) -> bool:
        return (day - self.last).days > self.allowed_gap


@dataclass(frozen=True)
class Need:
    """It is about a cat, a camera, or the sighting of a hurt cat that has no name yet."""

    concern: Concern
    subject: Cat | Camera | Sighting
    since: str | None  # a day
    usual_gap: int | None = None  # of a cat that is overdue

    @property
    def key(self) -> str:
        """The same for as long as this need lasts."""
        return f"{self.concern} {type(self.subject).__name__} {self.subject.id} {self.since}"


class Attention:
    def __init__(self, record: Record, cats: Cats, visits: Visits, cameras: Cameras) -> None:
        self.record = record
        self.clock = cats.clock
        self.cats = cats
        self.visits = visits
        self.cameras = cameras

    def needs(self, colonies: Collection[int] | None = None) -> list[Need]:
        """The most urgent first, and then the newest. None is every colony, and NO_COLONY those that have none."""
        with self.record.transaction(write=False):
            sql = f"SELECT id FROM cats WHERE ? OR coalesce(colony_id, {NO_COLONY}) IN {LISTED}"
            cat_ids = self.record.column(sql, colonies is None, listed(colonies or []))
            others = [*self._unnamed_injuries(), *self._quiet_cameras()]
            others = [need for need in others if colonies is None or (need.subject.colony_id or NO_COLONY) in colonies]
            needs = others + self.of_cats(cat_ids)
        needs.sort(key=lambda need: need.since or "", reverse=True)
        return sorted(needs, key=lambda need: list(Concern).index(need.concern))

    def of_cats(self, cat_ids: Collection[int]) -> list[Need]:
        """Of a cat with several needs, the most urgent."""
        today = self.clock.now().date()
        broken = self._broken_habits(cat_ids, today)
        new = f"SELECT id FROM cats c, (SELECT ? AS recently) WHERE id IN {LISTED} AND {BY_SIGHTINGS[Show.NEW]}"
        newcomers = set(self.record.column(new, (today - timedelta(days=RECENT_DAYS)).isoformat(), listed(cat_ids)))
        concerned = {*open_injuries(self.record), *self.record.column(MAY_BE_IN_A_TRAP), *broken, *newcomers}
        needs = []
        for cat in self.cats.by_id(concerned.intersection(cat_ids)).values():
            care = cat.care
            is_about = not (care.gone or care.is_held or care.status == Status.MISSING)
            if cat.injuries and not care.gone:
                needs.append(Need(Concern.INJURED, cat, _day_of(self.visits.get(max(cat.injuries)).sightings[0])))
            elif care.stage == Stage.TRAPPED and care.stage_event:
                needs.append(Need(Concern.IN_A_TRAP, cat, care.stage_event.day))
            elif is_about and (habit := broken.get(cat.id)):
                needs.append(Need(Concern.OVERDUE, cat, habit.last.isoformat(), habit.usual_gap))
            elif is_about and cat.id in newcomers and care.is_to_neuter:
                needs.append(Need(Concern.NEWCOMER, cat, self._first_seen(cat)))
        return needs

    def _broken_habits(self, cat_ids: Collection[int], today: date) -> dict[int, Habit]:
        """A cat that has stayed away for 90 days is no longer a regular."""
        span = timedelta(days=REGULAR_DAYS)
        absent = self.record.column(
            f"SELECT id FROM cats c WHERE id IN {LISTED} AND {LAST_SEEN} BETWEEN ? AND ?",
            *(listed(cat_ids), (today - span).isoformat(), (today - timedelta(days=GAPS_ALLOWED)).isoformat()),
        )
        seen: dict[int, list[date]] = defaultdict(list)
        for cat_id, day in self.record.all(f"{DAYS_SEEN} ORDER BY 2", listed(absent), (today - 2 * span).isoformat()):
            seen[cat_id].append(date.fromisoformat(day))
        lately = {cat_id: _lately(days) for cat_id, days in seen.items()}
        habits = {cat_id: Habit.of(days) for cat_id, days in lately.items() if len(days) >= FEWEST_DAYS}
        return {cat_id: habit for cat_id, habit in habits.items() if habit.is_broken_on(today)}

    def _first_seen(self, cat: Cat) -> str:
        return self.record.value("SELECT substr(min(seen_at), 1, 10) FROM sightings WHERE cat_id = ?", cat.id)

    def _unnamed_injuries(self) -> list[Need]:
        hurt = [visit_id for visit_id, said in self.visits.waiting_conversations().items() if said.is_injured]
        unnamed = [visit for visit in self.visits.existing(hurt) if not any(one.cat_id for one in visit.sightings)]
        return [Need(Concern.INJURED, visit.sightings[0], _day_of(visit.sightings[0])) for visit in unnamed]

    def _quiet_cameras(self) -> list[Need]:
        """A card that the command has read once or twice is not expected back."""
        needs = []
        for camera in self.cameras.all():
            days = [date.fromisoformat(day) for day in self.cameras.days_delivered(camera)]
            habit = Habit.of(_lately(days or [self.clock.local(datetime.fromisoformat(camera.added_at)).date()]))
            if (camera.by_server or len(days) >= FEWEST_DAYS) and habit.is_broken_on(self.clock.now().date()):
                needs.append(Need(Concern.QUIET_CAMERA, camera, habit.last.isoformat()))
        return needs


def _lately(days: list[date]) -> list[date]:
    return [day for day in days if (days[-1] - day).days <= REGULAR_DAYS]


def _day_of(sighting: Sighting) -> str | None:
    return sighting.seen_at and sighting.seen_at[:10]
