"""A program that reads a workbook from standard input, and prints its cells as text in JSON.

It runs in a process of its own. calamine holds a sheet's whole rectangle in memory, so one far cell in a tiny file
can take gigabytes, or abort the process that reads it.
"""

import io
import json
import sys
from datetime import datetime, time
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

MAX_ROWS = 50_000
MAX_CELLS = 2_000_000
MAX_MEMORY = 2**30  # bytes
TOO_LARGE = 3  # exit statuses
UNREADABLE = 4
EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits of a number
BANNER_COLUMNS = 3


def cell_text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return f"{value:.15g}" if abs(value) < EXACT_BELOW else f"{value:.5E}"
    if value == time():  # what a formula gives for a blank cell, where it is formatted as a date
        return ""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    return str(value).strip()


def read_sheets(data: bytes) -> list[dict[str, Any]]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    tells_merges = b"opendocument.spreadsheet" not in data[:200]  # an ODS file starts with its type
    sheets = []
    cells = 0
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        if about.visible != SheetVisibleEnum.Visible:
            sheets.append({"name": about.name, "hidden": True})
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=tells_merges)
        last_row, last_column = sheet.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        if last_row >= MAX_ROWS or cells > MAX_CELLS:
            sys.exit(TOO_LARGE)
        rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        banners = _spread_merges(rows, sheet.merged_cell_ranges if tells_merges else [])
        sheets.append({"name": about.name, "hidden": False, "rows": rows, "banners": banners})
    return sheets


def _spread_merges(rows: list[list[str]], merges: list[tuple[tuple[int, int], tuple[int, int]]]) -> list[int]:
    """Gives a merged cell's text to each row that it covers. Returns the rows that are one wide cell."""
    banners = []
    for (top, left), (bottom, right) in merges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        is_wide = right > left and right - left + 1 >= min(BANNER_COLUMNS, len(rows[top]) - left)
        if is_wide and sum(map(bool, rows[top])) == 1 and rows[top][left]:
            banners.append(top)
            continue
        for row in rows[top + 1 : bottom + 1]:
            row[left] = rows[top][left]
    return banners


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(json.dumps(read_sheets(sys.stdin.buffer.read())))
    except Exception as error:
        is_too_large = isinstance(error, MemoryError) or "limit exceeded" in str(error)
        sys.exit(TOO_LARGE if is_too_large else UNREADABLE)


if __name__ == "__main__":
    main()
