"""Which cat a sighting shows: confirming, correcting, enrolling a new cat, and splitting one off."""

from collections import Counter
from collections.abc import Sequence

from gallery.catalogue.care.events import DEPARTURES, require_seen
from gallery.catalogue.care.recording import Timeline
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.details import Details, Flag, Status
from gallery.catalogue.visits.conversations import Conversations
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visit, Visits
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.names import name_key
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError


class Labelling:
    def __init__(
        self,
        record: Record,
        cats: Cats,
        sightings: Sightings,
        visits: Visits,
        conversations: Conversations,
        timeline: Timeline,
    ) -> None:
        self.record = record
        self.cats = cats
        self.sightings = sightings
        self.visits = visits
        self.conversations = conversations
        self.timeline = timeline

    def name(
        self, ids: Sequence[int], cat_id: int, by: Person, declined: Sequence[int] = (), events: Sequence[int] = ()
    ) -> Change:
        """Confirm, correct, or move sightings to another cat. In a split, `events` go along.

        The `declined` sightings are not offered as that cat again. It may be all of them.
        """
        with changing(self.record, Action.NAME, by) as change:
            cat = self.cats.get(cat_id)
            stale = change.unseen("cats", cat_id, "name")
            if stale and not stale.is_new:  # a cat that is newer than the page was found by a search on it
                raise stale
            if not stale:
                require_seen(change, cat.id, DEPARTURES)
            self.timeline.hand_over(change, events, cat)
            self._assign(change, self.visits.with_additions(change, ids) if ids or not declined else [], cat)
            self._decline(change, declined, cat.id)
        return change

    def name_new(
        self, ids: Sequence[int], name: str, by: Person, events: Sequence[int] = (), declined: Sequence[int] = ()
    ) -> Change:
        """Enrol a new cat, or split one off with its `events`. It is always a new cat, whoever else has the name."""
        with changing(self.record, Action.NEW_CAT, by) as change:
            sightings = self.visits.with_additions(change, ids)
            for sighting in sightings:
                change.relies_on("sightings", sighting.id, "cat_id")
            if not self._take_back_name(change, sightings, name):
                self.cats.ask_about_namesakes(name, by)
            cat_id = self.cats.add(change, name, self._home(sightings[0]))
            self.timeline.hand_over(change, events, self.cats.get(cat_id))
            self._assign(change, sightings, self.cats.get(cat_id))
            self._decline(change, declined, cat_id)
        return change

    def vouch(self, ids: Sequence[int], by: Person) -> Change:
        """Say that labels are right, which takes them off the review queues."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.VOUCH, by) as change:
            for sighting in self.sightings.get(ids):
                change.subject = sighting.cat_label or ""
                change.relies_on("sightings", sighting.id, "cat_id", "box")
                change.update("sightings", sighting.id, checked=True)
        return change

    def remove(self, ids: Sequence[int], by: Person) -> Change:
        with changing(self.record, Action.REMOVE, by) as change:
            sightings = self.visits.with_additions(change, ids)
            for sighting in sightings:
                by.require_owner(sighting.person_id)
                change.subject = sighting.cat_label or ""
                change.delete("sightings", sighting.id)
            self._settle_emptied_cats(change, sightings)
        return change

    def sift(self, empty: Sequence[int], with_cat: Sequence[int], by: Person) -> Change:
        """Of frames in which no cat was found, remove some, and say that the others do show one."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.SIFT, by) as change:
            # A frame that someone has named or boxed meanwhile is no longer what the curator looked over.
            removed = [frame for frame in self.sightings.existing(empty) if not (frame.cat_id or frame.shows_cat)]
            for frame in removed:
                change.delete("sightings", frame.id)
            for frame in self.sightings.existing(with_cat):
                if frame.cat_id is None:
                    change.update("sightings", frame.id, checked=True)
            change.subject = str(len(removed))
        return change

    def _decline(self, change: Change, ids: Sequence[int], cat_id: int) -> None:
        for sighting in self.sightings.existing(ids):
            if sighting.cat_id is None:
                change.update("sightings", sighting.id, not_cat_id=cat_id)

    def _take_back_name(self, change: Change, sightings: list[Sighting], name: str) -> bool:
        """Splitting off under the name of a cat that was merged in makes that a cat again, and the name goes along."""
        holders = self.cats.named(name)
        if len(holders) != 1 or name_key(holders[0].name) == name_key(name):
            return False
        if any(sighting.cat_id != holders[0].id for sighting in sightings) or not change.by.may(Permission.CURATE):
            return False
        self.cats.drop_name(change, holders[0].id, name)
        return True

    def _home(self, sighting: Sighting) -> int | None:
        """The colony of a new cat: where it was seen, else that of the cat that it is split from."""
        if sighting.colony_id or not sighting.cat_id:
            return sighting.colony_id
        return self.cats.get(sighting.cat_id).colony_id

    def _assign(self, change: Change, sightings: list[Sighting], cat: Cat) -> None:
        moving = [sighting for sighting in sightings if sighting.cat_id != cat.id]
        old_cats = self.cats.by_id(sighting.cat_id for sighting in moving if sighting.cat_id)
        change.subject = cat.label
        if old_cats:
            change.subject = f"{', '.join(old.label for old in old_cats.values())} → {cat.label}"
            change.action = Action.SPLIT if change.action == Action.NEW_CAT else Action.CORRECT
        for sighting in moving:
            change.relies_on("sightings", sighting.id, "cat_id", "box")
            if sighting.cat_id:
                change.by.require_owner(sighting.person_id)
            not_cat_id = self._mistaken_for(sighting, cat)
            change.update("sightings", sighting.id, cat_id=cat.id, not_cat_id=not_cat_id, checked=False)
        self._ask_if_twice_in_a_photo(change, moving, cat)
        for visit in self.visits.existing([sighting.visit_id for sighting in moving]):
            self._keep_to_one_cat(change, visit)
        touched = [*moving, *self.sightings.existing([sighting.id for sighting in moving])]
        for visit in self.visits.existing([sighting.visit_id for sighting in touched]):
            seen_again = any(self._shows_missing_cat(sighting) for sighting in visit.sightings)
            self.conversations.set_own_flag(change, visit, Flag.SEEN_AGAIN, seen_again)
            self.conversations.answer_by_naming(change, self.visits.get(visit.id))
        self.timeline.meet(change, cat, [sighting.seen_at for sighting in moving if sighting.seen_at])
        self._settle_emptied_cats(change, moving)

    def _ask_if_twice_in_a_photo(self, change: Change, named: list[Sighting], cat: Cat) -> None:
        """A mirror can do that, but it is far more often a slip."""
        if Consent.TWICE_IN_PHOTO not in change.by.agreed:
            for photo in {sighting.photo for sighting in named}:
                if sum(one.cat_id == cat.id for one in self.sightings.in_photo(photo)) > 1:
                    raise Unconfirmed(
                        "Another box in this photo is “{name}” already.", Consent.TWICE_IN_PHOTO, name=cat.label
                    )

    def _keep_to_one_cat(self, change: Change, visit: Visit) -> None:
        """The visit, with what was said about it, stays that of the cat that most of its photos show."""
        counts = Counter(sighting.cat_id for sighting in visit.sightings if sighting.cat_id)
        for cat_id, _ in counts.most_common()[1:]:
            self.visits.pick_out(change, [sighting for sighting in visit.sightings if sighting.cat_id == cat_id])

    def _mistaken_for(self, sighting: Sighting, cat: Cat) -> int | None:
        """The other cat that a sighting was named as, or suggested to be. Training pushes the two apart."""
        suggested = self.record.value("SELECT cat_id FROM suggestions WHERE sighting_id = ?", sighting.id)
        wrong = self.cats.survivor(sighting.cat_id or suggested or 0)
        return None if wrong == cat.id else wrong

    def _shows_missing_cat(self, sighting: Sighting) -> bool:
        """Whether the photo is known to be from after its cat went missing."""
        if sighting.cat_id is None or sighting.seen_at is None:
            return False
        care = self.cats.care([sighting.cat_id])[sighting.cat_id]
        if care.status != Status.MISSING or care.status_event is None:
            return False
        went = care.status_event
        return sighting.seen_at[:10] > went.last_day or sighting.seen_at >= went.recorded_at

    def _settle_emptied_cats(self, change: Change, taken_away: list[Sighting]) -> None:
        """A cat that loses its last photo may never have existed, and must not count in its colony unasked."""
        for cat in self.cats.by_id(sighting.cat_id for sighting in taken_away if sighting.cat_id).values():
            if cat.sightings or not self._came_with_photos(cat):
                continue
            if self._should_drop(cat, change.by):
                self.cats.remove(change, cat.id)
                change.remarks.append(NabiError("“{name}” had no photo left, and was removed.", name=cat.label))
            else:
                change.remarks.append(NabiError("“{name}” has no photo left, and stays on record.", name=cat.label))

    def _came_with_photos(self, cat: Cat) -> bool:
        """False for a cat from a roster, which is real with or without a photo."""
        sql = """SELECT 1 FROM change_rows
                 WHERE change_id = (SELECT min(change_id) FROM change_cats WHERE cat_id = ?1)
                 AND +table_name = 'sightings' AND json_extract(after, '$.cat_id') = ?1 LIMIT 1"""
        return self.record.one(sql, cat.id) is not None

    def _should_drop(self, cat: Cat, by: Person) -> bool:
        """A bare name goes with its photos. What someone recorded about a cat goes only if a curator says so."""
        if cat.details == Details() and not cat.other_names and not self.timeline.of_cat(cat.id):
            return True
        if not by.may(Permission.CURATE):
            return False
        choices = (Consent.DROP_EMPTY_CAT, Consent.KEEP_EMPTY_CAT)
        if by.agreed.isdisjoint(choices):
            raise Unconfirmed("“{name}” would have no photo left. Is it a real cat?", *choices, name=cat.label)
        return Consent.DROP_EMPTY_CAT in by.agreed
