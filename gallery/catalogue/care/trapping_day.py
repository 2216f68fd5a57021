"""A colony on a trapping day. The screen and its printout both show these sections."""

from collections.abc import Iterable
from datetime import date, timedelta
from enum import StrEnum

from gallery.catalogue.care.account import Neutering
from gallery.catalogue.care.trappings import Stage
from gallery.catalogue.cats import Cat
from gallery.catalogue.details import Status

RELEASED_SHOWN = timedelta(days=14)


class Section(StrEnum):
    INJURED = "injured"
    TRAPPED = "trapped"
    CLINIC = "clinic"
    TO_TRAP = "to_trap"
    CHECK_EAR = "check_ear"
    RELEASED = "released"


def trapping_day(cats: Iterable[Cat], today: date) -> dict[Section, list[Cat]]:
    """`cats` are those in the street, and missing ones come last. A hurt or released cat may be in two sections."""
    sections: dict[Section, list[Cat]] = {section: [] for section in Section}
    lately = (today - RELEASED_SHOWN).isoformat()
    for cat in sorted(cats, key=lambda cat: cat.care.status == Status.MISSING):
        care, step = cat.care, cat.care.stage_event
        if cat.injuries and not care.is_held:
            sections[Section.INJURED].append(cat)
        if care.is_held:
            sections[Section(str(care.stage))].append(cat)
        elif care.is_to_neuter:
            sections[Section.TO_TRAP].append(cat)
        elif care.neutering == Neutering.PROBABLY:
            sections[Section.CHECK_EAR].append(cat)
        if care.stage == Stage.RELEASED and step and step.day and step.last_day >= lately:
            sections[Section.RELEASED].append(cat)
    return sections
