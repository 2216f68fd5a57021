"""Home: the camera before the scripts have come, the daily round, and Just checking."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, happen, visit_of
from tests.support.pages import choose, go, identify, press, sees, settled, until_kept

pytestmark = pytest.mark.slow

CAMERA_FILE = {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": photo(10, shot=5)}


@pytest.fixture
def cats(gallery):
    homes = {"Tom": (10, "Park"), "Bo": (20, "Park"), "Far": (30, "Dock")}
    return {name: enrol(gallery, name, coat, colony=colony) for name, (coat, colony) in homes.items()}


def face(page, name):
    return page.locator(".face button", has_text=name)


def days_seen(gallery, name):
    return [event.day for event in gallery.timeline.of_cat(find(gallery, name)) if event.kind == "seen"]


@pytest.mark.parametrize("is_taken_early", [True, False], ids=["before the scripts", "while they start"])
def test_a_photo_from_the_first_moment_is_answered_in_the_persons_colony(sign_in, gallery, cats, is_taken_early):
    page, held = sign_in(), []
    gallery.people.remember_colony(gallery.people.get(gallery.people.all()[0].id), gallery.colonies.find("Park"))
    page.route("**/assets/index-*.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    with page.expect_file_chooser() as camera:
        page.get_by_text("Take a photo").click()
    if is_taken_early:
        camera.value.set_files(CAMERA_FILE)
        sees(page, "One moment")
    held[0].continue_()
    if not is_taken_early:
        page.wait_for_selector(".face")
        camera.value.set_files(CAMERA_FILE)
    sees(page, "This is Tom.")
    assert [one.colony for one in gallery.sightings.all() if one.person_id] == ["Park"]


def test_two_feeders_see_each_others_ticks_and_each_keeps_her_colony(sign_in, gallery, cats):
    first, second = sign_in(real_clock=True), sign_in(Role.CURATOR)
    first.get_by_role("radio", name="Park").check()
    expect(first.locator(".face .name")).to_have_text(["Bo", "Tom"])
    face(first, "Tom").dblclick()
    face(first, "Bo").click()
    expect(first.locator(".is-seen")).to_have_count(2)
    assert days_seen(gallery, "Tom") == [gallery.clock.now().date().isoformat()]
    second.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(face(second, "Tom")).to_contain_text("A volunteer")
    press(first, "Undo")
    expect(first.locator(".is-seen .name")).to_have_text(["Tom"])
    first.goto(first.url.split("#")[0])
    expect(first.locator(".face .name")).to_have_text(["Bo", "Tom"])


def test_the_round_works_with_no_signal_and_yesterdays_ticks_are_gone(sign_in, gallery, cats):
    page = sign_in(service_workers="allow", real_clock=True)
    gallery.timeline.tap(cats["Bo"], "seen", OPERATOR)
    go(page, "identify")
    expect(face(page, "Bo").locator(".tick-mark")).to_be_visible()
    go(page, "mine")
    until_kept(page, "/kept/identify?", "/kept/mine?")
    page.context.set_offline(True)
    page.clock.set_fixed_time(datetime.now() + timedelta(days=1))
    go(page, "identify")
    expect(face(page, "Bo").locator(".tick-mark")).to_be_hidden()
    face(page, "Tom").click()
    expect(face(page, "Tom").get_by_text("Not sent yet")).to_be_visible()
    expect(face(page, "Tom").locator(".tick-mark")).to_be_visible()
    page.context.set_offline(False)
    sees(page, "Tom: Seen.")
    assert len(days_seen(gallery, "Tom")) == 1


def test_with_no_signal_one_colonys_faces_are_never_shown_as_anothers(sign_in, gallery, cats):
    page = sign_in(service_workers="allow")
    page.get_by_role("radio", name="Park").check()
    until_kept(page, "/kept/identify?colony=1")
    page.context.set_offline(True)
    page.get_by_role("radio", name="Dock").check()
    sees(page, "No signal.")
    sees(page, "will appear when there is a signal")
    expect(page.locator(".face:visible")).to_have_count(0)
    settled(page)
    page.get_by_role("radio", name="Park").check()
    expect(page.locator(".face:visible .name")).to_have_text(["Bo", "Tom"])


def test_a_chosen_colony_outlasts_redraws_and_other_screens(sign_in, cats):
    page = sign_in()
    page.get_by_role("radio", name="Dock").check()
    for address in ("identify?colony=2", "cats", "identify"):
        go(page, address)
    expect(page.locator(".face:visible .name")).to_have_text(["Far"])


def test_a_cat_at_the_clinic_is_marked_and_a_tap_on_it_asks_first(sign_in, gallery, cats):
    happen(gallery, cats["Bo"], f"clinic {gallery.clock.now().date() - timedelta(days=1)}")
    page = sign_in()
    page.evaluate("window.confirm = () => false; null")
    expect(face(page, "Bo")).to_contain_text("At the clinic")
    for name in ("Bo", "Tom"):
        face(page, name).click()
    sees(page, "Tom: Seen.")
    assert gallery.cats.get(cats["Bo"]).care.is_held


def test_a_curators_reply_comes_into_view_by_itself(sign_in, gallery, cats):
    page = sign_in()
    identify(page, photo(40))
    press(page, "Can't tell")
    sees(page, "Waiting for a curator")
    home = page.context.new_page()
    home.goto(page.url.split("#")[0])
    home.wait_for_selector(".face")
    gallery.conversations.answer(visit_of(gallery, [gallery.sightings.all()[-1].id]).id, "A visitor", OPERATOR)
    for tab in (home, page):
        tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(tab.get_by_text("A visitor")).to_be_in_viewport()


def test_cancelling_the_question_about_several_photos_sends_none(sign_in, gallery):
    page = sign_in()
    choose(page, photo(10), photo(20), showing="Cancel")
    identify(page, photo(30))
    assert len(gallery.sightings.all()) == 1


def test_just_checking_compares_up_close_and_leaves_nothing_in_the_outbox(sign_in, gallery, cats):
    page = sign_in()
    press(page, "Just checking")
    page.wait_for_selector("#checked", state="attached")
    choose(page, photo(10, shot=5))
    sees(page, "This is Tom.")
    page.locator(".candidate").first.click()
    expect(page.locator(".pinned img")).not_to_have_js_property("naturalWidth", 0)
    press(page.locator("dialog[open]"), "Open Tom's page")
    page.wait_for_selector(".profile")
    page.go_back()
    sees(page, "This is Tom.")
    go(page, "mine")
    expect(page.locator("#outbox li, .tile")).to_have_count(0)
