"""The one account of a cat: its state on any day, from its events and sightings. Nothing here reads or stores.

Every page, list, report and export asks this, so no two of them can disagree. It does not depend on the order in which
events were entered, or on how often.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from operator import attrgetter
from typing import Any

from gallery.catalogue.care.events import ALWAYS, MEDICAL, Event, EventKind, distinct
from gallery.catalogue.care.places import LEFT, Stay, Traces, stays_of
from gallery.catalogue.care.trappings import Stage, Trapping, days_between, trappings_of
from gallery.catalogue.details import FROM_EVENTS, GONE, STORED_DETAILS, TIPPED, Details, Status, YesNo, stored_detail

LAST_OF_DAYS = "9999-12-31"
SAME_VACCINATION_DAYS = 7  # no schedule has two shots this close, so they are one that was entered twice
# A vague one of these is the same step as a more exact one within its span. A vague release may end a later trapping.
TOLD_TWICE = (EventKind.TRAPPED, EventKind.CLINIC, *MEDICAL)
FREE = (EventKind.SEEN, EventKind.PRESENT, EventKind.MISSING)
POSSIBLE_AFTER_DEATH = (EventKind.DIED, EventKind.MISSING)


class Neutering(StrEnum):
    NEUTERED = "neutered"
    PROBABLY = "probably"  # an ear is tipped, and no neutering is on record
    DISPUTED = "disputed"
    INTACT = "intact"
    NOT_KNOWN = "not_known"


class Disagreement(StrEnum):
    INTACT_AFTER_NEUTERING = "intact_after_neutering"
    INTACT_WITH_TIPPED_EAR = "intact_with_tipped_ear"
    AFTER_DEATH = "after_death"


@dataclass(frozen=True)
class Dispute:
    """Evidence that cannot all be about one cat."""

    kind: Disagreement
    events: list[Event]
    photo_day: str | None = None  # of the latest photo, where that is from after the death


@dataclass(frozen=True)
class Care:
    """A cat at the end of a day."""

    neutering: Neutering
    neutered_on: str | None
    vaccinated: YesNo | None
    vaccinated_on: str | None
    status: Status | None
    status_event: Event | None
    stage: Stage | None
    stage_event: Event | None
    disputes: list[Dispute]

    @property
    def neutered(self) -> YesNo | None:
        """Only where it is sure."""
        return {Neutering.NEUTERED: YesNo.YES, Neutering.INTACT: YesNo.NO}.get(self.neutering)

    @property
    def gone(self) -> bool:
        return self.status in GONE

    @property
    def is_held(self) -> bool:
        return self.stage in (Stage.TRAPPED, Stage.CLINIC)

    @property
    def is_to_neuter(self) -> bool:
        return not self.gone and self.neutering not in (Neutering.NEUTERED, Neutering.PROBABLY)


@dataclass(frozen=True)
class Deed:
    """A dated piece of care, counted once, on the day by which it had surely been done."""

    day: str
    kind: EventKind


class Account:
    def __init__(self, events: Iterable[Event], traces: Traces, today: str) -> None:
        self.traces = traces
        self.today = today
        self.events = _without_vaguer(distinct(events))
        self._by_kind: dict[EventKind, list[Event]] = {}
        for event in self.events:
            self._by_kind.setdefault(event.kind, []).append(event)
        self._neutering = next(iter(self._of(EventKind.NEUTERED)), None)  # a cat is neutered once, so the first counts
        self.disputes = [*self._disputes_of_neutering(), *self._disputes_of_death()]

    @property
    def now(self) -> Care:
        """An event may be dated tomorrow, by a clock in another zone. It counts all the same."""
        return self.on(LAST_OF_DAYS)

    def on(self, day: str) -> Care:
        stay = self.stay_on(day)
        neutering = self.neutering_on(day)
        vaccinations = [event for event in self._of(EventKind.VACCINATED) if _known_by(event, day)]
        unvaccinated = any(_known_by(event, day) for event in self._of(EventKind.UNVACCINATED))
        stage, step = (None if stay.status in LEFT else self._stage_on(day)) or (None, None)
        return Care(
            neutering=neutering,
            neutered_on=self._neutering.day if self._neutering and neutering == Neutering.NEUTERED else None,
            vaccinated=YesNo.YES if vaccinations else YesNo.NO if unvaccinated else None,
            vaccinated_on=max(filter(None, (event.day for event in vaccinations)), default=None),
            status=stay.status,
            status_event=stay.since,
            stage=stage,
            stage_event=step,
            disputes=self.disputes,
        )

    def neutering_on(self, day: str) -> Neutering:
        """A cat was not neutered before its neutering. Within a month or a year, that is not known."""
        neutering = self._neutering
        if neutering and day < neutering.first_day:
            return Neutering.INTACT
        if self.disputes:
            return Neutering.DISPUTED
        if neutering:
            is_done = neutering.day is None or self._done_by(neutering) <= day
            return Neutering.NEUTERED if is_done else Neutering.NOT_KNOWN
        if self.traces.ear_tip in TIPPED:
            return Neutering.PROBABLY
        return Neutering.INTACT if self._of(EventKind.INTACT) else Neutering.NOT_KNOWN

    def place_on(self, day: str) -> int | None:
        """Its colony or NO_COLONY. None before its first record, and while it is out of the street."""
        return None if day < self.stays[0].day else self.stay_on(day).place

    def stay_on(self, day: str) -> Stay:
        """Before the cat's first record, this is its first stay."""
        return self.stays[max(0, bisect_right(self.stays, day, key=attrgetter("day")) - 1)]

    @cached_property
    def stays(self) -> list[Stay]:
        return stays_of(self.events, self.traces, self.today)

    @cached_property
    def trappings(self) -> list[Trapping]:
        return trappings_of(self.events, self._free_days)

    @property
    def has_dates(self) -> bool:
        return bool(self.traces.photo_days) or any(event.day for event in self.events)

    @property
    def deeds(self) -> list[Deed]:
        """A disputed neutering is none."""
        steps = [trapping.step(kind) for trapping in self.trappings for kind in (EventKind.TRAPPED, EventKind.RELEASED)]
        done = [*steps, None if self.disputes else self._neutering, *self._vaccinations(), *self._of(EventKind.TREATED)]
        return [Deed(self._done_by(event), event.kind) for event in done if event and event.day]

    def _of(self, kind: EventKind) -> list[Event]:
        return self._by_kind.get(kind, [])

    @cached_property
    def _free_days(self) -> list[str]:
        return sorted([*self.traces.photo_days, *(event.place for event in self.events if event.kind in FREE)])

    def _stage_on(self, day: str) -> tuple[Stage, Event] | None:
        begun = [trapping for trapping in self.trappings if trapping.steps[0].place <= day]
        return begun[-1].stage_on(day, self._free_days) if begun else None

    def _vaccinations(self) -> list[Event]:
        shots: list[Event] = []
        for event in self._of(EventKind.VACCINATED):
            if event.day and (not shots or days_between(shots[-1].last_day, event.first_day) > SAME_VACCINATION_DAYS):
                shots.append(event)
        return shots

    def _done_by(self, event: Event) -> str:
        """What is dated by its month or year was done by the end of its trapping, and by the cat's death."""
        latest = min(event.last_day, self.today)
        if event.first_day == event.last_day:
            return latest
        ends = [trapping.step(EventKind.RELEASED) for trapping in self.trappings if event in trapping.steps]
        ends += self._of(EventKind.DIED)
        return min([latest, *(end.last_day for end in ends if end and end.last_day >= event.first_day)])

    def _disputes_of_neutering(self) -> list[Dispute]:
        """A neutering with no date cannot be shown to follow a finding, so it settles nothing."""
        findings, neuterings = self._of(EventKind.INTACT), self._of(EventKind.NEUTERED)
        if not neuterings:
            dated = [finding for finding in findings if finding.day]
            is_tipped = self.traces.ear_tip in TIPPED
            return [Dispute(Disagreement.INTACT_WITH_TIPPED_EAR, dated)] if dated and is_tipped else []
        pairs = [
            (neutering, finding)
            for neutering in neuterings
            for finding in findings
            if neutering.day is None or finding.first_day > neutering.last_day
        ]
        involved = [event for event in self.events if any(event in pair for pair in pairs)]
        return [Dispute(Disagreement.INTACT_AFTER_NEUTERING, involved)] if pairs else []

    def _disputes_of_death(self) -> list[Dispute]:
        death = next(iter(self._of(EventKind.DIED)), None)
        if death is None:
            return []
        later = [e for e in self.events if e.first_day > death.last_day and e.kind not in POSSIBLE_AFTER_DEATH]
        photo_day = next((day for day in self.traces.photo_days[-1:] if day > death.last_day), None)
        return [Dispute(Disagreement.AFTER_DEATH, [death, *later], photo_day)] if later or photo_day else []


def details_of(columns: Mapping[str, Any], care: Care) -> Details:
    """From a cat's columns in the record, and what its events say."""
    stored = {name: stored_detail(name, columns.get(name)) for name in STORED_DETAILS}
    return Details(**stored, **{name: getattr(care, name) for name in FROM_EVENTS})


def _known_by(event: Event, day: str) -> bool:
    return event.day is None or event.last_day <= day


def _without_vaguer(events: list[Event]) -> list[Event]:
    def is_told_better(vague: Event) -> bool:
        return any(
            other.kind == vague.kind
            and len(other.day or ALWAYS) > len(vague.day or ALWAYS)
            and vague.first_day <= other.first_day <= vague.last_day
            for other in events
        )

    return [e for e in events if not (e.kind in TOLD_TWICE and len(e.day or ALWAYS) < 10 and is_told_better(e))]
