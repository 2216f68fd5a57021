"""Where a cat was on each day: in which colony, or gone from the street."""

from collections.abc import Sequence
from dataclasses import dataclass

from gallery.catalogue.care.events import ALWAYS, IN_THE_STREET, Event, EventKind
from gallery.catalogue.details import EarTip, Status
from reid_core.findings import NO_COLONY

STATUS_EVENTS = {
    Status.PRESENT: EventKind.PRESENT,
    Status.MISSING: EventKind.MISSING,
    Status.ADOPTED: EventKind.ADOPTED,
    Status.DEAD: EventKind.DIED,
}
STATUS_AFTER = {kind: status for status, kind in STATUS_EVENTS.items()}
LEFT = (Status.MISSING, Status.ADOPTED, Status.DEAD)


@dataclass(frozen=True)
class Traces:
    """What is known of a cat besides its events."""

    photo_days: Sequence[str] = ()  # sorted
    ear_tip: EarTip | None = None
    colony: int = NO_COLONY  # today's
    added_on: str = ALWAYS


@dataclass(frozen=True)
class Stay:
    """From `day` on, until the next one."""

    day: str
    home: int  # a colony or NO_COLONY, even while the cat is away
    status: Status | None
    since: Event | None  # the event that gave the status

    @property
    def place(self) -> int | None:
        """None for out of the street."""
        return None if self.status in LEFT else self.home


def stays_of(events: Sequence[Event], traces: Traces, today: str) -> list[Stay]:
    """`events` are in order. The first stay begins with the cat's first record."""
    dated = [event.last_day for event in events if event.day]
    first_day = min([*traces.photo_days[:1], *dated], default=traces.added_on)
    moves = [event for event in events if event.kind == EventKind.MOVED]
    homes = iter([*(move.left_colony_id or NO_COLONY for move in moves), traces.colony])
    stays = [Stay(min(first_day, today), next(homes), None, None)]
    for event in events:
        before = stays[-1]
        status = _status_after(before.status, event)
        if status or event.kind == EventKind.MOVED:
            day = min(max(before.day, event.place if event.day else _guessed_day(event, dated, traces)), today)
            if status:
                stays.append(Stay(day, before.home, status, event))
            else:
                stays.append(Stay(day, next(homes), before.status, before.since))
    return stays


def _status_after(status: Status | None, event: Event) -> Status | None:
    """None where it stays. A tap on the wrong cat ends an absence, but never a death or an adoption."""
    if status == Status.DEAD:
        return None
    if status == Status.MISSING and event.kind in IN_THE_STREET:
        return Status.PRESENT
    return STATUS_AFTER.get(event.kind)


def _guessed_day(undated: Event, dated: Sequence[str], traces: Traces) -> str:
    """An ending counts on the cat's last recorded day, and at the latest on the day when it was entered."""
    return min(max([*traces.photo_days[-1:], *dated], default=ALWAYS), undated.place)
