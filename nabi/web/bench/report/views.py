"""Everything that the bench shows of reports, be they of runs or of an experiment's rows."""

from collections.abc import Sequence
from typing import Any

import gradio as gr
from gradio.blocks import Block

from gallery.gallery import Gallery
from nabi.texts import Texts
from nabi.web.bench.charts import showing_plots
from nabi.web.bench.report.curves import ComparedCurves, Histograms
from nabi.web.bench.report.embedding_map import EmbeddingMap
from nabi.web.bench.report.figures import ComparedFigures, OwnFigures
from nabi.web.bench.report.mistakes import MistakeViews
from nabi.web.bench.report.shown import Shown


class ReportViews:
    """Builds its components where it is called, inside a Blocks.

    Give an event `outputs`, and return `values(...)` from it. `detail` chooses the one report whose mistakes are shown,
    so it should be both an input and a trigger of that event.
    """

    def __init__(self, t: Texts, gallery: Gallery) -> None:
        with gr.Column(visible=False) as self._compared:
            self._figures = ComparedFigures(t)
            self._curves = ComparedCurves(t)
        with gr.Column(visible=False) as self._details:
            gr.Markdown(f"## {t('See the mistakes')}")
            self.detail = gr.Dropdown([], label=t("Mistakes, map and verdicts of"), filterable=False, interactive=True)
            self._parts = (MistakeViews(t, gallery), EmbeddingMap(t, gallery), OwnFigures(t), Histograms(t))
        self.outputs: list[Block] = [self._compared, self._details, self.detail]
        for part in (self._figures, self._curves, *self._parts):
            self.outputs += part.outputs

    def values(self, shown: Sequence[Shown], detail: str | None = None) -> dict[Block, Any]:
        """Labels must differ. `detail` is one of them; if it is not, the first that has a report is taken."""
        reported = {one.label: one for one in shown if one.report}
        updates: dict[Block, Any] = {
            self._compared: showing_plots(any(one.report or one.curves for one in shown)),
            self._details: showing_plots(bool(reported)),
        }
        updates |= self._figures.values(shown) | self._curves.values(shown)
        chosen = next((one for one in reported.values() if one.label == detail), next(iter(reported.values()), None))
        if chosen and chosen.report:
            updates[self.detail] = gr.update(choices=list(reported), value=chosen.label)
            for part in self._parts:
                updates |= part.values(chosen.report)
        return updates
