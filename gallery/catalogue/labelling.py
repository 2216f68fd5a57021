"""What people say about sightings: which cat, a new cat, a date, a flag, a question."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from gallery.catalogue.cats import Cat, Cats, NameTaken
from gallery.catalogue.dates import parse_moment
from gallery.catalogue.details import Flag, Status, parse_detail
from gallery.catalogue.sightings import Sighting, Sightings
from gallery.store.history import Action, Change, changing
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
        self.cats = cats
        self.sightings = sightings

    def name(self, ids: Sequence[int], cat_id: int, by: Person, *, only_pending: bool = False) -> Change:
        """Confirm, correct, or move sightings to another cat.

        `only_pending` is for a page that showed them unnamed: it will not overwrite a decision made since.
        """
        with changing(self.record, Action.NAME, by) as change:
            self._assign(change, self.sightings.get(ids), cat_id, only_pending)
        return change

    def name_new(self, ids: Sequence[int], name: str, by: Person, *, only_pending: bool = False) -> Change:
        """Enrol a new cat, or split one off. A double tap, or two people at once, make one cat."""
        with changing(self.record, Action.NEW_CAT, by) as change:
            sightings = self.sightings.get(ids)
            cat_id = self.cats.find(name)
            if cat_id is None:
                cat_id = self.cats.add(change, name, self._home(sightings[0]))
            elif not all(self._is_repeat(cat_id, sighting) for sighting in sightings):
                raise NameTaken(name)
            self._assign(change, sightings, cat_id, only_pending)
        return change

    def annotate(self, ids: Sequence[int], by: Person, *, taken_at: str, flag: str, note: str) -> Change:
        """Set the date, flag and note. A date is for the whole visit; an empty one leaves each photo's own."""
        values: dict[str, object] = {"flag": parse_detail("flag", flag), "note": tidy_text(note)}
        if taken_at:
            moment = parse_moment(taken_at)
            if not plausible(moment):
                raise NabiError("That date is in the future or too long ago.")
            values["taken_at"] = moment.isoformat()
        with changing(self.record, Action.ANNOTATE, by) as change:
            for sighting in self._own(change, ids):
                # A new flag is news to the curators, even if they answered before.
                reply = sighting.reply if values["flag"] in (None, sighting.flag) else None
                change.update("sightings", sighting.id, **values, reply=reply)
                if taken_at:
                    for other in self.sightings.sent_with(sighting):
                        change.update("sightings", other.id, taken_at=values["taken_at"])
        return change

    def ask(self, ids: Sequence[int], question: str, by: Person) -> Change:
        with changing(self.record, Action.ASK, by) as change:
            for sighting in self._own(change, ids):
                note = joined_notes(sighting.note, tidy_text(question)) or ""
                change.update("sightings", sighting.id, asked=1, reply=None, note=tidy_text(note))
        return change

    def reply(self, ids: Sequence[int], text: str, by: Person) -> Change:
        by.require(Permission.CURATE)
        with changing(self.record, Action.REPLY, by) as change:
            for sighting in self._own(change, ids):
                change.update("sightings", sighting.id, reply=tidy_text(text) or "")
        return change

    def vouch(self, ids: Sequence[int], by: Person) -> Change:
        """Say that labels are right, which takes them off the review queues."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.VOUCH, by) as change:
            for sighting in self._own(change, ids):
                change.update("sightings", sighting.id, checked=1)
        return change

    def remove(self, ids: Sequence[int], by: Person) -> Change:
        with changing(self.record, Action.REMOVE, by) as change:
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
        """The colony of a new cat: where it was seen, else that of the cat that it is split from."""
        if sighting.colony_id or not sighting.cat_id:
            return sighting.colony_id
        return self.cats.get(sighting.cat_id).colony_id

    def _is_repeat(self, cat_id: int, sighting: Sighting) -> bool:
        """Whether giving a new cat this cat's name only repeats what was just done."""
        if sighting.cat_id is not None:
            return sighting.cat_id == cat_id
        home = self.cats.get(cat_id).colony_id
        if home and sighting.colony_id and home != sighting.colony_id:
            return False
        added_at = self.record.value(
            """SELECT at FROM changes
               WHERE action = ? AND id = (SELECT min(change_id) FROM change_cats WHERE cat_id = ?)""",
            Action.NEW_CAT,
            cat_id,
        )
        return added_at is not None and datetime.now(UTC) - datetime.fromisoformat(added_at) < AT_ONCE

    def _assign(self, change: Change, sightings: list[Sighting], cat_id: int, only_pending: bool) -> None:
        cat = self.cats.get(cat_id)
        moving = [sighting for sighting in sightings if sighting.cat_id != cat.id]
        old_names = ", ".join(dict.fromkeys(sighting.cat for sighting in moving if sighting.cat))
        change.subject = cat.name
        if old_names:
            if only_pending:
                raise NabiError("Someone has named this one “{name}” in the meantime; look again.", name=old_names)
            change.subject = f"{old_names} → {cat.name}"
            change.action = Action.SPLIT if change.action == Action.NEW_CAT else Action.CORRECT
        for sighting in moving:
            if sighting.cat_id:
                change.by.require_owner(sighting.person_id)
            change.update(
                "sightings",
                sighting.id,
                cat_id=cat.id,
                not_cat_id=self._mistaken_for(sighting, cat),
                checked=False,
                **_flag_and_reply(sighting, cat, change.by),
            )

    def _mistaken_for(self, sighting: Sighting, cat: Cat) -> int | None:
        """The other cat that a sighting was named as, or suggested to be. Training pushes the two apart."""
        suggested = self.record.value("SELECT cat_id FROM suggestions WHERE sighting_id = ?", sighting.id)
        wrong = self.cats.survivor(sighting.cat_id or suggested or 0)
        return None if wrong == cat.id else wrong


def _flag_and_reply(sighting: Sighting, cat: Cat, by: Person) -> dict[str, object]:
    """What naming a sighting as this cat does to the curators' queue."""
    if cat.details.status == Status.MISSING:
        return {"flag": sighting.flag or Flag.SEEN_AGAIN, "reply": None}
    if sighting.flag == Flag.SEEN_AGAIN:
        return {"flag": None}
    if sighting.asked and not sighting.flag and by.may(Permission.CURATE):
        return {"reply": sighting.reply or ""}  # a curator's naming answers the question
    return {}
