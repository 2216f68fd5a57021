import pytest
from playwright.sync_api import expect

from benchmarks.driving import chromium
from gallery.store.roles import OPERATOR, Role

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_link(browser):
    """Signs in on a phone. No page may raise an error, or ask another host for anything."""
    contexts, faults = [], []

    def open_link(link, width=390, **options):
        options.setdefault("service_workers", "block")  # a test cannot hold back what a worker fetches
        contexts.append(browser.new_context(viewport={"width": width, "height": 844}, **options))
        page, ours = contexts[-1].new_page(), (link.split("/join/")[0], "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(link)
        page.click("button")
        page.wait_for_selector(".shell")
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def sign_in(open_link, gallery, url):
    def sign_in(role=Role.VOLUNTEER, **options):
        return open_link(f"{url}/join/{gallery.people.invite(f'A {role}', role, OPERATOR)}", **options)

    return sign_in
