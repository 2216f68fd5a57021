"""The outbox, and what a phone keeps for when there is no signal."""

import shutil
import socket
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from benchmarks.driving import free_port, wait_for
from gallery.store.roles import OPERATOR, Role
from nabi.web import assembly
from tests.support.drawn import photo
from tests.support.galleries import enrol, send
from tests.support.pages import (
    IS_KEPT,
    choose,
    go,
    identify,
    key,
    launch_options,
    press,
    sees,
    type_new_name,
    until_kept,
)
from tests.support.servers import serving

SHARING_FORM = """<form method=post action=/share enctype="multipart/form-data">
  <input type=file name=photo multiple><button>Go"""
KEPT_APP_SCRIPT = """async () => {
  const kept = await caches.match(document.querySelector("link[href$='/app.js']").href, { ignoreVary: true });
  return kept ? kept.text() : "";
}"""


def saved(gallery, person_name):
    sql = "SELECT cat_id FROM sightings s JOIN people p ON p.id = s.person_id WHERE p.name = ? ORDER BY s.id"
    return gallery.record.column(sql, person_name)


def test_the_work_of_an_outage_outlives_the_browser_and_is_saved_once(phone, gallery, site, server):
    port = free_port()
    url = server.enter_context(serving(site, port))
    enrol(gallery, "Tom", 10)
    enrol(gallery, "Mimi", 20)
    tom, mimi = (gallery.cats.named(name)[0] for name in ("Tom", "Mimi"))
    with phone(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}") as page:
        page.click("button")
        page.wait_for_selector(".shell")
        answers = {}
        for name, coat in (("Tom", 10), ("Mimi", 20)):
            identify(page, photo(coat, shot=5))
            answers[name] = page.url.split("#/")[1]
        until_kept(page, "/", f"/picture/{mimi.cover}/thumbnail", *(f"/kept/{one}" for one in answers.values()))
        page.context.set_offline(True)
        server.close()  # so that the service worker has no signal either
        for name, answer in answers.items():
            go(page, answer)
            page.get_by_role("button", name=f"s {name}").locator("visible=true").first.click()
        go(page, "identify")
        for coat in (30, 40, 50):
            choose(page, photo(coat))
        sees(page, "Waiting in the outbox, under Me: 5")

    with phone(url, offline=True) as page:
        press(page, "Me")
        expect(page.locator("#outbox li")).to_have_count(5)
        press(page, "Cats")
        sees(page, "Last updated")
        page.fill("[data-filter]", "mim")
        expect(page.locator(".kept-cat:visible > div > b")).to_have_text(["Mimi"])
        page.wait_for_function("document.querySelector('.kept-cat:not([hidden]) img').naturalWidth > 0")
        assert saved(gallery, "Jun") == [None, None]
        second_tab = page.context.new_page()
        second_tab.goto(f"{url}/#/mine")
        expect(second_tab.locator("#outbox li")).to_have_count(5)
        server.enter_context(serving(site, port))
        page.context.set_offline(False)
        expect(second_tab.locator(".tile")).to_have_count(5)
        expect(second_tab.locator("#outbox li")).to_have_count(0)
    assert saved(gallery, "Jun") == [tom.id, mimi.id, None, None, None]
    assert gallery.record.value("SELECT count(*) FROM receipts") == 7


@pytest.mark.slow
def test_an_update_reaches_an_installed_app_and_keeps_its_outbox(phone, gallery, site, server, tmp_path, monkeypatch):
    port = free_port()
    url = server.enter_context(serving(site, port))
    with phone(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}") as page:
        page.click("button")
        page.wait_for_selector(".shell")
        until_kept(page, "/", "/kept/identify?")
        server.close()
        choose(page, photo(1))
        sees(page, "Waiting in the outbox, under Me: 1")

    static = shutil.copytree(assembly.STATIC, tmp_path / "newer")
    with (static / "app.js").open("a") as script:
        script.write("window.isNewer = true;")
    monkeypatch.setattr(assembly, "STATIC", static)
    with serving(site, port), phone(url) as page:
        page.wait_for_selector(".verdict")
        assert page.evaluate("window.isNewer")
        wait_for(lambda: "isNewer" in page.evaluate(KEPT_APP_SCRIPT))
    assert saved(gallery, "Jun") == [None]
    with phone(url, offline=True) as page:
        sees(page, "Last updated")
        assert page.evaluate("window.isNewer")


@pytest.mark.slow
def test_a_page_that_is_older_than_its_server_keeps_scripts_that_it_never_loaded(
    phone, gallery, site, server, tmp_path, monkeypatch
):
    port = free_port()
    url = server.enter_context(serving(site, port))
    with phone(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}") as page:
        page.click("button")
        page.wait_for_selector(".shell")
        until_kept(page, "/", "/kept/identify?")
        server.close()
        static = shutil.copytree(assembly.STATIC, tmp_path / "newer")
        (static / "core/added.js").write_text("window.isNewer = true;")
        with (static / "app.js").open("a") as script:
            script.write('import "./core/added.js";')
        monkeypatch.setattr(assembly, "STATIC", static)
        with serving(site, port):
            page.evaluate("import('/nabi/offline/start_files.js').then((files) => files.keepStartFiles())")
            wait_for(lambda: "added.js" in page.evaluate("caches.match('/').then((kept) => kept.text())"))
    with phone(url, offline=True) as page:
        sees(page, "Last updated")
        assert page.evaluate("window.isNewer")


@pytest.mark.slow
def test_a_photo_that_is_refused_after_waiting_stays_until_it_is_sent_again(sign_in, gallery, url):
    page = sign_in()
    page.context.set_offline(True)
    choose(page, photo(1))
    sees(page, "Waiting in the outbox, under Me: 1")
    page.route(f"{url}/upload", lambda route: route.fulfill(status=400, json={"error": "Disk full."}), times=1)
    page.context.set_offline(False)
    sees(page, "Disk full.")
    go(page, "mine")
    expect(page.locator("#outbox li")).to_contain_text("Disk full.")
    press(page, "Try again")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator("#outbox li")).to_have_count(0)


@pytest.mark.slow
def test_a_discarded_photo_is_never_sent(sign_in, gallery, url):
    page = sign_in()
    page.route(f"{url}/upload", lambda route: route.abort())
    choose(page, photo(1))
    go(page, "mine")
    press(page, "Discard")
    expect(page.locator("#outbox li")).to_have_count(0)
    page.unroute(f"{url}/upload")
    identify(page, photo(2))
    assert saved(gallery, "A volunteer") == [None]


@pytest.mark.slow
def test_an_outbox_waits_for_its_owner_while_another_is_signed_in(sign_in, gallery, url):
    page = sign_in()
    page.route(f"{url}/upload", lambda route: route.abort())
    choose(page, photo(1))
    sees(page, "Waiting in the outbox, under Me: 1")
    page.context.request.post(f"{url}/join/{gallery.people.invite('Other', Role.VOLUNTEER, OPERATOR)}")
    page.unroute(f"{url}/upload")
    with page.expect_event("load"):
        press(page, "Try again")
    press(page, "Me")
    sees(page, "Other")
    assert saved(gallery, "Other") == saved(gallery, "A volunteer") == []
    (owner,) = [member for member in gallery.people.all() if member.name == "A volunteer"]
    page.goto(f"{url}/join/{gallery.people.new_link(owner.id, OPERATOR)}")
    page.click("button")
    page.wait_for_selector(".verdict")
    assert (saved(gallery, "Other"), saved(gallery, "A volunteer")) == ([], [None])


@pytest.mark.slow
@pytest.mark.parametrize("revoked", [False, True])
def test_signing_out_or_being_revoked_wipes_the_kept_cats(sign_in, gallery, revoked):
    enrol(gallery, "Tom", 1, [0])
    page = sign_in(service_workers="allow")
    kept = ["/kept/kept_cats?", "/picture/1/thumbnail"]
    until_kept(page, *kept)
    if revoked:
        gallery.people.revoke(gallery.people.all()[0].id, OPERATOR)
    press(page, "Me")
    if not revoked:
        press(page, "Sign out")
    sees(page, "Nabi is by invitation")
    assert not any(page.evaluate(IS_KEPT, path) for path in kept)


@pytest.mark.slow
def test_plain_http_works_and_says_that_it_has_no_outbox(browser, gallery, url, server):
    # Browsers trust 127.0.0.1 as they trust HTTPS, so the server is given another name.
    rule = "--host-resolver-rules=MAP laptop.test 127.0.0.1"
    plain = server.enter_context(browser.browser_type.launch(**launch_options(rule)))
    page = plain.new_page()
    link = f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}"
    page.goto(link.replace("127.0.0.1", "laptop.test"))
    page.click("button")
    page.wait_for_selector(".shell")
    assert not page.evaluate("isSecureContext")
    press(page, "Me")
    sees(page, "cannot keep an outbox")
    go(page, "identify")
    page.context.set_offline(True)
    choose(page, photo(1))
    sees(page, "closing it loses what is unsent")
    page.context.set_offline(False)
    page.wait_for_selector(".verdict")
    assert saved(gallery, "Jun") == [None]


@pytest.mark.slow
def test_a_photo_shared_from_another_app_is_identified_after_a_tap(sign_in, gallery):
    enrol(gallery, "Tom", 1)
    page = sign_in(service_workers="allow")
    until_kept(page, "/")
    page.goto(page.url.split("#")[0] + "healthz")
    page.set_content(SHARING_FORM)
    choose(page, photo(1, shot=5))
    press(page, "Go")
    press(page, "Identify them")
    sees(page, "This is Tom.")


@pytest.mark.slow
def test_a_share_that_brings_no_photo_says_so(sign_in):
    page = sign_in(service_workers="allow")
    until_kept(page, "/")
    page.goto(page.url.split("#")[0] + "healthz")
    page.set_content(SHARING_FORM)
    press(page, "Go")
    sees(page, "The share arrived with no photo in it.")


@pytest.mark.slow
def test_a_stalled_signal_opens_the_kept_app_with_its_faces(phone, gallery, site, server):
    port = free_port()
    url = server.enter_context(serving(site, port))
    enrol(gallery, "Tom", 10, [0])
    with phone(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}") as page:
        page.click("button")
        page.wait_for_selector(".shell")
        until_kept(page, "/", "/kept/kept_cats?", "/picture/1/thumbnail")
    server.close()
    # It takes connections, and never answers.
    with socket.create_server(("127.0.0.1", port)), phone(url) as page:
        press(page, "Cats")
        sees(page, "Tom")
        page.wait_for_function("document.querySelector('.kept-cat img').naturalWidth > 0")
        go(page, "identify")
        choose(page, photo(1))
        press(page, "Me")
        expect(page.locator("#outbox li")).to_have_count(1)
    with serving(site, port), phone(url) as page:
        page.wait_for_selector(".verdict")
    assert saved(gallery, "Jun") == [None]


@pytest.mark.slow
def test_a_tunnel_that_has_lost_the_server_opens_the_kept_app(phone, gallery, site, server):
    port = free_port()
    url = server.enter_context(serving(site, port))
    with phone(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}") as page:
        page.click("button")
        page.wait_for_selector(".shell")
        until_kept(page, "/", "/kept/kept_cats?")
    server.close()

    class Tunnel(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", port), Tunnel) as tunnel:
        Thread(target=tunnel.serve_forever, daemon=True).start()
        with phone(url) as page:
            choose(page, photo(1))
            sees(page, "Waiting in the outbox, under Me: 1")
        tunnel.shutdown()


@pytest.mark.slow
def test_a_kept_answer_shows_the_decision_that_waits_and_can_take_it_back(sign_in, gallery):
    enrol(gallery, "Tom", 10)
    page = sign_in()
    identify(page, photo(10, shot=5))
    page.context.set_offline(True)
    press(page, "It's Tom")
    expect(page.locator(".visit .waiting")).to_contain_text("Tom")
    sees(page, "Not sent yet")
    press(page, "Discard")
    expect(page.locator(".visit .waiting")).to_have_count(0)
    page.context.set_offline(False)
    identify(page, photo(20))
    assert saved(gallery, "A volunteer") == [None, None]


@pytest.mark.slow
def test_a_question_after_reopening_says_what_it_is_about_and_outlives_being_dismissed(sign_in, gallery, url):
    page = sign_in()
    identify(page, photo(1))
    page.route("**/run/name_new", lambda route: route.abort())
    type_new_name(page, "Tom")
    key(page, "Enter")
    sees(page, "Waiting in the outbox, under Me: 1")
    context = page.context
    page.close()
    tom = enrol(gallery, "Tom", 10)

    page = context.new_page()
    page.goto(f"{url}/#/mine")
    expect(page.locator("#question .waiting")).to_contain_text("New cat: Tom")
    key(page, "Escape")
    expect(page.locator("#outbox li")).to_contain_text("Nabi has a question about this.")
    press(page, "Try again")
    page.locator("#question [name=cat]").click()
    expect(page.locator("#outbox li")).to_have_count(0)
    assert saved(gallery, "A volunteer") == [tom]


@pytest.mark.slow
def test_a_batch_that_waited_is_kept_until_all_of_it_has_arrived(sign_in, gallery, url):
    page = sign_in()
    page.context.set_offline(True)
    choose(page, photo(1), photo(1, shot=1))
    sees(page, "Waiting in the outbox, under Me: 1")
    page.route(f"{url}/upload", lambda route: route.fulfill(status=400, json={"error": "Disk full."}), times=1)
    page.context.set_offline(False)
    page.wait_for_selector(".verdict")
    assert saved(gallery, "A volunteer") == [None]
    go(page, "mine")
    press(page, "Try again")
    expect(page.locator("#outbox li")).to_have_count(0)
    assert saved(gallery, "A volunteer") == [None, None]


@pytest.mark.slow
def test_a_phone_keeps_only_the_cats_of_its_owners_colonies(sign_in, gallery):
    enrol(gallery, "Tom", 10, colony="Park")
    enrol(gallery, "Mimi", 20, colony="Dock")
    enrol(gallery, "Rover", 30)
    page = sign_in()
    go(page, "kept_cats")
    expect(page.locator(".kept-cat")).to_have_count(3)
    (volunteer,) = gallery.people.all()
    send(gallery, photo(10, shot=5), by=gallery.people.get(volunteer.id), colony="Park")
    go(page, "kept_cats")
    assert sorted(page.locator(".kept-cat b").all_inner_texts()) == ["Rover", "Tom"]


@pytest.mark.slow
def test_the_answers_after_an_outage_share_one_message_and_keep_the_time_of_their_tap(sign_in, gallery):
    page = sign_in()
    yesterday = datetime.now(UTC) - timedelta(days=1)
    page.clock.install(time=yesterday)
    page.context.set_offline(True)
    for number, coat in enumerate((30, 40, 50, 60), 1):
        choose(page, photo(coat))
        sees(page, f"Waiting in the outbox, under Me: {number}")
    page.context.set_offline(False)
    wait_for(lambda: page.wait_for_timeout(50) or len(gallery.sightings.all()) == 4)
    expect(page.locator(".toast > span")).to_have_text(["Your answers wait under Me."])
    page.locator(".toast").get_by_text("Open").click()
    expect(page.locator(".tile")).to_have_count(4)
    assert max(one.seen_at for one in gallery.sightings.all()) < (gallery.clock.now() - timedelta(hours=23)).isoformat()
