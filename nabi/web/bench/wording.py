"""Runs and models in words, for the bench's sentences and tables."""

from datetime import datetime
from zoneinfo import ZoneInfo

from nabi.texts import Texts
from nabi.web.bench.page import Page
from trainer.evaluation.results import Row
from trainer.jobs.effects import effect_of
from trainer.runs import Run, RunProgress, Status


def moment(page: Page, iso_text: str) -> str:
    """In the gallery's time zone, or else the server's."""
    zone = page.gallery.settings.time_zone
    return f"{datetime.fromisoformat(iso_text).astimezone(ZoneInfo(zone) if zone else None):%Y-%m-%d %H:%M %Z}"


def cost(t: Texts, progress: RunProgress) -> str:
    text = t("{seconds:.0f} s · peak memory {memory} MB", seconds=progress.seconds, memory=progress.peak_megabytes)
    return f"{text} · GPU {progress.peak_gpu_megabytes} MB" if progress.peak_gpu_megabytes else text


def headline(page: Page, run: Run) -> str:
    """What a run that has ended did to the live model."""
    t = page.t
    done = effect_of(run, page.gallery.models)
    words = [t("Run {run}", run=run.id) + ":"]
    if run.status != Status.DONE:
        words.append(t.label(run.status) + ".")
    words.append(t.label(done.effect, model=done.model_id, live=done.live_id))
    return " ".join(words)


def row_label(t: Texts, run: Run, row: Row) -> str:
    """Its run's number and its own, as in "3.2", and what it tried."""
    words = [f"{run.id}.{row.number} {t.recipe(row.recipe.name)}", row.backbone.name]
    if run.experiment and len(run.experiment.lists.get("seed", ())) > 1 and row.recipe.uses("seed"):
        words.append(f"{t('Seed')} {row.seed}")
    return " · ".join(words)


def run_label(t: Texts, run: Run) -> str:
    return f"{t('Run {run}', run=run.id)} · {t.label(run.order.kind)}"
