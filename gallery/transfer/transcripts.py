"""A visit's conversation as cells: whole in `conversation`, and in short in `flag`, `note`, `asked` and `reply`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC
from typing import TypeVar

from pydantic import AwareDatetime, TypeAdapter

from gallery.catalogue.details import Flag
from gallery.catalogue.visits.messages import Conversation, Kind, Message
from gallery.store.names import LONGEST_TEXT, joined_notes, tidy_text
from reid_core.errors import NabiError

T = TypeVar("T")


@dataclass(frozen=True)
class Utterance:
    """A message outside any gallery. Two are the same if they say the same."""

    kind: Kind
    flag: Flag | None = None
    text: str | None = None
    at: AwareDatetime | None = field(default=None, compare=False)

    @property
    def stored_time(self) -> str | None:
        return self.at.astimezone(UTC).isoformat(timespec="seconds") if self.at else None


@dataclass(frozen=True)
class Summary:
    flag: Flag | None = None
    note: str | None = None
    asked: bool = False
    reply: str | None = None  # empty if the matter was closed without words

    @classmethod
    def of(cls, said: Iterable[Utterance]) -> "Summary":
        conversation = Conversation(tuple(Message(0, one.kind, one.flag, one.text, None, None, None) for one in said))
        note = joined_notes(*(message.text for message in conversation.messages if message.kind != Kind.ANSWER))
        answer = None if conversation.waiting else conversation.last_answer
        return cls(
            flag=next(iter(conversation.flags), None),
            note=tidy_text((note or "")[:LONGEST_TEXT]),
            asked=conversation.asked,
            reply=(answer.text or "") if answer else None,
        )

    def beyond(self, said: list[Utterance]) -> list[Utterance]:
        """What these cells add to a conversation."""
        known = Summary.of(said)
        new = []
        if self.flag and all(one.flag != self.flag for one in said):
            new.append(Utterance(Kind.FLAG, self.flag))
        is_new_note = self.note not in (None, known.note, *(one.text for one in said))
        note = self.note if is_new_note else None
        if self.asked and (note or not known.asked):
            new.append(Utterance(Kind.QUESTION, text=note))
        elif note:
            new.append(Utterance(Kind.NOTE, text=note))
        answer = Utterance(Kind.ANSWER, text=self.reply or None)
        if self.reply is not None and answer not in said:
            new.append(answer)
        return new


TRANSCRIPT = TypeAdapter(list[Utterance])


def utterances(conversation: Conversation) -> list[Utterance]:
    return TRANSCRIPT.validate_python([vars(message) for message in conversation.messages])


def write_transcript(said: list[Utterance]) -> str | None:
    return TRANSCRIPT.dump_json(said, exclude_none=True).decode() if said else None


def read_transcript(cell: str) -> list[Utterance]:
    try:
        said = TRANSCRIPT.validate_json(cell)
    except ValueError:
        raise _not_a_transcript() from None
    if any((one.kind in (Kind.FLAG, Kind.WITHDRAWAL)) != (one.flag is not None) for one in said):
        raise _not_a_transcript()
    return [Utterance(one.kind, one.flag, tidy_text(one.text or ""), one.at) for one in said]


def not_yet_said(transcript: list[T], said: list[T]) -> list[T]:
    """Words that were said twice count twice: a second "handled" closes a second question."""
    unmatched = list(said)
    new = []
    for one in transcript:
        if one in unmatched:
            unmatched.remove(one)
        else:
            new.append(one)
    return new


def _not_a_transcript() -> NabiError:
    return NabiError("The conversation is not as an export writes it.")
