"""The first tab: Retrain and Look for a better model, with the researcher's options folded away."""

from typing import Any

import gradio as gr

from gallery.store.roles import Person
from nabi.model_status import model_status
from nabi.web.bench.page import Done, Page, Question, Updates
from nabi.web.bench.progress import Progress
from nabi.web.bench.run_summary import RunSummary
from nabi.web.bench.tabs.recipe_controls import RecipeControls
from trainer.experiment import Experiment, candidates_beside
from trainer.jobs import background


def add_retraining(page: Page, progress: Progress) -> RunSummary:
    t, gallery = page.t, page.gallery
    gr.Markdown(
        t(
            "Retraining teaches Nabi the photos that your group has named. "
            "Volunteers can go on meanwhile, and you can go back to an earlier model."
        )
    )
    with gr.Row():
        retrain_button = progress.start_button(t("Retrain"))
        better_button = progress.start_button(t("Look for a better model"), is_primary=False)
    outcome = RunSummary(page)
    live = gr.HTML(padding=False)
    with gr.Accordion(t("Advanced"), open=False):
        controls = RecipeControls(t)
        force = gr.Checkbox(label=t("Go live even without winning the comparison"))

    def draw() -> Updates:
        model = gallery.models.live()
        status = model_status(t, model, gallery.settings.rule)
        sentences = page.render("live_model", live=model, held=gallery.models.is_held(), status=status)
        return {live: sentences} | outcome.of(page.runs.latest())

    def retrain(by: Person, is_forced: bool, *options: Any) -> Done:
        background.retrain(gallery, controls.recipe(options), by, force=is_forced)
        return Done(t("The run has started."))

    def name_downloads(by: Person) -> Question:
        candidates = candidates_beside(gallery.models.live().backbone)
        return Question(page.render("candidates", candidates=candidates), t("Download and compare"), [])

    def look(by: Person) -> Done:
        background.experiment(gallery, Experiment.for_a_better_model(gallery.models.live().backbone), by)
        return Done(t("The run has started."))

    page.view(draw, [live, *outcome.outputs])
    page.action(retrain_button, retrain, [force, *controls.inputs])
    page.action(better_button, name_downloads, then=look)
    return outcome
