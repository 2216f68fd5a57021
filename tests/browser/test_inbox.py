"""Review → Pending."""

import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of, send, visit_of
from tests.support.pages import go, key, press, sees

pytestmark = pytest.mark.slow


def opened(sign_in, width=1280):
    page = sign_in(Role.CURATOR, width=width)
    go(page, "review")
    return page, page.locator(".item")


def card_of(page, sighting_ids):
    return page.locator(".item", has=page.locator(f"[name=sighting][value='{sighting_ids[0]}']"))


def test_one_key_names_a_new_cat_and_one_more_takes_its_other_visits(sign_in, gallery):
    first = send(gallery, photo(10), photo(10, shot=1))
    later = [send(gallery, photo(10, shot=shot))[0] for shot in (2, 3)]
    send(gallery, photo(40))
    page, cards = opened(sign_in)
    key(page, "n")
    sees(page, "Are these unnamed sightings Cat 1 too?")
    key(page, "1")
    expect(cards).to_have_count(1)
    assert ids_of(gallery, find(gallery, "Cat 1")) == first + later


def test_the_offered_visits_go_along_only_with_the_cat_that_they_were_offered_as(sign_in, gallery):
    enrol(gallery, "Tom", 10)
    bo = enrol(gallery, "Bo", 20)
    for shot in (2, 3, 4):
        send(gallery, photo(10, shot=shot))
    page, cards = opened(sign_in)
    expect(page.locator(".offers :checked")).to_have_count(2)
    key(page, "2")
    expect(cards).to_have_count(2)
    assert len(ids_of(gallery, bo)) == 3
    assert [one.not_cat_id for one in gallery.sightings.all() if one.cat_id is None] == [None, None]


def test_visits_still_go_together_after_a_skip(sign_in, gallery):
    enrol(gallery, "Tom", 10)
    gallery.conversations.ask(visit_of(gallery, send(gallery, photo(40))).id, "Who?", OPERATOR)
    for shot in (2, 3, 4):
        send(gallery, photo(10, shot=shot))
    page, cards = opened(sign_in)
    key(page, "s")
    key(page, "1")
    expect(cards).to_have_count(3)
    key(page, "1")
    sees(page, "You have skipped the rest.")


def test_one_visit_shows_at_a_time_and_its_loudest_button_is_the_likeliest_action(sign_in, gallery):
    enrol(gallery, "Tom", 10)
    known, _ = send(gallery, photo(10, shot=5)), send(gallery, photo(40))
    page, cards = opened(sign_in, width=390)
    expect(page.locator(".item:visible .primary")).to_have_text(["It's Tom"])
    press(page, "Skip")
    expect(page.locator(".item:visible .primary")).to_have_text(["New cat"])
    key(page, "x")
    sees(page, "You have skipped the rest.")
    press(page, "Show them again")
    expect(card_of(page, known)).to_be_visible()
    expect(cards).to_have_count(1)


def test_an_unticked_photo_stays_in_pending(sign_in, gallery):
    kept, stray = send(gallery, photo(10), photo(10, shot=1))
    page, _ = opened(sign_in)
    page.locator(".tick input").last.uncheck()
    press(page, "New cat")
    sees(page, "Saved: Cat 1")
    assert ids_of(gallery, find(gallery, "Cat 1")) == [kept]
    expect(card_of(page, [stray])).to_be_visible()


def test_empty_frames_go_in_one_tap_and_an_unticked_one_joins_the_inbox(sign_in, gallery, monkeypatch):
    monkeypatch.setattr("nabi.web.pages.review.FRAMES_A_PAGE", 3)
    frames = [send(gallery, photo(shot=shot))[0] for shot in range(5)]
    page, cards = opened(sign_in)
    press(page, "Frames with no cat: 5")
    page.locator(".tick input").first.uncheck()
    press(page, "Remove the other pages too")
    sees(page, "Frames removed: 4.")
    expect(cards).to_have_count(1)
    assert [sighting.id for sighting in gallery.sightings.all()] == frames[:1]


def test_any_page_can_be_chosen(sign_in, gallery, monkeypatch):
    monkeypatch.setattr("gallery.recognition.review.inbox.GROUPS_A_PAGE", 1)
    visits = [send(gallery, photo(coat)) for coat in (10, 40, 70, 100)]
    page, _ = opened(sign_in)
    page.get_by_label("Page").select_option("3")
    expect(card_of(page, visits[3])).to_be_visible()
