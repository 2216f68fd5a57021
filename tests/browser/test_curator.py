from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, ids_of, populate
from tests.support.pages import choose, go, key, press, sees, unfold


def test_a_merge_with_a_conflict_and_its_undo(sign_in, gallery):
    one, two = enrol(gallery, "One", 1, sex="female"), enrol(gallery, "Two", 1, (2, 3), sex="male")
    before, page = contents(gallery), sign_in(Role.CURATOR)
    go(page, f"cat?id={one}")
    unfold(page, "Merge with another cat")
    page.get_by_label("Search by name").fill("two")
    expect(page.locator(".found-cat")).to_have_count(1)
    page.click(".found-cat")
    page.get_by_label("Female").check()
    press(page, "Merge")
    sees(page, "Other names: One")
    assert gallery.cats.get(two).details.sex == "female"
    press(page, "Undo")
    sees(page, "Undone.")
    assert contents(gallery) == before


def test_a_split_and_its_undo_from_the_history(sign_in, gallery):
    enrol(gallery, "Mixed", 1, range(3))
    cat = enrol(gallery, "Mixed", 2)
    before, page = contents(gallery), sign_in(Role.CURATOR)
    go(page, "divided")
    key(page, "y")
    page.get_by_role("button", name="Tick this group").last.click()
    page.get_by_label("The new cat's name").fill("Other")
    press(page, "Add cat")
    sees(page, "Mixed → Other")
    assert ids_of(gallery, cat) == [1, 2, 3]
    go(page, f"history?cat={cat}")
    page.locator(".line button").first.click()
    sees(page, "Undid")
    assert contents(gallery) == before


def test_dropped_photos_are_named_group_by_group_and_queues_take_one_key(sign_in, gallery):
    cats = populate(gallery, 4)
    page = sign_in(Role.CURATOR, width=1200)
    press(page, "Review")
    sees(page, "Nothing to review")
    choose(page, *(photo(coat, shot=shot) for coat, shot in [(10, 5), (99, 5), (10, 6), (99, 6), (99, 7)]))
    press(page, "Import")
    sees(page, "5 added")
    page.get_by_label("The new cat's name").last.fill("Newcomer")
    page.keyboard.press("Enter")
    sees(page, "Saved: Newcomer")
    page.locator(".item").scroll_into_view_if_needed()
    key(page, "1")
    sees(page, "Nothing to review")
    assert [len(ids_of(gallery, cat)) for cat in (cats[0], find(gallery, "Newcomer"))] == [5, 3]

    gallery.labelling.name(ids_of(gallery, cats[1])[:1], cats[0], OPERATOR)
    go(page, "suspects")
    key(page, "y")
    sees(page, "Cat 1 → Cat 2")
    enrol(gallery, "Twin", 30, (7, 8))
    go(page, "duplicates")
    key(page, "y")
    sees(page, "Merged: Twin → Cat 3")
    sees(page, "Nothing to review")

    enrol(gallery, "Second twin", 20, (7, 8))
    enrol(gallery, "Third twin", 40, (7, 8))
    go(page, "duplicates")
    expect(page.locator(".item")).to_have_count(2)
    skipped = page.locator(".item h2").first.inner_text()
    key(page, "s")
    key(page, "n")
    sees(page, "Saved.")
    expect(page.locator(".item")).to_have_count(0)
    assert [pair.cat.name for pair in gallery.review.duplicates().pairs] == [skipped]


def test_an_edit_saves_only_what_was_changed_and_a_filtered_list_is_saved(sign_in, gallery):
    cat, _ = enrol(gallery, "=치즈", 1), enrol(gallery, "Done", 2, neutered="yes")
    page = sign_in(Role.CURATOR)
    go(page, f"edit?id={cat}")
    gallery.curation.edit(cat, {"sex": "male", "notes": "from another tab"}, OPERATOR)
    page.select_option("[name=ear_tip]", "none")
    press(page, "Save")
    sees(page, "from another tab")
    assert (gallery.cats.get(cat).details.sex, gallery.cats.get(cat).details.ear_tip) == ("male", "none")

    press(page, "Cats")
    page.select_option("[name=show]", "not_neutered")
    expect(page.locator(".tile")).to_have_count(1)
    with page.expect_download() as download:
        press(page, "Save as CSV")
    assert [line.split(",")[0] for line in download.value.path().read_text("utf-8-sig").splitlines()] == [
        "cat",
        "'=치즈",
    ]
    press(page, "Print")
    expect(page.locator(".printed img")).to_have_count(1)
