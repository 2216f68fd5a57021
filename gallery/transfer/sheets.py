"""Rows of text as a CSV or a workbook holds them, before anything says what they mean."""

from dataclasses import dataclass

from reid_core.errors import NabiError


@dataclass(frozen=True)
class SheetRow:
    number: int  # as an editor shows it
    cells: list[str]
    is_banner: bool = False  # its one cell is merged across the table

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Sheet:
    rows: list[SheetRow]  # none is blank
    name: str = ""  # a CSV has none
    is_hidden: bool = False
    fault: NabiError | None = None  # why the rows end early
