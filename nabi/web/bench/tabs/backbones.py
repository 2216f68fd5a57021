"""Comparing backbones on this gallery, and switching to one."""

import gradio as gr

from gallery.store.roles import Person
from nabi.labels import Text
from nabi.web.bench.page import Done, Page, Question, Updates
from nabi.web.bench.progress import Progress
from nabi.web.bench.run_summary import licence_question
from nabi.web.bench.tabs.experiment_rows import ExperimentRows
from reid_core.errors import NabiError
from reid_core.networks.backbones import DEFAULT, REGISTRY, is_superseded
from trainer.experiment import LIVE_BACKBONE, Experiment, chosen_backbone
from trainer.jobs import background
from trainer.recipe import Recipe

HOW_TO_NAME = Text(
    "Choose from the list, or type a timm name, a folder on the server, FILE.onnx:size=224:mean=0.5:std=0.5 "
    "or a join such as live+fast, and press Enter."
)


def backbone_list(page: Page, label: str, *, with_live: bool) -> gr.Dropdown:
    """Any number of Nabi's backbones, and of typed ones."""
    live = [LIVE_BACKBONE] if with_live else []
    return gr.Dropdown(
        [(page.t("the live backbone"), name) for name in live] + listed_backbones(),
        value=live,
        label=label,
        info=page.t(HOW_TO_NAME),
        multiselect=True,
        allow_custom_value=True,
        scale=3,
        min_width=280,
    )


def listed_backbones() -> list[tuple[str, str]]:
    return [(f"{name} ({backbone.licence})", name) for name, backbone in REGISTRY.items()]


def add_comparison(page: Page, progress: Progress) -> ExperimentRows:
    t = page.t
    hint = t("Each is measured beside the live one, with its licence and speed. Nothing goes live.")
    gr.Markdown(f"## {t('Find the best backbone for these cats')}\n{hint}")
    with gr.Row(elem_classes="ends"):
        chosen = backbone_list(page, t("Backbones to compare"), with_live=False)
        button = progress.start_button(t("Compare"))

    def compare(by: Person, names: list[str]) -> Done:
        background.experiment(page.gallery, Experiment.of_backbones(names), by)
        return Done(t("The run has started."))

    page.action(button, compare, [chosen])
    return ExperimentRows(page, compares_backbones=True)


def add_switch(page: Page, progress: Progress) -> None:
    t, gallery = page.t, page.gallery
    gr.Markdown(f"## {t('Switch the backbone')}")
    newer = gr.HTML(padding=False)
    with gr.Row(elem_classes="ends"):
        chosen = gr.Dropdown(
            listed_backbones(),
            value=None,
            label=t("Backbone to switch to"),
            info=t(HOW_TO_NAME),
            allow_custom_value=True,
            scale=3,
            min_width=280,
        )
        button = progress.start_button(t("Show its licence"), is_primary=False)
    force = gr.Checkbox(label=t("Switch even if it does no better than the live model"), container=False)

    def draw() -> Updates:
        live = gallery.models.live().backbone
        is_earlier = live.name == DEFAULT and is_superseded(live)
        return {
            newer: page.render(
                "sentences",
                sentences=[t("This gallery uses an earlier standard backbone. Choose “standard” to switch to today's.")]
                if is_earlier
                else [],
                tone="",
            )
        }

    def show_licence(by: Person, choice: str | None, is_forced: bool) -> Question:
        if not choice or not choice.strip():
            raise NabiError("Choose a backbone first.")
        backbone = REGISTRY.get(choice) or chosen_backbone(choice, gallery.models.live().backbone)
        return licence_question(page, backbone, [choice, is_forced], is_forced=is_forced)

    def switch(by: Person, choice: str, is_forced: bool) -> Done:
        background.retrain(gallery, Recipe(), by, force=is_forced, backbone=choice)
        return Done(t("The run has started."))

    page.view(draw, [newer])
    page.action(button, show_licence, [chosen, force], then=switch)
