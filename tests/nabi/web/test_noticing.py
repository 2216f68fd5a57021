"""The tabs count what is waiting, and a colony's page introduces its cats."""

import re
from datetime import timedelta

from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, ids_of, send, visit_of
from tests.support.handlers import answer


def counted(site, by, screen="cats"):
    """Where each tab with a count leads, and what it says."""
    html = answer(site, f"page_{screen}", by=by).html
    return dict(re.findall(r'<a\s+href="#/(\w+)"[^>]*title="([^"]*waiting)"', html))


def test_a_volunteer_counts_their_own_visits_and_a_curator_everyones(site, gallery, person):
    mina, curator = person("Mina"), person("Jo", Role.CURATOR)
    send(gallery, photo(1), photo(1, shot=1), by=mina)
    send(gallery, photo(2), by=person("Bo"))
    assert counted(site, mina) == {"mine": "1 waiting"}
    assert counted(site, curator) == {"review": "2 waiting"}


def test_an_injury_comes_first_until_it_is_answered(site, gallery, person):
    mina, curator = person("Mina"), person("Jo", Role.CURATOR)
    send(gallery, photo(1), by=mina)
    visit = visit_of(gallery, send(gallery, photo(2), by=mina))
    gallery.conversations.tell(visit.id, "", mina, Flag.INJURED)
    assert counted(site, mina) == {"mine": "1 injured, of 2 waiting"}
    assert counted(site, curator) == {"questions": "1 injured, of 2 waiting"}
    assert counted(site, curator, "review") == {"review": "2 waiting", "questions": "1 injured, of 1 waiting"}
    gallery.conversations.answer(visit.id, "On my way", curator)
    assert counted(site, curator) == {"review": "2 waiting"}


def test_only_an_admin_sees_that_people_wait_to_join(site, gallery, person):
    gallery.joining.ask(gallery.joining.new_link(OPERATOR), "Mina", "a token")
    assert counted(site, person("Al", Role.ADMIN)) == {"people": "1 waiting"}
    assert counted(site, person("Jo", Role.CURATOR)) == {}


def test_a_colonys_page_puts_first_the_cat_seen_on_the_most_days_lately(site, gallery):
    for coat, (name, days_ago) in enumerate({"Old": (200, 201, 202), "Burst": (1, 1, 1), "Daily": (2, 3)}.items(), 1):
        cat = enrol(gallery, name, coat, range(len(days_ago)), colony="Park", notes="white chin")
        for sighting, days in zip(ids_of(gallery, cat), days_ago, strict=True):
            day = (gallery.clock.now() - timedelta(days=days)).date()
            gallery.circumstances.correct(sighting, {"taken_at": f"{day}T10:00"}, OPERATOR)
    enrol(gallery, "Adopted", 5, colony="Park", status="adopted")
    enrol(gallery, "Elsewhere", 6, colony="Dock")
    html = answer(site, "page_colony", f"id={gallery.colonies.find('Park')}").html
    assert re.findall("<h3>(.*)</h3>", html) == ["Daily", "Burst", "Old"]
    assert "Seen on 2 days" in html
    assert "white chin" in html
