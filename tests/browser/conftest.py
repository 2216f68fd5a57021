from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from gallery.store.roles import OPERATOR, Role
from tests.support.bench import on_the_bench
from tests.support.pages import QUICK_CLOCK, launch_options

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**launch_options())


@pytest.fixture
def new_page(browser):
    """A phone of its own. No page may raise an error, or ask a host other than `origin` for anything."""
    contexts, faults = [], []

    def new_page(origin, width=390, real_clock=False, **options):
        options.setdefault("service_workers", "block")  # a test cannot hold back what a worker fetches
        contexts.append(browser.new_context(viewport={"width": width, "height": 844}, **options))
        if not real_clock:
            contexts[-1].add_init_script(QUICK_CLOCK)
        page, ours = contexts[-1].new_page(), (origin, "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def open_link(new_page):
    """Signs in as a person does, through the link's own page."""

    def open_link(link, **options):
        page = new_page(link.split("/join/")[0], **options)
        page.goto(link)
        page.click("button")
        page.wait_for_selector(".shell")
        return page

    return open_link


@pytest.fixture
def sign_in(new_page, gallery, url):
    """Starts signed in, at the app's first screen or at `path`. That saves loading the pages before it."""

    def sign_in(role=Role.VOLUNTEER, path="/", **options):
        page = new_page(url, **options)
        page.request.post(f"{url}/join/{gallery.people.invite(f'A {role}', role, OPERATOR)}", max_redirects=0)
        page.goto(url + path)
        if path == "/":
            page.wait_for_selector(".shell")
        return page

    return sign_in


@pytest.fixture
def bench(sign_in):
    def bench(tab=None, **options):
        return on_the_bench(sign_in(Role.ADMIN, "/bench/", **options), tab)

    return bench


@pytest.fixture
def phone(browser, tmp_path):
    """Each use starts the browser anew, on the same profile."""

    @contextmanager
    def phone(address, offline=False):
        context = browser.browser_type.launch_persistent_context(
            tmp_path / "profile", offline=offline, viewport={"width": 390, "height": 844}, **launch_options()
        )
        with context:
            context.add_init_script(QUICK_CLOCK)
            page = context.new_page()
            page.goto(address)
            yield page

    return phone


@pytest.fixture
def server():
    with ExitStack() as running:
        yield running
