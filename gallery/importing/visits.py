"""The visit that each row of an import belongs to, and what the rows say about it."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from gallery.catalogue.details import Flag
from gallery.catalogue.visits.sightings import Sighting
from gallery.catalogue.visits.visits import Visits
from gallery.importing.exported_cells import Summary, Utterance, not_yet_said, utterances
from gallery.importing.plan import Plan, Step
from gallery.importing.rows import Row
from gallery.store.history.changes import Change
from gallery.store.names import as_erased, name_key


class ImportedVisits:
    def __init__(self, change: Change, visits: Visits, plan: Plan) -> None:
        self.change = change
        self.visits = visits
        self.keys = {step.row: _visit_key(step) for step in plan.steps if step.row.item.read}
        self.rows: dict[Hashable, list[Row]] = defaultdict(list)
        for row, key in self.keys.items():
            self.rows[key].append(row)
        self.ids: dict[Hashable, int] = {}
        for step in plan.steps:
            sighting = step.standing.sighting
            if sighting and step.row.visit and not visits.loose([sighting.visit_id]):
                self.remember(step.row, sighting.visit_id)

    def remember(self, row: Row, visit_id: int) -> None:
        """Only for a visit that is committed: one that was rolled back gives its id to the next."""
        self.ids.setdefault(self.keys[row], visit_id)

    def for_new(self, row: Row) -> int:
        return self.ids.get(self.keys[row]) or self.visits.begin(row.visit or None)

    def for_known(self, row: Row, sighting: Sighting) -> int:
        """A label gathers the photos that an earlier import left to Nabi."""
        if not row.visit or not self.visits.loose([sighting.visit_id]):
            return sighting.visit_id
        visit_id = self.for_new(row)
        self.visits.move(self.change, [sighting], visit_id)
        return visit_id

    def tell(self, row: Row, visit_id: int, *, several_cats: bool = False) -> None:
        """Add what the visit's conversation lacks."""
        said = utterances(self.visits.conversations([visit_id])[visit_id])
        before = len(said)
        texts = [*(one.text for one in said), Summary.of(said).note]
        key = self.keys[row]
        if self.ids.get(key, visit_id) == visit_id:
            # Answered rows go first, so that one row's reply does not close another's open question.
            for own in sorted(self.rows.pop(key, [row]), key=lambda one: one.summary.reply is None):
                transcript = [replace(one, text=one.text and as_erased(one.text, texts)) for one in own.transcript]
                said += not_yet_said(transcript, said)
                note, reply = (text and as_erased(text, texts) for text in (own.summary.note, own.summary.reply))
                said += replace(own.summary, note=note, reply=reply).beyond(said)
        for line in row.visit_notes:
            said += Summary(note=as_erased(line, texts)).beyond(said)
        if several_cats:
            said += Summary(flag=Flag.SEVERAL_CATS).beyond(said)
        for new in said[before:]:
            self._store(visit_id, new)

    def _store(self, visit_id: int, new: Utterance) -> None:
        self.change.insert(
            "messages", visit_id=visit_id, at=new.stored_time, kind=new.kind, flag=new.flag, text=new.text
        )


def _visit_key(step: Step) -> Hashable:
    """Rows with one key are one visit."""
    row = step.row
    if not row.visit:
        return row
    if row.transcript:  # an exported visit stays whole around its conversation, even if only partly named
        return row.item.table, name_key(row.visit), tuple(row.transcript)
    return row.item.table, name_key(row.visit), step.colony, step.change
