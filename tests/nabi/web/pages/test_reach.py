import re
from dataclasses import astuple

import pytest
from markupsafe import Markup

from gallery.store.roles import OPERATOR, Role
from nabi.hosting import SHARED_ADDRESS_FILE, Host
from nabi.labels import REACH_ADVICE
from nabi.reach import Reach, reach_of
from nabi.texts import Texts
from nabi.web.pages.checklist import open_checklist
from nabi.web.site import Site
from tests.support.galleries import enrol
from tests.support.handlers import answer

NAMES = {
    Reach.THIS_COMPUTER: ["127.0.0.1:7860", "LOCALHOST", "[::1]:80", "0.0.0.0", "nabi.localhost"],
    Reach.WIFI: ["192.168.0.12:7860", "10.1.2.3", "172.20.0.2", "[fe80::1]", "laptop", "laptop.local"],
    Reach.NOTEBOOK_OWNER: ["7860-abc.prod.colab.dev", "abc-7860-colab.googleusercontent.com"],
    Reach.TEMPORARY: ["abc.gradio.live"],
    Reach.PUBLIC: ["cats.example", "home.tail1.ts.net", "localhost.example", "127.cats.example"],
}


@pytest.mark.parametrize("reach", Reach)
def test_an_address_tells_who_can_open_it(reach):
    assert {reach_of(f"https://{name}") for name in NAMES[reach]} == {reach}


@pytest.mark.parametrize("reach", Reach)
def test_every_invitation_warns_unless_its_address_is_public(gallery, reach):
    site = Site(gallery, Host(url=f"https://{NAMES[reach][0]}"))
    admin = gallery.people.invited_by(gallery.people.invite("Mina", Role.ADMIN, OPERATOR))
    answer(site, "new_group_link")
    for handler in ("page_people", "page_poster", "second_device", "invite"):
        html = answer(site, handler, "name=Jun&role=volunteer", admin).html
        if reach is Reach.PUBLIC:
            assert "callout warn" not in html
        else:
            shown = Markup(html).striptags()
            assert Texts("en").label(reach) in shown
            assert re.sub("[“”]", "", Texts("en")(REACH_ADVICE[reach])) in shown
    assert site.host.url in answer(site, "page_address").html


def test_a_start_without_a_tunnel_forgets_the_address_of_one_that_was_killed(tmp_path):
    Host(shared="https://cats.example").note_address(tmp_path)
    assert Host.last_address(tmp_path, SHARED_ADDRESS_FILE) == "https://cats.example"
    Host().note_address(tmp_path)
    assert Host.last_address(tmp_path, SHARED_ADDRESS_FILE) is None


def test_each_step_ticks_itself_and_the_finished_checklist_goes_away(gallery, tmp_path_factory):
    def ticks():
        return astuple(open_checklist(gallery, OPERATOR, Reach.WIFI))

    assert ticks() == (False, False, False, False, False)
    gallery.back_up(tmp_path_factory.mktemp("backup"), OPERATOR, may_claim=True)
    assert ticks() == (False, True, False, False, False)
    gallery.colonies.add("Market", OPERATOR)
    assert ticks() == (False, True, True, False, False)
    enrol(gallery, "Tom", 10)
    assert ticks()[:4] == (False, True, True, True)
    gallery.joining.new_link(OPERATOR)
    assert ticks() == (False, True, True, True, True)
    assert open_checklist(gallery, OPERATOR, Reach.PUBLIC) is None
