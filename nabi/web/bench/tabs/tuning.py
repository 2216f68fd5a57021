"""Training a backbone: its form, its estimate, and what came of it."""

import re
from pathlib import Path
from typing import Any

import gradio as gr

from gallery.store.roles import Person
from nabi.web.bench.page import Done, Page, Updates
from nabi.web.bench.progress import Progress
from nabi.web.bench.run_summary import RunSummary
from nabi.web.bench.tabs.backbones import listed_backbones
from nabi.web.bench.tabs.experiments import SplitControls
from nabi.web.bench.tabs.recipe_controls import RecipeControls
from reid_core.errors import NabiError
from trainer.experiment import LIVE_BACKBONE
from trainer.jobs import background
from trainer.orders import Tune
from trainer.runs import Run
from trainer.tuning.plan import RECIPE_OPTIONS, USUAL_RECIPE, Tuning

FOLDER = "backbones"  # in the data folder
FOLDER_NAME = re.compile(r"\w[\w-]{0,59}")


def add_tuning(page: Page, progress: Progress) -> RunSummary:
    t, usual = page.t, Tuning()
    gr.Markdown(
        t(
            "Train the backbone itself on your cats. This can take hours with no GPU, so Nabi gives an estimate first. "
            "A training that was stopped goes on where it was. Nothing goes live."
        )
    )
    with gr.Row(elem_classes="options"):
        form = [
            gr.Textbox("tuned", label=t("Name of the new backbone"), max_lines=1),
            gr.Dropdown(
                [(t("the live backbone"), LIVE_BACKBONE), *listed_backbones()],
                value=LIVE_BACKBONE,
                label=t("Backbone to start from"),
                allow_custom_value=True,
            ),
            gr.Textbox(str(usual.blocks), label=t("Last blocks to train, or all"), max_lines=1),
            gr.Number(usual.epochs, label=t("Most epochs")),
            gr.Number(usual.patience, label=t("Epochs to wait for a gain")),
        ]
    with gr.Accordion(t("Loss and learning rate"), open=False):
        controls = RecipeControls(t, USUAL_RECIPE, RECIPE_OPTIONS)
    split = SplitControls(page)
    button = progress.start_button(t("Estimate the time"))
    outcome = RunSummary(page)

    def estimate(
        by: Person, split_file: str, name: str, base: str, blocks: str, epochs: int, patience: int, *options: Any
    ) -> Done:
        if not FOLDER_NAME.fullmatch(name.strip()):
            raise NabiError("Name the backbone with up to 60 letters, digits and hyphens.")
        order = Tune(
            folder=str(page.gallery.folder.resolve() / FOLDER / name.strip()),
            tuning=Tuning.of(blocks=blocks, epochs=epochs, patience=patience, recipe=controls.recipe(options)),
            backbone=base or LIVE_BACKBONE,
            split=split.read(split_file),
            only_estimate=True,
            person_id=by.id,
        )
        background.start(page.gallery, order)
        return Done(t("The run has started."))

    def draw() -> Updates:
        return outcome.of(next(iter(page.runs.where(_is_of_a_tuning, 1)), None))

    page.view(draw, outcome.outputs)
    page.action(button, estimate, [split.file, *form, *controls.inputs])
    return outcome


def _is_of_a_tuning(run: Run) -> bool:
    """A tuning, or the comparison that followed it."""
    compared = run.experiment.backbones if run.experiment and run.experiment.recommends else ()
    return isinstance(run.order, Tune) or any(Path(choice).parent.name == FOLDER for choice in compared)
