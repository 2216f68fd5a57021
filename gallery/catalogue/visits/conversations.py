"""What volunteers, curators and Nabi itself say about a visit."""

import sqlite3
from contextlib import suppress

from gallery.catalogue.details import RAISED_BY_PEOPLE, Flag
from gallery.catalogue.visits.messages import Conversation, Kind
from gallery.catalogue.visits.visits import Visit, Visits
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.names import tidy_text
from gallery.store.record import LISTED, Record, listed, now
from gallery.store.roles import NotAllowed, Permission, Person
from reid_core.errors import NabiError


def add_message(change: Change, visit_id: int, kind: Kind, text: str | None = None, flag: Flag | None = None) -> int:
    return change.insert(
        "messages", visit_id=visit_id, person_id=change.by.id, at=now(), kind=kind, flag=flag, text=text
    )


class Conversations:
    def __init__(self, record: Record, visits: Visits) -> None:
        self.record = record
        self.visits = visits

    def tell(self, visit_id: int, text: str, by: Person, flag: Flag | None = None) -> Change:
        """Add a note, or raise a flag with or without one."""
        words = tidy_text(text)
        if flag is None and words is None:
            raise NabiError("Write a note, or choose a flag.")
        if flag not in (None, *RAISED_BY_PEOPLE):
            raise NotAllowed
        with changing(self.record, Action.TELL, by) as change:
            self._say_once(change, self._own(visit_id, by), Kind.FLAG if flag else Kind.NOTE, words, flag)
        return change

    def withdraw(self, visit_id: int, flag: Flag, by: Person) -> Change:
        with changing(self.record, Action.TELL, by) as change:
            visit = self._own(visit_id, by)
            if flag in visit.conversation.flags:
                self._require_read(change, visit)
                self._say(change, visit, Kind.WITHDRAWAL, None, flag)
        return change

    def ask(self, visit_id: int, question: str, by: Person) -> Change:
        with changing(self.record, Action.ASK, by) as change:
            self._say_once(change, self._own(visit_id, by), Kind.QUESTION, tidy_text(question))
        return change

    def answer(self, visit_id: int, text: str, by: Person, *, leaves_open: bool = False) -> Change:
        """An answer closes the visit's injury, unless it `leaves_open`."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.REPLY, by) as change:
            visit = self.visits.get(visit_id)
            self._require_read(change, visit)
            kind = Kind.INTERIM if leaves_open and visit.conversation.is_injured else Kind.ANSWER
            reply_id = self._say(change, visit, kind, tidy_text(text))
            self._leave_unread(reply_id, visit, by)
        return change

    def answer_by_naming(self, change: Change, visit: Visit) -> None:
        """Once a curator has named all of a visit, "which cat is this?" is answered. A flag is not."""
        said = visit.conversation
        settled = not said.flags and all(sighting.cat_id for sighting in visit.sightings)
        all_read = not any(change.unseen("messages", message.id) for message in said.messages)
        if said.waiting and settled and all_read and change.by.may(Permission.CURATE):
            reply_id = add_message(change, visit.id, Kind.ANSWER)
            self._leave_unread(reply_id, visit, change.by)

    def mark_read(self, shown: Conversation, reader: Person) -> None:
        """Only the messages that were shown, so a reply that came meanwhile stays new. The history does not list it."""
        unread = f"FROM unread_replies WHERE person_id = ? AND message_id IN {LISTED}"
        ids = listed(message.id for message in shown.messages)
        # Looking first spares nearly every screen the wait for the write lock.
        if self.record.one(f"SELECT 1 {unread}", reader.id, ids):
            with suppress(sqlite3.OperationalError):  # a full disk must not keep the reply from its reader
                self.record.run(f"DELETE {unread}", reader.id, ids)

    def set_own_flag(self, change: Change, visit: Visit, flag: Flag, holds: bool) -> None:
        """Raise a flag of Nabi's own, or take it out of the conversation when its reason is gone."""
        if holds and flag not in visit.conversation.flags:
            add_message(change, visit.id, Kind.FLAG, flag=flag)
        if not holds:
            for message in visit.conversation.messages:
                if message.flag == flag:
                    change.delete("messages", message.id)

    def _leave_unread(self, reply_id: int, visit: Visit, author: Person) -> None:
        for sender_id in {sighting.person_id for sighting in visit.sightings} - {None, author.id}:
            self.record.insert("unread_replies", person_id=sender_id, message_id=reply_id)

    def _own(self, visit_id: int, by: Person) -> Visit:
        visit = self.visits.get(visit_id)
        if not any(by.may_change(sighting.person_id) for sighting in visit.sightings):
            raise NotAllowed
        return visit

    def _require_read(self, change: Change, visit: Visit) -> None:
        """Nobody closes a matter over words that they have not seen."""
        for message in reversed(visit.conversation.messages):
            change.relies_on("messages", message.id)

    def _say_once(self, change: Change, visit: Visit, kind: Kind, text: str | None, flag: Flag | None = None) -> None:
        """While a flag or a question waits, saying it again only gives it its words, or adds a note."""
        waiting = visit.conversation.unanswered
        same = next((said for said in reversed(waiting) if (said.kind, said.flag) == (kind, flag)), None)
        if same is None:
            self._say(change, visit, kind, text, flag)
        elif text and not same.text and same.person_id == change.by.id:
            change.update("messages", same.id, text=text)
            _show_in_history(change, visit)
        elif text and not any((said.text, said.person_id) == (text, change.by.id) for said in waiting):
            self._say(change, visit, Kind.NOTE, text)

    def _say(self, change: Change, visit: Visit, kind: Kind, text: str | None, flag: Flag | None = None) -> int:
        message_id = add_message(change, visit.id, kind, text, flag)
        _show_in_history(change, visit)
        return message_id


def _show_in_history(change: Change, visit: Visit) -> None:
    change.subject = ", ".join(dict.fromkeys(s.cat_label for s in visit.sightings if s.cat_label))
    change.concerns({sighting.cat_id for sighting in visit.sightings if sighting.cat_id})
