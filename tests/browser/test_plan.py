"""An import shows its plan first, and its files survive what can happen on the way."""

import errno

import pytest
from playwright.sync_api import expect

from benchmarks.driving import free_port
from gallery.store.roles import OPERATOR, Role
from nabi.web.site import Site
from nabi.web.uploads.files import Uploads
from tests.support.drawn import photo
from tests.support.galleries import enrol
from tests.support.importing import all_cats
from tests.support.pages import go, press, sees
from tests.support.servers import serving

PHOTOS = 12


@pytest.fixture
def album(tmp_path):
    for number in range(PHOTOS):
        path = tmp_path / "album" / ("Tom", "Bo")[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photo(10 * (1 + number % 2), shot=number))
    return tmp_path / "album"


@pytest.fixture
def page(sign_in):
    page = sign_in(Role.ADMIN)
    go(page, "data")
    return page


def choose_folder(page, folder):
    page.locator("[webkitdirectory]").set_input_files(folder)


def lose_the_signal_after(page, uploads):
    """Returns the list of those that got through."""
    passed = []

    def route(one):
        if len(passed) < uploads:
            passed.append(one)
            one.continue_()
        else:
            one.abort()

    page.route("**/upload", route)
    return passed


def uploads_from(page):
    requests = []
    page.on("request", lambda request: request.url.endswith("/upload") and requests.append(request))
    return requests


@pytest.mark.slow
def test_a_person_changes_the_plan_and_the_import_obeys(page, gallery, tmp_path):
    tom = enrol(gallery, "Tom", 1, colony="Park")
    (tmp_path / "in/Album").mkdir(parents=True)
    (tmp_path / "in/Album/1.jpg").write_bytes(photo(20))
    (tmp_path / "in/cats.csv").write_text('file,cat,colony,"Bob\'s ""<b>"""\n,Tom,Mill,grey\n')
    choose_folder(page, tmp_path / "in")
    page.get_by_label("Bob's").last.select_option(label="Coat")
    page.wait_for_selector("option[value=coat][selected]", state="attached")
    press(page, "Folders")
    page.get_by_label("in/Album").select_option(label="Just a folder")
    press(page, "Next")
    page.get_by_label("The gallery's Tom").check()
    page.wait_for_selector(f"[value='cat:{tom}'][checked]")
    press(page, "Next")
    sees(page, "In the gallery")
    sees(page, "Of those, unnamed")
    page.get_by_label("Colony for the photos").select_option(label="Park")
    page.wait_for_selector("option[value=Park][selected]", state="attached")
    assert len(gallery.sightings.all()) == 2
    press(page, "Import")
    press(page, "Go on to Pending")
    page.wait_for_selector(".item")
    assert [(cat.id, cat.details.coat) for cat in all_cats(gallery)] == [(tom, "grey")]
    assert {one.colony for one in gallery.sightings.all()} == {"Park"}


@pytest.mark.slow
def test_a_curators_drop_waits_for_import_too(sign_in, gallery, album):
    page = sign_in(Role.CURATOR)
    go(page, "review")
    choose_folder(page, album)
    sees(page, "Of those, unnamed")
    assert gallery.sightings.all() == []
    press(page, "Import")
    sees(page, f"{PHOTOS} added")
    assert all_cats(gallery) == []


@pytest.mark.slow
def test_an_upload_goes_on_after_a_lost_signal_and_the_page_works_meanwhile(page, album):
    lose_the_signal_after(page, 5)
    choose_folder(page, album)
    sees(page, f"Sending 5 of {PHOTOS} files")
    press(page, "Save")
    sees(page, "Saved")
    go(page, "cats")
    page.unroute("**/upload")
    press(page, "Open")
    press(page, "Import")
    sees(page, f"{PHOTOS} added")


@pytest.mark.slow
def test_after_a_reload_the_same_files_skip_those_that_arrived(page, album):
    lose_the_signal_after(page, 5)
    choose_folder(page, album)
    sees(page, "No connection")
    page.reload()
    sees(page, "Files that arrived: 5.")
    page.unroute("**/upload")
    requests = uploads_from(page)
    choose_folder(page, album)
    expect(page.locator(".planned tr")).to_have_count(2)
    go(page, "data")
    choose_folder(page, album)
    press(page, "Import")
    sees(page, f"{PHOTOS} added")
    assert len(requests) == PHOTOS - 5


@pytest.mark.slow
def test_cancelling_an_upload_deletes_what_arrived(page, site, album):
    lose_the_signal_after(page, 5)
    choose_folder(page, album)
    sees(page, "No connection")
    with page.expect_response("**/run/discard_uploads"):
        press(page, "Cancel")
    assert list(site.uploads.folder.iterdir()) == []


@pytest.mark.slow
def test_a_full_disk_stops_the_upload_and_says_so(page, album, monkeypatch):
    async def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Uploads, "store", full)
    requests = uploads_from(page)
    choose_folder(page, album)
    sees(page, "The disk is full")
    assert len(requests) < PHOTOS


@pytest.mark.parametrize("tab", ["stays open", "is opened later"])
def test_a_plan_comes_back_as_it_was_after_a_restart(opened, open_link, album, tab):
    port, first = free_port(), Site(opened())
    with serving(first, port) as url:
        page = open_link(f"{url}/join/{first.gallery.people.invite('Ara', Role.ADMIN, OPERATOR)}")
        go(page, "data")
        choose_folder(page, album)
        press(page, "Folders")
        page.get_by_label("album/Bo").select_option(label="Leave out")
        page.wait_for_selector("option[value=left_out][selected]", state="attached")
        plan = page.url
        if tab == "is opened later":
            page.goto("about:blank")
    requests = uploads_from(page)
    with serving(Site(opened()), port):
        with page.expect_response("**/run/import_files"):
            page.goto(plan)
        expect(page.get_by_label("album/Bo")).to_have_value("left_out")
        press(page, "Next")
        press(page, "Import")
        sees(page, f"{PHOTOS // 2} added")
    assert requests == []
