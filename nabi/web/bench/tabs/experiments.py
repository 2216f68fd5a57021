"""The form that starts an experiment, with a researcher's own split."""

import base64
import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from gallery.store.error_messages import explain
from gallery.store.roles import Person
from nabi.run_words import describe_split
from nabi.web.bench.page import Done, Page, Updates, kept_in_browser
from nabi.web.bench.progress import Progress
from nabi.web.bench.tabs.backbones import backbone_list
from nabi.web.bench.tabs.experiment_rows import ExperimentRows
from nabi.web.bench.tabs.recipe_controls import ListControls
from trainer.experiment import Experiment, OwnSplit
from trainer.jobs import background
from trainer.split_tables import read_split

SHOWN_OPTIONS = ("loss", "head", "miner", "seed")
CHOOSE_FILE = Path(__file__).with_name("choose_file.js")


def add_experiments(page: Page, progress: Progress) -> ExperimentRows:
    t = page.t
    gr.Markdown(
        t(
            "Every combination is measured on one split, and gets a row. Nothing goes live. "
            "Tick several choices, or type several numbers, such as 0, 1, 2."
        )
    )
    backbones = backbone_list(page, t("Backbones to try"), with_live=True)
    controls = ListControls(t, SHOWN_OPTIONS, t("More options"))
    split = SplitControls(page)
    all_queries = gr.Checkbox(label=t("Ask about every photo, not a sample"), container=False)
    button = progress.start_button(t("Run the experiment"))

    def start(by: Person, names: Any, split_file: str, asks_all: bool, *values: Any) -> Done:
        plan = Experiment(lists=controls.lists(values), backbones=names, all_queries=asks_all)
        background.experiment(page.gallery, replace(plan, split=split.read(split_file)), by)
        return Done(t("The run has started."))

    page.action(button, start, [backbones, split.file, all_queries, *controls.inputs])
    return ExperimentRows(page, compares_backbones=False)


class SplitControls:
    def __init__(self, page: Page) -> None:
        self.page = page
        t = page.t
        self.file = kept_in_browser()
        with gr.Accordion(t("Your own split"), open=False):
            gr.Markdown(
                t(
                    "A CSV file or a workbook with the columns “file” and “split”. "
                    "Take the table of an export under Data, and add train, validation, gallery or query to its lines."
                )
            )
            with gr.Row():
                choose = gr.Button(t("Upload a split"))
                self._drop = gr.Button(t("Use Nabi's folds"), interactive=False)
        # Outside the accordion, so that a split in use cannot be folded out of sight.
        self._summary = gr.HTML(padding=False)
        choose.click(None, self.file, self.file, js=CHOOSE_FILE.read_text("utf-8"), trigger_mode="multiple")
        page.view(lambda: {self.file: ""}, [self.file], on=[self._drop.click])
        page.view(self._describe, [self._summary, self._drop], [self.file], on=[self.file.change])

    def read(self, file: str) -> OwnSplit | None:
        if not file:
            return None
        sent = json.loads(file)
        with TemporaryDirectory() as folder:
            path = Path(folder, Path(sent["name"]).name)
            path.write_bytes(base64.b64decode(sent["base64"]))
            # Without originals, no line of the table can make the server open a file.
            return read_split(self.page.gallery, path, originals=False)

    def _describe(self, file: str) -> Updates:
        t = self.page.t
        try:
            split = self.read(file)
            sentences = describe_split(t, split) if split else []
            tone = "warn" if split and split.remarks else "good"
        except Exception as error:
            sentences, tone = [t.say(explain(error))], "bad"
        summary = self.page.render("sentences", sentences=sentences, tone=tone)
        return {self._summary: summary, self._drop: gr.update(interactive=bool(file))}
