"""How a source's folders and columns were read, and what a person chose to read differently."""

from dataclasses import dataclass, field
from enum import StrEnum

from gallery.transfer.columns import COLUMNS
from reid_core.errors import NabiError

AS_NOTES = "as_notes"  # in place of a column: its cells are kept in the notes, under their header
COLUMN_CHOICES = (*COLUMNS, AS_NOTES)


class FolderRole(StrEnum):
    CAT = "cat"
    COLONY = "colony"
    NEITHER = "neither"
    LEFT_OUT = "left_out"


@dataclass(frozen=True)
class Choices:
    """`asdict` gives it as JSON's types, and `Choices(**that)` reads it back. What names nothing has no effect."""

    columns: dict[str, dict[str, str]] = field(default_factory=dict)  # by table and header, one of COLUMN_CHOICES
    folders: dict[str, str] = field(default_factory=dict)  # by path, a FolderRole

    def __post_init__(self) -> None:
        odd = [column for table in self.columns.values() for column in table.values() if column not in COLUMN_CHOICES]
        odd += [role for role in self.folders.values() if role not in tuple(FolderRole)]
        if odd:
            raise NabiError("“{text}” is not a way to read a column or a folder.", text=odd[0])


NOTHING_CHOSEN = Choices()


@dataclass(frozen=True)
class SourceColumn:
    header: str  # as written, and unique in its table
    column: str  # one of COLUMN_CHOICES
    samples: list[str]


@dataclass(frozen=True)
class SourceTable:
    name: str  # the file's path, and in a workbook the sheet's name too
    columns: list[SourceColumn]
    rows: int

    @property
    def is_read(self) -> bool:
        """A table that has no column of names gives no rows."""
        return any(one.column == "cat" for one in self.columns)


@dataclass(frozen=True)
class SourceFolder:
    path: str
    role: FolderRole
    photos: int  # in it and below it
