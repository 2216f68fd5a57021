"""What people say about sightings: which cat, a new cat, a date, a flag, a question."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from gallery.catalogue.cats import Cats, NameTaken
from gallery.catalogue.dates import parse_moment
from gallery.catalogue.details import parse_detail
from gallery.catalogue.sightings import Sighting, Sightings
from gallery.store.history import Change, changing
from gallery.store.names import joined_notes, tidy_text
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.decoding import plausible
from reid_core.errors import NabiError

# Two people who give one new name in one colony within this time are looking at one cat.
AT_ONCE = timedelta(minutes=10)


class Labelling:
    def __init__(self, record: Record, cats: Cats, sightings: Sightings) -> None:
        self.record = record
        self.cats, self.sightings = cats, sightings

    def name(self, ids: Sequence[int], cat_id: int, by: Person, *, only_pending: bool = False) -> Change:
        """Confirm, correct, or move sightings to another cat.

        `only_pending` is for a page that showed them unnamed: it will not overwrite a decision made since.
        """
        with changing(self.record, "name", by) as change:
            self._assign(change, self.sightings.get(ids), cat_id, only_pending)
        return change

    def name_new(self, ids: Sequence[int], name: str, by: Person, *, only_pending: bool = False) -> Change:
        """Enrol a new cat, or split one off. A double tap, or two people at once, make one cat."""
        with changing(self.record, "new_cat", by) as change:
            sightings = self.sightings.get(ids)
            cat_id = self.cats.find(name)
            if cat_id is None:
                cat_id = self.cats.add(change, name, self._home(sightings[0]))
            elif not all(s.cat_id == cat_id or (s.cat_id is None and self._just_named(cat_id, s)) for s in sightings):
                raise NameTaken(name)
            self._assign(change, sightings, cat_id, only_pending)
        return change

    def annotate(self, ids: Sequence[int], by: Person, *, taken_at: str, flag: str, note: str) -> Change:
        """Set the date, flag and note. A date is for the whole visit; an empty one leaves each photo's own."""
        values: dict[str, object] = {"flag": parse_detail("flag", flag), "note": tidy_text(note)}
        if taken_at:
            if not plausible(moment := parse_moment(taken_at)):
                raise NabiError("That date is in the future or too long ago.")
            values["taken_at"] = moment.isoformat()
        with changing(self.record, "annotate", by) as change:
            for sighting in self._own(change, ids):
                # A new flag is news to the curators, even if they answered before.
                reply = sighting.reply if values["flag"] in (None, sighting.flag) else None
                change.update("sightings", sighting.id, **values, reply=reply)
                for other in self.sightings.sent_with(sighting) if taken_at else ():
                    change.update("sightings", other.id, taken_at=values["taken_at"])
        return change

    def ask(self, ids: Sequence[int], question: str, by: Person) -> Change:
        with changing(self.record, "ask", by) as change:
            for sighting in self._own(change, ids):
                note = joined_notes(sighting.note, tidy_text(question)) or ""
                change.update("sightings", sighting.id, asked=1, reply=None, note=tidy_text(note))
        return change

    def reply(self, ids: Sequence[int], text: str, by: Person) -> Change:
        with changing(self.record, "reply", by) as change:
            for sighting in self._own(change, ids):
                change.update("sightings", sighting.id, reply=tidy_text(text) or "")
        return change

    def vouch(self, ids: Sequence[int], by: Person) -> Change:
        """Say that labels are right, which takes them off the review queues."""
        with changing(self.record, "vouch", by) as change:
            for sighting in self._own(change, ids):
                change.update("sightings", sighting.id, checked=1)
        return change

    def remove(self, ids: Sequence[int], by: Person) -> Change:
        with changing(self.record, "remove", by) as change:
            for sighting in self._own(change, ids):
                change.delete("sightings", sighting.id)
        return change

    def _own(self, change: Change, ids: Sequence[int]) -> list[Sighting]:
        sightings = self.sightings.get(ids)
        for sighting in sightings:
            change.by.require_owner(sighting.person_id)
        change.subject = sightings[0].cat or ""
        return sightings

    def _home(self, sighting: Sighting) -> int | None:
        return sighting.colony_id or (self.cats.get(sighting.cat_id).colony_id if sighting.cat_id else None)

    def _just_named(self, cat_id: int, sighting: Sighting) -> bool:
        if len({self.cats.get(cat_id).colony_id, sighting.colony_id} - {None}) > 1:
            return False
        first = self.record.value(
            "SELECT at FROM changes WHERE action = 'new_cat' AND id = "
            "(SELECT min(change_id) FROM change_cats WHERE cat_id = ?)",
            cat_id,
        )
        return first is not None and datetime.now(UTC) - datetime.fromisoformat(first) < AT_ONCE

    def _assign(self, change: Change, sightings: list[Sighting], cat_id: int, only_pending: bool) -> None:
        cat = self.cats.get(cat_id)
        moving = [sighting for sighting in sightings if sighting.cat_id != cat.id]
        before = ", ".join(dict.fromkeys(sighting.cat for sighting in moving if sighting.cat))
        change.subject = f"{before} → {cat.name}" if before else cat.name
        if before and only_pending:
            raise NabiError("Someone has named this one “{name}” in the meantime; look again.", name=before)
        if before:
            change.action = "split" if change.action == "new_cat" else "correct"
        for sighting in moving:
            values: dict[str, object] = {}
            if sighting.cat_id:
                change.by.require_owner(sighting.person_id)
            if cat.details.status == "missing":
                values = {"flag": sighting.flag or "seen_again", "reply": None}
            elif sighting.flag == "seen_again":
                values = {"flag": None}
            if sighting.asked and not (sighting.flag or values) and change.by.may(Permission.CURATE):
                values = {"reply": sighting.reply or ""}  # the name is the answer
            suggested = self.record.value("SELECT cat_id FROM suggestions WHERE sighting_id = ?", sighting.id)
            wrong = self.cats.survivor(sighting.cat_id or suggested or 0)
            change.update(
                "sightings",
                sighting.id,
                cat_id=cat.id,
                not_cat_id=None if wrong == cat.id else wrong,
                checked=0,
                **values,
            )
