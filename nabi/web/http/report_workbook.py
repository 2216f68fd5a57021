"""The colony report as a workbook, in its reader's language."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from xlsxwriter import Workbook

from gallery.catalogue.care.report import BY_NEUTERING, WORK, ColonyReport, Figure, Figures
from gallery.catalogue.cats import Cat
from gallery.catalogue.details import CHOICES, DATES, DETAILS
from gallery.gallery import Gallery
from nabi.texts import Texts
from nabi.web.http.guard import gallery_of, texts_of
from nabi.web.report_scope import colony_names, without_names

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
LONGEST_CELL = 32_767  # characters
COLUMN_WIDTH = 22  # characters
PLOTTED = (Figure.PRESENT, *BY_NEUTERING.values())
CHANGES = (
    *(Figure.FIRST_RECORDED, Figure.CAME_BACK, Figure.MOVED_IN),
    *(Figure.ADOPTED, Figure.DIED, Figure.WENT_MISSING, Figure.MOVED_OUT),
    *WORK.values(),
)
Cell = str | int | float | date | None  # a float is a share
Rows = Iterator[Sequence[Cell]]

router = APIRouter()


@router.get("/report.xlsx")
def download(
    request: Request,
    colony: Annotated[list[int] | None, Query()] = None,
    start: str = "",
    end: str = "",
    unnamed: bool = False,
) -> Response:
    gallery, texts = gallery_of(request), texts_of(request)
    names = colony_names(gallery, texts, colony or [])
    report = gallery.census.report(gallery.census.period(start, end), names)
    file_name = f"nabi-{report.period.start}-{report.period.end}.xlsx"
    headers = {"content-disposition": f'attachment; filename="{file_name}"'}
    return Response(report_workbook(gallery, report, names, texts, unnamed=unnamed), headers=headers, media_type=XLSX)


def report_workbook(
    gallery: Gallery, report: ColonyReport, names: Mapping[int, str], t: Texts, *, unnamed: bool = False
) -> bytes:
    """`unnamed` leaves out the colonies' names, and the notes, which may hold them."""
    lists = [own for figures in report.by_colony.values() for own in figures.lists.values()]
    cats = gallery.cats.by_id({counted.cat_id for own in lists for counted in own})
    if unnamed:
        names = without_names(names, t)
        cats = {
            cat.id: replace(cat, label=cat.public_label, details=replace(cat.details, notes=None))
            for cat in cats.values()
        }
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        _write(book, t("Summary"), _summary(report, names, gallery.settings.group_name, t))
        _write(book, t("Over time"), _over_time(report, t))
        _write(book, t("Cats present"), _present(report, names, cats, t))
        _write(book, t("Changes and care"), _changes(report, names, cats, t))
    return buffer.getvalue()


def _summary(report: ColonyReport, names: Mapping[int, str], group_name: str | None, t: Texts) -> Rows:
    shown = report.shown_colonies
    columns = [report.total, *(report.by_colony[colony] for colony in shown)]
    heading = " · ".join(filter(None, [group_name, f"{report.period.start} – {report.period.end}"]))
    yield [heading, t("Total"), *(names[colony] for colony in shown)]
    for figure in Figure:
        yield [t.label(figure), *(figures.count(figure) for figures in columns)]
    yield [t("Neutered share"), *(figures.neutered_share for figures in columns)]


def _over_time(report: ColonyReport, t: Texts) -> Rows:
    yield [t("Date"), *(t.label(figure) for figure in PLOTTED), t("Neutered share")]
    for day, figures in report.over_time.items():
        yield [_day(day), *map(figures.count, PLOTTED), figures.neutered_share]


def _present(report: ColonyReport, names: Mapping[int, str], cats: Mapping[int, Cat], t: Texts) -> Rows:
    """The column for neutering is that of the period's last day. The details after it are today's."""
    yield [t("Name"), t("Colony"), report.period.end, *(t.label(name) for name in DETAILS)]
    for colony, figure, cat, _ in _entries(report.by_colony, PLOTTED[1:], cats):
        details = [_detail(name, value, t) for name, value in cat.details.items()]
        yield [cat.label, names[colony], t.label(figure), *details]


def _changes(report: ColonyReport, names: Mapping[int, str], cats: Mapping[int, Cat], t: Texts) -> Rows:
    yield [t("Date"), t("What"), t("Name"), t("Colony"), t("Microchip")]
    for colony, figure, cat, day in sorted(_entries(report.by_colony, CHANGES, cats), key=lambda entry: entry[-1]):
        yield [_day(day), t.label(figure), cat.label, names[colony], cat.details.microchip]


def _entries(
    by_colony: Mapping[int, Figures], figures: Iterable[Figure], cats: Mapping[int, Cat]
) -> Iterator[tuple[int, Figure, Cat, str]]:
    for colony, own in by_colony.items():
        for figure in figures:
            for counted in own.lists[figure]:
                if counted.cat_id in cats:  # it may have been deleted a moment ago
                    yield colony, figure, cats[counted.cat_id], counted.day or ""


def _detail(name: str, value: str | None, t: Texts) -> Cell:
    if value and name in CHOICES:
        return t.label(value)
    return _day(value) if value and name in DATES else value


def _day(day: str) -> Cell:
    """A month or a year stays text, since a spreadsheet would make it a day."""
    return date.fromisoformat(day) if day.count("-") == 2 else day


def _write(book: Workbook, title: str, rows: Rows) -> None:
    """Text is written as text, so that no name becomes a formula and no microchip a rounded number."""
    sheet = book.add_worksheet(title)
    heading, text = book.add_format({"bold": True, "bottom": 1}), book.add_format({"num_format": "@"})
    day, share = book.add_format({"num_format": "yyyy-mm-dd"}), book.add_format({"num_format": "0%"})
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(number, column, cell[:LONGEST_CELL], text if number else heading)
            elif isinstance(cell, date):
                sheet.write_datetime(number, column, cell, day)
            elif cell is not None:
                sheet.write_number(number, column, cell, share if isinstance(cell, float) else None)
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, len(row) - 1, COLUMN_WIDTH)
