"""Carries out one run, and keeps the registry told."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import psutil

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.history import mark
from trainer.results import Curves, Result, StoredError
from trainer.retraining import Retraining
from trainer.runs import Order, Run, RunProgress, Runs, Status

BEAT_SECONDS = 0.3


class Cancelled(Exception):
    pass


def run_now(gallery: Gallery, order: Order | None = None, show: Callable[[RunProgress], None] | None = None) -> Run:
    """Run in this process, to the end."""
    runs = Runs(gallery.folder)
    with runs.admitting() as run_id:
        run = runs.begun(run_id, order or Order(), mark(gallery.record))
    return execute(gallery, run, show)


def execute(gallery: Gallery, run: Run, show: Callable[[RunProgress], None] | None = None) -> Run:
    runs, process, started = Runs(gallery.folder), psutil.Process(), time.monotonic()
    pulse, result, status = RunProgress(), Result(), Status.INTERRUPTED

    def watch(stage: str, share: float, curves: Curves | None) -> None:
        nonlocal pulse
        seconds = time.monotonic() - started
        if runs.cancelled():
            raise Cancelled
        if stage != pulse.stage or share == 1 or seconds > pulse.seconds + BEAT_SECONDS:
            peak = max(pulse.peak_megabytes, process.memory_info().rss // 2**20)
            on_gpu = module.peak_gpu_megabytes() if (module := sys.modules.get("trainer.projection")) else 0
            pulse = RunProgress(stage, share, seconds, peak, on_gpu, curves or pulse.curves)
            runs.beat(pulse)
            if show:
                show(pulse)

    try:
        Retraining(gallery, run, result, watch).carry_out()
        status = Status.DONE
    except Cancelled:
        status = Status.CANCELLED
    except Exception as error:
        status, result.reason = Status.FAILED, StoredError.of(explain(error))
    finally:
        pulse = replace(pulse, seconds=round(time.monotonic() - started, 1))
        run = runs.save(replace(run, status=status, pulse=pulse, result=result))
    return run
