import pytest
from playwright.sync_api import expect

from gallery.store.roles import OPERATOR, Role
from nabi.web.handlers import HANDLERS
from tests.support.bench import open_bench, open_tab, roll_back, sees_soon
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of, populate, send, visit_of, write_folder
from tests.support.pages import go, identify, press, sees, unfold


def test_correcting_retraining_and_rolling_back_while_a_volunteer_identifies(sign_in, gallery):
    populate(gallery)
    admin, volunteer, shots = sign_in(Role.ADMIN, width=1200), sign_in(), iter(range(50, 60))

    def volunteer_is_served():
        identify(volunteer, photo(20, shot=next(shots)))
        expect(volunteer.locator(".candidate h3").first).to_have_text("Cat 2")

    identify(admin, photo(10, shot=9))
    admin.locator(".candidate > button[name=cat]").last.click()
    unfold(admin, "Not this cat? Change it")
    press(admin, "It's Cat 1")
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
    press(page, "Purge")
    sees(page, "Photos purged: 2.")
    press(page, "Check")
    sees(page, "Cats: 1. Photos: 2. Sightings: 2. Problems: 0.")


@pytest.mark.parametrize("locale", ["en-US", "ko-KR"])
def test_every_page_draws_and_fits_a_phone(sign_in, gallery, locale):
    cats = populate(gallery)
    enrol(gallery, "Long" * 25, 20, (7, 8), colony="Colony" * 16, status="dead")
    gallery.labelling.name(ids_of(gallery, cats[2])[:2], cats[0], OPERATOR)
    gallery.conversations.ask(visit_of(gallery, send(gallery, photo(1, 2))).id, "Who?", OPERATOR)
    gallery.joining.ask(gallery.joining.new_link(OPERATOR), "Long" * 25, "a token")
    page = sign_in(Role.ADMIN, locale=locale)
    for name in (name.removeprefix("page_") for name, handler in HANDLERS.items() if handler.is_page):
        row_id = 1 if name in ("colony", "trapping") else 9
        go(page, f"{name}?id={row_id}&cat=1&visit=27")
        assert page.locator("#screen > .callout.warn + a[href='#/identify']").count() == 0, page.inner_text("#screen")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
