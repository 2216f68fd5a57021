"""The table of runs: what each tried, and what went live."""

from nabi.web.bench.page import Page, Updates
from nabi.web.bench.text_table import text_table
from nabi.web.bench.wording import moment
from nabi.web.texts import Texts
from reid_core.matching.metrics import Estimate
from trainer.effects import Effect, effect_of
from trainer.recipe import Recipe
from trainer.runs import Kind, Run

RUNS_SHOWN = 100
COLUMNS = {
    "training.run_column": 140,
    "training.status": 110,
    "bench.tried": 220,
    "bench.went_live": 190,
    "figure.rank1": 145,
    "figure.mean_average_precision": 145,
    "training.started": 140,
}


def add_run_list(page: Page) -> None:
    t = page.t
    table = text_table(
        {t(key): width for key, width in COLUMNS.items()}, "runs", t("training.newest_runs", n=RUNS_SHOWN)
    )

    def draw() -> Updates:
        return {table: [_cells(page, run) for run in page.runs.all(RUNS_SHOWN)]}

    page.view(draw, [table])


def _cells(page: Page, run: Run) -> list[str]:
    t, report = page.t, run.result.report
    return [
        f"{run.id} {t(f'kind.{run.order.kind}')}",
        t(f"status.{run.status}"),
        _tried(t, run),
        _went_live(page, run),
        _percent(report.rank1 if report else None),
        _percent(report.mean_average_precision if report else None),
        moment(page, run.started_at),
    ]


def _tried(t: Texts, run: Run) -> str:
    order = run.order
    if order.experiment:
        recipes = dict.fromkeys(t.recipe(recipe.name) for recipe in order.experiment.recipes())
        backbones = dict.fromkeys(row.backbone.name for row in run.result.rows) or order.experiment.backbones
        return " · ".join(filter(None, [", ".join(recipes), ", ".join(backbones)]))
    if order.kind == Kind.ROLLBACK:
        return f"{t('bench.model')} {order.model_id}"
    if order.kind == Kind.CALIBRATE:
        return t("bench.the_judge")
    recipe = ", ".join(order.grid) if order.kind == Kind.SWEEP else t.recipe(order.recipe.name)
    backbone = run.result.backbone.name if run.result.backbone else order.backbone
    return f"{recipe} · {backbone}" if backbone else recipe


def _went_live(page: Page, run: Run) -> str:
    t, models = page.t, page.gallery.models
    done = effect_of(run, models)
    if done.model_id is None or done.effect not in (Effect.LIVE, Effect.WAS_LIVE):
        return t("bench.nothing")
    model = models.get(done.model_id)
    return f"{t('bench.model')} {model.id}: {t.recipe(Recipe.of(**model.recipe).name)} · {model.backbone.name}"


def _percent(figure: Estimate | None) -> str:
    return f"{figure.value:.1%} ({figure.low:.1%}–{figure.high:.1%})" if figure else "–"
