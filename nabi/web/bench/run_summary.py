"""What came of a run that has ended, and what can be done about it."""

from typing import Any

import gradio as gr

from gallery.store.roles import Person
from nabi.run_words import after_tuning
from nabi.web.bench.page import Done, Page, Question, Updates, kept_in_browser
from nabi.web.bench.wording import headline
from reid_core.errors import NabiError
from reid_core.matching.calibration import CATS_WITHOUT_STARTER
from reid_core.matching.starter import starter_of
from reid_core.networks.backbones import Backbone
from trainer.experiment import Experiment
from trainer.jobs import background
from trainer.jobs.effects import effect_of
from trainer.orders import Retrain, Tune
from trainer.recipe import WHITENING
from trainer.recommending import conclusion, recommendation
from trainer.runs import Run, Status


class RunSummary:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.run_id = kept_in_browser()
        with gr.Column(visible=False) as self._panel:
            self._sentence = gr.HTML(padding=False)
            with gr.Row():
                self.report = gr.Button(page.t("See the report"), visible=False)
                self._again = gr.Button(visible=False)
                self._override = gr.Button(visible=False)
                self._next = gr.Button(visible=False, variant="primary")
        self.outputs = [self.run_id, self._panel, self._sentence, self.report, self._again, self._override, self._next]
        page.action(self._again, lambda by, run_id: self._repeat(by, run_id, force=False), [self.run_id])
        page.action(self._override, lambda by, run_id: self._repeat(by, run_id, force=True), [self.run_id])
        page.action(self._next, self._go_on, [self.run_id], then=self._switch)

    def of(self, run: Run | None, *, offers_report: bool = True) -> Updates:
        page, t = self.page, self.page.t
        if run is None or run.status == Status.RUNNING:
            return {self._panel: gr.update(visible=False)}
        result = run.result
        sentences = page.render(
            "outcome",
            run=run,
            conclusion=conclusion(run),
            headline=headline(page, run),
            afterwards=after_tuning(t, run),
            effect=effect_of(run, page.gallery.models).effect,
        )
        is_estimate = isinstance(run.order, Tune) and run.order.only_estimate and run.status == Status.DONE
        again = t("Start training") if is_estimate else t("Run it again")
        return {
            self.run_id: str(run.id),
            self._panel: gr.update(visible=True),
            self._sentence: sentences,
            self.report: gr.update(visible=offers_report and bool(result.standings or result.report or result.rows)),
            self._again: gr.update(visible=is_estimate or run.status != Status.DONE, value=again),
            self._override: _labelled(_loser(run) and t("Put {name} live anyway", name=_loser(run))),
            self._next: _labelled(self._next_step(run)),
        }

    def _next_step(self, run: Run) -> str:
        if after_tuning(self.page.t, run):
            return self.page.t("Compare it with the live model")
        better = self._better_backbone(run)
        return self.page.t("Switch to {name}", name=better.name) if better else ""

    def _better_backbone(self, run: Run) -> Backbone | None:
        """Only while the backbone that it beat is the live one."""
        advice, beaten = recommendation(run), run.result.baseline
        is_current = beaten and beaten.backbone == self.page.gallery.models.live().backbone
        return advice.row.backbone if advice and advice.is_switch and is_current else None

    def _go_on(self, by: Person, run_id: str) -> Done | Question:
        run = self.page.runs.get(int(run_id))
        if isinstance(run.order, Tune):
            background.experiment(self.page.gallery, Experiment.of_backbones([run.order.folder]), by)
            return Done(self.page.t("The run has started."))
        return licence_question(self.page, self._recommended(run_id), [run_id], is_forced=False)

    def _switch(self, by: Person, run_id: str) -> Done:
        """By a retrain, so that automatic runs go on as before."""
        background.retrain(self.page.gallery, WHITENING, by, backbone=self._recommended(run_id))
        return Done(self.page.t("The run has started."))

    def _recommended(self, run_id: str) -> Backbone:
        better = self._better_backbone(self.page.runs.get(int(run_id)))
        if better is None:
            raise NabiError("The live backbone has changed since; compare again.")
        return better

    def _repeat(self, by: Person, run_id: str, *, force: bool) -> Done:
        background.again(self.page.gallery, int(run_id), by, force=force)
        return Done(self.page.t("The run has started."))


def licence_question(page: Page, backbone: Backbone, values: list[Any], *, is_forced: bool) -> Question:
    markup = page.render(
        "licence",
        backbone=backbone,
        has_starter=starter_of(backbone) is not None,
        cats_for_match=CATS_WITHOUT_STARTER,
        is_forced=is_forced,
    )
    return Question(markup, page.t("Switch to it"), values)


def _labelled(label: str) -> dict[str, Any]:
    """A button with no label is hidden."""
    return gr.update(visible=bool(label), value=label)


def _loser(run: Run) -> str:
    """What was asked for, if it was measured and something else won."""
    order, result = run.order, run.result
    if not (run.status == Status.DONE and isinstance(order, Retrain) and not order.repeat and result.report):
        return ""
    if result.backbone and result.switch_lost:
        return f"{order.recipe.name} · {result.backbone.name}"
    return "" if result.winner == order.recipe.name else order.recipe.name
