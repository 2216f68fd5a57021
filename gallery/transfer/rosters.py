"""The tables of a CSV or a workbook, and which of them are read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from gallery.catalogue.spellings import read_choice
from gallery.transfer.choices import AS_NOTES, NOTHING_CHOSEN, Choices
from gallery.transfer.headers import find_header
from gallery.transfer.sheet_tables import Line, Table, is_own_header, quoted, table_of
from gallery.transfer.sheets import Sheet
from gallery.transfer.subjects import Setting, is_about_cats, may_be_a_colony
from gallery.transfer.tables import read_csv
from gallery.transfer.workbooks import Workbook, is_workbook, read_workbook
from reid_core.errors import NabiError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_TABLE_MEGABYTES = 50
SHEET_HEADER = "(sheet)"  # stands for the sheet's name, so that a person can map it as any column
ALONE = Setting()


def is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES)


def read_rosters(path: str, data: bytes, choices: Choices = NOTHING_CHOSEN, setting: Setting = ALONE) -> list[Table]:
    """A table for each sheet that is not blank, also where it is not read."""
    workbook = read_sheets(data)
    tables = [_roster(path, sheet, choices, setting) for sheet in workbook.sheets]
    if sum(table.refusal is None for table in tables) > 1:
        tables = [_with_sheet_name(table, choices) for table in tables]
    if workbook.has_pictures:
        remark = NabiError("The pictures inside the workbook were not read; import them as files.")
        tables[0].remarks.append((path, remark))
    return tables


def read_photo_list(path: str, data: bytes) -> list[Line]:
    """The rows of every visible sheet that has a column of files."""
    sheets = read_sheets(data).sheets
    tables = [table_of(path, sheet, {}) for sheet in sheets if not sheet.is_hidden]
    lists = [table for table in tables if "file" in table.columns.values()]
    if not lists:
        raise NabiError(
            "The table has no header for the photos' files, such as “file”; its headers are {headers}.",
            headers=quoted([header for table in tables for header in table.columns]),
        )
    for table in lists:
        if refusal := _twice(table, {}) or table.fault:
            raise refusal
    return [line for table in lists for line in table.lines()]


def read_sheets(data: bytes) -> Workbook:
    """The content decides, since a CSV is often named .xls and a workbook .csv."""
    if len(data) > MAX_TABLE_MEGABYTES * 2**20:
        raise NabiError("The file is larger than {limit} MB.", limit=MAX_TABLE_MEGABYTES)
    workbook = read_workbook(data) if is_workbook(data) else Workbook([read_csv(data)])
    if sheets := [sheet for sheet in workbook.sheets if sheet.rows]:
        return replace(workbook, sheets=sheets)
    raise NabiError("The file is empty.")


def _roster(path: str, sheet: Sheet, choices: Choices, setting: Setting) -> Table:
    name = f"{path} [{sheet.name}]" if sheet.name else path
    chosen = choices.columns.get(name, {})
    table = table_of(name, sheet, chosen)
    if refusal := _refusal(path, sheet, table, chosen, setting):
        columns = {header: AS_NOTES if column == "cat" else column for header, column in table.columns.items()}
        return replace(table, columns=columns, remarks=[], refusal=refusal)
    if table.fault:
        raise table.fault
    return table


def _refusal(path: str, sheet: Sheet, table: Table, chosen: Mapping[str, str], setting: Setting) -> NabiError | None:
    if "cat" not in table.columns.values():
        return NabiError(
            "The table has no header for the cats' names, such as “cat” or “이름”; its headers are {headers}. "
            "Rename one, or choose the column on the page.",
            headers=quoted(list(table.columns)),
        )
    if any(chosen.get(header) == "cat" for header in table.columns):
        return None
    if sheet.is_hidden:
        return NabiError("The sheet is hidden, so it was not read.")
    values = {
        column: [cells[header] for _, cells in table.rows if cells[header]] for header, column in table.columns.items()
    }
    above = [" ".join(row.filled) for row in sheet.rows[: find_header(sheet.rows).first][:1] if len(row.filled) == 1]
    # A workbook's name may be about one of its other sheets, so the nearer titles go first.
    if is_about_cats([sheet.name, *above, PurePosixPath(path).stem], table.columns, values, setting):
        return _twice(table, chosen)
    return NabiError(
        "The table does not look like a list of cats, so it was not read; its headers are {headers}. "
        "If it is one, choose its column of names on the page, or give it the headers “cat” and “file”.",
        headers=quoted(list(table.columns)),
    )


def _twice(table: Table, chosen: Mapping[str, str]) -> NabiError | None:
    """Nothing tells which of two equal headers has the names, or the files."""
    for header, column in table.columns.items():
        again = [
            other for other in table.columns if other.casefold() in (header.casefold(), f"{header} (2)".casefold())
        ]
        if column in ("file", "cat") and is_own_header(header, column) and len(again) > 1 and header not in chosen:
            return NabiError("The table has the column {column} twice.", column=column)
    return None


def _with_sheet_name(table: Table, choices: Choices) -> Table:
    """Among several sheets of cats, a sheet's name often says where they live, or what became of them."""
    column = "status" if read_choice("status", table.sheet) else "colony" if may_be_a_colony(table.sheet) else None
    if table.refusal or column is None or column in table.columns.values():
        return table
    column = choices.columns.get(table.name, {}).get(SHEET_HEADER, column)
    if column == "colony":
        remark = NabiError("The sheet's name, “{name}”, was taken as its cats' colony.", name=table.sheet)
        table.remarks.append((table.name, remark))
    rows = [(number, cells | {SHEET_HEADER: table.sheet}) for number, cells in table.rows]
    return replace(table, columns=table.columns | {SHEET_HEADER: column}, rows=rows)
