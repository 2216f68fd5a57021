"""Starting runs in a process of their own, stopping them, and deciding when one is due."""

import os
import subprocess
import sys
import threading
from dataclasses import replace
from typing import Any

from gallery.gallery import Gallery
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.changes import labels_since, mark
from gallery.store.history.entries import Action
from gallery.store.history.staleness import refuse_if_logged_since
from gallery.store.roles import Permission, Person
from gallery.store.settings import Settings
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone, is_superseded
from reid_core.networks.engines import PACKAGES
from trainer.experiment import Experiment
from trainer.heads.unnamed_visits import has_new_teaching_visits
from trainer.orders import Calibrate, Fitting, Job, Retrain, RollBack, RunExperiment, Tune
from trainer.promoting import Promotion, promoting_order, promotion_of
from trainer.recipe import WHITENING, Recipe
from trainer.runs import Run, Runs, Status

# Threads that spin while they wait would slow identification, whatever their priority.
NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}
MOST_INTERRUPTIONS = 3
# In a process group of its own, a run does not get the Ctrl-C that stops the server.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP = {"process_group": 0}


class OtherBackbone(Unconfirmed):
    def __init__(self, live: Backbone, other: Backbone) -> None:
        super().__init__(
            "This also switches the backbone from {live} to {other}, whose licence is {licence}.",
            Consent.OTHER_BACKBONE,
            live=live.name,
            other=other.name,
            licence=other.licence,
        )


def start(gallery: Gallery, order: Job) -> Run:
    """The process outlives the browser tab, and the server too."""
    order.check(gallery.people)
    return _launch(gallery, Runs(gallery.folder), order)


def retrain(
    gallery: Gallery, recipe: Recipe, by: Person, *, force: bool = False, backbone: str | Backbone | None = None
) -> Run:
    by.require(Permission.TRAIN)
    if force or backbone:
        refuse_if_logged_since(gallery.record, by, Action.MODEL)
    return start(gallery, Retrain(recipe=recipe, force=force, backbone=backbone, person_id=by.id))


def experiment(gallery: Gallery, plan: Experiment, by: Person) -> Run:
    """Its rows appear in the run's `result.rows` as they finish. Nothing goes live."""
    by.require(Permission.TRAIN)
    return start(gallery, RunExperiment(experiment=plan, person_id=by.id))


def promotion(gallery: Gallery, run_id: int, row: int, by: Person) -> Promotion:
    """What `put_row_live` would change."""
    by.require(Permission.TRAIN)
    return promotion_of(gallery, run_id, row)


def put_row_live(gallery: Gallery, run_id: int, row: int, by: Person, shown_live: int | None = None) -> Run:
    """For a person who has read its `promotion`, in which model `shown_live` was the live one."""
    by.require(Permission.TRAIN)
    if shown_live not in (None, gallery.models.live().id):
        raise NabiError("Another model has gone live since; read again what this row would change.")
    return start(gallery, promoting_order(gallery, run_id, row, by))


def again(gallery: Gallery, run_id: int, by: Person, *, force: bool) -> Run:
    """Give an order again: to resume it, to start what it estimated, or to put its recipe live after all."""
    by.require(Permission.TRAIN)
    earlier = Runs(gallery.folder).get(run_id)
    order = replace(earlier.order, person_id=by.id)
    if isinstance(order, Tune) and earlier.status == Status.DONE:
        order = replace(order, only_estimate=False)
    if force and isinstance(order, Retrain):
        # The report that the person read was measured on these very weights.
        order = replace(order, force=True, repeat=None, backbone=earlier.result.backbone or order.backbone)
    if isinstance(order, RollBack):
        _ask_before_replacing(gallery, gallery.models.get(order.model_id).backbone, by)
    elif isinstance(order, Fitting) and not order.repeat:
        _ask_before_replacing(gallery, order.backbone_beside(gallery.models.live().backbone), by)
    return start(gallery, order)


def cancel(gallery: Gallery, by: Person, run_id: int | None = None) -> bool:
    """Ask this run, or whichever is going, to stop at its next report of progress. False if it has ended."""
    by.require(Permission.TRAIN)
    runs = Runs(gallery.folder)
    latest = runs.latest()
    if latest is None or latest.status != Status.RUNNING or run_id not in (None, latest.id):
        return False
    runs.cancel()
    return True


def roll_back(gallery: Gallery, model_id: int, by: Person) -> Run | None:
    """At once if every sighting has that model's features; else a run computes the rest first."""
    by.require(Permission.TRAIN)
    backbone = gallery.models.get(model_id).backbone
    _ask_before_replacing(gallery, backbone, by)
    if gallery.features.missing(backbone):
        return start(gallery, RollBack(model_id=model_id, person_id=by.id))
    gallery.models.activate(model_id, by)
    return None


def _ask_before_replacing(gallery: Gallery, backbone: Backbone, by: Person) -> None:
    """Ask if the person's page showed another live model, or if the backbone would change too."""
    refuse_if_logged_since(gallery.record, by, Action.MODEL)
    live = gallery.models.live().backbone
    if backbone.fingerprint != live.fingerprint and Consent.OTHER_BACKBONE not in by.agreed:
        raise OtherBackbone(live, backbone)


def due(gallery: Gallery) -> Job | None:
    """After enough new labels: a retrain or, where that is turned off or an admin chose the model, a fresh judge.

    A young gallery is also retrained after enough new unnamed visits.
    A new starter calls for such a run at once, and a new way of running the backbone for another.
    """
    runs = Runs(gallery.folder)
    latest = runs.latest()
    if latest and latest.status == Status.RUNNING:
        return None
    learnt = runs.where(_teaches_the_live_model, MOST_INTERRUPTIONS)
    last_mark = learnt[0].mark if learnt else 0
    new_labels = labels_since(gallery.record, last_mark)
    retrain_after = gallery.settings.retrain_after
    may_replace = retrain_after > 0 and not gallery.models.is_held()
    # Whitening needs no torch, and takes seconds. Triplets have something more to learn only from corrections.
    recipe = Recipe() if labels_since(gallery.record, last_mark, corrected=True) else WHITENING
    order = Retrain(recipe=recipe) if may_replace else Calibrate()
    # With retraining turned off, the judge is adjusted after the default number of labels.
    if new_labels >= (retrain_after or Settings.retrain_after):
        return order
    if may_replace and has_new_teaching_visits(gallery, last_mark):
        return order
    if _should_give_up(learnt):
        return None
    live = gallery.models.live()
    if live.is_outdated:
        return order
    return Retrain(recipe=recipe, backbone=live.backbone.name) if may_replace and is_superseded(live.backbone) else None


def _teaches_the_live_model(run: Run) -> bool:
    return isinstance(run.order, Fitting) and not run.order.repeat and not run.result.switch_lost


def _should_give_up(runs: list[Run]) -> bool:
    """A restart may interrupt a run, so that is tried again. But so may too little memory, so not for ever."""
    endings = [run.status for run in runs[:MOST_INTERRUPTIONS]]
    return endings[:1] in ([Status.FAILED], [Status.CANCELLED]) or endings == [Status.INTERRUPTED] * MOST_INTERRUPTIONS


def _launch(gallery: Gallery, runs: Runs, order: Job) -> Run:
    environment = os.environ | NO_SPINNING
    last_switch = gallery.models.last_switch()  # the process takes seconds to start, and an admin may act meanwhile
    with runs.admitting() as run_id:
        command = [sys.executable, "-m", "trainer", str(gallery.folder), str(run_id), str(last_switch)]
        process = subprocess.Popen(command, cwd=PACKAGES, env=environment, stdin=subprocess.DEVNULL, **OWN_GROUP)
        run = runs.begun(run_id, order, mark(gallery.record), process.pid)
    threading.Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie when it ends
    return run
