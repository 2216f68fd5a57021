"""The form that starts an experiment."""

from typing import Any

import gradio as gr

from gallery.store.roles import Person
from nabi.web.bench.backbones import backbone_list
from nabi.web.bench.experiment_rows import ExperimentRows
from nabi.web.bench.own_split import SplitControls
from nabi.web.bench.page import Done, Page
from nabi.web.bench.progress import Progress
from nabi.web.bench.recipe_controls import RecipeControls, option_choices
from trainer import jobs
from trainer.experiment import Experiment
from trainer.recipe import Recipe

LISTED_OPTIONS = {"losses": "loss", "heads": "head", "miners": "miner"}  # Experiment's lists, and Recipe's options


def add_experiments(page: Page, progress: Progress) -> ExperimentRows:
    t = page.t
    gr.Markdown(t("bench.experiment_hint"))
    with gr.Row():
        lists = [
            gr.CheckboxGroup(
                option_choices(t, option),
                value=[getattr(Recipe(), option).value],
                label=t(f"bench.{name}"),
                min_width=280,
            )
            for name, option in LISTED_OPTIONS.items()
        ]
    with gr.Row():
        backbones = backbone_list(page, t("bench.backbones"), with_live=True)
        seeds = gr.Textbox(str(Recipe().seed), label=t("bench.seeds"), info=t("bench.seeds_hint"), max_lines=1)
    with gr.Accordion(t("bench.other_options"), open=False):
        controls = RecipeControls(t, without=[*LISTED_OPTIONS.values(), "seed"])
    split = SplitControls(page)
    button = progress.start_button(t("bench.run_experiment"))

    def start(
        by: Person, losses: Any, heads: Any, miners: Any, names: Any, seed_list: str, split_file: str, *options: Any
    ) -> Done:
        experiment = Experiment(
            controls.recipe(options),
            losses=losses,
            heads=heads,
            miners=miners,
            backbones=names,
            seeds=tuple(Recipe.of(seed=word).seed for word in seed_list.replace(",", " ").split()),
            split=split.read(split_file),
        )
        jobs.experiment(page.gallery, experiment, by)
        return Done(t("notice.started"))

    page.action(button, start, [*lists, backbones, seeds, split.file, *controls.inputs])
    return ExperimentRows(page, compares_backbones=False)
