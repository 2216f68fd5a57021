"""The first tab: one Retrain button, with the researcher's options folded away."""

from typing import Any

import gradio as gr

from gallery.store.roles import Person
from nabi.model_status import model_status
from nabi.web.bench.page import Done, Page, Updates
from nabi.web.bench.progress import Progress
from nabi.web.bench.run_summary import RunSummary
from nabi.web.bench.tabs.recipe_controls import RecipeControls, option_label
from trainer.jobs import background
from trainer.recipe import SWEEP, parse_grid
from trainer.runs import Kind, Order


def add_retraining(page: Page, progress: Progress) -> RunSummary:
    t, gallery = page.t, page.gallery
    gr.Markdown(
        t(
            "Retraining teaches Nabi the photos that your group has named. "
            "Volunteers can go on meanwhile, and you can go back to an earlier model."
        )
    )
    retrain_button = progress.start_button(t("Retrain"))
    outcome = RunSummary(page)
    live = gr.HTML(padding=False)
    with gr.Accordion(t("Advanced"), open=False):
        controls = RecipeControls(t)
        force = gr.Checkbox(label=t("Go live even without winning the comparison"))
        gr.Markdown(f"### {t('Sweep', context='kind of run')}")
        with gr.Row():
            grid = [
                gr.Textbox(values, label=t("{option}: values to try", option=option_label(t, name)), max_lines=1)
                for name, values in SWEEP.items()
            ]
        sweep_button = progress.start_button(t("Try every combination"), is_primary=False)

    def draw() -> Updates:
        model = gallery.models.live()
        status = model_status(t, model, gallery.settings.rule)
        sentences = page.render("live_model", live=model, held=gallery.models.is_held(), status=status)
        return {live: sentences} | outcome.of(page.runs.latest())

    def retrain(by: Person, is_forced: bool, *options: Any) -> Done:
        background.retrain(gallery, controls.recipe(options), by, force=is_forced)
        return Done(t("The run has started."))

    def sweep(by: Person, *values: Any) -> Done:
        lists, options = values[: len(SWEEP)], values[len(SWEEP) :]
        parsed = parse_grid(dict(zip(SWEEP, lists, strict=True)))
        background.start(gallery, Order(Kind.SWEEP, controls.recipe(options), grid=parsed, person_id=by.id))
        return Done(t("The run has started."))

    page.view(draw, [live, *outcome.outputs])
    page.action(retrain_button, retrain, [force, *controls.inputs])
    page.action(sweep_button, sweep, [*grid, *controls.inputs])
    return outcome
