"""Kills at random moments. NABI_KILLS sets how many for each kind of work."""

import multiprocessing
import os
import random
import shutil
import time
from itertools import product

import pytest

from gallery.cameras.watching import Watcher
from gallery.maintenance.backup.restoring import restore
from gallery.maintenance.backup.saving import Saver
from gallery.store.roles import OPERATOR
from tests.support import work
from tests.support.cameras import add_camera, visit_sizes, write
from tests.support.drawn import photo
from tests.support.galleries import ask, names, populate
from trainer.runs import Runs

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("NABI_KILLS", 2))
CAMERA_VISITS = 6


def files_taken(gallery):
    return gallery.record.value("SELECT sum(files) FROM deliveries")


def verify(kind, gallery, last, opened):
    """`last` is the last step that was acknowledged. One more may have been done, but never half of one."""
    cats = {cat.name: cat.sightings for cat in gallery.cats.search().cats}
    if kind in ("importing", "confirming"):
        assert len(cats) - 8 in (last + 1, last + 2)
        assert all(cats[f"New {step}"] == 1 for step in range(len(cats) - 8))
    elif kind == "merging":
        assert len([e for page in range(999) for e in gallery.history(page=page)]) - 8 in (last + 1, last + 2)
        assert sorted(cats.values()) == ([3] * 6 + [6] if gallery.history()[0].action == "merge" else [3] * 8)
    elif kind == "watching":
        assert files_taken(gallery) in (2 * last + 2, 2 * last + 4)
        Watcher(gallery.receiving, gallery.cameras.all()[0]).once()
        assert (files_taken(gallery), visit_sizes(gallery)[-CAMERA_VISITS:]) == (6 * CAMERA_VISITS, [4] * CAMERA_VISITS)
        assert gallery.sightings.count_pending() == 4 * CAMERA_VISITS
    elif kind == "training":
        assert gallery.models.live().id - 1 in (last + 1, last + 2)
        assert gallery.models.live().id == len(gallery.models.all())
        assert Runs(gallery.folder).latest().status in ("done", "interrupted")
    else:
        restore(gallery.folder.with_suffix(".backup"), gallery.folder.with_suffix(".restored"))
        copy = opened(f"{gallery.folder.name}.restored")
        assert (copy.cats.count() - 8 in (last + 1, last + 2), copy.check().problems) == (True, [])
        gallery.colonies.add("Afterwards", OPERATOR)
        Saver(gallery.record, gallery.folder.with_suffix(".backup")).save()


@pytest.mark.parametrize("kind", ["importing", "confirming", "merging", "training", "backing_up", "watching"])
def test_a_kill_loses_nothing_that_was_acknowledged(gallery, opened, tmp_path, kind, monkeypatch):
    populate(gallery)
    if kind == "watching":
        monkeypatch.setattr("gallery.cameras.watching.SETTLED_SECONDS", 0.01)
        camera = add_camera(gallery, tmp_path / "ftp")
        for visit, frame in product(range(CAMERA_VISITS), range(6)):
            write(camera, photo(1000 + 10 * visit, shot=frame, noise=15), 4000 * visit + 30 * frame)
    context, chance = multiprocessing.get_context("forkserver"), random.Random(kind)
    context.set_forkserver_preload(["tests.support.work"])
    for number in range(KILLS):
        folder = shutil.copytree(gallery.folder, tmp_path / str(number))
        receiver, sender = context.Pipe(duplex=False)
        worker = context.Process(target=work.forever, args=(kind, folder, sender))
        worker.start()
        assert receiver.poll(120)
        time.sleep(chance.uniform(0, 1.5 if kind == "training" else 0.3))
        worker.kill()
        worker.join()
        assert worker.exitcode == -9
        while receiver.poll():
            last = receiver.recv()
        survivor = opened(str(number))
        verify(kind, survivor, last, opened)
        assert survivor.check().problems == []
        assert names(ask(survivor, photo(50, shot=9)))[0] == "Cat 5"
