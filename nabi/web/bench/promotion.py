"""Putting an experiment's row live: first what would change, and only then the run."""

import gradio as gr

from gallery.store.roles import Person
from nabi.web.bench.page import Done, Page, Question, Updates
from nabi.web.bench.wording import row_label
from reid_core.errors import NabiError
from reid_core.matching.starter import starter_of
from trainer import jobs
from trainer.calibration import CATS_WITHOUT_STARTER
from trainer.runs import Run, Status


class PromotionControls:
    def __init__(self, page: Page) -> None:
        self.page = page
        with gr.Row(elem_classes="ends"):
            self.row = gr.Dropdown([], label=page.t("bench.row_to_put_live"), filterable=False, scale=3, min_width=280)
            self._button = gr.Button(page.t("bench.what_would_change"))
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
        change = jobs.promotion(page.gallery, run_id, number, by)
        has_starter = starter_of(change.row.backbone) is not None
        markup = page.render("promotion", change=change, has_starter=has_starter, cats_for_match=CATS_WITHOUT_STARTER)
        return Question(markup, page.t("bench.put_row_live"), [run_id, number, change.live.id])

    def _put_live(self, by: Person, run_id: int, number: int, shown_live: int) -> Done:
        jobs.put_row_live(self.page.gallery, run_id, number, by, shown_live)
        return Done(self.page.t("notice.started"), {self.row: None})
