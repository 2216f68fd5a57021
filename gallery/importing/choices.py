"""What a person has said about an import. It can be saved as text, and is remembered for tables like its own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from gallery.store.names import tidy_name
from gallery.store.record import Record
from gallery.tables.columns import COLUMN_CHOICES
from gallery.tables.table import Table, TableChoices
from gallery.tables.values import DayOrder
from reid_core.errors import NabiError

REMEMBERED = "table_choices"  # a setting
MOST_REMEMBERED = 50


class FolderRole(StrEnum):
    CAT = "cat"
    COLONY = "colony"
    NEITHER = "neither"
    LEFT_OUT = "left_out"


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Choices:
    """What names nothing in the source has no effect."""

    colony: str = ""  # for the photos that have none, and for the new cats that have none
    tables: dict[str, TableChoices] = field(default_factory=dict)  # by name
    folders: dict[str, str] = field(default_factory=dict)  # by path, a FolderRole
    namesakes: dict[str, str] = field(default_factory=dict)  # by the key of a group of rows, as in identity.py

    @classmethod
    def of(cls, written: Any) -> "Choices":
        """From JSON's types, as `asdict` gives them."""
        try:
            choices = CHOICES.validate_python(written)
        except ValidationError as error:
            raise _odd(".".join(map(str, error.errors()[0]["loc"]))) from None
        tables = choices.tables.values()
        _require((column for table in tables for column in table.columns.values()), COLUMN_CHOICES)
        _require((order for table in tables for order in table.dates.values()), ("", *DayOrder))
        _require(choices.folders.values(), tuple(FolderRole))
        return replace(choices, colony=choices.colony and tidy_name(choices.colony))

    def with_answer(self, path: Sequence[str], answer: str) -> "Choices":
        """`path` leads through the fields and keys, as ("folders", "album/Tom") does."""
        part = written = asdict(self)
        try:
            for key in path[:-1]:
                part = part.setdefault(key, {})
            part[path[-1]] = answer
        except (AttributeError, IndexError, TypeError):
            raise _odd(".".join(path)) from None
        return Choices.of(written)


CHOICES = TypeAdapter(Choices)
NOTHING_CHOSEN = Choices()


def remembered(record: Record) -> dict[str, TableChoices]:
    """By the signature of a table's headers."""
    return {signature: TableChoices(**own) for signature, own in (record.setting(REMEMBERED) or {}).items()}


def remember(record: Record, tables: Iterable[Table]) -> None:
    """Keeping private text has to be chosen each time."""
    kept = record.setting(REMEMBERED) or {}
    for table in tables:
        kept.pop(table.signature, None)
        kept[table.signature] = asdict(replace(table.choices, header_row=None, keep_private=False))
    record.set_setting(REMEMBERED, dict(list(kept.items())[-MOST_REMEMBERED:]))


def forget_choices_with(record: Record, text: re.Pattern[str]) -> None:
    kept = record.setting(REMEMBERED) or {}
    if text.search(str(kept)):
        record.set_setting(REMEMBERED, {key: own for key, own in kept.items() if not text.search(str(own))})


def _require(answers: Iterable[str], possible: Sequence[str]) -> None:
    for answer in answers:
        if answer not in possible:
            raise _odd(answer)


def _odd(text: str) -> NabiError:
    return NabiError("“{text}” is not a choice that a plan can have.", text=text)
