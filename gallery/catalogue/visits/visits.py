"""Visits: the photos that were given together as one cat, with their conversation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gallery.catalogue.details import Flag
from gallery.catalogue.visits.messages import UNCLOSED, Conversation, Kind, conversations_of
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.store.history.changes import Change
from gallery.store.history.entries import Action
from gallery.store.history.staleness import is_own
from gallery.store.record import LISTED, Record, listed
from reid_core.errors import NabiError

PAGE = 24


@dataclass(frozen=True)
class Visit:
    id: int
    sightings: list[Sighting]  # never empty
    conversation: Conversation
    has_new_reply: bool = False  # known only in its sender's own list


class Visits:
    def __init__(self, record: Record, sightings: Sightings) -> None:
        self.record = record
        self.sightings = sightings

    def begin(self, label: str | None = None, *, by_sorting: bool = False) -> int:
        return self.record.insert("visits", label=label, sorted=by_sorting)

    def loose(self, ids: Iterable[int]) -> list[int]:
        """Those that are as they are only because nobody has said otherwise: single photos, and what Nabi sorted."""
        return self.record.column(
            f"""SELECT id FROM visits v WHERE id IN {LISTED} AND label IS NULL
                AND (sorted OR (SELECT count(*) FROM sightings WHERE visit_id = v.id) = 1)
                AND NOT EXISTS (SELECT 1 FROM messages WHERE visit_id = v.id AND (at NOT NULL OR kind = ?))
                AND NOT EXISTS (
                    SELECT 1 FROM sightings s JOIN change_rows ON table_name = 'sightings' AND row_id = s.id
                    JOIN changes c ON c.id = change_id WHERE s.visit_id = v.id AND action = ? AND NOT undone
                )""",
            listed(ids),
            Kind.ANSWER,
            Action.TAKE_APART,
        )

    def move(self, change: Change, sightings: Sequence[Sighting], visit_id: int) -> None:
        """Take sightings out of loose visits. What an import noted about those visits goes along."""
        for conversation in self.conversations({sighting.visit_id for sighting in sightings}).values():
            for message in conversation.messages:
                change.update("messages", message.id, visit_id=visit_id)
        for sighting in sightings:
            change.update("sightings", sighting.id, visit_id=visit_id)

    def pick_out(self, change: Change, sightings: Sequence[Sighting]) -> None:
        """Make these a visit of their own. What was said stays with the visit that they leave."""
        visit_id = self.begin()
        for sighting in sightings:
            change.update("sightings", sighting.id, visit_id=visit_id)

    def with_additions(self, change: Change, ids: Sequence[int]) -> list[Sighting]:
        """These sightings, and the photos that the person has added to their visits since the page was drawn.

        A frame that its camera has replaced since then is passed over.
        """
        replaced = self.record.column(
            f"""SELECT row_id FROM change_rows JOIN changes c ON c.id = change_id
                WHERE table_name = 'sightings' AND row_id IN {LISTED} AND after IS NULL AND action = ?""",
            listed(ids),
            Action.DELIVERY,
        )
        sightings = self.sightings.get([one for one in ids if one not in replaced] or ids)
        cats = {sighting.visit_id: sighting.cat_id for sighting in sightings}
        return sightings + [
            one
            for one in self.sightings.in_visits(list(cats))
            if one.id not in ids
            and one.cat_id == cats[one.visit_id]
            and is_own(one.person_id, change.by)
            and change.is_newer_than_page("sightings", one.id)
        ]

    def get(self, visit_id: int) -> Visit:
        visits = self.existing([visit_id])
        if not visits:
            raise NabiError("That sighting has been removed.")
        return visits[0]

    def existing(self, ids: Sequence[int]) -> list[Visit]:
        """In the order given, without those that have no sighting left."""
        sightings: dict[int, list[Sighting]] = {visit_id: [] for visit_id in ids}
        for sighting in self.sightings.in_visits(ids):
            sightings[sighting.visit_id].append(sighting)
        conversations = self.conversations(ids)
        return [Visit(visit_id, own, conversations[visit_id]) for visit_id, own in sightings.items() if own]

    def conversations(self, ids: Iterable[int]) -> dict[int, Conversation]:
        return conversations_of(self.record, ids)

    def sent_by(self, person_id: int | None, page: int = 0) -> list[Visit]:
        """Injuries that wait for a curator first, then new replies, and then the newest."""
        injured = [one for one, said in self.waiting_conversations(person_id).items() if said.is_injured]
        replied = self.with_new_reply(person_id)
        ids = self.record.column(
            f"""SELECT DISTINCT visit_id FROM sightings WHERE person_id = ?
                ORDER BY visit_id IN {LISTED} DESC, visit_id IN {LISTED} DESC, visit_id DESC LIMIT ? OFFSET ?""",
            person_id,
            listed(injured),
            listed(replied),
            PAGE,
            page * PAGE,
        )
        return [replace(visit, has_new_reply=visit.id in replied) for visit in self.existing(ids)]

    def with_new_reply(self, person_id: int | None) -> list[int]:
        """A person's visits with a curator's answer that they have not read."""
        return self.record.column(
            """SELECT DISTINCT m.visit_id FROM unread_replies u JOIN messages m ON m.id = u.message_id
               WHERE u.person_id = ?
               AND u.person_id IN (SELECT person_id FROM sightings WHERE visit_id = m.visit_id)""",
            person_id,
        )

    def waiting(self) -> list[int]:
        """The visits that wait for a curator: injuries first, and then those that have waited longest."""
        waiting = self.waiting_conversations()
        return sorted(waiting, key=lambda visit_id: _urgency(waiting[visit_id]))

    def waiting_conversations(self, sender_id: int | None = None) -> dict[int, Conversation]:
        """Those that wait for a curator, by visit: everyone's, or those about what one person sent."""
        unanswered = self.record.column(
            f"""SELECT DISTINCT visit_id FROM messages m WHERE {UNCLOSED}
                AND EXISTS (SELECT 1 FROM sightings WHERE visit_id = m.visit_id AND (?1 IS NULL OR person_id = ?1))""",
            sender_id,
        )
        sql = f"SELECT visit_id FROM sightings WHERE visit_id IN {LISTED} AND +cat_id NOT NULL"
        named = set(self.record.column(sql, listed(unanswered)))
        # An open injury shows on its cat. Until it has one, only this list keeps it in sight.
        return {
            visit_id: said
            for visit_id, said in self.conversations(unanswered).items()
            if said.waiting or (said.is_injured and visit_id not in named)
        }


def _urgency(conversation: Conversation) -> tuple[bool, bool, bool, int]:
    only_from_an_import = conversation.flags == [Flag.SEVERAL_CATS] and not conversation.asked
    oldest = (conversation.unanswered or conversation.messages)[0]
    return not conversation.waiting, not conversation.is_injured, only_from_an_import, oldest.id
