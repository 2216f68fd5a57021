"""A visit's conversation with the curators, and what follows from it."""

from dataclasses import dataclass
from enum import StrEnum

from gallery.catalogue.details import Flag


class Kind(StrEnum):
    NOTE = "note"
    QUESTION = "question"
    FLAG = "flag"
    WITHDRAWAL = "withdrawal"  # of a flag
    ANSWER = "answer"  # a curator's. With no text, it says only that the matter is dealt with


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
    def asked(self) -> bool:
        return any(message.kind == Kind.QUESTION for message in self.messages)

    @property
    def unanswered(self) -> list[Message]:
        """What was said since the last answer, without the flags that were withdrawn again."""
        since: list[Message] = []
        for message in self.messages:
            if message.kind == Kind.ANSWER:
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
        return next((message for message in reversed(self.messages) if message.kind == Kind.ANSWER), None)
