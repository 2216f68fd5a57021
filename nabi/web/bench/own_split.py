"""A researcher's own train, gallery and query split. The browser holds its file until the experiment starts."""

import base64
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr

from gallery.store.error_messages import explain
from nabi.web.bench.page import Page, Updates, kept_in_browser
from nabi.web.bench.wording import describe_split
from trainer.experiment import OwnSplit
from trainer.split_tables import read_split

CHOOSE_FILE = Path(__file__).with_name("choose_file.js")


class SplitControls:
    def __init__(self, page: Page) -> None:
        self.page = page
        t = page.t
        self.file = kept_in_browser()
        with gr.Accordion(t("bench.own_split"), open=False):
            gr.Markdown(t("bench.split_hint"))
            with gr.Row():
                choose = gr.Button(t("bench.choose_split"))
                self._drop = gr.Button(t("bench.drop_split"), interactive=False)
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
            sentences, tone = [t.error(explain(error))], "bad"
        summary = self.page.render("sentences", sentences=sentences, tone=tone)
        return {self._summary: summary, self._drop: gr.update(interactive=bool(file))}
