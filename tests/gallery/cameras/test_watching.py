"""When a camera's files are taken."""

import shutil
import threading
from contextlib import contextmanager

import pytest

from benchmarks.driving import wait_for
from gallery.cameras import watching
from gallery.cameras.watching import Watcher, Watchers
from gallery.store.roles import OPERATOR
from tests.support.cameras import add_camera, visit_sizes, write
from tests.support.drawn import photo


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    for name, value in {"SETTLED_SECONDS": 0.05, "TICK_MILLISECONDS": 50, "RETRY_SECONDS": 0.1}.items():
        monkeypatch.setattr(watching, name, value)


@pytest.fixture
def camera(gallery, tmp_path):
    return add_camera(gallery, tmp_path / "ftp")


@contextmanager
def watched(gallery, camera):
    watcher = Watcher(gallery.receiving, camera)
    thread = threading.Thread(target=watcher.run)
    thread.start()
    try:
        yield watcher
    finally:
        watcher.stop.set()
        thread.join()


def once(gallery, camera):
    batches = []
    Watcher(gallery.receiving, camera, batches.append).once()
    return batches


def bad_files(gallery, camera):
    return {file.name: str(file.reason) for file in gallery.receiving.ledger.bad_files(camera)}


def state_of(folder):
    return {path: (path.read_bytes(), path.stat().st_ctime_ns) for path in folder.rglob("*") if path.is_file()}


def test_a_bad_file_is_listed_and_stops_no_other_and_no_file_is_touched_or_read_twice(gallery, camera, opened):
    write(camera, b"no photo", 0, "day/a.jpg")
    write(camera, photo(10), 1, "day/b.jpg")
    for name in ("Thumbs.db", ".hidden/c.jpg", "d.jpg.part"):
        write(camera, photo(40), 5000, name)
    gallery.back_up(camera.folder / "backup")
    (camera.folder / "link.jpg").symlink_to("nowhere")
    before = state_of(camera.folder)
    once(gallery, camera)
    assert (visit_sizes(gallery), list(bad_files(gallery, camera))) == ([1], ["day/a.jpg", "link.jpg"])
    assert (once(opened(), camera), state_of(camera.folder)) == ([], before)
    (camera.folder / "day/a.jpg").unlink()
    once(gallery, camera)
    assert bad_files(gallery, camera) == {"link.jpg": "The link leads nowhere."}


@pytest.mark.parametrize("filler", [b"", b"\0"], ids=["cut", "with room reserved"])
def test_an_upload_that_stalls_is_taken_once_it_is_whole(gallery, camera, filler):
    whole = photo(10)
    with watched(gallery, camera):
        half = len(whole) // 2
        write(camera, whole[:half] + filler * (len(whole) - half))
        wait_for(lambda: bad_files(gallery, camera))
        assert gallery.sightings.all() == []
        write(camera, whole, 1, "frame-0.jpg")
        wait_for(gallery.sightings.all)
    assert (bad_files(gallery, camera), gallery.intake.known(whole)) == ({}, gallery.sightings.all()[0].photo)


def test_a_file_that_keeps_changing_is_not_read(gallery, camera, monkeypatch):
    watcher, seconds = Watcher(gallery.receiving, camera), iter(range(1, 100))
    write(camera, photo(10), 0, "a.jpg")
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(watcher.stop, "wait", lambda _: not write(camera, photo(10), next(seconds), "a.jpg"))
    watcher.once()
    assert (gallery.sightings.all(), list(watcher.waiting)) == ([], [camera.folder / "a.jpg"])


def test_a_name_that_is_used_again_and_a_folder_that_is_moved_in_are_both_taken(gallery, camera, tmp_path):
    (tmp_path / "card").mkdir()
    (tmp_path / "card" / "a.jpg").write_bytes(photo(70))
    write(camera, photo(10), 0, "latest.jpg")
    with watched(gallery, camera):
        wait_for(gallery.sightings.all)
        write(camera, photo(40), 5000, "latest.jpg")
        (tmp_path / "card").rename(camera.folder / "card")
        wait_for(lambda: visit_sizes(gallery) == [1, 1, 1])


def test_two_watchers_of_one_folder_take_each_file_once(gallery, camera, opened):
    for coat in range(10, 100, 10):
        write(camera, photo(coat), 2000 * coat)
    threads = [threading.Thread(target=once, args=(opened(), camera)) for _ in range(2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert (visit_sizes(gallery), gallery.record.value("SELECT sum(files) FROM deliveries")) == ([1] * 9, 9)


def test_the_server_outlasts_a_missing_folder_and_ends_with_a_removed_camera(gallery, camera, tmp_path):
    (tmp_path / "card").mkdir()
    of_the_command = gallery.cameras.for_the_command(tmp_path / "card", "Park")
    write(of_the_command, photo(40))
    shutil.rmtree(camera.folder)
    watchers, threads = Watchers(gallery.cameras, gallery.receiving), set(threading.enumerate())
    watchers.follow_the_record()
    (thread,) = set(threading.enumerate()) - threads
    wait_for(lambda: watchers.trouble_of(camera))
    write(camera, photo(10))
    wait_for(lambda: gallery.sightings.all() and not watchers.trouble_of(camera))
    gallery.cameras.remove(camera.id, OPERATOR)
    watchers.follow_the_record()
    thread.join()
    assert [one.camera_id for one in gallery.sightings.all()] == [camera.id]
