"""From a camera's folder to a confirmed cat, and what needs attention on the way."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from benchmarks.driving import wait_for
from gallery.store.roles import Role
from nabi.web.upkeep import Upkeep
from tests.support.drawn import photo
from tests.support.galleries import enrol, happen
from tests.support.pages import go, press, sees, settled

pytestmark = pytest.mark.slow


def overdue(gallery, name, coat):
    cat_id = enrol(gallery, name, coat, colony="Park")
    days = [(datetime.now() - timedelta(days=ago)).date() for ago in range(5, 12)]
    happen(gallery, cat_id, ", ".join(f"seen {day}" for day in days))
    return cat_id


def test_an_admin_adds_a_camera_and_confirms_the_overdue_cat_that_it_saw(sign_in, site, gallery, tmp_path, server):
    tom, folder, upkeep = overdue(gallery, "Tom", 10), tmp_path / "<b>ftp", Upkeep(site)
    server.callback(upkeep.stop)
    folder.mkdir()
    (folder / "cat.jpg").write_bytes(photo(10, shot=5))
    (folder / "<i>.jpg").write_bytes(b"none")
    page = sign_in(Role.ADMIN)
    sees(page, "Look for it, or mark it as missing")
    go(page, "cameras")
    for typed, words in {"ftp": "full path", f"{folder}-not": "not a folder", f'"{folder}"': "nothing yet"}.items():
        page.get_by_label("Folder on the server").fill(typed)
        press(page, "Watch this folder")
        sees(page, words)
    wait_for(lambda: upkeep.tick() or gallery.guesses.probably_seen())
    go(page, "cameras")
    sees(page, "The camera last delivered:")
    page.get_by_text("Files that could not be read: 1").click()
    sees(page, "<i>.jpg")

    go(page, "cats?show=all")
    sees(page, "Probably seen 20")
    go(page, "identify")
    page.get_by_text("confirm it").click()
    sees(page, "Probably seen, and not confirmed yet")
    press(page, "The ticked ones are Tom")
    sees(page, "Saved: Tom")
    go(page, "identify")
    expect(page.locator(".attention")).to_have_count(0)
    assert gallery.cats.get(tom).sightings == 3


def test_home_shows_three_needs_and_one_leaves_when_its_cat_is_marked_as_missing(sign_in, gallery):
    for number in range(1, 5):
        overdue(gallery, f"Cat {number}", 10 * number)
    page = sign_in(Role.CURATOR)
    expect(page.locator(".need")).to_have_count(3)
    press(page, "See all 4")
    expect(page.locator(".need")).to_have_count(4)
    settled(page)
    page.locator(".need").first.click()
    press(page, "Mark as missing")
    sees(page, "Went missing")
    go(page, "colony?id=1")
    expect(page.locator(".need")).to_have_count(3)
