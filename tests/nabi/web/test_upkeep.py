import os
import threading
import time

import pytest

from benchmarks.driving import wait_for
from gallery.maintenance.backup.mirror import Mirror
from gallery.maintenance.backup.restoring import restore
from gallery.maintenance.backup.snapshots import BackupFolder
from nabi.hosting import Host
from nabi.web.server import open_site
from nabi.web.site import Site
from nabi.web.upkeep import Upkeep
from reid_core.errors import NabiError
from tests.support.drawn import TINY, DrawnVision, photo
from tests.support.galleries import enrol
from trainer.orders import Kind


@pytest.fixture
def started(monkeypatch):
    """The kinds of the runs that were started. No process is."""
    kinds = []
    monkeypatch.setattr("trainer.jobs.background.start", lambda gallery, order: kinds.append(order.kind))
    return kinds


@pytest.fixture
def mirrored(gallery, tmp_path):
    site = Site(gallery, mirror=Mirror(gallery.record, tmp_path / "backup"))
    site.mirror.begin(may_claim=True)
    return site


def age(path, minutes):
    then = time.time() - 60 * minutes
    os.utime(path, (then, then))


def upload(site, name, minutes_old):
    path = site.uploads.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(photo(1))
    age(path, minutes_old)
    return path


def test_a_due_run_starts_only_after_a_tick_with_no_change(gallery, site, started):
    gallery.change_settings(retrain_after=2)
    upkeep = Upkeep(site)
    for coat in (1, 2, 3):
        enrol(gallery, f"Cat {coat}", coat)
        upkeep.tick()
    assert started == []
    upkeep.tick()
    assert started == [Kind.TRAIN]


def test_no_run_starts_before_there_are_enough_new_labels(gallery, site, started):
    enrol(gallery, "Tom", 1)
    upkeep = Upkeep(site)
    for _ in range(3):
        upkeep.tick()
    assert started == []


def test_a_tick_computes_the_features_that_are_missing(gallery, opened):
    enrol(gallery, "Tom", 1)
    gallery.record.run("DELETE FROM features")
    assert len(gallery.features.missing(TINY)) == 2
    Upkeep(Site(opened())).tick()
    assert gallery.features.missing(TINY) == []


def test_a_failing_job_is_logged_once_and_does_not_stop_the_loop(gallery, site, monkeypatch, caplog):
    attempts = []

    def fail_three_times():
        attempts.append(1)
        if len(attempts) <= 3:
            raise NabiError("The networks did not load.")

    monkeypatch.setattr(gallery, "load_networks", fail_three_times)
    monkeypatch.setattr("nabi.web.upkeep.TICK_SECONDS", 0.01)
    abandoned = upload(site, "abandoned", minutes_old=49 * 60)
    upkeep = Upkeep(site)
    upkeep.start()
    try:
        wait_for(lambda: not abandoned.exists())
    finally:
        upkeep.stop()
    assert caplog.messages == ["The networks did not load."]


def test_the_loop_backs_up_by_itself(gallery, mirrored, monkeypatch, opened, tmp_path):
    monkeypatch.setattr("nabi.web.upkeep.BACKUP_SECONDS", 0.01)
    enrol(gallery, "Tom", 1)
    upkeep = Upkeep(mirrored)
    upkeep.start()
    try:
        wait_for(lambda: len(BackupFolder(tmp_path / "backup").names()) > 1)
        restore(tmp_path / "backup", tmp_path / "copy")
    finally:
        upkeep.stop()
    assert opened("copy").cats.named("Tom")


def test_stopping_makes_a_last_backup(gallery, mirrored, opened, tmp_path):
    enrol(gallery, "Tom", 1)
    Upkeep(mirrored).stop()
    restore(tmp_path / "backup", tmp_path / "copy")
    assert opened("copy").cats.named("Tom")


def test_uploads_older_than_two_days_are_swept_and_fresher_ones_stay(site):
    old = upload(site, "old", minutes_old=49 * 60)
    fresh = upload(site, "fresh", minutes_old=47 * 60)
    Upkeep(site).tick()
    assert (old.exists(), fresh.exists()) == (False, True)


def test_no_upload_is_swept_while_an_import_runs(site):
    path = upload(site, "slow", minutes_old=49 * 60)
    may_end = threading.Event()
    site.importing = threading.Thread(target=may_end.wait)
    site.importing.start()
    Upkeep(site).tick()
    may_end.set()
    assert path.exists()


def test_an_upload_outlasts_a_restart(site, monkeypatch):
    path = upload(site, "waiting", minutes_old=90)
    monkeypatch.setattr("gallery.gallery.Vision", DrawnVision)
    Upkeep(open_site(site.gallery.folder, Host())).tick()
    assert path.exists()
