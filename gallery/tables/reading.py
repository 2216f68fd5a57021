"""The tables of a CSV or a workbook, and which of them are read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from gallery.tables.columns import is_own_header
from gallery.tables.csv_files import read_csv
from gallery.tables.sheets import Sheet
from gallery.tables.subjects import Setting, is_about_cats
from gallery.tables.table import Line, Table, TableChoices, quoted, table_of
from gallery.tables.workbooks import Workbook, is_workbook, read_workbook
from reid_core.errors import NabiError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_TABLE_MEGABYTES = 50
AS_WRITTEN = TableChoices(keep_private=True)  # for a table that is only asked about, and never stored
ALONE = Setting()


def is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES)


def read_rosters(
    path: str,
    data: bytes,
    choices: Mapping[str, TableChoices],
    remembered: Mapping[str, TableChoices],
    setting: Setting = ALONE,
) -> list[Table]:
    """A table for each visible sheet that is not blank, also where it is not read. `choices` are by its name."""

    def read(sheet: Sheet, *, among_sheets: bool) -> Table:
        name = f"{path} [{sheet.name}]" if sheet.name else path
        table = table_of(name, sheet, choices.get(name, TableChoices()), remembered, among_sheets=among_sheets)
        refusal = _refusal(path, table, setting) or table.fault
        return replace(table, remarks=[], refusal=refusal) if refusal else table

    workbook = read_sheets(data)
    tables = [read(sheet, among_sheets=False) for sheet in workbook.sheets]
    if sum(table.refusal is None for table in tables) > 1:
        pairs = zip(workbook.sheets, tables, strict=True)
        tables = [table if table.refusal else read(sheet, among_sheets=True) for sheet, table in pairs]
    remarks = [NabiError("The sheet “{name}” is hidden, so it was not read.", name=name) for name in workbook.hidden]
    if workbook.has_pictures:
        remarks.append(NabiError("The pictures inside the workbook were not read; import them as files."))
    tables[0].remarks.extend((path, remark) for remark in remarks)
    return tables


def read_photo_list(path: str, data: bytes) -> list[Line]:
    """The rows of every visible sheet that has a column of files."""
    tables = [table_of(path, sheet, AS_WRITTEN) for sheet in read_sheets(data).sheets]
    lists = [table for table in tables if "file" in table.headers]
    if not lists:
        raise NabiError(
            "The table has no header for the photos' files, such as “file”; its headers are {headers}.",
            headers=quoted([column.header for table in tables for column in table.columns]),
        )
    for table in lists:
        if refusal := _twice(table) or table.fault:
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


def _refusal(path: str, table: Table, setting: Setting) -> NabiError | None:
    headers = quoted([column.header for column in table.columns])
    naming = table.headers.get("cat") or table.headers.get("cat_id")
    if naming is None:
        return NabiError(
            "The table has no header for the cats' names, such as “cat” or “이름”; its headers are {headers}. "
            "Rename one, or choose the column in the plan.",
            headers=headers,
        )
    if naming in table.choices.columns:
        return None
    title = [row.filled[0] for row in table.top[:1] if row.number < table.header_row and len(row.filled) == 1]
    # A workbook's name may be about one of its other sheets, so the nearer titles go first.
    titles = [table.sheet, *title, PurePosixPath(path).stem]
    values = {column.means: list(column.counts) for column in table.columns if column.header in table.headers.values()}
    if is_about_cats(titles, [column.header for column in table.columns], naming, values, setting):
        return _twice(table)
    return NabiError(
        "The table does not look like a list of cats, so it was not read; its headers are {headers}. "
        "If it is one, choose its column of names in the plan, or give it the headers “cat” and “file”.",
        headers=headers,
    )


def _twice(table: Table) -> NabiError | None:
    """Nothing tells which of two equal headers has the names, or the files."""
    headers = [column.header.casefold() for column in table.columns]
    for column in ("file", "cat"):
        header = table.headers.get(column, "")
        is_twice = headers.count(header.casefold()) > 1 or f"{header.casefold()} (2)" in headers
        if is_own_header(header) and is_twice and header not in table.choices.columns:
            return NabiError("The table has the column {column} twice.", column=column)
    return None
