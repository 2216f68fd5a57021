"""Notifications, from an action to the message that a push service hands over."""

from datetime import datetime, timedelta
from urllib.parse import urlencode

import pytest

from benchmarks.driving import wait_for
from gallery.catalogue.details import Flag
from gallery.catalogue.people import TokenKind
from gallery.maintenance.backup.restoring import restore
from gallery.store.roles import OPERATOR, Role
from nabi.texts import Texts
from nabi.web import pushing
from nabi.web.handlers import HANDLERS, Call
from nabi.web.pushing import PUSH_SERVICES, Pushing
from tests.support.drawn import photo
from tests.support.galleries import enrol, send, visit_of
from tests.support.push_service import push_service

INJURY = "A cat was reported injured"


@pytest.fixture
def service(monkeypatch):
    for pause in ("FIRST_RETRY_SECONDS", "DIGEST_CHECK_SECONDS"):
        monkeypatch.setattr(pushing, pause, 0)
    with push_service(monkeypatch) as service:
        yield service


@pytest.fixture(autouse=True)
def set_hour(gallery, monkeypatch):
    """It is night until a test says otherwise."""
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)

    def set_hour(hour):
        monkeypatch.setattr(gallery.clock, "now", lambda: midnight + timedelta(hours=hour))

    set_hour(3)
    return set_hour


def turn_on(site, token, subscription, language="en", origin="https://cats.example.org:8443"):
    person = site.gallery.people.signed_in(token, TokenKind.BROWSER)
    keys = subscription["keys"]
    query = urlencode({"endpoint": subscription["endpoint"], "public_key": keys["p256dh"], "secret": keys["auth"]})
    call = Call(site, person, Texts(language), origin, browser_token=token)
    return HANDLERS["turn_notifications_on"].answer(call.with_query(query)).error


@pytest.fixture
def tokens():
    return {}


@pytest.fixture
def subscriber(site, gallery, service, tokens):
    def subscriber(name, role=Role.CURATOR, **options):
        tokens[name] = gallery.people.sign_in(gallery.people.invite(name, role, OPERATOR))
        assert turn_on(site, tokens[name], service.subscription(name), **options) is None
        return gallery.people.signed_in(tokens[name], TokenKind.BROWSER)

    return subscriber


def send_all(sender, rounds=3):
    for _ in range(rounds):
        sender.send_what_is_due()
        wait_for(lambda: not any(line.sending.is_alive() for line in sender.lines.values()))


def titles(service):
    return {name: [message["title"] for message in own] for name, own in service.messages.items()}


def report_injury(gallery, by, coat=10):
    visit_id = visit_of(gallery, send(gallery, photo(coat), by=by, colony="Secret Alley")).id
    return visit_id, gallery.conversations.tell(visit_id, "Behind number 12", by, Flag.INJURED)


def test_curators_hear_of_an_injury_and_its_reporter_of_the_reply_once_each(site, gallery, service, subscriber):
    vi, cu = subscriber("vi", Role.VOLUNTEER), subscriber("cu")
    subscriber("bystander", Role.VOLUNTEER)
    subscriber("ko", language="ko")
    visit_id, _ = report_injury(gallery, vi)
    send_all(site.pushing)
    gallery.conversations.answer(visit_id, "I will go to number 12", cu)
    send_all(Pushing(gallery.notifications))  # as after a restart
    assert titles(service) == {
        "cu": [INJURY],
        "ko": ["다친 고양이가 있다는 제보가 왔어요"],
        "vi": ["A curator has answered you"],
    }
    assert [service.messages[name][0]["address"] for name in ("cu", "vi")] == ["#/questions", "#/sighting?id=1"]
    assert not any(secret in str(service.messages) for secret in ("Secret", "number 12"))
    assert service.signers == {(site.pushing.public_key, "https://cats.example.org")}


def test_a_server_at_localhost_gives_a_contact_that_apple_accepts(site, gallery, service, subscriber, person):
    subscriber("cu", origin="http://localhost:7860")
    report_injury(gallery, person("vi"))
    send_all(site.pushing)
    assert [contact for _, contact in service.signers] == ["mailto:nabi@example.org"]


def test_nobody_hears_of_the_past_of_an_import_of_their_own_report_or_of_one_taken_back(
    site, gallery, service, subscriber, person
):
    vi = person("vi")
    report_injury(gallery, vi)
    cu = subscriber("cu")
    enrol(gallery, "Tom", 20, flag="injured")
    report_injury(gallery, cu, 30)
    gallery.undo(report_injury(gallery, vi, 40)[1].id)
    gallery.conversations.withdraw(report_injury(gallery, vi, 50)[0], Flag.INJURED, vi)
    send_all(site.pushing)
    assert service.attempts == []


def test_nothing_more_goes_out_once_access_or_the_wish_has_ended(site, gallery, service, subscriber, tokens, person):
    people = {name: subscriber(name) for name in ("revoked", "demoted", "out", "off", "stays")}
    report_injury(gallery, person("vi"))
    gallery.people.revoke(people["revoked"].id, OPERATOR)
    gallery.people.set_role(people["demoted"].id, Role.VOLUNTEER, OPERATOR)
    gallery.people.sign_out(tokens["out"])
    gallery.notifications.turn_off(tokens["off"])
    send_all(site.pushing)
    assert (service.attempts, gallery.record.value("SELECT count(*) FROM subscriptions")) == (["stays"], 2)


def test_a_restored_gallery_has_the_key_and_not_who_was_revoked_since(site, gallery, subscriber, opened, tmp_path):
    subscriber("stays")
    revoked = subscriber("revoked")
    gallery.back_up(tmp_path / "backup")
    gallery.people.revoke(revoked.id, OPERATOR)
    restore(tmp_path / "backup", tmp_path / "copy", live=gallery.record)
    copy = opened("copy").notifications
    assert [one.person.name for one in copy.subscriptions()] == ["stays"]
    assert Pushing(copy).public_key == site.pushing.public_key != Pushing(opened("other").notifications).public_key


def test_a_service_that_hangs_holds_up_no_action_and_no_other_browser(site, gallery, service, subscriber, person):
    subscriber("slow")
    subscriber("quick")
    service.open.clear()
    vi = person("vi")
    for count, coat in enumerate((10, 20), 1):
        report_injury(gallery, vi, coat)
        wait_for(lambda n=count: site.pushing.send_what_is_due() or titles(service) == {"quick": [INJURY] * n})
    service.open.set()
    wait_for(lambda: site.pushing.send_what_is_due() or titles(service).get("slow") == [INJURY] * 2)
    assert service.attempts.count("slow") == 2


def test_a_failure_is_tried_again_an_ended_subscription_is_not_and_no_redirect_is_followed(
    site, gallery, service, subscriber, person
):
    service.statuses = {"down": 503, "ended": 410, "moved": 307}
    for name in service.statuses:
        subscriber(name)
    report_injury(gallery, person("vi"))
    send_all(site.pushing)
    assert (service.messages, service.attempts.count("ended"), "elsewhere" in service.attempts) == ({}, 1, False)
    service.statuses = {}
    send_all(site.pushing)
    assert titles(service) == {"down": [INJURY], "moved": [INJURY]}


def test_one_digest_a_day_by_daylight_counts_what_is_new_in_ones_own_colonies(
    site, gallery, service, subscriber, set_hour
):
    def newcomer(coat, colony="Park"):
        gallery.labelling.name_new(send(gallery, photo(coat), colony=colony), f"Cat {coat}", OPERATOR)

    def digests_at(hour):
        set_hour(hour)
        service.messages.clear()
        send_all(site.pushing)
        return {name: [message["body"].rpartition(" ")[2] for message in own] for name, own in service.messages.items()}

    newcomer(10)
    subscriber("cu")
    gallery.people.remember_colony(subscriber("vi", Role.VOLUNTEER), gallery.colonies.find("Park"))
    newcomer(20)
    newcomer(30, "Dock")
    assert [digests_at(3), digests_at(8)] == [{}, {"cu": ["2"], "vi": ["1"]}]
    newcomer(40, "Dock")
    assert [digests_at(20), digests_at(24 + 9), digests_at(48 + 9)] == [{}, {"cu": ["1"]}, {}]


def test_only_the_browsers_own_services_fit():
    """These are only matched against the pattern."""
    hosts = ["fcm.googleapis.com", "updates.push.services.mozilla.com", "web.push.apple.com", "db5p.notify.windows.com"]
    assert all(PUSH_SERVICES.fullmatch(f"https://{host}/a:b?c=%2b") for host in hosts)
    odd = ["http://{}/a", "https://{}.example/a", "https://{}@example/a", "https://{}:8443/a", "https://example/{}/a"]
    assert not any(PUSH_SERVICES.fullmatch(form.format(host)) for form in odd for host in hosts)


def test_another_address_or_a_broken_key_is_refused(site, gallery, service, subscriber, tokens):
    subscriber("cu")
    good = service.subscription("other")
    for bad in (good | {"endpoint": f"{service.address}/not/listed"}, good | {"keys": {"p256dh": "é", "auth": ""}}):
        assert "cannot send notifications" in turn_on(site, tokens["cu"], bad)
    assert [one.destination.endpoint for one in gallery.notifications.subscriptions()] == [f"{service.address}/cu"]
