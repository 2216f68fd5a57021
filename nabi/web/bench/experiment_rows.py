"""An experiment's rows as they finish, with what can be done with them."""

import gradio as gr

from nabi.web.bench.outcome import Outcome
from nabi.web.bench.page import Page, Updates
from nabi.web.bench.promotion import PromotionControls
from nabi.web.bench.row_table import row_cells, row_columns
from nabi.web.bench.text_table import text_table
from nabi.web.bench.wording import describe_split, moment
from nabi.web.texts import Texts
from trainer.recommending import recommendation
from trainer.runs import Run

EXPERIMENTS_LISTED = 50
NEWEST = 0  # in place of a run's id
FILES = {"table.csv": "bench.save_csv", "table.tex": "bench.save_latex", "scores.csv": "bench.save_scores"}


class ExperimentRows:
    def __init__(self, page: Page, *, compares_backbones: bool) -> None:
        self.page = page
        self._compares_backbones = compares_backbones
        t = page.t
        with gr.Column(visible=False) as self._panel:
            self._which = gr.Dropdown(
                [(t("bench.newest"), NEWEST)], value=NEWEST, label=t("bench.experiment_shown"), filterable=False
            )
            self.outcome = Outcome(page)
            self._remarks = gr.HTML(padding=False)
            with gr.Column(visible=False) as self._rows:
                self._table = text_table(row_columns(t), "backbone-rows" if compares_backbones else "rows")
                with gr.Row():
                    self._downloads = {name: gr.Button(t(label), size="md") for name, label in FILES.items()}
                self._promotion = PromotionControls(page)
        outputs = [self._panel, self._which, self._remarks, self._rows, self._table, *self._downloads.values()]
        page.view(
            self._draw,
            [*outputs, *self.outcome.outputs, *self._promotion.outputs],
            [self._which, self._promotion.row],
            on=[page.drawn.change, self._which.change],
        )

    def _is_listed(self, run: Run) -> bool:
        experiment = run.order.experiment
        return experiment is not None and experiment.recommends == self._compares_backbones

    def _draw(self, run_id: int, chosen_row: str | None) -> Updates:
        page, t = self.page, self.page.t
        runs = page.runs.where(self._is_listed, EXPERIMENTS_LISTED)
        if not runs:
            return {self._panel: gr.update(visible=False)}
        run = next((run for run in runs if run.id == run_id), runs[0])
        choices = [(f"{t('training.run', run=one.id)} · {moment(page, one.started_at)}", one.id) for one in runs]
        return {
            self._panel: gr.update(visible=True),
            self._which: gr.update(choices=[(t("bench.newest"), NEWEST), *choices]),
            self._remarks: page.render("sentences", sentences=_remarks(t, run), tone=""),
            self._rows: gr.update(visible=bool(run.result.rows)),
            self._table: [row_cells(t, run, row) for row in run.result.rows],
            **{button: gr.update(link=f"/bench/{name}?run={run.id}") for name, button in self._downloads.items()},
            **self.outcome.of(run),
            **self._promotion.of(run, chosen_row),
        }


def _remarks(t: Texts, run: Run) -> list[str]:
    if advice := recommendation(run):
        backbone = advice.row.backbone
        key = "bench.recommends_switch" if advice.is_switch else "bench.recommends_staying"
        return [t(key, name=backbone.name, licence=backbone.licence, row=f"{run.id}.{advice.row.number}")]
    split = run.order.experiment.split if run.order.experiment else None
    return describe_split(t, split) if split else []
