"""Two people, or two tabs, at work on one thing."""

import pytest
from playwright.sync_api import expect

from gallery.importing.sources import Item, Source
from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of, populate, visit_of
from tests.support.pages import (
    ask_a_curator,
    choose,
    from_more,
    go,
    identify,
    key,
    name_new,
    press,
    sees,
    type_new_name,
)

pytestmark = pytest.mark.slow


def add_cat(page, name):
    type_new_name(page, name)
    press(page, "Add cat")


def test_a_taken_name_is_asked_about_and_either_answer_does_what_it_says(sign_in, gallery):
    first, second = sign_in(), sign_in(Role.CURATOR)
    identify(first, photo(1))
    identify(second, photo(2))
    name_new(first, "치즈")
    add_cat(second, "치즈")
    press(second, "A different cat with the same name")
    sees(second, "Recorded as 치즈 #2.")
    identify(second, photo(3))
    add_cat(second, "치즈")
    second.locator("dialog .found-cat").first.click()
    sees(second, "Recorded as 치즈 #1.")
    assert [cat.sightings for cat in gallery.cats.named("치즈")] == [2, 1]


def test_the_later_of_two_people_saving_notes_is_told_what_changed_and_keeps_their_text(sign_in, gallery):
    cat = enrol(gallery, "Tom", 1)
    early, late = sign_in(Role.ADMIN), sign_in(Role.CURATOR)
    for page, text in ((early, "limps"), (late, "white chin")):
        go(page, f"edit?id={cat}")
        page.get_by_label("Notes").fill(text)
    press(early, "Save")
    sees(early, "Saved.")
    press(late, "Save")
    sees(late, "Notes: limps")
    press(late, "Look again")
    expect(late.get_by_label("Notes")).to_have_value("white chin")
    assert gallery.cats.get(cat).details.notes == "limps"
    press(late, "Save")
    press(late, "Do it anyway")
    sees(late, "Saved.")
    assert gallery.cats.get(cat).details.notes == "white chin"


def test_keeping_a_label_that_someone_has_just_moved_records_nothing(sign_in, gallery):
    cats = populate(gallery, 6, 4)
    planted = ids_of(gallery, cats[0])[:1]
    gallery.labelling.name(planted, cats[3], OPERATOR)
    early, late = sign_in(Role.ADMIN), sign_in(Role.CURATOR)
    for page in (early, late):
        go(page, "suspects")
    press(early, "Move to Cat 1")
    sees(early, "Cat 4 → Cat 1")
    press(late, "It is Cat 4")
    sees(late, "A admin · Corrected Cat 4 → Cat 1")
    assert not gallery.sightings.get(planted)[0].checked


def test_a_question_whose_reply_was_lost_is_stored_once_and_can_be_undone(sign_in, gallery):
    page = sign_in()
    identify(page, photo(1))
    page.route("**/run/ask", lambda route: (route.fetch(), route.abort()), times=1)
    ask_a_curator(page)
    press(page, "Try again")
    sees(page, "Waiting for a curator")
    assert len(visit_of(gallery, [1]).conversation.messages) == 1
    press(page, "Undo")
    sees(page, "Undone.")
    assert visit_of(gallery, [1]).conversation.messages == ()


def test_a_visit_is_one_card_and_a_worse_injury_reaches_the_curator_after_an_answer(sign_in):
    volunteer, curator = sign_in(), sign_in(Role.CURATOR)
    identify(volunteer, *(photo(1, shot=shot) for shot in range(3)))
    ask_a_curator(volunteer)
    sees(volunteer, "Waiting for a curator")
    from_more(volunteer, "Change the date, or add a note")
    for note, reply in (("limps", "Watch it"), ("bleeding now", "Vet today")):
        volunteer.get_by_label("Flag for the curators").select_option("injured")
        volunteer.get_by_label("Note").fill(note)
        press(volunteer, "Send")
        expect(volunteer.locator(".conversation")).to_contain_text(note)
        go(curator, "questions")
        expect(curator.locator(".item")).to_have_count(1)
        expect(curator.locator(".item img")).to_have_count(3)
        curator.get_by_label("Answer (optional)").fill(reply)
        press(curator, "Close the injury")
        sees(curator, "Nothing to review")
    go(volunteer, "mine")
    expect(volunteer.locator(".tile")).to_have_count(1)
    volunteer.click(".tile")
    expect(volunteer.locator(".own img")).to_have_count(3)
    expect(volunteer.locator(".conversation p")).to_have_text(["limps", "Watch it", "bleeding now", "Vet today"])


def test_tapping_the_second_box_makes_it_the_visits_own(sign_in, gallery):
    enrol(gallery, "Left", 1)
    right = enrol(gallery, "Right", 2)
    page = sign_in()
    identify(page, photo(2, shot=5), photo(1, 2))
    press(page, "Cat 2")
    sees(page, "This is Right.")
    press(page, "It's Right")
    sees(page, "Recorded as Right.")
    two_cats = gallery.sightings.of_cat(right)[0]
    assert (two_cats.box, gallery.sightings.count_pending()) == (two_cats.found[1], 0)
    press(page, "Cat 1")
    sees(page, "This is Left.")


def test_a_named_photo_sent_again_shows_its_name_and_removing_the_new_ones_leaves_it(sign_in, gallery):
    page = sign_in()
    identify(page, photo(1))
    name_new(page, "Tom")
    identify(page, photo(1), photo(1, shot=1))
    sees(page, "Recorded as Tom.")
    from_more(page.locator(".visit:not(.done)"), "Remove")
    sees(page, "Removed.")
    assert [s.cat for s in gallery.sightings.all()] == ["Tom"]


def test_an_admin_who_steps_down_by_a_key_press_is_asked_first(sign_in, gallery, person):
    person("Away", Role.ADMIN)
    page = sign_in(Role.ADMIN)
    go(page, "people")
    menu = page.locator(".line", has_text="A admin").get_by_label("Role")
    menu.focus()
    page.keyboard.press("ArrowUp")
    sees(page, "You would stop being an admin")
    press(page, "Cancel")
    expect(menu).to_have_value("admin")
    assert [member.role for member in gallery.people.all()] == ["admin", "admin"]


def test_a_phone_in_seoul_sets_the_groups_time(sign_in, gallery):
    page = sign_in(timezone_id="Asia/Seoul")
    choose(page, photo(1))
    name_new(page, "Tom")
    go(page, f"cat?id={find(gallery, 'Tom')}")
    assert gallery.settings.time_zone == "Asia/Seoul"
    sees(page, gallery.sightings.all()[0].seen_at[:16].replace("T", " "))


def test_many_frames_of_one_moment_put_a_few_pictures_on_the_cats_page(sign_in, gallery):
    cat = enrol(gallery, "Tom", 1, range(70), taken_at="2024-05-01 10:00")
    page = sign_in()
    go(page, f"cat?id={cat}")
    expect(page.locator(".timeline img")).to_have_count(8)
    press(page, "+62")
    expect(page.locator(".strip img")).to_have_count(60)


def test_namesakes_head_the_same_cat_queue_even_with_no_photo_and_a_dead_cat_is_marked(sign_in, gallery):
    enrol(gallery, "치즈", 1, colony="Park", status="dead")
    gallery.import_from(Source([Item("line 2", {"cat": "치즈", "colony": "Dock"}, None)]))
    page = sign_in(Role.CURATOR)
    go(page, "duplicates")
    sees(page, "1 pair may be one cat.")
    expect(page.locator(".item h3")).to_have_text(["치즈 (Dock)", "치즈 (Park)"])
    sees(page, "Dead")
    key(page, "y")
    sees(page, "After the merge:")


def test_the_later_of_two_people_dating_a_sighting_is_asked_and_keeps_their_date(sign_in, gallery):
    enrol(gallery, "Tom", 1)
    early, late = sign_in(Role.ADMIN), sign_in(Role.CURATOR)
    for page, moment in ((early, "2024-03-05T10:00"), (late, "2024-04-06T11:00")):
        go(page, "sighting?id=1")
        page.get_by_label("Seen on").fill(moment)
    press(early, "Save")
    sees(early, "Saved.")
    press(late, "Save")
    sees(late, "A admin · Corrected a sighting Tom")
    press(late, "Look again")
    expect(late.get_by_label("Seen on")).to_have_value("2024-04-06T11:00")
    assert gallery.sightings.get([1])[0].seen_at.startswith("2024-03-05T10:00")


def test_undoing_an_import_from_one_cats_history_says_how_many_cats_go(sign_in, gallery):
    gallery.import_from(Source([Item(f"line {number}", {"cat": f"Cat {number}"}, None) for number in range(25)]))
    page = sign_in(Role.ADMIN)
    go(page, "history?cat=1")
    press(page, "Undo")
    expect(page.locator("dialog h2")).to_contain_text("25")
    assert gallery.cats.count() == 25
    press(page, "Change all of it")
    sees(page, "Undone.")
    assert gallery.cats.count() == 0
