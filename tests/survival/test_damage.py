"""What is derived is made again, what is lost is named, and one bad file stops nothing else."""

import gc
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import httpx
import numpy as np
import onnx
import pytest

from benchmarks.driving import Client, nabi
from gallery.maintenance.backup.mirror import Mirror, prepare
from gallery.maintenance.backup.restoring import restore
from gallery.store.feature_file import FeaturesDiscarded
from gallery.store.files import write_whole
from gallery.store.photos import View
from gallery.store.roles import OPERATOR, Role
from nabi.hosting import ADDRESS_FILE, Host
from nabi.web.site import Site
from nabi.web.upkeep import Upkeep
from reid_core.errors import NabiError
from reid_core.networks import engines
from tests.support.bench import opened_bench
from tests.support.drawn import TINY, photo
from tests.support.galleries import ask, enrol, names, populate, send, write_folder
from tests.support.servers import TINY_COMMAND
from trainer.execution import run_now
from trainer.orders import Retrain
from trainer.recipe import WHITENING
from trainer.runs import RunProgress, Runs


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


def garble(path):
    path.write_bytes(b"\xffrot" * 5000)


def zero_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def another_database(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE recipes (name)")


DAMAGE = [Path.unlink, empty, cut, garble]


def shut(gallery):
    """Leave the files as the end of a process would."""
    gc.collect()  # closes the connections of an import's threads
    gallery.record.close()


def files_of(folder):
    return {path: path.read_bytes() for path in folder.glob("photos/*/*")}


def problems(gallery):
    return [str(problem) for problem in gallery.check().problems]


def is_incomplete(gallery):
    with gallery.index.current() as index:
        return index.incomplete


@pytest.mark.parametrize("damage", [Path.unlink, empty, another_database])
def test_a_folder_with_photos_and_no_record_is_never_opened_as_new(gallery, opened, damage):
    populate(gallery, 1)
    shut(gallery)
    before = files_of(gallery.folder)
    damage(gallery.folder / "record.sqlite")
    for _ in range(2):
        with pytest.raises(NabiError, match=r"record\.sqlite"):
            opened()
    assert files_of(gallery.folder) == before


@pytest.mark.parametrize("words", [["check"], ["invite", "Mina"], ["identify", "in/Tom/0.jpg"], ["import", "in"]])
def test_no_command_takes_a_folder_that_lost_its_record_for_an_empty_one(gallery, tmp_path, words):
    populate(gallery, 1)
    shut(gallery)
    (gallery.folder / "record.sqlite").unlink()
    write_folder(tmp_path / "in", {"Tom": 1})
    words = [tmp_path / word if word.split("/")[0] == "in" else word for word in words]
    done = nabi(*words, "--data", gallery.folder, command=TINY_COMMAND)
    assert (done.returncode, done.stdout, "holds photos" in done.stderr) == (1, "", True)


def test_another_gallerys_record_is_not_opened_over_these_photos(gallery, opened):
    populate(gallery, 1)
    shut(gallery)
    other = opened("other")
    shut(other)
    shutil.copy(other.folder / "record.sqlite", gallery.folder)
    with pytest.raises(NabiError, match="another gallery"):
        opened()


def test_a_start_restores_a_lost_record_keeps_newer_photos_and_says_so(gallery, opened, tmp_path):
    enrol(gallery, "Old", 1)
    gallery.back_up(tmp_path / "backup")
    enrol(gallery, "New", 2)
    shut(gallery)
    before = files_of(gallery.folder)
    empty(gallery.folder / "record.sqlite")
    assert "found no record" in str(prepare(tmp_path / "backup", gallery.folder).warnings[0])
    restored = opened()
    restored.purge()
    assert (restored.cats.count(), problems(restored), files_of(gallery.folder)) == (1, [], before)


def test_another_gallerys_backup_is_not_restored_over_these_photos(gallery, opened, tmp_path):
    populate(gallery, 1)
    shut(gallery)
    (gallery.folder / "record.sqlite").unlink()
    opened("other").back_up(tmp_path / "backup")
    with pytest.raises(NabiError, match="another gallery"):
        prepare(tmp_path / "backup", gallery.folder)


@pytest.mark.parametrize("damage", [*DAMAGE, zero_second_half, another_database])
def test_damaged_features_are_computed_again_after_opening(gallery, opened, damage):
    populate(gallery, 3)
    shut(gallery)
    damage(gallery.folder / "features.sqlite")
    reopened = opened()
    assert is_incomplete(reopened)
    reopened.catch_up()
    assert (is_incomplete(reopened), problems(reopened)) == (False, [])
    assert names(ask(reopened, photo(20, shot=9)))[0] == "Cat 2"


@pytest.mark.parametrize("damage", [*DAMAGE, zero_second_half])
def test_features_that_are_damaged_under_a_running_server_are_computed_again(gallery, opened, damage):
    populate(gallery, 3)
    bystander = opened()
    assert not is_incomplete(bystander)
    gallery.record.run("PRAGMA wal_checkpoint(TRUNCATE)")
    gallery.record.run("PRAGMA shrink_memory")
    damage(gallery.folder / "features.sqlite")
    with suppress(FeaturesDiscarded):  # the read that finds the damage may be asked to try again
        gallery.catch_up()
    assert is_incomplete(bystander) == bool(gallery.features.missing(TINY))
    gallery.catch_up()
    assert (problems(gallery), names(ask(bystander, photo(20, shot=9)))[0]) == ([], "Cat 2")


def test_a_backup_made_across_a_rebuild_of_the_features_can_be_restored(gallery, opened, tmp_path):
    populate(gallery, 2)
    gallery.back_up(tmp_path / "backup")
    shut(gallery)
    garble(gallery.folder / "features.sqlite")
    gallery.catch_up()
    gallery.back_up(tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "copy")
    assert problems(opened("copy")) == []


def test_a_cut_photo_is_named_once_and_all_other_features_are_computed(gallery, site, url, caplog):
    populate(gallery, 3)
    sha = gallery.sightings.all()[0].photo
    cut(gallery.photos.path(sha))
    (gallery.folder / "features.sqlite").unlink()
    assert httpx.get(f"{url}/healthz").status_code == 503
    for _ in range(3):
        Upkeep(site).tick()
    assert [photo for photo, _ in gallery.features.missing(TINY)] == [sha]
    assert sum(sha[:12] in message for message in caplog.messages) == 1
    assert [sha[:12] in problem for problem in problems(gallery)] == [True]
    assert httpx.get(f"{url}/healthz").json() == {"ready": True}


def test_the_health_check_fails_while_the_head_is_damaged(gallery, url):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING, force=True))
    garble(next(gallery.folder.glob("heads/*")))
    assert httpx.get(f"{url}/healthz").status_code == 503


def test_a_pending_sighting_without_features_does_not_make_the_index_incomplete(gallery, opened):
    send(gallery, photo(1))
    gallery.record.run("DELETE FROM features")
    assert not is_incomplete(opened())


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_photo_shows_a_placeholder_until_it_is_mended(gallery, url, damage):
    (sighting,) = gallery.sightings.get(send(gallery, photo(1)))
    jpeg = gallery.photos.read(sighting.photo)
    damage(gallery.photos.path(sighting.photo))
    with Client(url) as client:
        client.join(gallery, "Mina", Role.VOLUNTEER)
        placeholder = client.get(f"/picture/{sighting.id}/photo")
        assert (placeholder.status_code, placeholder.headers["content-type"]) == (200, "image/svg+xml")
        assert client.call("page_sighting", id=sighting.id)["error"] is None
        gallery.photos.keep(sighting.photo, jpeg)
        mended = client.get(f"/picture/{sighting.id}/photo", headers={"if-none-match": placeholder.headers["etag"]})
    assert (mended.headers["content-type"], problems(gallery)) == ("image/jpeg", [])


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_thumbnail_is_made_again(gallery, damage):
    (sighting,) = gallery.sightings.get(send(gallery, photo(1)))
    (path,) = gallery.folder.glob("thumbnails/*/*")
    damage(path)
    jpeg = gallery.photos.view(sighting.photo, sighting.box, View.THUMBNAIL)
    assert (jpeg[:2], jpeg[-2:], path.read_bytes()) == (b"\xff\xd8", b"\xff\xd9", jpeg)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_onnx_cache_is_made_again(tmp_path, monkeypatch, damage):
    made = []

    def write_tiny_graph(backbone, out):
        header = '<ir_version: 8, opset_import: ["": 17]>'
        onnx.save(onnx.parser.parse_model(header + "g (float[2] pixels) => (float[2] y) { y = Neg(pixels) }"), out)
        made.append(out)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(engines, "_quantise_in_child", write_tiny_graph)
    engines._run_in_int8(TINY)
    damage(made[0])
    for _ in range(2):
        assert engines._run_in_int8(TINY)(np.ones(2, np.float32)).tolist() == [-1, -1]
    assert len(made) == 2


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_address_is_not_put_in_a_link(tmp_path, damage):
    Host(port=8123).note_address(tmp_path)
    assert Host.last_address(tmp_path) == "http://127.0.0.1:8123"
    damage(tmp_path / ADDRESS_FILE)
    assert Host.last_address(tmp_path) is None


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_progress_file_does_not_hide_the_run(gallery, damage):
    runs = Runs(gallery.folder)
    runs.begun(1, Retrain(), 0)
    runs.beat(RunProgress(share=0.5))
    damage(runs.folder / ".pulse")
    assert (runs.latest().status, runs.latest().pulse) == ("running", RunProgress())


@pytest.mark.parametrize("damage", [empty, cut, garble, lambda path: path.write_text("[]")])
def test_a_damaged_run_registry_is_named_and_training_goes_on(gallery, url, tmp_path, damage):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING, force=True))
    damage(gallery.folder / "runs/runs.json")
    assert ["runs.json" in problem for problem in problems(gallery)] == [True]
    assert "runs.json" in str(gallery.back_up(tmp_path / "backup").warnings[0])
    with Client(url) as client:
        assert "Live: model 2" in opened_bench(client.join(gallery, "Ada", Role.ADMIN))
    run = run_now(gallery, Retrain(recipe=WHITENING))
    assert (run.id, run.status) == (2, "done")
    assert ["set aside" in problem for problem in problems(gallery)] == [True]


def test_a_damaged_label_file_is_named_by_check_and_by_backup(gallery, tmp_path):
    populate(gallery)
    labels = Runs(gallery.folder).labels_path(run_now(gallery, Retrain(recipe=WHITENING)).result.labels)
    cut(labels)
    assert [labels.name in problem for problem in problems(gallery)] == [True]
    assert gallery.back_up(tmp_path / "backup").snapshot.lost == [labels.name]


@pytest.mark.parametrize("damage", [empty, cut, garble])
def test_a_damaged_ledger_is_named_and_backups_go_on(gallery, opened, tmp_path, damage):
    enrol(gallery, "Old", 1)
    gallery.back_up(tmp_path / "backup")
    enrol(gallery, "New", 2)
    damage(gallery.folder / "backups.json")
    assert ["backups.json" in problem for problem in problems(gallery)] == [True]
    mirror = Mirror(gallery.record, tmp_path / "backup")
    mirror.begin(may_claim=prepare(tmp_path / "backup", gallery.folder).may_claim)
    mirror.save_if_changed()
    restore(tmp_path / "backup", tmp_path / "copy")
    assert opened("copy").cats.count() == 2


def test_a_gallery_that_lost_its_ledger_still_notices_another_copys_work(gallery, opened, tmp_path):
    gallery.back_up(tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "copy")
    copy = opened("copy")
    copy.colonies.add("Park", OPERATOR)
    copy.back_up(tmp_path / "backup")
    cut(gallery.folder / "backups.json")
    with pytest.raises(NabiError, match="Another copy"):
        gallery.back_up(tmp_path / "backup")


def test_a_new_file_is_opened_once_and_its_folders_are_synced_after_the_rename(tmp_path, monkeypatch):
    path = tmp_path / "photos/ab/photo.jpg"
    synced, opened_for = [], []
    open_path = Path.open
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, path.exists())))
    monkeypatch.setattr(Path, "open", lambda self, mode: opened_for.append(mode) or open_path(self, mode))
    write_whole(path, b"pixels")
    monkeypatch.undo()
    assert opened_for == ["wb"]
    assert synced == [(path.stat().st_ino, False), *[(folder.stat().st_ino, True) for folder in path.parents[:3]]]


def test_a_check_of_a_mistyped_folder_fails_and_makes_nothing(tmp_path):
    done = nabi("check", "--json", "--data", tmp_path / "dtaa", command=TINY_COMMAND)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])


def test_each_upkeep_job_runs_whatever_the_others_raise(gallery, opened, monkeypatch):
    enrol(gallery, "Tom", 1)
    gallery.record.run("DELETE FROM features")
    site = Site(opened())
    monkeypatch.setattr(site.gallery, "load_networks", lambda: 1 / 0)
    monkeypatch.setattr("nabi.web.uploads.files.Uploads.sweep", lambda *_: 1 / 0)
    Upkeep(site).tick()
    assert gallery.features.missing(TINY) == []


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("bring", [lambda gallery: send(gallery, photo(1)), lambda gallery: enrol(gallery, "Tom", 1)])
def test_sending_or_importing_a_photo_again_mends_its_file(gallery, bring, damage):
    bring(gallery)
    before = gallery.sightings.all()
    damage(gallery.photos.path(before[0].photo))
    bring(gallery)
    assert (problems(gallery), len(gallery.sightings.all())) == ([], len(before))
