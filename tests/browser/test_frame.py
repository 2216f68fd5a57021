"""What is around every screen: addresses, the title, the toast and the size of text."""

import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from nabi.web.handlers import HANDLERS
from nabi.web.site import Site
from tests.support.drawn import photo
from tests.support.galleries import enrol, ids_of, populate, send
from tests.support.pages import from_more, go, identify, script, sees
from tests.support.servers import serving

pytestmark = pytest.mark.slow

IS_ON_TOP = """(control) => {
  const { x, y, width, height } = control.getBoundingClientRect();
  return !document.elementFromPoint(x + width / 2, y + height - 2).closest('#toast');
}"""


@pytest.mark.parametrize("address", ["nonsense", "no-such/thing?x=1"])
def test_an_unknown_screen_is_said_not_to_exist(sign_in, address):
    page = sign_in()
    go(page, address)
    sees(page, "Nabi has no page at that address.")


def test_a_second_nabi_on_another_port_works_in_the_same_tab(browser, gallery, url, opened):
    second = opened("second")
    with serving(Site(second)) as second_url, browser.new_context() as context:
        page = context.new_page()
        for visited, address in [(gallery, url), (second, second_url)] * 2:
            page.goto(f"{address}/join/{visited.people.invite(f'Mina {len(visited.people.all())}', None, OPERATOR)}")
            page.click("button")
            expect(page.locator(".shell")).to_be_visible()


def test_the_title_follows_the_heading(sign_in, gallery):
    cat = enrol(gallery, "Tom", 1)
    page = sign_in(Role.CURATOR)
    go(page, f"cat?id={cat}")
    expect(page).to_have_title("Tom · Nabi")
    go(page, "duplicates")
    expect(page).to_have_title("Same cat? · Review · Nabi")


def test_a_long_note_takes_the_width_of_its_card(sign_in, gallery):
    cat = enrol(gallery, "Tom", 1, notes="White chin, and shy of men. " * 8)
    page = sign_in()
    go(page, f"cat?id={cat}")
    assert page.locator("dd", has_text="White chin").bounding_box()["width"] > 300


def test_a_toast_covers_no_control_for_good(sign_in, gallery):
    enrol(gallery, "Tom", 1)
    page = sign_in()
    identify(page, photo(1, shot=5))
    show_error = "(address) => import(address).then((toast) => toast.showError('A long message. '.repeat(30)))"
    page.evaluate(show_error, script(page, "core/toast.js"))
    from_more(page, "Fix the box")
    page.wait_for_function("document.querySelector('[data-draw] img')?.naturalWidth")  # it pushes the button down
    assert page.get_by_role("button", name="Use this box").evaluate(IS_ON_TOP)
    page.go_back()
    page.wait_for_selector(".verdict")
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    assert page.locator("#screen select").last.evaluate(IS_ON_TOP)


@pytest.mark.parametrize("locale", ["en-US", "ko-KR"])
def test_no_page_scrolls_sideways_with_text_twice_the_size(sign_in, gallery, locale):
    cats = populate(gallery, 4)
    enrol(gallery, "Twin", 20, (7, 8), colony="Park", sex="male")
    gallery.labelling.name(ids_of(gallery, cats[2])[:1], cats[0], OPERATOR)
    (sighting,) = send(gallery, photo(1, 2))
    page = sign_in(Role.ADMIN, locale=locale)
    page.add_style_tag(content="html { font-size: 200% }")
    expect(page.locator("#nabi")).to_have_css("font-size", "32px")
    too_wide = []
    for name in (name.removeprefix("page_") for name, handler in HANDLERS.items() if handler.is_page):
        go(page, f"{name}?id=5&cat=1&visit={sighting}")
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            too_wide.append(name)
    assert too_wide == []
