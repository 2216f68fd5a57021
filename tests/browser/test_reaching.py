"""A phone in the street, through Caddy and through the tunnel."""

import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from benchmarks.driving import free_port, wait_for
from gallery.store.roles import OPERATOR, Role
from nabi.hosting import Host
from nabi.web.site import Site
from tests.support.bench import open_bench
from tests.support.drawn import photo
from tests.support.pages import choose, go, identify, launch_options, name_new, press, sees, shows_its_pictures
from tests.support.proxies import answers_https, caddy_command, running, serving_command, with_tunnel_client
from tests.support.servers import TINY_COMMAND, serving

pytestmark = pytest.mark.slow

needs_caddy = pytest.mark.skipif(not shutil.which("caddy"), reason="Caddy is not installed")
IS_KEPT = "async () => Boolean(navigator.serviceWorker.controller && await caches.match('/', { ignoreVary: true }))"


@pytest.fixture(scope="module")
def browser(browser):
    """A service worker needs a certificate that the whole browser accepts."""
    trusting = browser.browser_type.launch(**launch_options("--ignore-certificate-errors"))
    yield trusting
    trusting.close()


def works_from_the_street(open_link, link, public):
    assert link.startswith(f"{public}/join/")
    page = open_link(link, service_workers="allow", ignore_https_errors=True)
    (cookie,) = page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
    identify(page, photo(1))
    shows_its_pictures(page)
    name_new(page, "Tom")
    assert page.request.post(f"{public}/sign-out", headers={"origin": "https://other.example"}).status == 403

    go(page, "identify")
    wait_for(lambda: page.evaluate(IS_KEPT))
    page.context.set_offline(True)
    page.reload()
    page.wait_for_selector(".shell")
    choose(page, photo(1, shot=5))
    sees(page, "Waiting in the outbox, under Me: 1")
    press(page, "Me")
    expect(page.locator("#outbox li")).to_have_count(1)
    page.context.set_offline(False)
    expect(page.locator("#outbox li")).to_have_count(0)

    open_bench(page, "Models")
    press(page, "Save")
    sees(page, "No setting was changed.")
    page.close()


@needs_caddy
def test_sign_in_uploads_and_the_offline_app_work_through_the_shipped_caddyfile(gallery, open_link, tmp_path):
    port, nabi_port = free_port(), free_port()
    host = Host(url=f"https://localhost:{port}")
    with serving(Site(gallery, host), nabi_port), running(caddy_command(tmp_path, port, nabi_port)):
        wait_for(lambda: answers_https(port))
        works_from_the_street(open_link, host.link(gallery.people.invite("Mina", Role.ADMIN, OPERATOR)), host.url)
    assert gallery.check().sightings == 2


@needs_caddy
def test_a_shared_server_works_at_both_addresses_and_its_tunnel_ends_with_it(open_link, tmp_path):
    port, nabi_port = free_port(), free_port()
    public, local = f"https://localhost:{port}", f"http://127.0.0.1:{nabi_port}"
    proxy = shlex.join(caddy_command(tmp_path, port, "{$TUNNELS_PORT}"))
    environment = with_tunnel_client(tmp_path, f"echo 'start proxy success: http://localhost:{port}'\nexec {proxy}")
    invite = [*TINY_COMMAND, "invite", "Jun", "--role", "admin", "--data", tmp_path / "served"]
    with serving_command(tmp_path, environment, "--share", "--port", nabi_port) as printed:
        for words in (local, f"Phones reach it at {public}", "█", "Gradio's servers", "signs everyone out", "strands"):
            assert words in printed
        wait_for(lambda: answers_https(port))
        works_from_the_street(open_link, printed.split()[-1], public)

        invited = subprocess.run(invite, capture_output=True, text=True, check=True)
        assert invited.stdout.startswith(f"{public}/join/")
        assert "temporary" in invited.stderr
        page = open_link(invited.stdout.strip().replace(public, local))
        assert not page.context.cookies()[0]["secure"]
        go(page, "mine")
        press(page, "Link for my second device")
        assert page.locator("#secret input").input_value().startswith(f"{public}/join/")
        sees(page, "This address is temporary")
    wait_for(lambda: not answers_https(port))
    invited = subprocess.run(invite, capture_output=True, text=True, check=True)
    assert invited.stdout.startswith(f"{local}/join/")
    assert "this computer only" in invited.stderr


def test_an_invitation_ticks_its_step_and_a_dismissed_checklist_stays_away(sign_in):
    page = sign_in(Role.ADMIN)
    press(page, "First steps for the admin")
    expect(page.locator(".checklist li:not(.done)")).to_have_count(5)
    page.get_by_text("Invite your volunteers").click()
    page.keyboard.type("Jun\n")
    expect(page.locator("#secret .reach")).to_contain_text("this computer only")
    expect(page.locator(".checklist li.done")).to_contain_text("Invite your volunteers")
    press(page, "Hide this list")
    expect(page.locator(".checklist")).to_have_count(0)
    page.reload()
    page.wait_for_selector("#members")
    expect(page.locator(".checklist")).to_have_count(0)
