"""A report's tables: its figures beside other reports', the recipes that were compared, and its verdicts."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import gradio as gr
from gradio.blocks import Block

from nabi.labels import REPORT_FIGURES
from nabi.texts import Texts
from nabi.web.bench.report.shown import Shown, in_words, interval
from trainer.evaluation.results import QUOTED_FALSE_ACCEPT_RATES, RANKING_FIGURES, Report, Standing, VerdictRates

# A phone scrolls sideways, and does not squeeze the columns.
FIRST_COLUMN_WIDTH = "150px"
COLUMN_WIDTH = "200px"


class FigureTable:
    """Plain text in every cell. It is hidden while it has no rows."""

    def __init__(self, label: str, name: str) -> None:
        self.frame = gr.Dataframe(
            label=label,
            elem_id=name,
            elem_classes="figures",
            datatype="str",
            interactive=False,
            wrap=True,
            max_height=900,
            visible=False,
        )

    def showing(self, headers: list[str], rows: list[list[str]]) -> dict[Block, Any]:
        widths = [FIRST_COLUMN_WIDTH] + [COLUMN_WIDTH] * (len(headers) - 1)
        value = {"headers": headers, "data": rows}
        return {self.frame: gr.update(value=value, column_widths=widths, visible=bool(rows))}


class ComparedFigures:
    def __init__(self, t: Texts) -> None:
        self.t = t
        hint = t(
            "No photo is matched with its own visit. "
            "Each figure has its 95% interval, resampled by cat, and the queries and cats that it rests on."
        )
        gr.Markdown(f"## {t('On cats that the head never saw')}\n{hint}")
        self._figures = FigureTable(t("Figures"), "figures")
        self._standings = FigureTable(t("The recipes that were compared"), "standings")
        self.outputs: list[Block] = [self._figures.frame, self._standings.frame]

    def values(self, shown: Sequence[Shown]) -> dict[Block, Any]:
        t = self.t
        reports = {one.label: one.report for one in shown if one.report}
        standings = [self._standing(one.label, standing) for one in shown for standing in one.standings]
        return {
            **self._figures.showing([t("Figure"), *reports], self._rows(list(reports.values()))),
            **self._standings.showing(
                [t("Recipe"), "Rank-1", "Rank-5", t("Reciprocal rank, against whitening"), t("Run")], standings
            ),
        }

    def _rows(self, reports: list[Report]) -> list[list[str]]:
        t = self.t
        if not reports:
            return []
        rows = [[t("Recipe"), *(t.recipe(report.recipe) for report in reports)]]
        for name in RANKING_FIGURES:
            figures = [getattr(report, name) for report in reports]
            if any(figures):
                rows.append([t(REPORT_FIGURES[name]), *(in_words(t, figure) for figure in figures)])
        for rate in QUOTED_FALSE_ACCEPT_RATES:
            rows.append(
                [f"TAR @ FAR {100 * rate:g}%", *(in_words(t, report.true_accepts.get(rate)) for report in reports)]
            )
        sizes = [
            t(
                "{cats} cats, {sightings} photos, {queries} queries",
                cats=one.cats,
                sightings=one.sightings,
                queries=one.queries,
            )
            for one in reports
        ]
        return [*rows, [t("Gallery"), *sizes]]

    def _standing(self, label: str, standing: Standing) -> list[str]:
        t, gain = self.t, standing.gain
        gained = f"{gain.value:+.3f} ({gain.low:+.3f} … {gain.high:+.3f})"
        return [t.recipe(standing.name), in_words(t, standing.rank1), in_words(t, standing.rank5), gained, label]


class OwnFigures:
    def __init__(self, t: Texts) -> None:
        self.t = t
        gr.Markdown(f"### {t('Verdicts')}")
        self._verdicts = FigureTable(
            t("Verdicts, by the way of asking. Here the cats are ranked as a volunteer sees them, by probability."),
            "verdicts",
        )
        self._chances = FigureTable(t("Stated chance against how often it was right"), "chances")
        self.outputs: list[Block] = [self._verdicts.frame, self._chances.frame]

    def values(self, report: Report) -> dict[Block, Any]:
        t = self.t
        verdicts = [
            [
                t(REPORT_FIGURES[rate.name]),
                *(in_words(t, getattr(rates, rate.name)) for rates in report.verdicts.values()),
            ]
            for rate in fields(VerdictRates)
        ]
        chances = [
            [
                f"{one.stated:.1%} ({100 * one.low:.0f}–{one.high:.0%})",
                f"{one.right.value:.1%} ({interval(one.right)})",
                f"{one.right.queries} ({t('{n} cat', '{n} cats', n=one.right.cats)})",
            ]
            for one in report.reliability
        ]
        modes = [t.label(mode) for mode in report.verdicts]
        return {
            **self._verdicts.showing([t("Figure"), *modes], verdicts),
            **self._chances.showing([t("Stated chance"), t("Was right"), t("Answers")], chances),
        }
