"""Rows of text as a CSV or a workbook holds them, before anything says what they mean."""

from dataclasses import dataclass

from reid_core.errors import NabiError

MAX_COLUMNS = 500


@dataclass(frozen=True, slots=True)
class SheetRow:
    number: int  # as an editor shows it
    cells: list[str]
    is_banner: bool = False  # its one cell is merged across the table

    def __post_init__(self) -> None:
        """A spreadsheet pads every row to the furthest cell that was ever touched."""
        while self.cells and not self.cells[-1]:
            self.cells.pop()
        if len(self.cells) > MAX_COLUMNS:
            raise NabiError("A table may have at most {limit} columns.", limit=MAX_COLUMNS)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Sheet:
    rows: list[SheetRow]  # none is blank
    name: str = ""  # a CSV has none
    fault: NabiError | None = None  # why the rows end early
