"""Changing one's mind on an answer, with no signal or a bad one."""

import pytest
from playwright.sync_api import expect

from benchmarks.driving import wait_for
from tests.support.drawn import photo
from tests.support.galleries import enrol, visit_of
from tests.support.pages import choose, go, identify, press, sees, settled, unfold, until_kept

pytestmark = pytest.mark.slow


@pytest.fixture
def cats(gallery):
    return {"Tom": enrol(gallery, "Tom", 10), "Mimi": enrol(gallery, "Mimi", 20)}


@pytest.fixture
def page(sign_in, cats):
    page = sign_in(service_workers="allow")
    identify(page, photo(10, shot=5))
    until_kept(page, "/kept/kept_cats?")
    return page


def own(gallery):
    return [sighting for sighting in gallery.sightings.all() if sighting.person_id]


def tap_name(page, name):
    page.locator(".candidate", has_text=name).click()
    page.locator(".slide").get_by_role("button", name=f"s {name}").click()


def test_all_of_an_answer_works_with_no_signal_and_the_later_name_wins(page, gallery, cats):
    page.context.set_offline(True)
    choose(page, photo(10, shot=6))
    sees(page, "Waiting in the outbox, under Me: 1")
    press(page, "Hurt")
    page.get_by_label("What is wrong with the cat?").fill("limps")
    page.keyboard.press("Enter")
    tap_name(page, "Mimi")
    unfold(page, "More")
    page.get_by_label("Find by name").fill("to")
    page.locator(".found-cat", has_text="Tom").click()
    sees(page, "Waiting in the outbox, under Me: 4")
    page.context.set_offline(False)
    sees(page, "Recorded as Tom.")
    assert [sighting.cat_id for sighting in own(gallery)] == [cats["Tom"]] * 2
    messages = visit_of(gallery, [own(gallery)[0].id]).conversation.messages
    assert [message.text for message in messages if message.flag] == ["limps"]
    assert [entry.subject for entry in gallery.history()].count("Mimi") == 0


def test_discarding_a_name_that_did_arrive_takes_it_back(page, gallery, cats):
    page.route("**/run/name", lambda route: (route.fetch(), route.abort()))
    tap_name(page, "Tom")
    sees(page, "Not sent yet")
    assert own(gallery)[0].cat_id == cats["Tom"]
    press(page, "Discard")
    wait_for(lambda: page.wait_for_timeout(20) or own(gallery)[0].cat_id is None)


def test_an_undo_with_no_signal_outlives_the_tab(page, gallery, url):
    tap_name(page, "Tom")
    sees(page, "Recorded as Tom.")
    page.route("**/run/undo", lambda route: route.abort())
    press(page, "Undo")
    sees(page, "Waiting in the outbox, under Me: 1")
    later = page.context.new_page()
    page.close()
    later.goto(url)
    sees(later, "Undone.")
    assert own(gallery)[0].cat_id is None


def test_only_the_refused_file_stays_on_the_phone_until_it_is_discarded(page):
    go(page, "identify")
    choose(page, photo(30), b"not a photo")
    page.wait_for_selector(".verdict")
    go(page, "mine")
    expect(page.locator("#outbox li b")).to_have_text(["Photos: 1"])
    press(page, "Discard")
    expect(page.locator("#outbox li")).to_have_count(0)


def test_a_double_tap_in_the_comparison_does_not_reach_the_tab_behind_it(sign_in, cats):
    page = sign_in(real_clock=True)
    identify(page, photo(10, shot=5))
    page.locator(".candidate").first.click()
    settled(page)
    box = page.locator(".slide").first.get_by_role("button", name="s Tom").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] - 10, box["y"] + box["height"] / 2)
        page.wait_for_timeout(80)
    sees(page, "Recorded as Tom.")
    assert "#/answer" in page.url
