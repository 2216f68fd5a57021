"""What people have deleted, read from the history, so that an import does not bring it back."""

import json
from dataclasses import dataclass, replace
from typing import Any

from gallery.catalogue.care.events import Event, EventKind, in_order
from gallery.store.names import GAP
from gallery.store.record import Record
from reid_core.images.box import Box

# An undo removes rows too, but that is no verdict on them: an import that was undone can be run again.
IN_FORCE = "FROM change_rows JOIN changes c ON c.id = change_id WHERE after IS NULL AND NOT undone AND undoes IS NULL"


@dataclass(frozen=True)
class Removal:
    change_id: int
    row_id: int
    columns: dict[str, Any]  # as the row last was


class Removals:
    def __init__(self, record: Record) -> None:
        self.record = record

    def of_cats(self) -> list[Removal]:
        """The cats that were deleted or merged away."""
        return self._where("table_name = 'cats' AND row_id NOT IN (SELECT id FROM cats)")

    def events_of(self, cat: Removal) -> list[Event]:
        """Those that a cat had when it was deleted or merged away."""
        rows = self.record.all(
            """SELECT row_id, before FROM change_rows
               WHERE change_id = ? AND +table_name = 'events' AND json_extract(before, '$.cat_id') = ?""",
            cat.change_id,
            cat.row_id,
        )
        return in_order(_event_in(row_id, before) for row_id, before in rows)

    def former_events(self) -> list[Event]:
        """As each was before it was corrected, removed or handed over. Its `cat_id` means today's cat."""
        rows = self.record.all(
            """SELECT row_id, before, m.cat_id FROM change_rows JOIN changes c ON c.id = change_id
               LEFT JOIN merged_cats m ON m.id = json_extract(before, '$.cat_id')
               WHERE table_name = 'events' AND before NOT NULL AND NOT undone AND undoes IS NULL"""
        )
        events = []
        for row_id, before, survivor in rows:
            event = _event_in(row_id, before)
            events.append(replace(event, cat_id=survivor or event.cat_id))
        return events

    def erased_texts(self, cat_id: int) -> list[str]:
        """Each of a cat's texts, present or former, from which something has been erased."""
        return self.record.column(
            """SELECT value FROM change_cats JOIN change_rows USING (change_id), json_each(after)
               WHERE cat_id = ?1 AND instr(after, ?2) AND instr(value, ?2)
               AND (+table_name = 'cats' AND row_id = ?1
                    OR +table_name = 'names' AND json_extract(after, '$.cat_id') = ?1)""",
            cat_id,
            GAP,
        )

    def of_sighting(self, photo: str, box: Box | None) -> Removal | None:
        """The last sighting that was removed from this box, or with no box from anywhere in the photo."""
        removals = self._where("json_extract(before, '$.photo') = ?", photo)
        at_box = (one for one in removals if box is None or Box.parse(one.columns["box"]).same_cat_as(box))
        return next(at_box, None)

    def _where(self, condition: str, *values: object) -> list[Removal]:
        rows = self.record.all(f"SELECT change_id, row_id, before {IN_FORCE} AND {condition}", *values)
        removals = [Removal(change_id, row_id, json.loads(before)) for change_id, row_id, before in rows]
        return sorted(removals, key=lambda removal: removal.change_id, reverse=True)


def _event_in(row_id: int, before: str) -> Event:
    columns: dict[str, Any] = {"day": None, **json.loads(before)}
    return Event(row_id, kind=EventKind(columns.pop("kind")), **columns)
