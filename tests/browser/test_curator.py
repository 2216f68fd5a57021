import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.galleries import contents, enrol, ids_of
from tests.support.pages import go, key, press, sees, unfold

pytestmark = pytest.mark.slow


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


SHARE_SHEET = """navigator.canShare = () => true;
navigator.share = async ({ files }) => (window.sharedFiles = files.map(({ name, type }) => [name, type]));
window.painted = [];
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  window.painted.push(text);
  fillText.call(this, text, ...place);
};
null"""


def test_a_shared_card_has_the_cat_and_neither_its_colony_nor_its_notes(sign_in, gallery):
    cat = enrol(gallery, "치즈", 1, colony="Park", neutered="yes", coat="<b>ginger</b>", notes="Behind the Park gate")
    enrol(gallery, "치즈", 2, colony="Dock")
    page = sign_in()
    page.evaluate(SHARE_SHEET)
    go(page, f"cat?id={cat}")
    expect(page.locator("h1")).to_have_text("치즈 (Park)")
    press(page, "Share")
    press(page, "Send to a chat")
    assert page.evaluate("sharedFiles") == [["치즈.jpg", "image/jpeg"]]
    assert page.evaluate("painted") == ["치즈", "<b>ginger</b>", "Neutered"]
    expect(page.locator("#share-card img")).to_have_js_property("naturalWidth", 1080)


def test_deleting_a_cat_and_merging_colonies_ask_first(sign_in, gallery):
    cat, _ = enrol(gallery, "Tom", 1, colony="Park"), enrol(gallery, "Bo", 2, colony="Dock")
    before, page = contents(gallery), sign_in(Role.CURATOR)
    page.evaluate("window.asked = []; window.confirm = (question) => !asked.push(question); null")
    go(page, f"cat?id={cat}")
    unfold(page, "Merge, split or delete")
    press(page, "Delete")
    go(page, "colonies")
    unfold(page, "Rename or merge")
    press(page, "Merge")
    go(page, "cats")
    assert [question.split("“")[1].split("”")[0] for question in page.evaluate("asked")] == ["Tom", "Dock"]
    assert contents(gallery) == before


def test_hiding_the_colonies_names_applies_at_once(sign_in, gallery):
    enrol(gallery, "Tom", 1, colony="Park")
    page = sign_in()
    go(page, "colony_report")
    page.get_by_label("Hide the colonies' names").check()
    sees(page, "Colony 1")
    assert "unnamed=" in page.get_by_role("link", name="Save as XLSX").get_attribute("href")
