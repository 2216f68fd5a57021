"""The table of runs, and choosing runs and rows to overlay their curves and look at their mistakes."""

from collections.abc import Sequence

import gradio as gr

from nabi.labels import Text
from nabi.run_words import tried
from nabi.texts import Texts
from nabi.web.bench.charts import COLOURS
from nabi.web.bench.page import Page, Updates
from nabi.web.bench.report.shown import Shown, interval
from nabi.web.bench.report.views import ReportViews
from nabi.web.bench.run_summary import RunSummary
from nabi.web.bench.text_table import text_table
from nabi.web.bench.wording import cost, moment, row_label, run_label
from trainer.evaluation.results import Report
from trainer.jobs.effects import Effect, effect_of
from trainer.recipe import Recipe
from trainer.runs import Run, Status

RUNS_SHOWN = 100
COLUMNS = {
    Text("Run"): 140,
    Text("Status"): 110,
    Text("Tried"): 220,
    Text("Went live"): 190,
    Text("Rank-1"): 145,
    Text("mAP"): 145,
    Text("Started"): 140,
}

REPORTS_TAB = "reports"
MOST_OVERLAID = len(COLOURS)


def add_run_list(page: Page) -> None:
    t = page.t
    table = text_table(
        {t(title): width for title, width in COLUMNS.items()},
        "runs",
        t("Only the newest {n} runs are listed.", n=RUNS_SHOWN),
    )

    def draw() -> Updates:
        return {table: [_cells(page, run) for run in page.runs.all(RUNS_SHOWN)]}

    page.view(draw, [table])


def _cells(page: Page, run: Run) -> list[str]:
    t, report = page.t, run.result.report
    return [
        f"{run.id} {t.label(run.order.kind)}",
        t.label(run.status),
        tried(t, run),
        _went_live(page, run),
        *(_percents(t, report) if report else ["–", "–"]),
        moment(page, run.started_at),
    ]


def _went_live(page: Page, run: Run) -> str:
    t, models = page.t, page.gallery.models
    done = effect_of(run, models)
    if done.model_id is None or done.effect not in (Effect.LIVE, Effect.WAS_LIVE):
        return t("nothing")
    model = models.get(done.model_id)
    return f"{t('Model')} {model.id}: {t.recipe(Recipe.of(**model.recipe).name)} · {model.backbone.name}"


def _percents(t: Texts, report: Report) -> list[str]:
    """They name their recipe, since the one that won may not be the one that was asked for."""
    return [
        f"{t.recipe(report.recipe)}: {figure.value:.1%} ({interval(figure)})" if figure else "–"
        for figure in (report.rank1, report.mean_average_precision)
    ]


class Reports:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._chosen = gr.Dropdown(
            [],
            value=[],
            label=page.t("Runs and rows to overlay"),
            info=page.t("Choose up to {n}.", n=MOST_OVERLAID),
            multiselect=True,
            max_choices=MOST_OVERLAID,
        )
        self._outcome = RunSummary(page)
        self._cost = gr.HTML(padding=False)
        self._views = ReportViews(page.t, page.gallery)
        page.view(self._list, [self._chosen])
        page.view(
            self._describe,
            [self._cost, *self._outcome.outputs],
            [self._chosen],
            on=[page.drawn.change, self._chosen.change],
        )
        # A report never changes, so a run that gets on does not draw these again.
        changes = [self._chosen.change, self._views.detail.input]
        page.view(self._draw, self._views.outputs, [self._chosen, self._views.detail], on=changes)

    def open_from(self, outcome: RunSummary, tabs: gr.Tabs) -> None:
        """Make its "See the report" button lead here."""

        def go(run_id: str) -> Updates:
            run = self.page.runs.get(int(run_id))
            keys = list(_entries(self.page.t, [run]))[:MOST_OVERLAID]
            return {tabs: gr.update(selected=REPORTS_TAB), self._chosen: keys}

        self.page.view(go, [tabs, self._chosen], [outcome.run_id], on=[outcome.report.click])

    def _list(self) -> Updates:
        entries = _entries(self.page.t, self.page.runs.all(RUNS_SHOWN))
        return {self._chosen: gr.update(choices=[(shown.label, key) for key, shown in entries.items()])}

    def _runs_of(self, keys: Sequence[str] | None) -> list[Run]:
        run_ids = dict.fromkeys(int(key.partition(".")[0]) for key in keys or [])
        return [self.page.runs.get(run_id) for run_id in run_ids]

    def _describe(self, keys: list[str] | None) -> Updates:
        """The outcome is that of the first run which is chosen."""
        t, runs = self.page.t, self._runs_of(keys)
        costs = [f"{run_label(t, run)} · {cost(t, run.pulse)}" for run in runs]
        outcome = self._outcome.of(runs[0] if runs else None, offers_report=False)
        return outcome | {self._cost: self.page.render("sentences", sentences=costs, tone="")}

    def _draw(self, keys: list[str] | None, detail: str | None) -> Updates:
        entries = _entries(self.page.t, self._runs_of(keys))
        return self._views.values([entries[key] for key in keys or [] if key in entries], detail)


def _entries(t: Texts, runs: Sequence[Run]) -> dict[str, Shown]:
    """By keys such as "3" for a run, and "4.2" for a row."""
    entries = {}
    for run in runs:
        result = run.result
        for row in result.rows:
            entries[f"{run.id}.{row.number}"] = Shown(row_label(t, run, row), row.report, row.curves)
        if run.status != Status.RUNNING and not result.rows:
            label, report, curves = run_label(t, run), result.report, run.pulse.curves
            of_report = f"{label} · {t.recipe(report.recipe)}" if report else label
            of_curves = f"{label} · {curves.recipe}" if curves and curves.recipe else label
            entries[str(run.id)] = Shown(of_report, report, curves, result.standings, of_curves)
    return entries
