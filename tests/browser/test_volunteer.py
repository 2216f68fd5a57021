import pytest
from playwright.sync_api import expect

from benchmarks.driving import nabi, server_process
from gallery.store.roles import LOWEST_ROLE, Role
from nabi.web.handlers import HANDLERS
from tests.support.drawn import draw, photo, saved
from tests.support.galleries import enrol
from tests.support.importing import run, write_csv
from tests.support.pages import (
    choose,
    from_more,
    go,
    identify,
    name_from_comparison,
    name_new,
    press,
    sees,
    shows_its_pictures,
    unfold,
)

pytestmark = pytest.mark.slow


def test_the_first_walk_with_real_cats(photos, tmp_path, open_link):
    pets = {folder.name: sorted(folder.iterdir()) for folder in sorted((photos / "pets").glob("*/"))}
    *known, stranger = list(pets)[:9]
    rows = "".join(f"{path},{cat}\n" for cat in known for path in pets[cat][2:6])
    (tmp_path / "pets.csv").write_text(f"file,cat\n{rows}")
    with server_process(tmp_path / "data") as server:
        page = open_link(server.next_line().split()[-1])
        sees(page, "No cats yet")
        assert nabi("import", tmp_path / "pets.csv", "--data", tmp_path / "data").returncode == 0

        identify(page, pets[known[0]][0].read_bytes())
        expect(page.locator(".candidate .name")).to_have_count(5)
        expect(page.locator(".candidate .name").first).to_have_text(known[0])
        name_from_comparison(page, 0)
        sees(page, f"Recorded as {known[0]}.")

        identify(page, pets[known[1]][0].read_bytes())
        name_from_comparison(page, 4)
        unfold(page, "Wrong cat?")
        name_from_comparison(page, 0)
        sees(page, f"Recorded as {known[1]}.")

        identify(page, *(path.read_bytes() for path in pets[stranger][:2]))
        expect(page.locator(".verdict.match")).to_have_count(0)
        name_new(page, "치즈")
        identify(page, pets[stranger][2].read_bytes())
        expect(page.locator(".candidate .name").first).to_have_text("치즈")

        identify(page, (photos / "formats/IMG_5195.HEIC").read_bytes())
        sees(page, "No cat was found")
        shows_its_pictures(page)


def test_a_heic_is_shown_and_a_name_stays_text(sign_in, gallery):
    page, name = sign_in(), '<b>치즈</b>/🐈 ${1} {{x}} <img src=x onerror="throw 1">'
    identify(page, saved(draw(1), "HEIF"))
    shows_its_pictures(page)
    name_new(page, name)
    identify(page, photo(1, shot=1))
    expect(page.locator(".verdict h2")).to_have_text(f"This is {name}.")
    press(page, "Cats")
    expect(page.locator(".tile > b")).to_have_text(name)


def test_a_dropped_signal_offers_a_retry_with_the_same_photos(sign_in, gallery):
    enrol(gallery, "Tom", 1)
    page = sign_in()
    page.context.set_offline(True)
    choose(page, photo(1, shot=5))
    sees(page, "No signal")
    page.route("**/run/upload", lambda route: (route.fetch(), route.abort()), times=1)  # now only the answer is lost
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/run/upload")):
        page.context.set_offline(False)
    press(page, "Try again")
    sees(page, "This is Tom.")


def test_a_volunteers_browser_is_refused_every_curator_and_admin_call(sign_in):
    page = sign_in()
    expect(page.locator(".bar nav a")).to_have_text(["Identify", "Cats", "Me"])
    above = [name for name, handler in HANDLERS.items() if LOWEST_ROLE[handler.permission] != Role.VOLUNTEER]
    script = "async (names) => { const { call } = await import('/nabi/core/server.js'); "
    replies = page.evaluate(script + "return Promise.all(names.map((name) => call(name, ''))); }", above)
    assert [reply["error"] for reply in replies] == ["Your role does not allow this."] * len(above)
    go(page, "people")
    sees(page, "Your role does not allow this.")


def test_a_second_cat_in_a_real_photo_is_named_apart_from_the_first(photos, tmp_path, open_link):
    with server_process(tmp_path / "data", env={"NABI_BACKBONE": "fast"}) as server:
        page = open_link(server.next_line().split()[-1])
        identify(page, (photos / "two_cats/01.jpg").read_bytes())
        name_new(page, "First")
        from_more(page, "Fix the box")
        unfold(page, "Set the edges with sliders")
        page.get_by_label("Left").fill("0.3")
        press(page, "Add as a second cat")
        expect(page.locator(".verdict:not(.named)")).to_be_visible()
        name_new(page, "Second")
        go(page, "mine")
        expect(page.locator(".tile b")).to_have_text(["Second", "First"])


def test_a_cat_that_seems_new_can_be_one_of_the_rosters_that_has_no_photo(sign_in, gallery, tmp_path):
    enrol(gallery, "Tom", 10, colony="Park")
    roster = [
        {"cat": "Mochi", "colony": "Park", "neutered": "yes", "notes": "white chin"},
        {"cat": "Rover"},
        {"cat": "Homed", "colony": "Park", "status": "adopted"},
        {"cat": "Far", "colony": "Dock"},
    ]
    run(gallery, write_csv(tmp_path / "roster.csv", *roster))
    page = sign_in()
    page.get_by_label("Park").check()
    choose(page, photo(50))
    sees(page, "2 listed cats have no photo yet")
    expect(page.locator(".found-cat b")).to_have_text(["It's Mochi", "It's Rover"])
    page.locator(".found-cat", has_text="white chin").click()
    sees(page, "Recorded as Mochi.")
    assert gallery.cats.count() == 5
