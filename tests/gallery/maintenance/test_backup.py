import shutil

import pytest

from gallery.catalogue.people import TokenKind
from gallery.maintenance.backup.ledger import Ledger
from gallery.maintenance.backup.mirror import Mirror, prepare
from gallery.maintenance.backup.restoring import FilesLost, restore
from gallery.maintenance.backup.saving import Saver
from gallery.maintenance.backup.snapshots import BackupFolder
from gallery.store.record import has_gallery
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import ask, contents, enrol, names, populate
from trainer.execution import run_now
from trainer.orders import Retrain
from trainer.recipe import WHITENING
from trainer.runs import Runs


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


@pytest.fixture
def save(gallery, backup):
    return lambda: Saver(gallery.record, backup).save()


def everything(gallery):
    tables = gallery.record.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return contents(gallery, [*tables, "features"])


def test_a_restore_brings_back_all_of_the_gallery(gallery, opened, person, save, backup, tmp_path):
    populate(gallery)
    person("Mina")
    run_now(gallery, Retrain(recipe=WHITENING))
    assert Ledger(gallery.folder).newest() is None
    assert save().made_at == Ledger(gallery.folder).newest().made_at
    restore(backup, tmp_path / "copy")
    copy = opened("copy")
    assert everything(copy) == everything(gallery)
    assert Runs(copy.folder).all() == Runs(gallery.folder).all()
    assert (copy.check().problems, names(ask(copy, photo(10, shot=9)))[0]) == ([], "Cat 1")


def test_a_restore_never_replaces_a_gallery(gallery, save, backup):
    save()
    with pytest.raises(NabiError, match="already holds a gallery"):
        restore(backup, gallery.folder)


def test_photos_are_written_once_and_old_snapshots_are_thinned(gallery, save, backup):
    enrol(gallery, "Tom", 1)
    save()
    written = {path: path.stat().st_mtime_ns for path in backup.glob("photos/*/*")}
    for number in range(8):
        gallery.colonies.add(str(number), OPERATOR)
        save()
    assert {path: path.stat().st_mtime_ns for path in backup.glob("photos/*/*")} == written
    assert (len(BackupFolder(backup).names()), len(list(backup.glob("parts/*")))) == (5, 5 + 1)


@pytest.mark.parametrize("damaged", ["manifest", "record"])
def test_a_damaged_newest_snapshot_is_passed_over(gallery, opened, save, backup, tmp_path, damaged):
    enrol(gallery, "Old", 1)
    save()
    enrol(gallery, "New", 2)
    newest, folder = save(), BackupFolder(backup)
    paths = {"manifest": folder.manifest(newest.name), "record": folder.part(newest.record)}
    paths[damaged].write_bytes(b"{}")
    assert restore(backup, tmp_path / "copy").passed_over == [newest.name]
    copy = opened("copy")
    assert ([cat.name for cat in copy.cats.search().cats], copy.check().problems) == (["Old"], [])
    assert Saver(copy.record, backup).save().name > newest.name


def test_a_damaged_photo_gives_an_offer_of_everything_else(gallery, save, backup, tmp_path):
    save()
    enrol(gallery, "Tom", 1)
    save()
    next(backup.glob("photos/*/*")).write_bytes(b"rot")
    with pytest.raises(FilesLost, match="Cats in it: 1"):
        restore(backup, tmp_path / "copy")
    assert not has_gallery(tmp_path / "copy")
    restored = restore(backup, tmp_path / "copy", allow_lost=True)
    assert (restored.cats, len(restored.lost), restored.passed_over) == (1, 1, [])


def test_a_start_does_without_a_few_photos_and_says_so_but_stops_at_many(gallery, save, backup, tmp_path):
    populate(gallery)
    save()
    first, *others = backup.glob("photos/*/*")
    first.unlink()
    assert "lacks: 1" in " ".join(map(str, prepare(backup, tmp_path / "few").warnings))
    for path in others:
        path.unlink()
    with pytest.raises(NabiError, match="NABI_ALLOW_LOST"):
        prepare(backup, tmp_path / "many")


def test_a_restore_ends_the_access_that_the_live_gallery_has_ended_or_else_lists_everyone(
    gallery, opened, person, save, backup, tmp_path
):
    mina, _ = person("Mina"), person("Jun")
    cookie = gallery.people.sign_in(gallery.people.new_link(mina.id, OPERATOR))
    save()
    gallery.people.revoke(mina.id, OPERATOR)
    beside, elsewhere = gallery.restore_beside(backup), restore(backup, tmp_path / "copy")
    assert opened(beside.folder.name).people.signed_in(cookie, TokenKind.BROWSER) is None
    assert [sorted(member.name for member in one.members) for one in (beside, elsewhere)] == [["Jun"], ["Jun", "Mina"]]
    assert (beside.knows_revocations, elsewhere.knows_revocations) == (True, False)


def test_an_old_lost_photo_never_rolls_the_gallery_back_and_a_running_server_mends_it(gallery, backup, tmp_path):
    saver = Saver(gallery.record, backup)
    saver.save()
    for coat in range(3):
        enrol(gallery, str(coat), coat)
        saver.save()
    next(backup.glob(f"photos/*/{gallery.sightings.all()[0].photo}.jpg")).unlink()
    with pytest.raises(FilesLost, match="Cats in it: 3"):
        restore(backup, tmp_path / "copy")
    saver.save()
    assert restore(backup, tmp_path / "copy").passed_over == []


def test_the_next_backup_mends_a_damaged_file(gallery, save, backup, tmp_path):
    enrol(gallery, "Tom", 1)
    save()
    for path in [*backup.glob("photos/*/*"), *backup.glob("parts/*")]:
        path.write_bytes(b"rot")
    save()
    assert restore(backup, tmp_path / "copy").passed_over == []


def test_an_unmounted_folder_is_not_taken_for_a_first_start(gallery, save, backup, tmp_path):
    backup.mkdir()
    with pytest.raises(NabiError, match="mount it"):
        prepare(backup, tmp_path / "wiped")
    assert prepare(backup, gallery.folder).may_claim
    save()
    shutil.rmtree(backup)
    backup.mkdir()
    with pytest.raises(NabiError, match="mount it"):
        prepare(backup, gallery.folder)


def test_another_gallery_and_a_second_writer_are_noticed(gallery, opened, save, backup, tmp_path):
    save()
    with pytest.raises(NabiError, match="another gallery"):
        Saver(opened("other").record, backup).save()
    restore(backup, tmp_path / "copy")
    Saver(opened("copy").record, backup).save()
    with pytest.raises(NabiError, match="Another copy"):
        save()


def test_the_mirror_saves_only_after_a_change_and_reports_a_folder_that_went_away(gallery, backup):
    mirror = Mirror(gallery.record, backup)
    mirror.begin(may_claim=True)
    mirror.save_if_changed()
    before = BackupFolder(backup).names()
    mirror.save_if_changed()
    assert BackupFolder(backup).names() == before
    enrol(gallery, "Tom", 1)
    mirror.save_if_changed()
    assert len(BackupFolder(backup).names()) == len(before) + 1
    shutil.rmtree(backup)
    enrol(gallery, "Bo", 2)
    mirror.save_if_changed()
    assert "is it mounted" in str(mirror.trouble)
    assert not backup.exists()


def test_a_purged_photo_leaves_the_backup_with_the_last_snapshot_that_had_it(gallery, save, backup):
    gallery.curation.delete(enrol(gallery, "Tom", 1), OPERATOR)
    save()
    gallery.purge()
    save()
    assert len(list(backup.glob("photos/*/*"))) == 2
    for _ in range(5):
        save()
    assert list(backup.glob("photos/*/*")) == []
