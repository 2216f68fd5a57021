"""Endless work for tests/survival/test_kills.py. Each step is acknowledged through a pipe once it has returned."""

from functools import partial
from itertools import count

import trainer.heads.projection  # noqa: F401  (loaded once, before the workers are forked)
from gallery.cameras import watching as cameras
from gallery.gallery import Gallery
from gallery.importing.sources import Item, Source
from gallery.maintenance.backup.saving import Saver
from gallery.store.roles import OPERATOR
from tests.support.drawn import DrawnVision, photo
from tests.support.galleries import send
from trainer.execution import run_now
from trainer.orders import Retrain
from trainer.recipe import Recipe


def confirming(gallery, step):
    gallery.labelling.name_new(send(gallery, photo(1000 + step)), f"New {step}", OPERATOR)


def merging(gallery, step):
    gallery.undo(gallery.history()[0].id) if step % 2 else gallery.curation.merge(1, 2, OPERATOR)


def training(gallery, step):
    run_now(gallery, Retrain(recipe=Recipe(steps=3, folds=2, shrinkage=1 + step), force=True))


def backing_up(gallery, step):
    confirming(gallery, step)
    Saver(gallery.record, gallery.folder.with_suffix(".backup")).save()


def watching(gallery, pipe):
    """The camera's folder is the test's, so that the survivor can finish it. Each batch of two files is a step."""
    cameras.SETTLED_SECONDS, cameras.BATCH_FILES = 0.01, 2
    steps = count()
    cameras.Watcher(gallery.receiving, gallery.cameras.all()[0], lambda _: pipe.send(next(steps))).run()


def forever(kind, folder, pipe):
    gallery = Gallery(folder, DrawnVision())
    if kind == "watching":
        watching(gallery, pipe)
    if kind == "importing":
        items = [Item("", {"cat": f"New {step}"}, partial(photo, 1000 + step)) for step in range(200)]
        gallery.import_from(Source(items), progress=lambda done, _: pipe.send(done - 1))
    for step in count():
        globals()[kind](gallery, step)
        pipe.send(step)
