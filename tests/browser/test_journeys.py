"""The main paths of a volunteer, a curator and an admin, which every change is checked against."""

from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from tests.support.bench import open_bench, open_tab, roll_back, sees_soon
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, ids_of, populate, write_folder
from tests.support.pages import (
    ask_a_curator,
    choose,
    from_more,
    go,
    identify,
    key,
    name_from_comparison,
    press,
    sees,
    unfold,
)


def test_confirming_correcting_asking_and_undoing(sign_in, gallery):
    populate(gallery)
    page = sign_in(real_clock=True)
    identify(page, photo(10, shot=9))
    page.get_by_role("button", name="It's Cat 1").dblclick()
    sees(page, "Recorded as Cat 1.")
    press(page, "Undo")
    sees(page, "This is Cat 1.")
    ask_a_curator(page)
    sees(page, "Waiting for a curator")
    unfold(page, "More")
    page.get_by_label("Find by name").fill("t 7")
    expect(page.locator(".found-cat")).to_have_count(1)
    page.click(".found-cat")
    sees(page, "Recorded as Cat 7.")
    assert gallery.sightings.all()[-1].not_cat_id == find(gallery, "Cat 1")


def test_several_photos_several_cats_and_a_remembered_colony(sign_in, gallery):
    enrol(gallery, "Left", 1, colony="Park")
    enrol(gallery, "Right", 2, colony="Park")
    page = sign_in()
    page.get_by_role("radio", name="Park").check()
    choose(page, photo(1, shot=5), photo(2, shot=5), showing="Different cats")
    expect(page.locator(".verdict h2")).to_have_text(["This is Left.", "This is Right."])
    press(page, "Identify")
    expect(page.get_by_role("radio", name="Park")).to_be_checked()

    identify(page, photo(1, 2))
    press(page, "Cat 2")
    sees(page, "This is Right.")
    choose(page, photo(2, shot=6))
    expect(page.locator(".own img")).to_have_count(2)
    page.locator(".candidate").first.click()
    expect(page.get_by_label("Zoom")).to_be_visible()


def test_drawing_a_box_changes_the_answer(sign_in, gallery):
    enrol(gallery, "Left", 1)
    enrol(gallery, "Right", 2)
    page = sign_in()
    identify(page, photo(1, 2))
    from_more(page, "Fix the box")
    page.wait_for_function("document.querySelector('[data-draw] img')?.naturalWidth")
    frame = page.locator("[data-draw]").bounding_box()
    page.mouse.move(frame["x"] + frame["width"] * 272 / 480, frame["y"] + frame["height"] * 0.2)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] * 0.9, frame["y"] + frame["height"] * 0.7)
    page.mouse.up()
    press(page, "Use this box")
    sees(page, "This is Right.")


def test_a_korean_browser_gets_korean_pages_and_errors(sign_in):
    page = sign_in(locale="ko-KR")
    sees(page, "이 고양이는 누구일까요?")
    choose(page, b"not a photo")
    sees(page, "동영상도 아니에요")


def test_a_merge_with_a_conflict_and_its_undo(sign_in, gallery):
    one, two = enrol(gallery, "One", 1, sex="female"), enrol(gallery, "Two", 1, (2, 3), sex="male")
    before, page = contents(gallery), sign_in(Role.CURATOR)
    go(page, f"cat?id={one}")
    unfold(page, "Merge, split or delete")
    page.get_by_label("Find by name").fill("two")
    expect(page.locator(".found-cat")).to_have_count(1)
    page.click(".found-cat")
    page.get_by_label("Female").check()
    press(page, "Merge")
    expect(page.locator(".profile dd").first).to_have_text("One")
    assert gallery.cats.get(two).details.sex == "female"
    press(page, "Undo")
    sees(page, "Undone.")
    assert contents(gallery) == before


def test_dropped_photos_are_named_group_by_group_and_queues_take_one_key(sign_in, gallery):
    cats = populate(gallery, 4)
    page = sign_in(Role.CURATOR, width=1200)
    press(page, "Review")
    sees(page, "Nothing to review")
    choose(page, *(photo(coat, shot=shot) for coat, shot in [(10, 5), (99, 5), (10, 6), (99, 6), (99, 7)]))
    press(page, "Import")
    sees(page, "5 added")
    key(page, "s")
    page.locator(".item:visible").get_by_label("The new cat's name").fill("Newcomer")
    page.keyboard.press("Enter")
    sees(page, "Saved: Newcomer")
    press(page, "Show them again")
    sees(page, "This is Cat 1.")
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
    skipped = page.locator(".item h3").first.inner_text()
    key(page, "s")
    key(page, "n")
    sees(page, "Saved.")
    sees(page, "You have skipped the rest.")
    assert [pair.cat.name for pair in gallery.review.duplicates().pairs] == [skipped]


def test_a_curator_takes_a_cat_through_a_trapping_day(sign_in, gallery):
    tom = enrol(gallery, "Tom", 10, colony="Park", neutered="no")
    page = sign_in(Role.CURATOR)
    go(page, "colony?id=1")
    press(page, "Trapping day")
    steps = {"Trapped": "trapped", "Taken to the clinic": "clinic", "Neutered": "clinic", "Released": "released"}
    for button, section in steps.items():
        press(page, button)
        sees(page, f"Tom: {button}.")
        expect(page.locator(f"#{section}")).to_contain_text("Tom")
    sees(page, "Still to neuter: 0")
    assert gallery.cats.get(tom).details.neutered_on == gallery.clock.now().date().isoformat()


def test_correcting_retraining_and_rolling_back_while_a_volunteer_identifies(sign_in, gallery):
    populate(gallery)
    admin, volunteer, shots = sign_in(Role.ADMIN, width=1200), sign_in(), iter(range(50, 60))

    def volunteer_is_served():
        identify(volunteer, photo(20, shot=next(shots)))
        expect(volunteer.locator(".candidate .name").first).to_have_text("Cat 2")

    identify(admin, photo(10, shot=9))
    name_from_comparison(admin, 4)
    unfold(admin, "Wrong cat?")
    name_from_comparison(admin, 0)
    sees(admin, "Recorded as Cat 1.")
    open_bench(admin)
    press(admin, "Retrain")
    sees(admin, "You can close this tab")
    volunteer_is_served()
    sees_soon(admin, "Run 1: Model 2 is live.")
    volunteer_is_served()
    press(admin, "See the report")
    sees(admin, "On cats that the head never saw")
    expect(admin.locator("#roc canvas, #roc svg.marks")).to_be_visible()
    roll_back(admin, 1)
    open_tab(admin, "Overview")
    sees(admin, "Live: model 1")
    volunteer_is_served()
    press(admin, "People")
    expect(admin.get_by_role("button", name="Invite", exact=True)).to_be_visible()


def test_inviting_changing_a_role_and_revoking(sign_in, open_link):
    admin = sign_in(Role.ADMIN)
    go(admin, "people")
    admin.get_by_label("Name").fill("민아")
    press(admin, "Invite")
    expect(admin.get_by_alt_text("QR code")).to_be_visible()
    mina = open_link(admin.locator("#secret input").input_value())
    admin.locator(".line", has_text="민아").get_by_label("Role").select_option("curator")
    sees(admin, "Saved.")
    press(mina, "Me")
    sees(mina, "Curator")
    unfold(admin.locator(".line", has_text="민아"), "More")
    admin.locator(".line", has_text="민아").get_by_role("button", name="Revoke").click()
    sees(admin, "Revoked")
    press(mina, "Cats")
    sees(mina, "Nabi is by invitation")


def test_import_export_backup_restore_check_and_purge(sign_in, gallery, tmp_path):
    page = sign_in(Role.ADMIN)
    go(page, "data")
    page.locator("[webkitdirectory]").set_input_files(write_folder(tmp_path / "in", {"치즈": 1, "Tom": 2}))
    press(page, "Import")
    sees(page, "4 added")
    press(page, "Export a ZIP")
    sees(page, "Sightings in it: 4.")
    with page.expect_download() as download:
        press(page, "Download the ZIP")
    download.value.save_as(tmp_path / "out.zip")
    page.locator("input[multiple]").set_input_files(tmp_path / "out.zip")
    press(page, "Import")
    sees(page, "4 already known")
    press(page, "Dismiss")
    page.wait_for_selector("#import-result", state="detached")
    gallery.curation.delete(find(gallery, "치즈"), OPERATOR)
    page.get_by_label("Folder on the server").fill(str(tmp_path / "safe"))
    press(page, "Back up now")
    sees(page, "Last backup:")
    page.get_by_label("Folder on the server").fill(str(tmp_path / "safe"))
    press(page, "Restore beside this gallery")
    sees(page, "This gallery is unchanged")
    unfold(page, "Advanced")
    press(page, "Purge")
    sees(page, "Photos purged: 2.")
    unfold(page, "Advanced")
    press(page, "Check")
    sees(page, "Cats: 1. Photos: 2. Sightings: 2. Problems: 0.")


def test_two_people_on_a_trapping_day_record_one_trapping(sign_in, gallery):
    tom = enrol(gallery, "Tom", 10, colony="Park")
    curator, volunteer = sign_in(Role.CURATOR), sign_in()
    for page in (curator, volunteer):
        go(page, "trapping?id=1")
        sees(page, "Still to neuter: 1")
    press(curator, "Trapped")
    press(curator, "Taken to the clinic")
    sees(curator, "At the clinic: 1")
    press(volunteer, "Trapped")
    sees(volunteer, "At the clinic: 1")
    for step in ("Neutered", "Released"):
        press(curator, step)
        sees(curator, f"Tom: {step}.")
    assert [event.kind for event in gallery.timeline.of_cat(tom)] == ["trapped", "clinic", "neutered", "released"]
    figures = gallery.census.report(gallery.census.period(), [1]).total
    assert [figures.count(figure) for figure in ("trappings", "neutered", "releases")] == [1, 1, 1]
