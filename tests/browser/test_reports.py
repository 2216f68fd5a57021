"""Looking at curves, mistakes and the map on the bench."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.bench import field, pick
from tests.support.mistakes import TWINS, compare_two_losses, populate_with_twins

pytestmark = pytest.mark.slow

OVERLAID = "Runs and rows to overlay"


@pytest.fixture
def page(bench, gallery):
    populate_with_twins(gallery)
    compare_two_losses(gallery)
    page = bench("Reports", width=1280)
    pick(page, OVERLAID, "1.1")
    field(page, OVERLAID).blur()
    return page


def test_each_chosen_row_adds_a_curve_of_its_own_colour_with_values_on_hover(page):
    lines = page.locator("#loss .mark-line path")
    expect(lines).to_have_count(1)
    pick(page, OVERLAID, "1.2")
    field(page, OVERLAID).blur()
    expect(lines).to_have_count(2)
    expect(lines.nth(1)).to_have_attribute("stroke", "#f28e2b")
    expect(page.locator("#loss .role-axis-title")).to_have_text(["Step", "Loss"])
    page.locator("#roc svg.marks").hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text("True accepts")

    field(page, OVERLAID).press("Backspace")
    field(page, OVERLAID).blur()
    expect(lines).to_have_count(1)
    pick(page, OVERLAID, "1.2")
    expect(lines).to_have_count(2)


def test_a_confusions_photos_lead_to_their_cats(page):
    worst = page.locator("#confusions .pair").first
    for name in TWINS:
        expect(worst).to_contain_text(name)
    worst.scroll_into_view_if_needed()
    expect(worst.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    with page.context.expect_page() as opened:
        worst.get_by_role("link", name=TWINS[0]).click()
    expect(opened.value.get_by_role("heading", name=TWINS[0])).to_be_visible()


def test_the_map_names_a_points_cat_and_shows_the_photos_of_a_strip_or_a_cat(page):
    plot, photos = page.locator("#map-after svg.marks"), page.locator("#map-photos img")
    plot.scroll_into_view_if_needed()
    point = plot.locator(".mark-symbol path[aria-label*='onerror']").last
    point.dispatch_event("pointermove")
    expect(page.locator("#vg-tooltip-element")).to_contain_text(TWINS[0])

    middle, y = point.bounding_box()["x"] + 3, plot.bounding_box()["y"] + 100
    page.mouse.move(middle - 10, y)
    page.mouse.down()
    page.mouse.move(middle + 10, y, steps=3)
    page.mouse.up()
    expect(page.locator("#map-photos")).to_contain_text(TWINS[0])

    pick(page, "Show the photos of", re.compile("Cat 1$"))
    expect(page.locator("#map-photos b")).to_have_text(["Cat 1"] * 3)
    expect(photos).to_have_count(3)
