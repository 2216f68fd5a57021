"""Asking to join through the group link."""

from urllib.parse import quote

import pytest

from benchmarks.driving import Client
from gallery.store.consent import Consent
from gallery.store.roles import OPERATOR, Role
from reid_core.errors import NabiError
from tests.support.galleries import enrol


@pytest.fixture
def link(gallery):
    return gallery.joining.new_link(OPERATOR)


def asking(url, link, name):
    client = Client(url)
    client.get(f"/join/group/{link}")
    client.post(f"/join/group/{link}", data={"name": name})
    return client


def waiting(gallery):
    return [request.name for request in gallery.joining.waiting(OPERATOR)]


def test_only_the_browser_that_was_approved_sees_the_gallery(gallery, url, link):
    enrol(gallery, "Tom", 1)
    mina, other = asking(url, link, "Mina"), asking(url, link, "Mina")
    assert {mina.get(path).status_code for path in ("/", "/cats.csv", "/picture/1/thumbnail")} == {401}
    gallery.joining.approve(1, "Mina", OPERATOR)
    assert "Tom" in mina.get("/cats.csv").text
    assert other.get("/cats.csv").status_code == 401
    assert [(member.name, member.role) for member in gallery.people.all()] == [("Mina", Role.VOLUNTEER)]


def test_a_double_tap_asks_once(gallery, url, link):
    asking(url, link, "Mina").post(f"/join/group/{link}", data={"name": "Mina"})
    assert waiting(gallery) == ["Mina"]


def test_a_link_works_with_what_a_message_put_after_it(gallery, url, link):
    asking(url, f"{link}).", "Mina")
    assert waiting(gallery) == ["Mina"]


def test_nobody_can_ask_before_a_link_is_made(gallery, url):
    asking(url, "None", "Mina")
    asking(url, "", "Mina")
    assert waiting(gallery) == []


@pytest.mark.parametrize("ending", ["new_link", "close_link"])
def test_an_ended_link_takes_no_request_and_keeps_those_that_wait(gallery, url, link, ending):
    mina, late = asking(url, link, "Mina"), Client(url)
    late.get(f"/join/group/{link}")
    getattr(gallery.joining, ending)(OPERATOR)
    assert "link is closed" in late.post(f"/join/group/{link}", data={"name": "Late"}).text
    assert "waits for an admin" in mina.get(f"/join/group/{link}").text
    assert waiting(gallery) == ["Mina"]


def test_someone_who_is_declined_is_told_and_stays_outside(gallery, url, link):
    mina = asking(url, link, "Mina")
    gallery.joining.decline([1], OPERATOR)
    assert "was declined" in mina.get(f"/join/group/{link}").text
    assert mina.get("/").status_code == 401
    with pytest.raises(NabiError, match="answered already"):
        gallery.joining.approve(1, "Mina", OPERATOR)


def test_the_home_page_tells_only_the_asking_browser_that_it_waits_and_then_lets_it_in(gallery, url, link):
    mina = asking(url, link, "Mina")
    assert "Your request is number 1" in mina.get("/").text
    assert 'http-equiv="refresh"' in mina.get("/").text
    assert "Your request" not in Client(url).get("/").text
    gallery.joining.approve(1, "Mina", OPERATOR)
    assert mina.get("/").status_code == 200


def test_the_home_page_tells_of_a_declined_request_and_takes_a_link_of_ones_own(gallery, url, link):
    mina = asking(url, link, "Mina")
    gallery.joining.decline([1], OPERATOR)
    assert "was declined" in mina.get("/").text
    assert 'name="link"' in mina.get("/").text
    mina.post(f"/join/{gallery.people.invite('Mina', None, OPERATOR)}")
    assert mina.get("/").status_code == 200


def test_a_members_name_does_not_give_their_sign_in(gallery, person, link):
    person("Mina", Role.ADMIN)
    gallery.joining.ask(link, "mina", "a token")
    with pytest.raises(NabiError, match="already called"):
        gallery.joining.approve(1, "mina", OPERATOR)
    gallery.joining.approve(1, "Mina Kim", OPERATOR)
    assert gallery.people.signed_in("a token", "browser").role == Role.VOLUNTEER


def test_a_full_list_takes_no_request_until_some_lapse(gallery, link):
    for number in range(50):
        gallery.joining.ask(link, "Someone", f"token {number}")
    with pytest.raises(NabiError, match="Too many"):
        gallery.joining.ask(link, "Mina", "a token")
    gallery.record.run("UPDATE join_requests SET asked_at = '2020-01-01'")
    gallery.joining.ask(link, "Mina", "a token")
    assert waiting(gallery) == ["Mina"]


def test_a_restored_backup_has_the_link_and_the_requests_without_erased_text(gallery, opened, link, tmp_path):
    gallery.joining.ask(link, "Mina of 12 Elm Road", "a token")
    gallery.erase("12 Elm Road", OPERATOR.agreeing(Consent.ERASE))
    gallery.back_up(tmp_path / "backup")
    gallery.restore_beside(tmp_path / "backup")
    restored = opened(next(tmp_path.glob("data-restored-*")).name)
    assert restored.joining.link(OPERATOR) == link
    assert waiting(restored) == ["Mina of […]"]


def test_a_link_that_opens_inside_kakaotalk_offers_the_usual_browser_first(gallery, url):
    paths = [f"/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}"]
    paths.append(f"/join/group/{gallery.joining.new_link(OPERATOR)}")
    for path in paths:
        inside = Client(url, headers={"user-agent": "Mozilla/5.0 (iPhone) Mobile/15E148 KAKAOTALK 10.8.0"}).get(path)
        way_out = f'href="kakaotalk://web/openExternal?url={quote(url + path, safe="")}"'
        assert inside.text.index(way_out) < inside.text.index("<details>") < inside.text.index('method="post"')
        assert "kakaotalk:" not in Client(url).get(path).text
