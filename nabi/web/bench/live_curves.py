"""The curves of the recipe that is being trained now."""

from collections.abc import Mapping, Sequence

import gradio as gr

from nabi.web.bench.charts import Axis, Line, LineChart, colour_of
from nabi.web.bench.page import Updates
from nabi.web.bench.report_curves import PERCENT, WHOLE
from nabi.web.texts import Texts
from trainer.results import Curves

MOST_POINTS = 300  # they are sent each second, and a run may have 100,000 steps


class LiveCurves:
    def __init__(self, t: Texts) -> None:
        self.t = t
        step = Axis(t("insight.step"), WHOLE)
        with gr.Row():
            self._loss = LineChart(t, "live-loss", t("chart.loss"), step, Axis(t("option.loss")))
            self._triplets = LineChart(t, "live-triplets", t("chart.triplets"), step, Axis(t("insight.triplets")))
            self._rank1 = LineChart(t, "live-rank1", t("chart.accuracy"), step, Axis("Rank-1", PERCENT))
        self.outputs = self._loss.outputs + self._triplets.outputs + self._rank1.outputs

    def values(self, curves: Curves | None) -> Updates:
        t, curves = self.t, curves or Curves()
        every_step = range(1, len(curves.loss) + 1)
        loss = _lines(every_step, {t("option.loss"): curves.loss})
        triplets = _lines(every_step, {t("insight.triplets"): curves.triplets}) if any(curves.triplets) else []
        rank1 = _lines(curves.steps, {t("chart.held_out"): curves.held_out, t("chart.train"): curves.train})
        return self._loss.showing(loss) | self._triplets.showing(triplets) | self._rank1.showing(rank1)


def _lines(steps: Sequence[int], series: Mapping[str, Sequence[float]]) -> list[Line]:
    stride = 1 + len(steps) // MOST_POINTS
    return [
        Line(label, colour_of(place), steps[::stride], values[::stride])
        for place, (label, values) in enumerate(series.items())
        if values
    ]
