import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import sees

pytestmark = pytest.mark.slow

# A look behind, a class's static block, and a call that came after Safari 15.4.
TOO_NEW = re.compile(r"\(\?<[=!]|\bstatic ?\{|AbortSignal\.(timeout|any)|\.toSorted\(|\.withResolvers\(|URL\.canParse")


def test_an_old_browser_is_told_so_in_both_languages_though_gradio_never_starts(sign_in):
    page = sign_in()
    expect(page.locator("#too-old")).to_be_hidden()
    page.add_init_script("delete window.structuredClone")
    page.route("**/assets/*.js", lambda route: route.abort())
    page.reload()
    sees(page, "This browser is too old for Nabi.")
    sees(page, "브라우저가 너무 오래되어")


def test_a_browser_that_cannot_read_gradios_script_is_told_that_it_is_too_old(sign_in):
    page = sign_in().context.new_page()
    page.route(
        "**/assets/index-*.js", lambda route: route.fulfill(body="new syntax ahead", content_type="text/javascript")
    )
    page.goto(page.context.pages[0].url)
    sees(page, "This browser is too old for Nabi.")


def test_no_script_that_the_page_loads_uses_what_stops_safari_15(sign_in):
    page = sign_in()
    loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    scripts = {address: page.request.get(address).text() for address in loaded if address.endswith(".js")}
    assert any("/assets/" in address for address in scripts)
    assert [address for address, script in scripts.items() if TOO_NEW.search(script)] == []
