"""Reading a row's cells so that an odd one costs nothing but itself."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from gallery.catalogue.spellings import is_placeholder
from gallery.store.names import LONGEST_TEXT, name_key, tidy_text
from gallery.transfer.tables import Verbatim
from reid_core.errors import NabiError

T = TypeVar("T")
LONGEST_KEPT = 1000  # characters of an odd cell that go into the notes


def known_text(cell: str) -> str:
    """The cell, or nothing if it only says "not known"."""
    if not name_key(cell) or (is_placeholder(cell) and not isinstance(cell, Verbatim)):
        return ""
    return cell


class Cells:
    def __init__(self, given: Mapping[str, str]) -> None:
        self.given = given
        self.causes: list[NabiError] = []
        self.odd: list[str] = []  # the columns that were not understood
        self.kept: dict[str, str] = {}  # by column, a line for the notes

    def __getitem__(self, column: str) -> str:
        return self.given.get(column, "")

    @property
    def remarks(self) -> list[NabiError]:
        if not self.odd:
            return self.causes
        kept = NabiError(
            "These cells were not understood, and are kept as notes: {columns}.", columns=", ".join(self.odd)
        )
        return [*self.causes, kept]

    def read(self, column: str, parse: Callable[[str], T]) -> T | None:
        """None where the cell is not known, or not understood."""
        return self.attempt(column, parse) if known_text(self[column]) else None

    def attempt(self, column: str, parse: Callable[[str], T]) -> T | None:
        try:
            return parse(self[column])
        except NabiError as cause:
            self.keep(column)
            self.odd.append(column)
            self.causes.append(cause)
            return None

    def keep(self, column: str) -> None:
        self.kept[column] = f"{column}: {tidy_text(self[column][:LONGEST_KEPT])}"

    def text(self, column: str) -> str | None:
        if len(self[column]) > LONGEST_TEXT:
            self.causes.append(
                NabiError("Its {column} was cut to the limit of {limit} characters.", column=column, limit=LONGEST_TEXT)
            )
        return tidy_text(self[column][:LONGEST_TEXT])
