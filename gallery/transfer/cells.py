"""Reading a row's cells so that an odd one costs nothing but itself."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from gallery.catalogue.spellings import is_placeholder
from gallery.store.names import LONGEST_TEXT, name_key, tidy_text
from gallery.transfer.tables import Verbatim
from reid_core.errors import NabiError

T = TypeVar("T")
LONGEST_KEPT = 10_000  # characters of an odd cell that go into the notes


def known_text(cell: str) -> str:
    """The cell, or nothing if it only says "not known"."""
    if not name_key(cell) or (is_placeholder(cell) and not isinstance(cell, Verbatim)):
        return ""
    return cell


class Cells:
    def __init__(self, given: Mapping[str, str], headers: Mapping[str, str]) -> None:
        self.given = given
        self.headers = headers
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
            self.odd.append(self.header(column))
            self.causes.append(cause)
            return None

    def keep(self, column: str) -> None:
        self.kept[column] = self.note(self.header(column), self[column])

    def header(self, column: str) -> str:
        return self.headers.get(column, column)

    def note(self, header: str, cell: str) -> str:
        return f"{header}: {self._within(LONGEST_KEPT, header, cell)}"

    def text(self, column: str) -> str | None:
        return self._within(LONGEST_TEXT, self.header(column), self[column])

    def _within(self, limit: int, header: str, cell: str) -> str | None:
        if len(cell) > limit:
            self.causes.append(
                NabiError("Its {column} was cut to the limit of {limit} characters.", column=header, limit=limit)
            )
        return tidy_text(cell[:limit])
