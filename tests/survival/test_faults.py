import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.driving import nabi, server_process
from gallery.maintenance.backup.restoring import restore
from tests.support.drawn import photo
from tests.support.galleries import ask, contents, names, populate, write_folder
from tests.support.servers import TINY_COMMAND


def command_after(setup):
    """The command, with `setup` run once everything is imported."""
    start = "import os, resource; from tests.support.command import *; use_tiny_embedder()"
    return [sys.executable, "-c", f"{start}; import rich.progress, encodings.cp437; {setup}; main()"]


@pytest.mark.parametrize("room", [40_000, 300_000])
def test_a_full_disk_stops_an_import_with_a_sentence_and_no_damage(gallery, opened, tmp_path, room):
    populate(gallery, 2)
    gallery.record.close()
    words = ("import", write_folder(tmp_path / "in", {"Tom": 1}, 30), "--data", gallery.folder)
    done = nabi(*words, command=command_after(f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"))
    assert (done.returncode, done.stderr.splitlines()[-1][:16]) == (1, "The disk is full")
    assert opened().check().problems == []
    assert (nabi(*words, command=TINY_COMMAND).returncode, opened().check().sightings) == (0, 36)


def test_a_backup_to_a_full_disk_leaves_the_last_one_whole(gallery, opened, tmp_path):
    words = ("backup", tmp_path / "safe", "--data", gallery.folder)
    nabi(*words, command=TINY_COMMAND)
    populate(gallery, 2)
    done = nabi(*words, command=command_after("resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))"))
    assert done.stderr.startswith("The disk is full")
    restore(tmp_path / "safe", tmp_path / "copy")
    assert opened("copy").check().problems == []


def test_a_read_only_folder_is_named_as_such(gallery):
    populate(gallery, 1)
    with tempfile.TemporaryDirectory() as outer:
        folder = shutil.copytree(gallery.folder, Path(outer, "data"))
        for path in (Path(outer), folder, *folder.iterdir()):
            path.chmod(0o555)
        as_another_user = "os.setuid(65534)" if os.getuid() == 0 else "pass"
        done = nabi("invite", "Mina", "--data", folder, command=command_after(as_another_user))
    assert (done.returncode, done.stderr.strip()[:23]) == (1, "The folder is read-only"), done.stderr


def test_a_missing_photo_is_named_and_identifying_goes_on(gallery, tmp_path):
    populate(gallery, 2)
    sha = gallery.sightings.all()[0].photo
    gallery.photos.path(sha).unlink()
    assert [sha[:12] in str(problem) for problem in gallery.check().problems] == [True]
    assert names(ask(gallery, photo(10, shot=9)))[0] == "Cat 1"
    assert "is missing" in str(gallery.export(tmp_path / "out.zip").left_out[0].reason)
    assert sorted(tmp_path.iterdir()) == [gallery.folder, tmp_path / "out.zip"]


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "record.sqlite").write_bytes(b"rot" * 5000)
    assert nabi("check", "--data", tmp_path, command=TINY_COMMAND).stderr.startswith("The database is damaged")


def test_a_second_server_on_one_folder_is_refused(gallery):
    populate(gallery, 1)
    before = contents(gallery)
    with server_process(gallery.folder, TINY_COMMAND):
        second = nabi("serve", "--data", gallery.folder, command=TINY_COMMAND)
    assert (second.returncode, second.stderr[:33]) == (1, "Another server is already running")
    assert contents(gallery) == before


def test_oversized_inputs_are_refused_under_a_cap_on_memory_and_processor_time(gallery, tmp_path):
    (tmp_path / "in/Tom").mkdir(parents=True)
    for name in ("in/Tom/huge.jpg", "huge.csv"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(5 * 2**30)
    Image.new("1", (17_000, 17_000)).save(tmp_path / "in/Tom/bomb.png")
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Tom/a.jpg", bytes(10**8))
    used = "__import__('psutil').Process().memory_info().data"
    cap = f"resource.setrlimit(resource.RLIMIT_DATA, ({used} + 2**29,) * 2)"
    cap += "; resource.setrlimit(resource.RLIMIT_CPU, (30, 30))"
    causes = {"in": ["larger than 60 MB", "64 megapixels"], "huge.csv": ["larger than 50 MB"], "bomb.zip": ["expands"]}
    for source, wanted in causes.items():
        done = nabi("import", tmp_path / source, "--data", gallery.folder, command=command_after(cap))
        assert all(cause in done.stderr for cause in wanted), done.stderr
