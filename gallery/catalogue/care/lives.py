"""Where a cat was on each day, and whether it was neutered by then. Days are ISO texts, which sort as dates do."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from gallery.catalogue.care.events import Event, EventKind
from gallery.catalogue.care.state import Care
from gallery.catalogue.details import Status, YesNo
from reid_core.findings import NO_COLONY

ALWAYS = ""  # sorts before any day


class Turn(StrEnum):
    """Why a cat's place changed."""

    FIRST_RECORDED = "first_recorded"
    CAME_BACK = "came_back"
    MOVED = "moved"
    ADOPTED = "adopted"
    DIED = "died"
    WENT_MISSING = "went_missing"


LEAVING = {Status.ADOPTED: Turn.ADOPTED, Status.DEAD: Turn.DIED, Status.MISSING: Turn.WENT_MISSING}


@dataclass(frozen=True)
class Step:
    day: str
    turn: Turn
    came_from: int | None  # a colony, NO_COLONY, or None for out of the street
    went_to: int | None


@dataclass(frozen=True)
class Deed:
    """A dated event, in the colony where the cat then lived."""

    day: str
    kind: EventKind
    colony: int


@dataclass(frozen=True)
class Traces:
    """What is known of a cat's days besides its events."""

    colony: int  # today's, or NO_COLONY
    added_on: str
    first_photo: str | None
    last_photo: str | None


@dataclass(frozen=True)
class Life:
    steps: list[Step]
    deeds: list[Deed]
    neutered_from: str | None
    was_intact: bool  # is known to have been, at some time

    def place_on(self, day: str) -> int | None:
        """At the end of that day."""
        taken = bisect_right(self.steps, day, key=lambda step: step.day)
        return self.steps[taken - 1].went_to if taken else None

    def neutered_on(self, day: str) -> YesNo | None:
        """A cat was not neutered before the day on which it was."""
        if self.neutered_from is not None:
            return YesNo.YES if self.neutered_from <= day else YesNo.NO
        return YesNo.NO if self.was_intact else None


def life_of(events: Sequence[Event], traces: Traces, today: str) -> Life:
    """`events` are in order. One with no date counts on the last day on which the cat is known to have been about."""
    dated = [event.by_day for event in events if event.day]
    first_day = min(filter(None, [traces.first_photo, *dated]), default=None)
    homes = iter([*(_left(event) for event in events if event.kind == EventKind.MOVED), traces.colony])
    home = next(homes)
    day = min(first_day or traces.added_on, today)
    steps = [Step(day, Turn.FIRST_RECORDED, None, home)]
    deeds = []
    care = Care()
    for number, event in enumerate(events):
        own_day = event.by_day if event.day else _guessed_day(event, events[number + 1 :], traces)
        day = min(max(day, own_day), today)
        is_repeat = event.kind == EventKind.NEUTERED and care.neutered_on  # as a merge may leave
        if event.day and not is_repeat:
            deeds.append(Deed(day, event.kind, home))
        if event.kind == EventKind.MOVED:
            home = next(homes)
        care.follow(event)
        before, now = steps[-1].went_to, None if care.status in LEAVING else home
        if now != before:
            steps.append(Step(day, _turn(before, care), before, now))
    # A roster's cat that left at an unknown time, and has no date at all, belongs to no period.
    if first_day is None and steps[-1].went_to is None:
        steps = []
    was_intact = any(event.kind == EventKind.INTACT for event in events)
    return Life(steps, deeds, _neutered_from(events, was_intact, today), was_intact)


def _guessed_day(undated: Event, later: Sequence[Event], traces: Traces) -> str:
    """That of the last photo, but not after it was recorded, nor after an event that follows it."""
    return min(traces.last_photo or ALWAYS, undated.by_day, *(event.by_day for event in later if event.day))


def _left(move: Event) -> int:
    return move.left_colony_id or NO_COLONY


def _turn(before: int | None, care: Care) -> Turn:
    if care.status in LEAVING:
        return LEAVING[care.status]
    return Turn.CAME_BACK if before is None else Turn.MOVED


def _neutered_from(events: Sequence[Event], was_intact: bool, today: str) -> str | None:
    """With no date, it was before the cat's first record, unless the cat was once found intact."""
    neuterings = [event for event in events if event.kind == EventKind.NEUTERED]
    if not neuterings:
        return None
    dated = [event for event in neuterings if event.day]
    return min((dated or neuterings)[0].by_day, today) if dated or was_intact else ALWAYS
