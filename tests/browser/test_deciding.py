"""Deciding between look-alikes on a phone."""

import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, populate
from tests.support.pages import choose, hold, identify, press, sees, settled, unfold

pytestmark = pytest.mark.slow

SAFARI_WINDOW = {"width": 390, "height": 664}  # what Safari's own bars leave


def is_above_the_tabs(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] + box["height"] <= page.locator(".bar nav").bounding_box()["y"]


def touch(page, *moments):
    """Each moment is a list of the fingers' places."""
    session = page.context.new_cdp_session(page)
    for number, fingers in enumerate(moments):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if number else "touchStart", "touchPoints": points}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("locale", ["en-US", "ko-KR"])
def test_the_photo_the_verdict_five_cats_and_not_telling_fit_a_phones_first_screen(sign_in, gallery, locale):
    for number in range(1, 6):
        enrol(gallery, f"Old Grey Gentleman {number}", 10 * number)
    page = sign_in(locale=locale)
    page.set_viewport_size(SAFARI_WINDOW)
    identify(page, photo(10, shot=9))
    expect(page.locator(".candidate .cosine")).to_have_count(5)
    expect(page.locator(".primary:visible")).to_have_count(1)
    assert min(half.bounding_box()["width"] for half in page.locator(".pair > *").all()) > 170
    assert is_above_the_tabs(page, ".at-hand")


def test_neither_many_colonies_nor_a_lost_signal_hide_the_camera(sign_in, gallery):
    for number in range(12):
        gallery.colonies.add(f"Behind market {number}", OPERATOR)
    page = sign_in()
    page.set_viewport_size(SAFARI_WINDOW)
    assert is_above_the_tabs(page, ".start .primary")
    page.context.set_offline(True)
    choose(page, photo(10))
    sees(page, "No signal.")
    toast, camera = page.locator("#toast").bounding_box(), page.locator(".start .primary").bounding_box()
    assert camera["y"] + camera["height"] <= toast["y"]


def test_swiping_pinching_and_not_telling_name_nobody(sign_in, gallery):
    enrol(gallery, "Tom", 10, range(5), notes="white chin")
    enrol(gallery, "Bo", 20)
    page = sign_in(has_touch=True)
    identify(page, photo(10, shot=9))
    page.locator(".candidate").first.click()
    tom, bo = page.locator(".slide").all()
    expect(tom.get_by_text("white chin")).to_be_in_viewport()
    expect(tom.locator(".others button")).to_have_count(4)
    touch(page, *([(x, 500)] for x in range(300, 10, -20)))
    expect(bo.get_by_role("button", name="It's Bo")).to_be_in_viewport(ratio=0.99)
    touch(page, *([(190 - gap, 200), (190 + gap, 200)] for gap in range(30, 100, 10)))
    assert page.locator(".pinned img").bounding_box()["width"] > 700
    bo.get_by_role("button", name="Can't tell").click()
    sees(page, "Waiting for a curator")
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert gallery.sightings.count_pending() == 1


def test_a_contradicted_cat_steps_back_and_stays_there_after_a_report_of_an_injury(sign_in, gallery):
    enrol(gallery, "Tom", 10, ear_tip="left")
    enrol(gallery, "Bo", 20)
    page = sign_in()
    identify(page, photo(10, shot=9))
    unfold(page, "More")
    page.get_by_label("Not tipped").check()
    press(page, "Hurt")
    expect(page.locator(".verdict")).to_contain_text("Injured")
    expect(page.locator(".candidate.stepped-back .name")).to_have_text(["Tom"])
    expect(page.locator(".main-step button")).to_contain_class("stepped-back")
    expect(page.get_by_label("What is wrong with the cat?")).to_be_in_viewport()
    page.locator(".candidate").first.click()
    expect(page.locator(".place")).to_have_text("2/2")
    page.locator(".slide").first.get_by_role("button", name="It's Tom").click()
    sees(page, "Recorded as Tom.")


def test_a_batch_keeps_the_place_the_typing_and_an_open_comparison(sign_in, gallery):
    populate(gallery, 3, shots=2)
    page = sign_in()
    choose(page, *(photo(coat, shot=5) for coat in (10, 20, 30)), showing="Different cats")
    visits = page.locator(".visit")
    second, name = visits.nth(1), visits.nth(1).get_by_label("The new cat's name")
    release = hold(page, "name")
    press(page, "It's Cat 1")
    second.locator("summary", has_text="New cat").click()
    name.fill("Half")
    second.evaluate("(visit) => visit.scrollIntoView()")
    second.locator(".candidate").first.click()
    release()
    expect(page.locator(".verdict.named")).to_have_count(1)
    settled(page)
    page.locator("dialog[open]").get_by_role("button", name="Close").click()
    assert second.bounding_box()["y"] == pytest.approx(0, abs=1)

    choose(page, photo(20, shot=6), within=".visit:nth-of-type(2)")
    expect(second.locator(".own img")).to_have_count(2)
    expect(visits).to_have_count(3)
    expect(name).to_be_visible()
    expect(name).to_have_value("Half")
    assert second.bounding_box()["y"] == pytest.approx(0, abs=1)
