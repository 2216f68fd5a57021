"""A volunteer sees how likely each cat is, on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.drawn import photo
from tests.support.galleries import enrol, populate
from tests.support.pages import choose, go, identify

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("locale", "high"), [("en-US", "over 99%"), ("ko-KR", "99% 이상")])
def test_five_cats_show_their_cosines_and_only_the_possible_ones_a_percentage(sign_in, gallery, locale, high):
    enrol(gallery, "Long" * 25, 7)
    populate(gallery, 5)
    page = sign_in(locale=locale, width=320)
    identify(page, photo(7, shot=9))
    expect(page.locator(".candidate .chance")).to_have_text([high])
    expect(page.locator(".candidate .odds small")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_cat_from_another_colony_shows_its_probability(sign_in, gallery):
    enrol(gallery, "Tom", 10, colony="Park")
    enrol(gallery, "Bo", 20, colony="Dock")
    page = sign_in()
    go(page, "identify")
    page.get_by_role("radio", name="Dock").check()
    choose(page, photo(10, shot=9))
    expect(page.locator(".candidate .name")).to_have_text(["Tom", "Bo"])
    expect(page.locator(".candidate .chance").first).to_contain_text("9")
    expect(page.locator(".verdict h2")).to_contain_text("Tom")
