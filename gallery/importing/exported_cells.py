"""Lists that an export writes into one cell, and that it also tells in short, for people to read and edit.

A cat's history is whole in `events`, and short in `neutered`, `vaccinated`, their dates and `status`.
A visit's conversation is whole in `conversation`, and short in `flag`, `note`, `asked` and `reply`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TypeVar

from pydantic import AwareDatetime, NaiveDatetime, TypeAdapter

from gallery.catalogue.care.events import Event, EventKind
from gallery.catalogue.care.places import STATUS_EVENTS
from gallery.catalogue.dates import parse_day
from gallery.catalogue.details import Details, Flag, YesNo
from gallery.catalogue.visits.messages import Conversation, Kind, Message
from gallery.store.names import LONGEST_TEXT, joined_notes, tidy_name, tidy_text
from reid_core.errors import NabiError

T = TypeVar("T")
LONGEST_CELL = 30_000  # characters; a spreadsheet cuts a cell at 32,767
# For each detail that is a yes or a no: the event that says yes, the one that says no, and the detail with the date.
ANSWER_EVENTS = {
    "neutered": (EventKind.NEUTERED, EventKind.INTACT, "neutered_on"),
    "vaccinated": (EventKind.VACCINATED, EventKind.UNVACCINATED, "vaccinated_on"),
}


@dataclass(frozen=True, slots=True)
class WrittenEvent:
    """An event outside any gallery. Two are the same if their kind and day are, so an erased note stays erased."""

    kind: EventKind
    day: str | None = None
    note: str | None = field(default=None, compare=False)
    left_colony: str | None = field(default=None, compare=False)
    recorded_at: NaiveDatetime | None = field(default=None, compare=False)


EVENTS = TypeAdapter(list[WrittenEvent])


def implied_events(details: Details) -> list[tuple[EventKind, str | None]]:
    """The kinds and days of the events that a table's plain columns stand for."""
    implied: list[tuple[EventKind, str | None]] = []
    for name, (yes, no, date_name) in ANSWER_EVENTS.items():
        answer, day = getattr(details, name), getattr(details, date_name)
        if answer == YesNo.NO:
            implied.append((no, None))
        if answer == YesNo.YES or day:
            implied.append((yes, day))
    if details.status:
        implied.append((STATUS_EVENTS[details.status], None))
    return implied


def written(events: Sequence[Event]) -> list[WrittenEvent]:
    return [
        WrittenEvent(one.kind, one.day, one.note, one.left_colony, datetime.fromisoformat(one.recorded_at))
        for one in events
    ]


def event_cells(events: Sequence[Event], details: Details) -> list[str]:
    """None where the plain columns say it all, so that a person can edit those. A long history takes several cells."""
    whole = written(events)
    plain = [WrittenEvent(kind, day) for kind, day in implied_events(details)]
    is_plain = len(whole) == len(plain) and set(whole) == set(plain) and not any(event.note for event in whole)
    return [] if is_plain else _cells(whole)


def _cells(events: list[WrittenEvent]) -> list[str]:
    cell = EVENTS.dump_json(events, exclude_none=True).decode()
    half = len(events) // 2
    return [cell] if len(cell) <= LONGEST_CELL or not half else _cells(events[:half]) + _cells(events[half:])


def read_events(cell: str) -> list[WrittenEvent]:
    try:
        events = EVENTS.validate_json(cell)
    except ValueError:
        raise NabiError("The events are not as an export writes them.") from None
    return [
        replace(
            event,
            day=event.day and parse_day(event.day),
            note=tidy_text(event.note or ""),
            left_colony=event.left_colony and tidy_name(event.left_colony),
        )
        for event in events
    ]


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
        answer = None if conversation.waiting or conversation.is_injured else conversation.last_answer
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
    if not said:
        return list(transcript)
    unmatched = Counter(said)
    new = []
    for one in transcript:
        unmatched[one] -= 1
        if unmatched[one] < 0:
            new.append(one)
    return new


def _not_a_transcript() -> NabiError:
    return NabiError("The conversation is not as an export writes it.")
