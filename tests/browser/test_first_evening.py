"""A group brings in what it has, and ends with a named gallery."""

from PIL import ExifTags, Image
from playwright.sync_api import expect

from gallery.store.roles import Role
from tests.support.clips import clip
from tests.support.drawn import draw, saved
from tests.support.pages import go, key, press, sees
from tests.support.workbooks import workbook

ROSTER = [
    ["우리 동네 고양이 명단"],
    [],
    ["번호", "이름", "급식소", "성별", "중성화", "좋아하는 간식"],
    [1, "치즈", "공원", "암", "O", "츄르"],
    [2, "치즈", "부두", "수", "X", ""],
    [3, "나비", "공원", "암", "X", ""],
]
CHEESE, BUTTERFLY, STRANGER = 10, 40, 70


def write_card(folder):
    """A trail camera whose clock was never set. The first cat comes twice, and the wind sets it off too."""
    folder.mkdir(parents=True)
    frames = [
        ([CHEESE], "08:00:05"),
        ([CHEESE], "08:00:15"),
        ([CHEESE], "08:00:25"),
        ([], "09:10:00"),
        ([], "09:10:10"),
        ([STRANGER], "12:00:01"),
        ([CHEESE], "19:00:01"),
    ]
    for number, (coats, time) in enumerate(frames):
        exif = Image.Exif()
        exif[ExifTags.Base.DateTimeOriginal] = f"2000:01:01 {time}"
        (folder / f"IMAG{number:04}.JPG").write_bytes(saved(draw(*coats, shot=number), exif=exif, quality=95))
    (folder / "IMAG0008.MP4").write_bytes(clip(BUTTERFLY))


def name_from_roster(page, card, name, label):
    for _ in range(card.evaluate("(card) => [...document.querySelectorAll('.item')].indexOf(card)")):
        key(page, "s")
    card.get_by_label("The new cat's name").fill(name)
    key(page, "Enter")
    page.locator("#question [name=cat]", has_text=label).click()
    sees(page, f"Saved: {label}")
    go(page, "review")  # which brings back what was skipped


def test_a_korean_roster_and_a_cameras_card_become_a_named_gallery(sign_in, gallery, tmp_path):
    (tmp_path / "명단.xlsx").write_bytes(workbook({"명단": ROSTER}))
    write_card(tmp_path / "DCIM" / "100MEDIA")
    page = sign_in(Role.ADMIN, width=1280)
    go(page, "data")
    page.locator("[data-call=import_files] input[multiple]").set_input_files(tmp_path / "명단.xlsx")
    sees(page, "좋아하는 간식")
    press(page, "Next")
    sees(page, "Same as 치즈")
    press(page, "Next")
    sees(page, "Nothing is stored until you press Import.")
    assert gallery.cats.count() == 0
    press(page, "Import")
    sees(page, "치즈 (부두)")
    expect(page.get_by_text("Go on to Pending")).to_have_count(0)

    page.locator("input[webkitdirectory]").set_input_files(tmp_path / "DCIM")
    page.get_by_label("Colony for the photos").select_option(label="공원")
    page.wait_for_selector("option[selected]:text-is('공원')", state="attached")
    press(page, "Import")
    press(page, "Go on to Pending")
    cards = page.locator(".item")
    expect(cards).to_have_count(3)  # the first cat's two visits are one card

    press(page, "Frames with no cat: 2")
    press(page, "Remove the ticked frames")
    sees(page, "Frames removed: 2.")
    name_from_roster(page, cards.filter(has=page.locator("[name=sighting][value='1']")), "치즈", "치즈 (공원)")
    sees(page, "This is 치즈 (공원).")
    key(page, "1")
    expect(cards).to_have_count(2)
    name_from_roster(page, cards.filter(has=page.locator("[name=sighting][value='8']")), "나비", "나비")
    key(page, "n")
    sees(page, "Nothing to review here.")

    cats = {cat.label: cat for cat in gallery.cats.search().cats}
    assert set(cats) == {"치즈 (공원)", "치즈 (부두)", "나비", "Cat 4"}
    park, dock = cats["치즈 (공원)"], cats["치즈 (부두)"]
    assert (park.sightings, park.details.neutered, park.details.sex) == (4, "yes", "female")
    assert (dock.sightings, dock.details.neutered, dock.details.sex) == (0, "no", "male")
    assert park.details.notes is None  # nobody chose to keep the unknown column
    assert len({sighting.visit_id for sighting in gallery.sightings.of_cat(cats["나비"].id)}) == 1
    assert (cats["Cat 4"].colony, gallery.sightings.count_pending()) == ("공원", 0)
