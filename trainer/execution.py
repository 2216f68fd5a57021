"""Carries out one run, and keeps the registry told."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.history.changes import mark
from trainer.evaluation.results import Curves, Result, StoredError
from trainer.experiment import Experiment
from trainer.jobs.experiment_run import Experimenting
from trainer.jobs.progress import MEGABYTE, Cancelled, Stage, megabytes_in_use
from trainer.jobs.work import Work
from trainer.orders import Job, Retrain, RollBack, RunExperiment, Tune
from trainer.promoting import promoting_order
from trainer.retraining import Retraining, roll_back
from trainer.runs import Run, RunProgress, Runs, Status

BEAT_SECONDS = 0.3  # the least time between two writes of the progress file within one stage
STEADY_STAGES = (Stage.FEATURES, Stage.TUNING)  # their pace so far tells how long the rest will take
Show = Callable[[RunProgress], None]


def run_now(gallery: Gallery, order: Job | None = None, show: Show | None = None) -> Run:
    """Run in this process, to the end."""
    order = order or Retrain()
    order.check(gallery.people)
    runs = Runs(gallery.folder)
    with runs.admitting() as run_id:
        run = runs.begun(run_id, order, mark(gallery.record))
    return execute(gallery, runs, run, gallery.models.last_switch(), show)


def run_experiment(gallery: Gallery, experiment: Experiment, show: Show | None = None) -> Run:
    """Run in this process, to the end. The rows are in `result.rows`, and nothing goes live."""
    return run_now(gallery, RunExperiment(experiment=experiment), show)


def put_row_live(gallery: Gallery, run_id: int, row: int, show: Show | None = None) -> Run:
    """In this process. `trainer.promoting.promotion_of` says beforehand what it will change."""
    return run_now(gallery, promoting_order(gallery, run_id, row), show)


def execute(gallery: Gallery, runs: Runs, run: Run, last_switch: int, show: Show | None = None) -> Run:
    """Carry out a run that the registry has admitted, and save how it ended."""
    heartbeat = Heartbeat(runs, show)
    result = Result()
    status = Status.INTERRUPTED  # unless a branch below is reached, which Ctrl-C prevents
    try:
        _carry_out(Work(gallery, runs, replace(run, result=result), heartbeat.watch, last_switch))
        status = Status.DONE
    except Cancelled:
        status = Status.CANCELLED
    except Exception as error:
        status = Status.FAILED
        result.reason = StoredError.of(explain(error))
    finally:
        run = runs.save(replace(run, status=status, pulse=heartbeat.last(), result=result))
    return run


def _carry_out(work: Work) -> None:
    order = work.run.order
    if isinstance(order, RunExperiment):
        Experimenting(work, order.experiment).carry_out()
    elif isinstance(order, RollBack):
        roll_back(work, order)
    elif isinstance(order, Tune):
        from trainer.tuning.job import tune  # which imports torch

        tune(work, order)
    else:
        Retraining(work, order).carry_out()


class Heartbeat:
    """Publishes a run's progress, and stops the run once it is cancelled."""

    def __init__(self, runs: Runs, show: Show | None) -> None:
        self._runs = runs
        self._show = show
        self._started = time.monotonic()
        self._progress = RunProgress()
        self._stage_began = (0.0, 0.0)  # the seconds and the share

    def watch(self, stage: str, share: float, curves: Curves | None) -> None:
        if self._runs.cancelled():
            raise Cancelled
        before = self._progress
        seconds = time.monotonic() - self._started
        due = stage != before.stage or share == 1 or seconds > before.seconds + BEAT_SECONDS
        if not due:
            return
        if stage != before.stage or share < before.share:
            self._stage_began = seconds, share
        self._progress = RunProgress(
            stage=stage,
            share=share,
            seconds=seconds,
            peak_megabytes=max(before.peak_megabytes, megabytes_in_use()),
            peak_gpu_megabytes=_peak_gpu_megabytes(),
            curves=curves or before.curves,
            seconds_left=self._seconds_left(seconds, share) if stage in STEADY_STAGES else None,
        )
        self._runs.beat(self._progress)
        if self._show:
            self._show(self._progress)

    def _seconds_left(self, seconds: float, share: float) -> float | None:
        began, first_share = self._stage_began
        return (seconds - began) * (1 - share) / (share - first_share) if share > first_share else None

    def last(self) -> RunProgress:
        """The latest progress, with the run's whole time."""
        return replace(self._progress, seconds=round(time.monotonic() - self._started, 1))


def _peak_gpu_megabytes() -> int:
    # A run that has not imported torch has not used the GPU, and importing it only to ask would take seconds.
    if "torch" not in sys.modules:
        return 0
    import torch

    return torch.cuda.max_memory_allocated() // MEGABYTE if torch.cuda.is_initialized() else 0
