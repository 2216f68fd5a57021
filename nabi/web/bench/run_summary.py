"""What came of a run that has ended, and what can be done about it."""

import gradio as gr

from gallery.store.roles import Person
from nabi.web.bench.page import Done, Page, Updates, kept_in_browser
from nabi.web.bench.wording import headline
from trainer.jobs import background
from trainer.jobs.effects import effect_of
from trainer.runs import Kind, Run, Status


class RunSummary:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.run_id = kept_in_browser()
        with gr.Column(visible=False) as self._panel:
            self._sentence = gr.HTML(padding=False)
            with gr.Row():
                self.report = gr.Button(page.t("See the report"), visible=False)
                self._again = gr.Button(page.t("Run it again"), visible=False)
                self._override = gr.Button(visible=False)
        self.outputs = [self.run_id, self._panel, self._sentence, self.report, self._again, self._override]
        page.action(self._again, lambda by, run_id: self._repeat(by, run_id, force=False), [self.run_id])
        page.action(self._override, lambda by, run_id: self._repeat(by, run_id, force=True), [self.run_id])

    def of(self, run: Run | None, *, offers_report: bool = True) -> Updates:
        page = self.page
        if run is None or run.status == Status.RUNNING:
            return {self._panel: gr.update(visible=False)}
        result = run.result
        effect = effect_of(run, page.gallery.models).effect
        override = page.t("Put {name} live anyway", name=_asked_for(run))
        return {
            self.run_id: str(run.id),
            self._panel: gr.update(visible=True),
            self._sentence: page.render("outcome", run=run, headline=headline(page, run), effect=effect),
            self.report: gr.update(visible=offers_report and bool(result.standings or result.report or result.rows)),
            self._again: gr.update(visible=run.status != Status.DONE),
            self._override: gr.update(visible=_has_lost(run), value=override),
        }

    def _repeat(self, by: Person, run_id: str, *, force: bool) -> Done:
        background.again(self.page.gallery, int(run_id), by, force=force)
        return Done(self.page.t("The run has started."))


def _has_lost(run: Run) -> bool:
    """Whether the recipe that was asked for was measured, and another won."""
    order, result = run.order, run.result
    was_measured = run.status == Status.DONE and order.kind == Kind.TRAIN and not order.repeat and bool(result.report)
    return was_measured and (result.switch_lost or result.winner != order.recipe.name)


def _asked_for(run: Run) -> str:
    name, backbone = run.order.recipe.name, run.result.backbone
    return f"{name} · {backbone.name}" if backbone and run.result.switch_lost else name
