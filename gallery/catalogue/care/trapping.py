"""A colony on a trapping day."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from gallery.catalogue.care.state import Stage
from gallery.catalogue.cats import Cat
from gallery.catalogue.details import Status, YesNo

RELEASED_SHOWN = timedelta(days=14)


@dataclass(frozen=True)
class TrappingDay:
    to_trap: list[Cat]  # not known to be neutered; the missing ones last
    by_stage: dict[Stage, list[Cat]]


def trapping_day(cats: Iterable[Cat], today: date) -> TrappingDay:
    """`cats` are those in the street. One that was released without being neutered is on two lists."""
    day = TrappingDay([], {stage: [] for stage in Stage})
    lately = (today - RELEASED_SHOWN).isoformat()
    for cat in sorted(cats, key=lambda cat: cat.care.status == Status.MISSING):
        stage, event, is_held = cat.care.stage, cat.care.stage_event, cat.care.is_held
        if stage and event and (is_held or (event.day and event.by_day >= lately)):
            day.by_stage[stage].append(cat)
        if not is_held and cat.care.neutered != YesNo.YES:
            day.to_trap.append(cat)
    return day
