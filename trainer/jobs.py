"""Starting runs in a process of their own, stopping them, and deciding when one is due."""

import os
import subprocess
import sys
import threading
from dataclasses import replace

from gallery.gallery import Gallery
from gallery.store.history import labels_since, mark
from gallery.store.roles import Permission, Person
from gallery.store.settings import Settings
from reid_core.engines import PACKAGES
from trainer.runs import Kind, Order, Run, Runs, Status

# Threads that spin while they wait would slow identification, whatever their priority.
NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}
RECENT_RUNS = 10  # how far back `due` looks for the last run that learnt from the labels


def start(gallery: Gallery, order: Order) -> Run:
    """The process outlives the browser tab, and the server too."""
    order.given_by(gallery.people).require(Permission.TRAIN)
    return _launch(gallery, Runs(gallery.folder), order)


def again(gallery: Gallery, run_id: int, by: Person, *, force: bool) -> Run:
    """Give an earlier order once more: to resume it, or to put its recipe live although it did not win."""
    by.require(Permission.TRAIN)
    runs = Runs(gallery.folder)
    earlier = runs.get(run_id).order
    return _launch(gallery, runs, replace(earlier, force=force or earlier.force, person_id=by.id))


def cancel(gallery: Gallery, by: Person) -> None:
    """Ask the run that is going to stop. It does so when it next reports its progress."""
    by.require(Permission.TRAIN)
    Runs(gallery.folder).cancel()


def roll_back(gallery: Gallery, model_id: int, by: Person) -> Run | None:
    """At once if every sighting has that model's features; else a run computes the rest first."""
    by.require(Permission.TRAIN)
    if gallery.features.missing(gallery.models.get(model_id).backbone):
        return start(gallery, Order(Kind.ROLLBACK, model_id=model_id, person_id=by.id))
    gallery.models.activate(model_id, by)
    return None


def due(gallery: Gallery) -> Order | None:
    """After enough new labels: a retrain or, where that is turned off, fresh thresholds."""
    recent = Runs(gallery.folder).all(RECENT_RUNS)
    if recent and recent[0].status == Status.RUNNING:
        return None
    learnt = [run for run in recent if run.order.kind in (Kind.TRAIN, Kind.CALIBRATE) and not run.order.repeat]
    new_labels = labels_since(gallery.record, learnt[0].mark if learnt else 0)
    retrain_after = gallery.settings.retrain_after
    if retrain_after:
        return Order(Kind.TRAIN) if new_labels >= retrain_after else None
    # With retraining turned off, the thresholds are refreshed after the default number of labels.
    return Order(Kind.CALIBRATE) if new_labels >= Settings.retrain_after else None


def _launch(gallery: Gallery, runs: Runs, order: Order) -> Run:
    environment = os.environ | NO_SPINNING
    with runs.admitting() as run_id:
        command = [sys.executable, "-m", "trainer", str(gallery.folder), str(run_id)]
        process = subprocess.Popen(command, cwd=PACKAGES, env=environment, stdin=subprocess.DEVNULL, process_group=0)
        run = runs.begun(run_id, order, mark(gallery.record), process.pid)
    threading.Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie when it ends
    return run
