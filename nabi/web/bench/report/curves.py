"""A report's plots: those that overlay several reports, and one report's histograms."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import gradio as gr
from gradio.blocks import Block

from nabi.texts import Texts
from nabi.web.bench.charts import GUIDE_COLOUR, Axis, Line, LineChart, colour_of
from nabi.web.bench.report.shown import Shown, interval
from reid_core.matching.judge import USUAL_NEW_RATE
from trainer.evaluation.results import Histogram, Report

PERCENT = ".1~%"
WHOLE = ",~r"


class ComparedCurves:
    """A run or row has one colour in every plot."""

    def __init__(self, t: Texts) -> None:
        self.t = t
        step, rank1 = Axis(t("Step")), Axis("Rank-1", PERCENT)
        with gr.Row():
            self._roc = LineChart(
                t,
                "roc",
                t("ROC: true against false accepts (log scale)"),
                Axis(t("False accepts, log₁₀ (−2 is 1%)")),
                Axis(t("True accepts"), PERCENT, [None, 1]),
            )
            self._ranks = LineChart(
                t,
                "ranks",
                t("Right cat within the first N"),
                Axis("N", "~f"),
                Axis(t("Share of queries"), PERCENT, [None, 1]),
            )
        with gr.Row():
            self._loss = LineChart(
                t,
                "loss",
                t("Loss, by step"),
                step,
                Axis(t("Loss")),
                note=t("The first fold's training. Different losses have different scales."),
            )
            self._triplets = LineChart(
                t, "triplets", t("Mined triplets, by step"), step, Axis(t("Triplets"), WHOLE, [0, None])
            )
        with gr.Row():
            self._held_out = LineChart(t, "held-out", f"{t('Rank-1, by step')}: {t('Held-out cats')}", step, rank1)
            self._train = LineChart(t, "train", f"{t('Rank-1, by step')}: {t('Training cats')}", step, rank1)
        self._reliability = LineChart(
            t,
            "reliability",
            t("Stated chance against how often it was right"),
            Axis(t("Stated chance"), PERCENT, [0, 1]),
            Axis(t("Was right"), PERCENT, [0, 1]),
            note=t(
                "For the first cat of each held-out answer, with strangers weighed as {share:.0%} of the questions. "
                "Below the diagonal, Nabi was too sure. "
                "A judge that was adjusted on these same answers looks a little better here than it is.",
                share=USUAL_NEW_RATE,
            ),
        )
        charts = (self._roc, self._ranks, self._loss, self._triplets, self._held_out, self._train, self._reliability)
        self.outputs = [output for chart in charts for output in chart.outputs]

    def values(self, shown: Sequence[Shown]) -> dict[Block, Any]:
        roc, ranks, reliability, loss, triplets, held_out, train = [], [], [], [], [], [], []
        for place, one in enumerate(shown):
            label, colour, report, curves = one.label, colour_of(place), one.report, one.curves
            if report:
                roc.append(self._roc_line(label, colour, report))
                ranks.append(_numbered(label, colour, report.rank_curve))
            if report and report.reliability:
                reliability.append(self._reliability_line(label, colour, report))
            label = one.curves_label or label
            if curves and curves.loss:
                loss.append(_numbered(label, colour, curves.loss))
            if curves and any(curves.triplets):
                triplets.append(_numbered(label, colour, curves.triplets))
            if curves and curves.steps:
                held_out.append(Line(label, colour, curves.steps, curves.held_out))
            if curves and curves.train:
                train.append(Line(label, colour, curves.steps, curves.train))
        if reliability:
            reliability.append(Line(self.t("Right as often as stated"), GUIDE_COLOUR, [0, 1], [0, 1]))
        return {
            **self._roc.showing(roc),
            **self._ranks.showing(ranks),
            **self._loss.showing(loss),
            **self._triplets.showing(triplets),
            **self._held_out.showing(held_out),
            **self._train.showing(train),
            **self._reliability.showing(reliability),
        }

    def _roc_line(self, label: str, colour: str, report: Report) -> Line:
        """Gradio's plots have no logarithmic axis, so the logarithm is what is plotted."""
        logarithms = [round(math.log10(rate), 2) for rate, _ in report.roc]
        notes = {self.t("False accepts"): [f"{100 * rate:.3g}%" for rate, _ in report.roc]}
        return Line(label, colour, logarithms, [accepted for _, accepted in report.roc], notes)

    def _reliability_line(self, label: str, colour: str, report: Report) -> Line:
        bins = report.reliability
        notes = {
            self.t("Answers"): [str(one.right.queries) for one in bins],
            self.t("95% interval"): [interval(one.right) for one in bins],
        }
        return Line(label, colour, [one.stated for one in bins], [one.right.value for one in bins], notes)


def _numbered(label: str, colour: str, values: Sequence[float]) -> Line:
    return Line(label, colour, range(1, len(values) + 1), values)


class Histograms:
    def __init__(self, t: Texts) -> None:
        self.t = t
        answers = Axis(t("Answers"), WHOLE, [0, None])
        with gr.Row():
            self._scores = LineChart(
                t, "scores", t("Best cosine; no match lies left of the line"), Axis(t("Cosine")), answers
            )
            self._strengths = LineChart(
                t,
                "strengths",
                t("Support for the first cat, with the bar for “match”"),
                Axis(t("Support", context="plot")),
                answers,
                t(
                    "Support is a probability. "
                    "In runs from before Nabi gave probabilities, it is a score made from cosines."
                ),
            )
        self.outputs = self._scores.outputs + self._strengths.outputs

    def values(self, report: Report) -> dict[Block, Any]:
        # Where no judge decides, the report holds the cosines twice.
        strengths = [] if report.strengths == report.scores else self._lines(report.strengths)
        return self._scores.showing(self._lines(report.scores)) | self._strengths.showing(strengths)

    def _lines(self, counts: Histogram) -> list[Line]:
        """Outlines, since Gradio stacks bars, which would hide where the two overlap."""
        t = self.t
        middles = [round((low + high) / 2, 4) for low, high in pairwise(counts.edges)]
        lines = [
            Line(t("Known cats"), colour_of(0), middles, counts.known),
            Line(t("Strangers"), colour_of(1), middles, counts.strangers),
        ]
        if counts.threshold is not None:
            tallest = max(counts.known + counts.strangers)
            bar = round(counts.threshold, 4)
            lines.append(Line(t("Bar for “match”: {value:.2f}", value=bar), GUIDE_COLOUR, [bar, bar], [0, tallest]))
        return lines
