"""A visit's conversation with the curators, and what follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from gallery.catalogue.details import Flag
from gallery.store.record import LISTED, Record, listed


class Kind(StrEnum):
    NOTE = "note"
    QUESTION = "question"
    FLAG = "flag"
    WITHDRAWAL = "withdrawal"  # of a flag
    ANSWER = "answer"  # a curator's. With no text, it says only that the matter is dealt with
    INTERIM = "interim"  # a curator's answer that leaves an injury open


ANSWERS = (Kind.ANSWER, Kind.INTERIM)
# SQL for a message m that calls the curators, in a conversation that no answer has ended.
# The kinds are written out, since SQLite uses the index `calls_to_curators` only for these very words.
UNCLOSED = """kind IN ('question', 'flag')
    AND (SELECT kind FROM messages WHERE visit_id = m.visit_id ORDER BY id DESC LIMIT 1) != 'answer'"""


@dataclass(frozen=True)
class Message:
    id: int
    kind: Kind
    flag: Flag | None
    text: str | None
    at: str | None  # None if it was imported
    person: str | None
    person_id: int | None


@dataclass(frozen=True)
class Conversation:
    """Nobody's words ever replace any others."""

    messages: tuple[Message, ...] = ()

    @property
    def flags(self) -> list[Flag]:
        """Those that were raised and not withdrawn, the most urgent first."""
        last_word = {message.flag: message.kind for message in self.messages}
        return [flag for flag in Flag if last_word.get(flag) == Kind.FLAG]

    @property
    def is_injured(self) -> bool:
        """From the report of an injury until a curator closes it, or it is withdrawn."""
        about_it = [said for said in self.messages if said.flag == Flag.INJURED or said.kind == Kind.ANSWER]
        return bool(about_it) and about_it[-1].kind == Kind.FLAG

    @property
    def asked(self) -> bool:
        return any(message.kind == Kind.QUESTION for message in self.messages)

    @property
    def unanswered(self) -> list[Message]:
        """What was said since the last answer, without the flags that were withdrawn again."""
        since: list[Message] = []
        for message in self.messages:
            if message.kind in ANSWERS:
                since = []
            elif message.flag is None or message.flag in self.flags:
                since.append(message)
        return since

    @property
    def waiting(self) -> bool:
        """A note alone calls no curator. Once a visit is asked about or flagged, any new word does."""
        return bool(self.unanswered) and (self.asked or bool(self.flags))

    @property
    def last_answer(self) -> Message | None:
        return next((message for message in reversed(self.messages) if message.kind in ANSWERS), None)


def conversations_of(record: Record, visit_ids: Iterable[int]) -> dict[int, Conversation]:
    """One for each visit, empty where nothing was said."""
    messages: dict[int, list[Message]] = {visit_id: [] for visit_id in visit_ids}
    for row in record.all(
        f"""SELECT m.*, p.name AS person FROM messages m LEFT JOIN people p ON p.id = m.person_id
            WHERE visit_id IN {LISTED} ORDER BY m.id""",
        listed(messages),
    ):
        flag = Flag(row["flag"]) if row["flag"] else None
        message = Message(row["id"], Kind(row["kind"]), flag, row["text"], row["at"], row["person"], row["person_id"])
        messages[row["visit_id"]].append(message)
    return {visit_id: Conversation(tuple(said)) for visit_id, said in messages.items()}


def open_injuries(record: Record) -> dict[int, list[int]]:
    """By cat, the visits on which it was reported as hurt."""
    rows = record.all(
        f"""SELECT DISTINCT s.cat_id, s.visit_id FROM messages m CROSS JOIN sightings s USING (visit_id)
            WHERE {UNCLOSED} AND flag = ? AND +cat_id NOT NULL""",
        Flag.INJURED,
    )
    conversations = conversations_of(record, [visit_id for _, visit_id in rows])
    injuries: dict[int, list[int]] = {}
    for cat_id, visit_id in rows:
        if conversations[visit_id].is_injured:
            injuries.setdefault(cat_id, []).append(visit_id)
    return injuries
