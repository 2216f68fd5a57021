"""One tap is one decision, about the thing that the person saw."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of, populate
from tests.support.pages import calls_to, choose, go, hold, press, sees, settled

pytestmark = pytest.mark.slow


def same_cat(page, gallery):
    for coat in (10, 20):
        enrol(gallery, f"Twin {coat}", coat, (7, 8))
    go(page, "duplicates")
    return "merge_cats", page.locator("[data-key=y]")


def wrong_label(page, gallery):
    cats = [find(gallery, f"Cat {number}") for number in (1, 2, 3, 4)]
    for right, wrong in (cats[:2], cats[2:]):
        gallery.labelling.name(ids_of(gallery, right)[:1], wrong, OPERATOR)
    go(page, "suspects")
    return "name", page.locator("[data-key=y]")


def different_cats(page, gallery):
    choose(page, photo(10, shot=5), photo(20, shot=5), showing="Different cats")
    expect(page.locator(".verdict")).to_have_count(2)
    return "name", page.locator(".main-step [name=cat]")


def history(page, gallery):
    gallery.curation.edit(find(gallery, "Cat 1"), {"sex": "male"}, OPERATOR)
    go(page, "history")
    return "undo", page.locator(".line button")


def tap(page, button):
    """At the button's place, whether or not it takes taps."""
    button.scroll_into_view_if_needed()
    area = button.bounding_box()
    page.mouse.click(area["x"] + area["width"] / 2, area["y"] + area["height"] / 2)


def stop_time(page):
    """So that the second tap is within the moment after a redraw, however slow the machine is."""
    page.clock.install()
    page.clock.pause_at(datetime.now() + timedelta(minutes=1))


@pytest.mark.parametrize("slow", [False, True], ids=["fast reply", "slow reply"])
@pytest.mark.parametrize("screen", [same_cat, wrong_label, different_cats, history])
def test_a_double_tap_is_one_decision(sign_in, gallery, screen, slow):
    populate(gallery, 4, shots=4)
    page = sign_in(Role.CURATOR, real_clock=True)
    handler, buttons = screen(page, gallery)
    calls = calls_to(page, handler)
    settled(page)
    stop_time(page)
    release = hold(page, handler)
    tap(page, buttons.first)
    if slow:
        tap(page, buttons.first)
    release()
    expect(page.locator(".toast.passing")).to_be_visible()
    if not slow:
        tap(page, buttons.locator("visible=true").first)
        page.keyboard.press("y")
    page.clock.resume()
    settled(page)
    assert len(calls) == 1


def test_a_card_tapped_while_another_call_runs_waits_its_turn(sign_in, gallery):
    cats = populate(gallery, 4)
    page = sign_in()
    _, buttons = different_cats(page, gallery)
    release = hold(page, "name")
    buttons.first.click()
    buttons.last.click()
    release()
    expect(page.locator(".verdict.named")).to_have_count(2)
    assert [len(ids_of(gallery, cat)) for cat in cats] == [4, 4, 3, 3]


def test_photos_taken_in_an_outage_are_all_sent_when_it_ends(sign_in, gallery):
    populate(gallery, 2)
    page = sign_in()
    page.context.set_offline(True)
    choose(page, photo(10, shot=5))
    sees(page, "No signal")
    choose(page, photo(20, shot=5))
    page.context.set_offline(False)
    sees(page, "This is Cat 1.")
    press(page, "Open")
    sees(page, "This is Cat 2.")


def test_a_photo_arrives_though_the_screen_changed_while_the_camera_was_open(sign_in, gallery):
    populate(gallery, 2)
    page = sign_in(timezone_id="Asia/Seoul")
    calls, release = calls_to(page, "upload"), hold(page, "upload")
    choose(page, photo(10, shot=5))
    with page.expect_file_chooser() as camera:
        page.get_by_text("Take a photo").click()
    release()
    sees(page, "This is Cat 1.")
    camera.value.set_files({"name": "image.jpg", "mimeType": "image/jpeg", "buffer": photo(20, shot=5)})
    sees(page, "This is Cat 2.")
    assert [(call.get("just_taken"), call["_zone"]) for call in calls] == [
        (None, ["Asia/Seoul"]),
        (["1"], ["Asia/Seoul"]),
    ]


def test_a_reply_leaves_a_person_on_the_screen_that_they_moved_to(sign_in, gallery):
    enrol(gallery, "Tom", 1)
    page = sign_in()
    release = hold(page, "upload")
    choose(page, photo(1, shot=5))
    go(page, "cats")
    release()
    sees(page, "Your result is ready.")
    assert page.url.endswith("#/cats")
