"""The events that an import gives a cat. It adds what is missing, and never takes an event away."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from gallery.catalogue.care import ANSWER_EVENTS, care_of, implied_events
from gallery.catalogue.details import FROM_EVENTS, Details
from gallery.catalogue.events import EventKind, all_events, telling_events
from gallery.store.clock import Clock
from gallery.store.history import Change
from gallery.transfer.event_cells import WrittenEvent, written
from gallery.transfer.planned_cats import PlannedCat
from gallery.transfer.planning import Plan
from gallery.transfer.rows import Row
from gallery.transfer.transcripts import not_yet_said


class ImportedEvents:
    def __init__(self, change: Change, clock: Clock, plan: Plan, colony_id: Callable[[str], int | None]) -> None:
        self.change = change
        self.clock = clock
        self.plan = plan
        self.colony_id = colony_id
        self.histories: dict[PlannedCat, list[WrittenEvent]] = defaultdict(list)
        for row, cat in plan.cats.items():
            self.histories[cat] += not_yet_said(row.events, self.histories[cat])

    def give(self, row: Row, cat_id: int) -> None:
        """A whole history comes first, whichever row has it, so that no plain column doubles one of its events."""
        if history := self.histories.get(self.plan.cats[row]):
            for event in not_yet_said(history, written(all_events(self.change.record, cat_id))):
                self._insert(cat_id, event)
        if implied_events(row.details):
            self._fill_in(row.details, cat_id)

    def remember(self, row: Row) -> None:
        """Call this once the row is committed."""
        if cat := self.plan.cats.get(row):
            self.histories.pop(cat, None)

    def _fill_in(self, given: Details, cat_id: int) -> None:
        events = telling_events(self.change.record, [cat_id])[cat_id]
        care = care_of(events)
        new = replace(given, **{name: None for name in FROM_EVENTS if getattr(care, name)})
        if given.vaccinated_on and (EventKind.VACCINATED, given.vaccinated_on) not in [(e.kind, e.day) for e in events]:
            new = replace(new, vaccinated_on=given.vaccinated_on)  # a booster
        dated_kinds = [yes for yes, _, _ in ANSWER_EVENTS.values()]
        for kind, day in implied_events(new):
            undated = [event for event in events if event.kind == kind and kind in dated_kinds and not event.day]
            if undated:
                self.change.update("events", undated[0].id, day=day)
            else:
                self._insert(cat_id, WrittenEvent(kind, day))

    def _insert(self, cat_id: int, event: WrittenEvent) -> None:
        self.change.insert(
            "events",
            cat_id=cat_id,
            kind=event.kind,
            day=event.day,
            note=event.note,
            left_colony_id=self.colony_id(event.left_colony or ""),
            recorded_at=self.clock.local(event.recorded_at or self.clock.now()).isoformat(),
            person_id=self.change.by.id,
        )
