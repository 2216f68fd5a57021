"""A screen says which cat it means, and when it shows only part of a list."""

import re
import threading
from functools import partial

import pytest

from gallery.catalogue.care.events import EventKind
from gallery.importing.sources import Item, Source
from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of, populate, send, visit_of
from tests.support.handlers import answer


def words(site, handler, query="", by=OPERATOR):
    return " ".join(re.sub(r"<[^>]*>", " ", answer(site, handler, query, by).html).split())


def roster(gallery, *rows):
    gallery.import_from(Source([Item(f"line {number}", row, None) for number, row in enumerate(rows)]))


@pytest.mark.parametrize("screen", ["cats", "printout", "cat", "mine", "questions", "sighting", "history"])
def test_a_namesake_is_never_shown_by_its_bare_name(site, gallery, person, screen):
    cat, mina = enrol(gallery, "Tom", 1, colony="Park"), person("Mina", Role.CURATOR)
    enrol(gallery, "Tom", 2, colony="Dock")
    sent = send(gallery, photo(1, shot=5), by=mina)
    gallery.labelling.name(sent, cat, mina)
    gallery.conversations.ask(visit_of(gallery, sent).id, "Is he limping?", mina)
    gallery.circumstances.correct(sent[0], {"taken_at": "2024-03-05T10:00"}, mina)
    query = {"cat": f"id={cat}", "sighting": f"id={sent[0]}"}.get(screen, "")
    shown = words(site, f"page_{screen}", query, mina)
    assert "Tom (Park)" in shown
    assert not re.search(r"Tom(?! \((Park|Dock)\))", shown)


def test_a_search_while_typing_counts_the_cats_that_it_leaves_out(site, gallery):
    roster(gallery, *({"cat": f"Tom {number}"} for number in range(10)))
    assert "Only 8 of 10 are shown." in words(site, "find_cats", "q=Tom")
    assert "Only" not in words(site, "find_cats", "q=Tom+3")


def test_an_answer_and_pending_say_when_a_visit_is_too_long_to_show(site, gallery, monkeypatch):
    visit = "visit=" + "-".join(map(str, send(gallery, *(photo(1, shot=shot) for shot in range(4)))))
    assert "shows only" not in words(site, "page_answer", visit)
    assert "come next" not in words(site, "page_review")
    monkeypatch.setattr("nabi.web.pages.identify.MOST_SIGHTINGS_A_VISIT", 3)
    monkeypatch.setattr("gallery.recognition.review.guesses.LARGEST_VISIT", 2)
    assert "shows only 3 of 4 photos" in words(site, "page_answer", visit)
    assert "come next: 2" in words(site, "page_review")


def test_a_split_says_when_it_does_not_offer_every_photo(site, gallery, monkeypatch):
    cat = enrol(gallery, "Tom", 1, range(3))
    monkeypatch.setattr("gallery.recognition.review.faults.VISITS_CLUSTERED", 2)
    assert "Only 2 of 3 are shown." in words(site, "page_split", f"id={cat}")


def test_a_full_queue_says_that_there_may_be_more(site, gallery, monkeypatch):
    cats = populate(gallery, 6, 4)
    gallery.labelling.name(ids_of(gallery, cats[0])[:1], cats[3], OPERATOR)
    assert "More may appear" not in words(site, "page_suspects")
    monkeypatch.setattr("nabi.web.pages.review.QUEUE", 1)
    assert "More may appear" in words(site, "page_suspects")


def test_a_colony_of_which_nothing_is_known_shows_no_share(site, gallery):
    roster(gallery, {"cat": "Tom", "colony": "Park"}, {"cat": "Bo", "colony": "Park"})
    assert "%" not in words(site, "page_colonies")
    gallery.timeline.add(find(gallery, "Tom"), EventKind.NEUTERED, "", OPERATOR)
    assert "Neutered 50%" in words(site, "page_colonies")


def test_a_screen_that_is_read_while_an_import_ends_shows_all_that_it_stored(site, gallery, monkeypatch):
    may_end, read_inbox = threading.Event(), gallery.inbox.page

    def importing(_):
        may_end.wait()
        return gallery.import_from(Source([Item("a", {}, partial(photo, 1))]))

    def read_and_let_it_end(*arguments):
        inbox = read_inbox(*arguments)
        may_end.set()
        site.importing.join()
        return inbox

    monkeypatch.setattr(gallery.inbox, "page", read_and_let_it_end)
    site.importing.begin("plan", 1, importing)
    assert "Unnamed photos: 1." in words(site, "page_review")
