"""The tabs count what is waiting, and a colony's page introduces its cats."""

import re
from datetime import timedelta

import pytest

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


@pytest.fixture
def asked(gallery, person):
    """Mina, a curator, and Mina's visit, which has a name and a question."""
    mina = person("Mina")
    visit = visit_of(gallery, send(gallery, photo(1), by=mina))
    gallery.labelling.name_new([visit.sightings[0].id], "Tom", mina)
    gallery.conversations.ask(visit.id, "Is he neutered?", mina)
    return mina, person("Jo", Role.CURATOR), visit


@pytest.mark.parametrize(("screen", "field"), [("page_answer", "visit"), ("page_sighting", "id")])
def test_a_reply_counts_until_its_own_reader_opens_it(site, gallery, asked, screen, field):
    mina, curator, visit = asked
    query = f"{field}={visit.sightings[0].id}"
    for text in ("Yes", "Last spring"):
        gallery.conversations.answer(visit.id, text, curator)
        answer(site, screen, query, by=curator)
        # The browser fetches Me in the background too, so that is not reading.
        assert "New reply" in answer(site, "page_mine", by=mina).html
        assert (counted(site, mina), counted(site, curator)) == ({"mine": "1 waiting"}, {})
        opened = answer(site, screen, query, by=mina).html
        assert text in opened
        assert "1 waiting" not in opened
        assert "New reply" not in answer(site, "page_mine", by=mina).html


def test_a_curators_naming_is_a_new_reply_and_comes_before_newer_visits(gallery, person):
    mina = person("Mina")
    older, newer = (visit_of(gallery, send(gallery, photo(coat), by=mina)) for coat in (1, 2))
    gallery.conversations.ask(older.id, "", mina)
    gallery.labelling.name_new([older.sightings[0].id], "Tom", person("Jo", Role.CURATOR))
    listed = [(visit.id, visit.has_new_reply) for visit in gallery.visits.sent_by(mina.id)]
    assert listed == [(older.id, True), (newer.id, False)]


def test_a_reply_that_was_undone_is_not_new(gallery, asked):
    mina, curator, visit = asked
    gallery.undo(gallery.conversations.answer(visit.id, "Yes", curator).id, curator)
    assert gallery.visits.with_new_reply(mina.id) == []


def test_a_reply_about_a_removed_photo_does_not_count(site, gallery, asked):
    mina, curator, visit = asked
    gallery.conversations.answer(visit.id, "That is a dog", curator)
    gallery.labelling.remove([visit.sightings[0].id], curator)
    assert counted(site, mina) == {}


def test_a_reply_is_shown_while_the_record_cannot_be_written(site, gallery, asked):
    mina, curator, visit = asked
    gallery.conversations.answer(visit.id, "Last spring", curator)
    gallery.record.run("PRAGMA query_only = ON")
    assert "Last spring" in answer(site, "page_sighting", f"id={visit.sightings[0].id}", by=mina).html
    gallery.record.run("PRAGMA query_only = OFF")
    assert counted(site, mina) == {"mine": "1 waiting"}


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
    assert re.findall(r"<b>([A-Za-z]+)</b>(?! ·)", html) == ["Daily", "Burst", "Old"]
    assert "Seen on 2 days" in html
    assert "white chin" in html
