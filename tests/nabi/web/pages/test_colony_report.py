"""The colony report on the page, on paper and as a workbook."""

import html
import io
import re
import zipfile
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from benchmarks.driving import Client
from gallery.store.roles import OPERATOR, Role
from tests.support.colonies import two_years
from tests.support.galleries import enrol, find, happen, ids_of
from tests.support.handlers import answer


@pytest.mark.parametrize(("screen", "query"), [("colony_report", "start=2025&end=2025"), ("colony", "id=1")])
def test_every_figure_links_to_a_list_of_just_that_many(site, gallery, screen, query):
    two_years(gallery)
    links = re.findall(
        r'href="#/counted\?([^"]*)"[^>]*>\s*(?:<b>)?(\d+)\s*<', answer(site, f"page_{screen}", query).html
    )
    assert len(links) >= 4
    for address, figure in set(links):
        assert answer(site, "page_counted", html.unescape(address)).html.count('class="tile"') == int(figure)


def test_the_workbook_speaks_the_readers_language_and_keeps_text_as_text(gallery, url):
    two_years(gallery)
    gallery.curation.edit(
        find(gallery, "Gus"), {"name": "=1+1", "microchip": "985112000123456", "sex": "male"}, OPERATOR
    )
    client = Client(url, headers={"accept-language": "ko"}).join(gallery, "Jun", Role.VOLUNTEER)
    data = client.get("/report.xlsx", params={"start": "2025", "end": "2025"}).raise_for_status().content
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    summary, _, present, changes = (
        book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    )
    assert book.sheet_names[0] == "요약"
    assert summary[0][1:] == ["합계", "Dock", "Park"]
    assert ["개체 수", 5, 3, 2] in summary
    gus = dict(zip(present[0], next(row for row in present if row[0] == "=1+1"), strict=True))
    assert (gus["마이크로칩"], gus["성별"]) == ("985112000123456", "수컷")
    assert [date(2025, 11, 20), "사망", "Eve", "Dock", ""] in changes
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


def test_a_period_that_cannot_be_read_is_refused_in_words(gallery, url):
    response = Client(url).join(gallery, "Jun", Role.VOLUNTEER).get("/report.xlsx", params={"start": "spring"})
    assert (response.status_code, "spring" in response.json()["error"]) == (400, True)


def test_the_printout_names_its_colony_and_day_and_shows_different_views(site, gallery):
    tom = enrol(gallery, "Tom", 10, (0, 1), colony="Park", notes="white chin", ear_tip="none")
    enrol(gallery, "Tom", 20, (0,), colony="Park")
    enrol(gallery, "Done", 30, colony="Park", neutered="yes")
    page = answer(site, "page_printout", "colony=1&show=not_neutered").html
    assert f"Park · {gallery.clock.now().date()}" in page
    assert list(map(int, re.findall(r"/picture/(\d+)/", page))) == [
        gallery.cats.get(tom).cover,
        ids_of(gallery, tom)[2],
    ]
    assert ("white chin" in page, "Ear tip: None" in page, "Done" in page) == (True, True, False)


def sections_of(markup):
    sections = re.findall(r'<section id="(\w+)">(.*?)</section>', markup, re.S)
    return {name: re.findall(r'(?:cat\?id=\d+">|☐ )(.*?)<', cats) for name, cats in sections if name != "outbox"}


def test_a_period_that_ends_before_it_begins_gives_the_form_and_a_sentence(site, gallery):
    two_years(gallery)
    markup = answer(site, "page_colony_report", "start=2026&end=2025").html
    assert "ends before it begins" in markup and 'value="2026"' in markup


def test_a_number_that_no_colony_can_have_is_refused(gallery, url):
    assert Client(url).join(gallery, "Ara", Role.ADMIN).get(f"/cats.csv?colony={'9' * 23}").status_code == 400


def test_a_disputed_cat_is_queued_with_its_photos_around_both_dates(site, gallery):
    tom = enrol(gallery, "Tom", 10, (0,), taken_at="2025-01-02")
    enrol(gallery, "Tom", 10, (1,), taken_at="2026-03-02")
    happen(gallery, tom, "neutered 2025-01-01, intact 2026-03-01")
    markup = answer(site, "page_disputes").html
    assert all(f"/picture/{one}/" in markup for one in ids_of(gallery, tom))
    assert "both as neutered and as found intact" in markup and f"#/split?id={tom}" in markup


def test_trapping_day_and_its_printout_sort_a_colonys_cats_by_how_far_they_have_come(site, gallery):
    today = gallery.clock.now().date()
    stories = {
        "Free": "intact",
        "Caught": f"trapped {today}",
        "Operated": f"trapped {today}, neutered {today}",
        "Back": f"trapped {today}, neutered {today}, released {today}",
        "Too thin": f"trapped {today}, released {today}",
        "Last year": "trapped 2025-01-01, neutered 2025-01-02, released 2025-01-03",
    }
    for coat, (name, story) in enumerate(stories.items(), 1):
        happen(gallery, enrol(gallery, name, 10 * coat, (0,), colony="Park"), story)
    enrol(gallery, "Tipped", 90, (0,), colony="Park", ear_tip="left")
    screen, paper = (answer(site, "page_trapping", query).html for query in ("id=1", "id=1&paper=1"))
    assert sections_of(screen) == sections_of(paper)
    assert sections_of(screen) == {
        "check_ear": ["Tipped"],
        "to_trap": ["Free", "Too thin"],
        "trapped": ["Caught"],
        "clinic": ["Operated"],
        "released": ["Back", "Too thin"],
    }


def test_the_report_names_the_group_and_shows_each_operation_with_the_photo_nearest_to_it(site, gallery):
    gallery.change_settings(group_name="Cats & Co")
    enrol(gallery, "Tom", 1, [0], taken_at="2024-01-01 10:00")
    tom = enrol(gallery, "Tom", 1, [1], taken_at="2025-03-04 10:00")
    happen(gallery, tom, "neutered 2025-03-05")
    happen(gallery, enrol(gallery, "Earlier", 2), "neutered 2024-03-05")
    page = answer(site, "page_colony_report", "start=2025&end=2025").html
    assert "Cats &amp; Co" in page
    assert re.findall(r"/picture/(\d+)/", page) == [str(ids_of(gallery, tom)[1])]


def test_hidden_colony_names_are_nowhere_on_paper_or_in_the_workbook(site, gallery, url):
    for coat, colony in enumerate(["Park", "Dock"], 1):
        happen(gallery, enrol(gallery, "Tom", coat, colony=colony, notes=f"At the {colony}"), "neutered 2025-03-05")
    printed = answer(site, "page_colony_report", "start=2025&unnamed=1").html.partition("<h1>")[2]
    client = Client(url).join(gallery, "Jun", Role.VOLUNTEER)
    link = html.unescape(re.search(r'href="(/report.xlsx[^"]*)"', printed)[1])
    cells = zipfile.ZipFile(io.BytesIO(client.get(link).content)).read("xl/sharedStrings.xml").decode()
    for text in (printed, cells):
        assert "Colony 2" in text and "Tom #2" in text
        assert "Park" not in text and "Dock" not in text
