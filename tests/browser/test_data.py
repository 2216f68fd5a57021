"""The Data page says all that the commands say."""

import pytest
from playwright.sync_api import expect

from gallery.maintenance.backup.mirror import Mirror
from gallery.maintenance.backup.snapshots import BackupFolder
from gallery.store.roles import OPERATOR, Role
from nabi.hosting import Host
from nabi.web.server import open_site
from tests.support.drawn import DrawnVision
from tests.support.galleries import enrol
from tests.support.pages import go, press, sees, unfold
from tests.support.servers import serving

pytestmark = pytest.mark.slow


@pytest.fixture
def page(sign_in, tmp_path):
    page = sign_in(Role.ADMIN)
    go(page, "data")
    page.locator("input[name=folder]").fill(str(tmp_path / "backup"))
    return page


def test_a_backup_that_lacks_a_photo_is_not_green_and_check_names_the_photo(page, gallery):
    enrol(gallery, "Tom", 1)
    sha = gallery.sightings.all()[0].photo
    gallery.photos.path(sha).unlink()
    press(page, "Back up now")
    expect(page.locator("#last-backup.warn")).to_contain_text(sha[:12])
    expect(page.get_by_text("written and verified")).to_have_count(0)
    unfold(page, "Advanced")
    press(page, "Check")
    expect(page.locator("#checkup .bad")).to_contain_text(sha[:12])


def test_the_last_backups_folder_is_offered_again_and_an_unplugged_drive_is_asked_about(page, tmp_path):
    press(page, "Back up now")
    sees(page, "written and verified")
    page.reload()
    expect(page.locator("input[name=folder]")).to_have_value(str(tmp_path / "backup"))
    (tmp_path / "backup").rename(tmp_path / "unplugged")
    press(page, "Back up now")
    sees(page, "is it mounted?")
    assert not (tmp_path / "backup").exists()
    press(page, "Start a new backup there")
    sees(page, "written and verified")


def test_a_restore_names_a_damaged_snapshot_and_can_accept_lost_photos(page, gallery, tmp_path):
    backup = tmp_path / "backup"
    enrol(gallery, "Tom", 1)
    gallery.back_up(backup)
    newest = gallery.back_up(backup).snapshot.name
    BackupFolder(backup).manifest(newest).write_text("{")
    lost = next(backup.glob("photos/*/*"))
    lost.unlink()
    press(page, "Restore beside this gallery")
    sees(page, "Cats in it: 1.")
    press(page, "Restore everything else")
    expect(page.locator("#restored .warn")).to_contain_text(newest)
    expect(page.locator("#restored .warn")).to_contain_text(lost.stem[:12])


def test_a_start_that_fell_back_tells_the_admin_until_they_have_read_it(gallery, open_link, tmp_path, monkeypatch):
    backup = tmp_path / "backup"
    gallery.back_up(backup)
    newest = gallery.back_up(backup).snapshot.name
    BackupFolder(backup).manifest(newest).write_text("{")
    monkeypatch.setattr("gallery.gallery.Vision", DrawnVision)
    site = open_site(tmp_path / "wiped", Host(backup=backup))
    with serving(site) as url:
        page = open_link(f"{url}/join/{site.gallery.people.invite('Ada', Role.ADMIN, OPERATOR)}")
        sees(page, newest)
        press(page, "Understood")
        expect(page.get_by_text(newest)).to_have_count(0)


def test_an_automatic_backup_that_lacks_a_photo_tells_the_admin(gallery, site, sign_in, tmp_path):
    enrol(gallery, "Tom", 1)
    gallery.photos.path(gallery.sightings.all()[0].photo).unlink()
    site.mirror = Mirror(gallery.record, tmp_path / "backup")
    site.mirror.begin(may_claim=True)
    sees(sign_in(Role.ADMIN), "The automatic backup is not complete.")


def test_an_admin_erases_an_address_after_hearing_how_many_places_hold_it(page, gallery):
    cat = enrol(gallery, "Tom", 1)
    gallery.curation.edit(cat, {"notes": "Fed at Elm Street"}, OPERATOR)
    unfold(page, "Advanced")
    page.get_by_label("Text to erase").fill("elm street")
    press(page, "Erase")
    sees(page, "Places that hold this text: 2.")
    press(page, "Erase it for good")
    sees(page, "Places that held the text: 2.")
    assert b"elm street" not in b"".join(path.read_bytes() for path in gallery.folder.glob("record.sqlite*")).lower()


def test_an_admin_sets_the_time_zone(page, gallery):
    page.locator("select[name=time_zone]").select_option("Asia/Seoul")
    press(page.locator("[data-call=set_time_zone]"), "Save")
    sees(page, "Saved")
    assert gallery.settings.time_zone == "Asia/Seoul"
