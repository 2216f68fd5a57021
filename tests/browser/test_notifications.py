"""Notifications in Chromium, with its real service worker.

Only the browser's line to its push service is replaced: `subscribe` gives the stand-in's address, and what the stand-in
has decrypted is handed to the worker through DevTools.
"""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.driving import wait_for
from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import send, visit_of
from tests.support.pages import go, press, sees
from tests.support.push_service import push_service

pytestmark = pytest.mark.slow

SUBSCRIBE = """PushManager.prototype.getSubscription = async () => null;
PushManager.prototype.subscribe = async (options) => {
  window.subscribedWith = options.applicationServerKey;
  return { toJSON: () => (%s) };
}"""
SHOWN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
  .map(({ title, body }) => ({ title, body }))"""
TAP = """async () => {
  const [notification] = await registration.getNotifications();
  const event = new NotificationEvent("notificationclick", { notification });
  event.waitUntil = () => {};
  dispatchEvent(event);
}"""


@pytest.fixture
def service(monkeypatch):
    with push_service(monkeypatch) as service:
        yield service


@pytest.fixture
def page(new_page, url, service):
    page = new_page(url, service_workers="allow", permissions=["notifications"])
    page.add_init_script(SUBSCRIBE % json.dumps(service.subscription("phone")))
    return page


def open_me(page, url, gallery, name):
    page.request.post(f"{url}/join/{gallery.people.invite(name, Role.CURATOR, OPERATOR)}", max_redirects=0)
    page.goto(url)
    page.wait_for_selector(".shell")
    go(page, "mine")


def deliver(page, url, message):
    devtools, registrations = page.context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    devtools.send("ServiceWorker.enable")
    wait_for(lambda: page.wait_for_timeout(20) or registrations)
    push = {"origin": url, "registrationId": registrations[0]["registrationId"], "data": json.dumps(message)}
    devtools.send("ServiceWorker.deliverPushMessage", push)


def test_a_curator_turns_them_on_is_shown_an_injury_and_taps_it(page, url, site, gallery, service, person):
    open_me(page, url, gallery, "Cu")
    press(page, "Turn on for this device")
    sees(page, "They are on for this device.")
    assert page.evaluate("subscribedWith") == site.pushing.public_key
    vi = person("Vi")
    gallery.conversations.tell(visit_of(gallery, send(gallery, photo(10), by=vi)).id, "Limps", vi, Flag.INJURED)
    wait_for(lambda: site.pushing.send_what_is_due() or service.messages)
    deliver(page, url, service.messages["phone"][0])
    shown = wait_for(lambda: page.evaluate(SHOWN), 30)
    assert shown == [{"title": "A cat was reported injured", "body": "Open Nabi to see it and to answer."}]
    page.context.service_workers[0].evaluate(TAP)
    sees(page, "Limps")
    go(page, "mine")
    press(page, "Turn off")
    sees(page, "Turn on for this device")
    assert gallery.notifications.subscriptions() == []


def test_each_start_renews_them_but_not_for_the_next_person_on_that_browser(page, url, gallery):
    open_me(page, url, gallery, "Cu")
    press(page, "Turn on for this device")
    sees(page, "They are on for this device.")
    gallery.record.run("DELETE FROM subscriptions")
    page.reload()
    wait_for(lambda: page.wait_for_timeout(20) or gallery.notifications.subscriptions())
    open_me(page, url, gallery, "Next")
    expect(page.get_by_text("Turn on for this device")).to_be_visible()
    assert gallery.notifications.subscriptions() == []
