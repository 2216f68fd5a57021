"""How far the history had come when a page was drawn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from reid_core.errors import NabiError

if TYPE_CHECKING:  # `nabi --help` loads this file, and the record would bring NumPy with it
    from gallery.store.record import Record

MOST_DIGITS = 15


@dataclass(frozen=True)
class Version:
    last_row: int  # in change_rows
    last_line: int  # in changes, where actions on people, settings and models leave a line and no rows

    @classmethod
    def of(cls, record: "Record") -> "Version":
        sql = "SELECT (SELECT max(id) FROM change_rows), (SELECT max(id) FROM changes)"
        ((last_row, last_line),) = record.all(sql)
        return cls(last_row or 0, last_line or 0)

    @classmethod
    def parse(cls, text: str) -> "Version":
        numbers = text.split(".")
        if len(numbers) != 2 or not all(number.isdecimal() and len(number) <= MOST_DIGITS for number in numbers):
            raise NabiError("The field {name} is missing or wrong.", name="_seen")
        return cls(*map(int, numbers))

    def __str__(self) -> str:
        return f"{self.last_row}.{self.last_line}"
