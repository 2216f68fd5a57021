"""The events that an import gives a cat. It takes none away, and brings back none that a person took away."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from gallery.catalogue.care.events import EventKind, all_events
from gallery.catalogue.care.reading import accounts_of
from gallery.catalogue.details import FROM_EVENTS
from gallery.store.clock import Clock
from gallery.store.history.changes import Change
from gallery.transfer.event_cells import WrittenEvent, implied_events, written
from gallery.transfer.planned_cats import PlannedCat
from gallery.transfer.planning import Plan
from gallery.transfer.removals import Removals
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
        self.given: set[PlannedCat] = set()  # the cats whose history is committed
        self.taken_back: dict[int, set[WrittenEvent]] = defaultdict(set)
        for event in Removals(change.record).former_events():
            self.taken_back[event.cat_id].add(WrittenEvent(event.kind, event.day, event.note))

    def give(self, row: Row, cat_id: int) -> None:
        """A whole history comes first, whichever row has it, so that no plain column doubles one of its events."""
        for event in self._new_history(row, cat_id):
            self._insert(cat_id, event)
        for event in self._new_in_columns(row, cat_id):
            self._fill_in(cat_id, event)

    def would_give(self, row: Row, cat_id: int) -> bool:
        return bool(self._new_history(row, cat_id) or self._new_in_columns(row, cat_id))

    def remember(self, row: Row) -> None:
        """Call this once the row is committed."""
        if cat := self.plan.cats.get(row):
            self.given.add(cat)

    def _new_history(self, row: Row, cat_id: int) -> list[WrittenEvent]:
        cat = self.plan.cats[row]
        if cat in self.given or not self.histories[cat]:
            return []
        lacking = not_yet_said(self.histories[cat], written(all_events(self.change.record, cat_id)))
        return [event for event in lacking if event not in self.taken_back[cat_id]]

    def _new_in_columns(self, row: Row, cat_id: int) -> list[WrittenEvent]:
        given = row.details
        if not implied_events(given):
            return []
        account = accounts_of(self.change.record, self.clock, [cat_id])[cat_id]
        care, events = account.now, account.events
        new = replace(given, **{name: None for name in FROM_EVENTS if getattr(care, name)})
        if given.vaccinated_on and (EventKind.VACCINATED, given.vaccinated_on) not in [(e.kind, e.day) for e in events]:
            new = replace(new, vaccinated_on=given.vaccinated_on)  # a booster
        history = self.histories[self.plan.cats[row]]
        in_history = {(event.kind, day) for event in [*history, *written(events)] for day in (event.day, None)}
        implied = [WrittenEvent(kind, day) for kind, day in implied_events(new) if (kind, day) not in in_history]
        return [event for event in implied if event not in self.taken_back[cat_id]]

    def _fill_in(self, cat_id: int, event: WrittenEvent) -> None:
        """A neutering or a vaccination that was known with no date gains the date."""
        events = all_events(self.change.record, cat_id)
        undated = [known for known in events if known.kind == event.kind and not known.day]
        if undated and event.day:
            self.change.update("events", undated[0].id, day=event.day)
        else:
            self._insert(cat_id, event)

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
