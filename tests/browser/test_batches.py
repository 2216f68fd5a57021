"""Whatever is done to one photo of a batch, the others stay, with the place and what was typed."""

import pytest
from playwright.sync_api import expect

from tests.support.drawn import photo
from tests.support.pages import choose, from_more, press, sees, settled

pytestmark = pytest.mark.slow

NAME = "The new cat's name"
OWN_PAGE = "Change the date, or add a note"


@pytest.fixture
def page(sign_in):
    """A batch of three. The second photo has two cats, and the third a half-typed name."""
    page = sign_in()
    choose(page, photo(10), photo(20, 30), photo(40), showing="Different cats")
    expect(page.locator(".visit")).to_have_count(3)
    page.locator("#visit-3").get_by_label(NAME).fill("Half")
    return page


def shows(page, *sightings):
    expect(page.locator(f".visit:nth-of-type({len(sightings)}):last-of-type")).to_be_attached()
    for place, sighting in enumerate(sightings):
        expect(page.locator(".visit").nth(place)).to_have_id(f"visit-{sighting}")
    expect(page.locator("#visit-3").get_by_label(NAME)).to_have_value("Half")


def test_a_photos_second_cat_comes_just_below_the_first(page):
    first = page.locator("#visit-2")
    first.get_by_label(NAME).fill("Tom")
    page.keyboard.press("Enter")
    sees(page, "Recorded as Tom.")
    settled(page)
    expect(first.locator(".frame")).to_be_in_viewport()
    first.locator(".frame").evaluate("(frame) => frame.scrollIntoView({block: 'center'})")
    place = first.bounding_box()["y"]
    press(first, "Identify the next cat")
    shows(page, 1, 2, 4, 3)
    assert first.bounding_box()["y"] == pytest.approx(place, abs=1)

    page.go_back()
    shows(page, 1, 2, 3)
    first.locator("a.outline").click()
    shows(page, 1, 2, 4, 3)
    assert first.bounding_box()["y"] == pytest.approx(place, abs=1)


def test_fixing_a_box_leads_back_to_the_batch(page):
    from_more(page.locator("#visit-2"), "Fix the box")
    page.locator("button[name=box][value='0 0 1 1']").click()
    shows(page, 1, 2, 3)
    expect(page.locator("#visit-2").get_by_role("link", name="Fix the box")).to_be_in_viewport()


def test_removing_a_photo_on_its_own_page_leads_back_to_the_batch(page):
    from_more(page.locator("#visit-2"), OWN_PAGE)
    page.locator("button[data-call=remove]").click()
    shows(page, 1, 3)


def test_a_second_cat_that_is_drawn_by_hand_joins_the_batch(page):
    from_more(page.locator("#visit-1"), OWN_PAGE)
    page.wait_for_selector("[data-call=annotate]")
    press(page, "Fix the box")
    page.locator("input[name=box]").evaluate("(box) => (box.value = '0 0 0.3 0.3')")
    press(page, "Add as a second cat")
    shows(page, 1, 4, 2, 3)


def test_a_photos_own_page_leads_to_its_answer_within_the_batch(page):
    from_more(page.locator("#visit-2"), OWN_PAGE)
    page.wait_for_selector("[data-call=annotate]")
    press(page.locator("#screen"), "Identify")
    shows(page, 1, 2, 3)
    expect(page.locator("#visit-2").get_by_role("link", name=OWN_PAGE)).to_be_in_viewport()
