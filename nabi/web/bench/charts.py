"""Gradio's plots, each with a legend that wraps. The plots' own legends run off a phone's screen."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
import pandas as pd
from gradio.blocks import Block
from gradio.components.native_plot import NativePlot

from nabi.texts import Texts
from nabi.web.rendering import render

# Tableau 10, whose colours show on light and on dark.
COLOURS = ("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#76b7b2", "#edc948", "#9c755f", "#ff9da7", "#bab0ac")
GUIDE_COLOUR = "#888888"  # for a line that is no measurement
HEIGHT = 320
NARROWEST = 320


def colour_of(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def showing_plots(is_shown: bool, *classes: str) -> dict[str, Any]:
    """The update for a column with plots in it. It hides by a style, since a plot that is removed raises an error."""
    if is_shown:
        return gr.update(visible=True, elem_classes=list(classes))
    return gr.update(elem_classes=[*classes, "unseen"])


def plot_title(title: str) -> None:
    """A plot's own label would push its x axis out of sight."""
    gr.Markdown(f"#### {title}")


def redraw_for_new_series(plot: NativePlot) -> None:
    """Gradio fixes a plot's series when its options change, which is just before its new data arrive.

    So once they have, the browser changes one more option: the title of the legend, which is not shown.
    """
    script = """(plot) => {
        const series = plot?.data.map((point) => point[plot.columns.indexOf(%s)]);
        return { __type__: "update", color_title: [...new Set(series)].join() };
    }"""
    plot.change(None, plot, plot, js=script % json.dumps(plot.color), trigger_mode="always_last")


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: str | None = None  # a d3 format
    limits: list[float | None] | None = None


@dataclass(frozen=True)
class Line:
    label: str
    colour: str
    x: Sequence[float]
    y: Sequence[float]
    notes: Mapping[str, Sequence[object]] = field(default_factory=dict)  # more to show on hover, by its title


class LineChart:
    """Hidden while it has no lines."""

    def __init__(self, t: Texts, name: str, title: str, x: Axis, y: Axis, note: str = "") -> None:
        self.t = t
        self._note = note
        self._series = t("Line", context="plot")
        with gr.Column(visible=False, min_width=NARROWEST, elem_classes="chart") as self._frame:
            plot_title(title)
            self._plot = gr.LinePlot(
                x="x",
                y="y",
                color=self._series,
                x_title=x.title,
                y_title=y.title,
                x_axis_format=x.ticks,
                y_axis_format=y.ticks,
                x_lim=x.limits,
                y_lim=y.limits or [None, None],
                colors_in_legend=[],
                tooltip="all",
                height=HEIGHT,
                elem_id=name,
                buttons=["fullscreen"],
            )
            self._legend = gr.HTML(elem_id=f"{name}-legend", padding=False)
        redraw_for_new_series(self._plot)
        self.outputs: list[Block] = [self._frame, self._plot, self._legend]

    def showing(self, lines: Sequence[Line]) -> dict[Block, Any]:
        if not lines:
            return {self._frame: showing_plots(False, "chart")}
        points = pd.concat(
            [pd.DataFrame({"x": line.x, "y": line.y, self._series: line.label, **line.notes}) for line in lines]
        )
        return {
            self._frame: showing_plots(True, "chart"),
            self._plot: gr.update(value=points.fillna("–"), color_map={line.label: line.colour for line in lines}),
            self._legend: render(self.t, "bench/legend", lines=lines, note=self._note),
        }
