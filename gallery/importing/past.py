"""What an import must know of the gallery's past: what was deleted, renamed or erased, and what was imported before."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gallery.catalogue.care.events import EventKind
from gallery.importing.exported_cells import WrittenEvent
from gallery.store.history.entries import Action
from gallery.store.names import GAP, name_key
from gallery.store.record import Record
from reid_core.images.box import Box

# An undo changes rows too, but that is no verdict on them: an import that was undone can be run again.
IN_FORCE = "FROM change_rows r JOIN changes c ON c.id = change_id WHERE NOT undone AND undoes IS NULL"


@dataclass(frozen=True)
class Removal:
    change_id: int
    row_id: int
    columns: dict[str, Any]  # as the row last was


@dataclass(frozen=True, slots=True)
class Mark:
    """How a source once described a cat. These are hashes, so they hold no text that could need erasing."""

    key: str
    numbering: str | None = None  # the header of its number
    number: str | None = None


class Past:
    def __init__(self, record: Record) -> None:
        self.record = record

    @cached_property
    def survivors(self) -> dict[int, int]:
        """For each cat that was merged away, the one that it is part of."""
        return dict(map(tuple, self.record.all("SELECT id, cat_id FROM merged_cats")))

    def removed_cats(self) -> list[Removal]:
        """Those that were deleted or merged away, the latest first."""
        return self._removals("table_name = 'cats' AND row_id NOT IN (SELECT id FROM cats)")

    def removed_sighting(self, photo: str, box: Box | None) -> Removal | None:
        """The last one that was removed from this box, or with no box from anywhere in the photo."""
        removals = self._removals("json_extract(before, '$.photo') = ?", photo)
        at_box = (one for one in removals if box is None or Box.parse(one.columns["box"]).same_cat_as(box))
        return next(at_box, None)

    @cached_property
    def taken_back(self) -> dict[int, set[WrittenEvent]]:
        """By today's cat, its events as they were before somebody corrected, removed or handed them over."""
        events = defaultdict(set)
        for before in self.record.column(f"SELECT before {IN_FORCE} AND table_name = 'events' AND before NOT NULL"):
            event = json.loads(before)
            cat_id = self.survivors.get(event["cat_id"], event["cat_id"])
            events[cat_id].add(WrittenEvent(EventKind(event["kind"]), event.get("day")))
        return events

    def erased_texts(self, cat_id: int) -> list[str]:
        """Each of a cat's texts, present or former, from which something has been erased."""
        if not self._has_erasures:
            return []
        return self.record.column(
            """SELECT value FROM change_cats JOIN change_rows USING (change_id), json_each(after)
               WHERE cat_id = ?1 AND instr(after, ?2) AND instr(value, ?2)
               AND (+table_name = 'cats' AND row_id = ?1
                    OR +table_name = 'names' AND json_extract(after, '$.cat_id') = ?1)""",
            cat_id,
            GAP,
        )

    def colony_names(self) -> dict[str, str]:
        """By the key of each name that a colony has or had, its name today. A merge leads to where its cats went."""
        today = dict(map(tuple, self.record.all("SELECT id, name FROM colonies")))
        former = self.record.all(
            f"""SELECT row_id, json_extract(before, '$.key'), CASE WHEN after IS NULL THEN (
                    SELECT json_extract(moved.after, '$.colony_id') FROM change_rows moved
                    WHERE moved.change_id = c.id AND json_extract(moved.before, '$.colony_id') = r.row_id) END
                {IN_FORCE} AND table_name = 'colonies' AND before NOT NULL ORDER BY r.id DESC"""
        )
        names = {name_key(name): name for name in today.values()}
        for colony_id, key, merged_into in former:
            if name := today.get(merged_into or colony_id):
                today[colony_id] = name
                names.setdefault(key, name)
        return names

    def marks(self) -> Iterable[tuple[Mark, int]]:
        """Each with today's cat, which may be a deleted one."""
        sql = """SELECT key, numbering, number, cat_id FROM import_marks
                 WHERE coalesce(change_id, 0) NOT IN (SELECT id FROM changes WHERE undone)"""
        return ((Mark(*mark), self.survivors.get(cat_id, cat_id)) for *mark, cat_id in self.record.run(sql))

    def leave_marks(self, marks: Iterable[Mark], cat_id: int, change_id: int | None) -> None:
        """A mark that is there keeps its change, unless that was undone."""
        for mark in marks:
            self.record.run(
                """INSERT INTO import_marks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET change_id = ?5
                   WHERE (SELECT undone FROM changes WHERE id = change_id)""",
                *(mark.key, cat_id, mark.numbering, mark.number, change_id),
            )

    @cached_property
    def _has_erasures(self) -> bool:
        return self.record.one("SELECT 1 FROM changes WHERE action = ?", Action.ERASE) is not None

    def _removals(self, condition: str, *values: object) -> list[Removal]:
        rows = self.record.all(
            f"SELECT change_id, row_id, before {IN_FORCE} AND after IS NULL AND {condition}", *values
        )
        removals = [Removal(change_id, row_id, json.loads(before)) for change_id, row_id, before in rows]
        return sorted(removals, key=lambda removal: removal.change_id, reverse=True)
