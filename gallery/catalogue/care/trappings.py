"""A trapping is one episode with steps: the trap, the clinic and what was done there, and the release."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from gallery.catalogue.care.events import MEDICAL, Event, EventKind

LONGEST_PAUSE_DAYS = 14  # between two steps of one trapping, so that a release which nobody recorded ends it too
NEVER = "~"  # sorts after any day
ZONES_APART_DAYS = 2  # two clocks can differ by this much, and so date a release before its trapping


class Stage(StrEnum):
    """How far a cat has come since it was last trapped."""

    TRAPPED = "trapped"
    CLINIC = "clinic"
    RELEASED = "released"


OPENING = (EventKind.TRAPPED, EventKind.CLINIC, EventKind.RELEASED)  # the earlier steps may not be on record
STAGE_AFTER = {EventKind.TRAPPED: Stage.TRAPPED, EventKind.RELEASED: Stage.RELEASED}  # any other is at the clinic


@dataclass(frozen=True)
class Trapping:
    steps: list[Event]  # in order

    @property
    def last_day(self) -> str:
        return max(step.last_day for step in self.steps)

    def step(self, kind: EventKind) -> Event | None:
        return next((step for step in self.steps if step.kind == kind), None)

    def stage_on(self, day: str, free_days: Sequence[str]) -> tuple[Stage, Event] | None:
        """The furthest stage by that day, with the step that began it. None once the cat is seen free unreleased."""
        taken = [step for step in self.steps if step.place <= day]
        furthest = max(taken, key=lambda step: list(Stage).index(_stage_after(step)))
        stage = _stage_after(furthest)
        if stage != Stage.RELEASED and _first_after(Trapping(taken).last_day, free_days) <= day:
            return None
        return stage, furthest

    def goes_on_with(self, event: Event, free_days: Sequence[str]) -> bool:
        pause = days_between(self.last_day, event.first_day)
        release = self.step(EventKind.RELEASED)
        if event.kind == EventKind.RELEASED:
            return release is None or pause <= LONGEST_PAUSE_DAYS
        if release:
            trap = self.step(EventKind.TRAPPED)
            came_too_early = trap is None or trap.place > release.place
            return came_too_early and days_between(release.last_day, event.first_day) <= ZONES_APART_DAYS
        if event.kind == EventKind.TRAPPED and _first_after(self.last_day, free_days) < event.first_day:
            return False
        return pause <= LONGEST_PAUSE_DAYS


def trappings_of(events: Iterable[Event], free_days: Sequence[str]) -> list[Trapping]:
    """`events` are in order. `free_days` are the sorted days on which the cat was in the street, or went missing."""
    trappings: list[Trapping] = []
    for event in events:
        if event.kind in OPENING or (event.kind in MEDICAL and event.day):
            if trappings and trappings[-1].goes_on_with(event, free_days):
                trappings[-1].steps.append(event)
            elif event.kind in OPENING:
                trappings.append(Trapping([event]))
    return trappings


def days_between(earlier: str, later: str) -> int:
    """0 where `later` is not later."""
    return (date.fromisoformat(later) - date.fromisoformat(earlier)).days if later > earlier else 0


def _stage_after(step: Event) -> Stage:
    return STAGE_AFTER.get(step.kind, Stage.CLINIC)


def _first_after(day: str, days: Sequence[str]) -> str:
    place = bisect_right(days, day)
    return days[place] if place < len(days) else NEVER
