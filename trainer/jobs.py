"""Starting runs in a process of their own, and deciding when one is due."""

import os
import subprocess
import sys
import threading
from dataclasses import replace

from gallery.gallery import Gallery
from gallery.store.history import labels_since, mark
from gallery.store.roles import Person
from gallery.store.settings import Settings
from reid_core.engines import PACKAGES
from trainer.runs import Kind, Order, Run, Runs, Status


def start(gallery: Gallery, order: Order) -> Run:
    """The process outlives the browser tab, and the server too."""
    runs = Runs(gallery.folder)
    # Threads that spin while they wait would slow identification, whatever their priority.
    environment = os.environ | {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}
    with runs.admitting() as run_id:
        command = [sys.executable, "-m", "trainer", str(gallery.folder), str(run_id)]
        process = subprocess.Popen(command, cwd=PACKAGES, env=environment, stdin=subprocess.DEVNULL, process_group=0)
        run = runs.begun(run_id, order, mark(gallery.record), process.pid)
    threading.Thread(target=process.wait, daemon=True).start()
    return run


def again(gallery: Gallery, run_id: int, by: Person, *, force: bool) -> Run:
    """Give an earlier order once more: to resume it, or to put its recipe live although it did not win."""
    order = Runs(gallery.folder).get(run_id).order
    return start(gallery, replace(order, force=force or order.force, person_id=by.id))


def roll_back(gallery: Gallery, model_id: int, by: Person) -> Run | None:
    """At once if every sighting has that model's features; else a run computes the rest first."""
    if gallery.features.missing(gallery.models.get(model_id).backbone):
        return start(gallery, Order(Kind.ROLLBACK, model_id=model_id, person_id=by.id))
    gallery.models.activate(model_id, by)
    return None


def due(gallery: Gallery) -> Order | None:
    """After enough new labels: a retrain or, where that is turned off, fresh thresholds."""
    recent = Runs(gallery.folder).all(10)
    if recent and recent[0].status == Status.RUNNING:
        return None
    runs = [run for run in recent if run.order.kind in (Kind.TRAIN, Kind.CALIBRATE) and not run.order.repeat]
    after = gallery.settings.retrain_after
    if labels_since(gallery.record, runs[0].mark if runs else 0) < (after or Settings.retrain_after):
        return None
    return Order(Kind.TRAIN if after else Kind.CALIBRATE)
