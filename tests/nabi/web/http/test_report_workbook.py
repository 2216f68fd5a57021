"""The report's workbook."""

import io

from openpyxl import load_workbook

from nabi.texts import ENGLISH
from nabi.web.http.report_workbook import report_workbook
from nabi.web.report_scope import colony_names
from tests.support.galleries import enrol


def cells_of(gallery):
    names = colony_names(gallery, str, [])
    report = gallery.census.report(gallery.census.period(), names)
    book = load_workbook(io.BytesIO(report_workbook(gallery, report, names, ENGLISH)))
    return {cell for sheet in book for row in sheet.values for cell in row}


def test_a_name_that_looks_like_a_workbooks_markup_stays_text(gallery):
    enrol(gallery, "<r>Tom & Bo</r>", 10, colony="<r><t>Park</t></r>")
    assert {"<r>Tom & Bo</r>", "<r><t>Park</t></r>"} <= cells_of(gallery)


def test_an_empty_gallery_counts_no_cats(gallery):
    assert {cell for cell in cells_of(gallery) if isinstance(cell, int)} == {0}
