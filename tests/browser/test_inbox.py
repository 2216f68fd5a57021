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


def test_one_key_names_a_strangers_visits_as_one_new_cat(sign_in, gallery):
    first = send(gallery, photo(10), photo(10, shot=1))
    later = [send(gallery, photo(10, shot=shot))[0] for shot in (2, 3)]
    send(gallery, photo(40))
    page, cards = opened(sign_in)
    sees(page, "3 visits seem to be one cat.")
    key(page, "n")
    expect(cards).to_have_count(1)
    assert ids_of(gallery, find(gallery, "Cat 1")) == first + later


def test_one_tap_confirms_a_group_and_an_unticked_visit_does_not_come_back_as_that_cat(sign_in, gallery):
    tom = enrol(gallery, "Tom", 10)
    for shot in (2, 3, 4, 5):
        send(gallery, photo(10, shot=shot))
    page, _ = opened(sign_in, width=390)
    expect(page.locator(".own-photos img")).to_have_count(2)
    page.locator(".frames input").uncheck()
    page.locator(".offers [type=checkbox]").last.uncheck()
    press(page, "The ticked ones are Tom")
    sees(page, "Saved: Tom")
    expect(page.locator(".item:visible .primary")).to_have_text(["New cat"])
    assert [one.not_cat_id for one in gallery.sightings.all() if one.cat_id is None] == [tom, tom]


@pytest.mark.parametrize("other_name", ["2", "n"])
def test_a_groups_visits_go_along_only_with_the_cat_that_they_were_offered_as(sign_in, gallery, other_name):
    enrol(gallery, "Tom", 10)
    enrol(gallery, "Bo", 20)
    for shot in (2, 3, 4):
        send(gallery, photo(10, shot=shot))
    page, _ = opened(sign_in)
    expect(page.locator(".offers :checked")).to_have_count(2)
    key(page, other_name)
    sees(page, "Saved: ")
    assert [one.not_cat_id for one in gallery.sightings.all() if one.cat_id is None] == [None, None]


def test_visits_still_go_together_after_a_skip(sign_in, gallery):
    enrol(gallery, "Tom", 10)
    gallery.conversations.ask(visit_of(gallery, send(gallery, photo(40))).id, "Who?", OPERATOR)
    for shot in (2, 3, 4):
        send(gallery, photo(10, shot=shot))
    page, _ = opened(sign_in)
    key(page, "s")
    key(page, "1")
    sees(page, "You have skipped the rest.")
    assert gallery.sightings.count_pending() == 1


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


def test_skipping_the_last_visit_on_the_screen_brings_the_next(sign_in, gallery, monkeypatch):
    monkeypatch.setattr("gallery.recognition.review.inbox.VISITS_A_PAGE", 1)
    visits = [send(gallery, photo(coat)) for coat in (10, 40, 70)]
    page, _ = opened(sign_in)
    for visit in visits:
        expect(card_of(page, visit)).to_be_visible()
        key(page, "s")
    sees(page, "You have skipped the rest.")
