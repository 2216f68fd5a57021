"""What was typed or ticked is kept until it is saved or cancelled."""

import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, send
from tests.support.pages import go, hold, press

pytestmark = pytest.mark.slow

NAME = "The new cat's name"


def pending(sign_in, gallery):
    for coat in (10, 40):
        send(gallery, photo(coat), photo(coat, shot=1))
    page = sign_in(Role.CURATOR)
    page.set_viewport_size({"width": 390, "height": 400})
    go(page, "review")
    return page, page.locator(".item:visible")


def test_unticks_text_folds_and_scroll_survive_a_visit_to_another_screen(sign_in, gallery):
    page, item = pending(sign_in, gallery)
    item.locator(".tick input").first.uncheck()
    item.get_by_label(NAME).fill("Half")
    item.locator("summary").click()
    link = item.get_by_role("link", name="Compare")
    link.click(trial=True)
    scroll = page.evaluate("scrollY")
    link.click()
    page.wait_for_selector(".more")
    page.go_back()
    expect(item.get_by_label(NAME)).to_have_value("Half")
    expect(item.get_by_label("Find by name")).to_be_visible()
    assert [tick.is_checked() for tick in page.locator(".tick input").all()] == [False, True, True, True]
    assert scroll > 100
    assert page.evaluate("scrollY") == pytest.approx(scroll, abs=1)  # the browser rounds to whole pixels


def test_a_slow_reply_keeps_the_work_and_the_cursor_in_the_next_item(sign_in, gallery):
    page, item = pending(sign_in, gallery)
    release = hold(page, "name_group")
    item.get_by_label(NAME).fill("First")
    page.keyboard.press("Enter")
    press(item, "Skip")
    item.locator(".tick input").first.uncheck()
    item.get_by_label(NAME).press_sequentially("Ma")
    release()
    expect(page.locator(".item")).to_have_count(1)
    page.keyboard.type("x")
    expect(item.get_by_label(NAME)).to_have_value("Max")
    expect(item.locator(".tick input").first).not_to_be_checked()


def test_a_draft_ends_when_its_action_succeeds(sign_in):
    page = sign_in(Role.CURATOR)
    go(page, "colonies")
    field = page.locator("[data-call=add_colony] input[name=name]")
    field.fill("Park")
    field.press("Enter")
    expect(page.get_by_role("link", name="Park")).to_be_visible()
    expect(field).to_have_value("")


def test_a_draft_belongs_to_one_cat_and_ends_at_cancel(sign_in, gallery):
    tom, other = enrol(gallery, "Tom", 1), enrol(gallery, "Other", 2)
    page = sign_in(Role.CURATOR)
    go(page, f"edit?id={tom}")
    page.select_option("[name=sex]", "male")
    go(page, f"edit?id={other}")
    expect(page.locator("[name=sex]")).to_have_value("")
    go(page, f"edit?id={tom}")
    expect(page.locator("[name=sex]")).to_have_value("male")
    press(page, "Cancel")
    page.wait_for_selector(".profile")
    go(page, f"edit?id={tom}")
    expect(page.locator("[name=sex]")).to_have_value("")


def test_a_draft_that_hides_someone_elses_change_is_asked_about(sign_in, gallery):
    cat = enrol(gallery, "Tom", 1)
    page = sign_in(Role.CURATOR)
    go(page, f"edit?id={cat}")
    page.fill("[name=notes]", "mine")
    gallery.curation.edit(cat, {"notes": "theirs"}, OPERATOR)
    for _ in range(2):
        go(page, f"cat?id={cat}")
        go(page, f"edit?id={cat}")
    press(page, "Save")
    expect(page.locator("#question")).to_contain_text("theirs")
    page.click("#question [name=_seen]")
    page.wait_for_selector(".profile")
    assert gallery.cats.get(cat).details.notes == "mine"
