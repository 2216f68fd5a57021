"""An experiment's rows as they finish: their table, their downloads, and putting one live."""

import gradio as gr

from gallery.store.roles import Person
from nabi.labels import Text
from nabi.run_words import describe_split
from nabi.texts import Texts
from nabi.web.bench.page import Done, Page, Question, Updates, kept_in_browser
from nabi.web.bench.report.shown import in_words
from nabi.web.bench.run_summary import RunSummary
from nabi.web.bench.text_table import text_table
from nabi.web.bench.wording import moment, row_label
from reid_core.errors import NabiError
from reid_core.matching.calibration import CATS_WITHOUT_STARTER
from reid_core.matching.metrics import Estimate
from reid_core.matching.starter import starter_of
from trainer.evaluation.results import QUOTED_FALSE_ACCEPT_RATES, Row
from trainer.jobs import background
from trainer.recommending import NOT_MEASURED
from trainer.runs import Run, Status

EXPERIMENTS_LISTED = 50
NEWEST = 0  # in place of a run's id
FILES = {
    "table.csv": Text("Save as CSV"),
    "table.tex": Text("Save as LaTeX"),
    "scores.csv": Text("Save per-query scores"),
    "paper.zip": Text("Save a paper's table"),
}


class ExperimentRows:
    def __init__(self, page: Page, *, compares_backbones: bool) -> None:
        self.page = page
        self._compares_backbones = compares_backbones
        t = page.t
        self._newest = kept_in_browser()  # when another run becomes the newest, that one is shown
        with gr.Column(visible=False) as self._panel:
            self._which = gr.Dropdown(
                [(t("the newest"), NEWEST)], value=NEWEST, label=t("Experiment shown"), filterable=False
            )
            self.outcome = RunSummary(page)
            self._remarks = gr.HTML(padding=False)
            with gr.Column(visible=False) as self._rows:
                self._table = text_table(row_columns(t), "backbone-rows" if compares_backbones else "rows")
                with gr.Row():
                    self._downloads = {name: gr.Button(t(label), size="md") for name, label in FILES.items()}
                self._promotion = PromotionControls(page)
        outputs = [self._panel, self._which, self._remarks, self._rows, self._table, *self._downloads.values()]
        page.view(
            self._draw,
            [self._newest, *outputs, *self.outcome.outputs, *self._promotion.outputs],
            [self._which, self._newest, self._promotion.row],
            on=[page.drawn.change, self._which.change],
        )

    def _is_listed(self, run: Run) -> bool:
        return run.experiment is not None and run.experiment.recommends == self._compares_backbones

    def _draw(self, run_id: int, newest: str, chosen_row: str | None) -> Updates:
        page, t = self.page, self.page.t
        runs = page.runs.where(self._is_listed, EXPERIMENTS_LISTED)
        if not runs:
            return {self._panel: gr.update(visible=False)}
        has_new_run = newest != str(runs[0].id)
        run = next((run for run in runs if run.id == run_id and not has_new_run), runs[0])
        split = run.experiment.split if run.experiment else None
        choices = [(f"{t('Run {run}', run=one.id)} · {moment(page, one.started_at)}", one.id) for one in runs]
        return {
            self._panel: gr.update(visible=True),
            self._newest: str(runs[0].id),
            self._which: gr.update(choices=[(t("the newest"), NEWEST), *choices])
            | ({"value": NEWEST} if has_new_run else {}),
            self._remarks: page.render("sentences", sentences=describe_split(t, split) if split else [], tone=""),
            self._rows: gr.update(visible=bool(run.result.rows)),
            self._table: [row_cells(t, run, row) for row in run.result.rows],
            **{button: gr.update(link=f"/bench/{name}?run={run.id}") for name, button in self._downloads.items()},
            **self.outcome.of(run),
            **self._promotion.of(run, chosen_row),
        }


def row_columns(t: Texts) -> dict[str, int]:
    """Each heading, with its width in pixels. Together they fit a window of 1280."""
    figures = [t("Rank-1"), t("Rank-5"), t("mAP")]
    figures += [f"TAR @ FAR {100 * rate:g}%" for rate in QUOTED_FALSE_ACCEPT_RATES]
    tried = {t("Row"): 60, t("Recipe"): 135, t("Backbone"): 125, t("Reciprocal rank, against the live model"): 140}
    return tried | dict.fromkeys(figures, 122) | {t("Time and memory"): 105}


def row_cells(t: Texts, run: Run, row: Row) -> list[str]:
    report = row.report
    backbone = [row.backbone.name, row.backbone.licence]
    if row.photo_milliseconds is not None:
        backbone.append(t("{milliseconds:.0f} ms a photo", milliseconds=row.photo_milliseconds))
    seed = f" · {t('Seed')} {row.seed}" if row.recipe.uses("seed") else ""
    return [
        f"{run.id}.{row.number}",
        t.recipe(row.recipe.name) + seed,
        " · ".join(backbone),
        _gain(row.gain),
        *(in_words(t, figure) for figure in (report.rank1, report.rank5, report.mean_average_precision)),
        *(in_words(t, report.true_accepts.get(rate)) for rate in QUOTED_FALSE_ACCEPT_RATES),
        t("{seconds:.0f} s · peak memory {memory} MB", seconds=row.seconds, memory=row.peak_megabytes),
    ]


def _gain(gain: Estimate | None) -> str:
    return f"{gain.value:+.3f} ({gain.low:+.3f} … {gain.high:+.3f})" if gain else NOT_MEASURED


class PromotionControls:
    def __init__(self, page: Page) -> None:
        self.page = page
        with gr.Row(elem_classes="ends"):
            self.row = gr.Dropdown([], label=page.t("Row to put live"), filterable=False, scale=3, min_width=280)
            self._button = gr.Button(page.t("See what would change"))
        self.outputs = [self.row, self._button]
        page.action(self._button, self._say_changes, [self.row], [self.row], then=self._put_live)

    def of(self, run: Run, chosen: str | None) -> Updates:
        """A row that the person has chosen stays chosen while its run is the one shown."""
        choices = [(row_label(self.page.t, run, row), f"{run.id}.{row.number}") for row in run.result.rows]
        is_listed = chosen is None or chosen in dict(choices).values()
        return {
            self.row: gr.update(choices=choices) if is_listed else gr.update(choices=choices, value=None),
            self._button: gr.update(interactive=run.status != Status.RUNNING),
        }

    def _say_changes(self, by: Person, chosen: str | None) -> Question:
        if not chosen:
            raise NabiError("Choose a row first.")
        page = self.page
        run_id, number = map(int, chosen.split("."))
        change = background.promotion(page.gallery, run_id, number, by)
        has_starter = starter_of(change.row.backbone) is not None
        markup = page.render("promotion", change=change, has_starter=has_starter, cats_for_match=CATS_WITHOUT_STARTER)
        return Question(markup, page.t("Put this row live"), [run_id, number, change.live.id])

    def _put_live(self, by: Person, run_id: int, number: int, shown_live: int) -> Done:
        background.put_row_live(self.page.gallery, run_id, number, by, shown_live)
        return Done(self.page.t("The run has started."), {self.row: None})
