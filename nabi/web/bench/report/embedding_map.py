"""The embedding map, before and after training, and the photos behind its points."""

from collections.abc import Sequence
from typing import Any

import gradio as gr
import pandas as pd
from gradio.blocks import Block
from pydantic import TypeAdapter

from gallery.gallery import Gallery
from nabi.texts import Texts
from nabi.web.bench.charts import NARROWEST, colour_of, plot_title, redraw_for_new_series
from nabi.web.bench.page import kept_in_browser
from nabi.web.bench.report.mistakes import CatsToday
from nabi.web.rendering import render
from trainer.evaluation.results import Point, Report

HEIGHT = 400
LIMITS = (-0.05, 1.05)  # so that no point is cut by an edge
POINTS = TypeAdapter(list[Point])


class EmbeddingMap:
    def __init__(self, t: Texts, gallery: Gallery) -> None:
        self.t = t
        self.gallery = gallery
        hint = t(
            "The most photographed cats. Point at a dot for its cat. "
            "To see photos, drag across a map or choose a cat below."
        )
        gr.Markdown(f"### {t('Embedding map')}\n{hint}")
        with gr.Row():
            self._before = self._plot("map-before", t("Embeddings before training"))
            self._after = self._plot("map-after", t("Embeddings after training"))
        self._legend = gr.HTML(elem_id="map-legend", padding=False)
        self._cat = gr.Dropdown([], label=t("Show the photos of"), filterable=False, interactive=True)
        self._photos = gr.HTML(elem_id="map-photos", padding=False)
        # The browser holds the points, so the server keeps nothing about a tab.
        self._points = {plot: kept_in_browser() for plot in (self._before, self._after)}
        for plot, points in self._points.items():
            redraw_for_new_series(plot)
            plot.select(self._photos_in_strip, points, [self._photos, self._cat], show_progress="hidden")
        inputs = [self._points[self._after], self._cat]
        self._cat.input(self._photos_of_cat, inputs, self._photos, show_progress="hidden", preprocess=False)
        self.outputs: list[Block] = [self._legend, self._cat, self._photos, *self._points, *self._points.values()]

    def values(self, report: Report) -> dict[Block, Any]:
        t = self.t
        today = CatsToday(t, self.gallery, [point.cat for point in report.map_before + report.map_after], [])
        cats = list(dict.fromkeys(today.cat(point.cat) for point in report.map_after))
        colours = {f"#{cat.id}": colour_of(place) for place, cat in enumerate(cats)}
        updates: dict[Block, Any] = {
            self._legend: render(t, "bench/map_legend", cats=cats, colours=colours),
            self._cat: gr.update(choices=[(cat.label, cat.id) for cat in cats], value=None),
            self._photos: "",
        }
        for plot, points in ((self._before, report.map_before), (self._after, report.map_after)):
            updates[plot] = gr.update(value=self._frame(points, today), color_map=colours)
            updates[self._points[plot]] = POINTS.dump_json(points).decode()
        return updates

    def _plot(self, name: str, title: str) -> gr.ScatterPlot:
        with gr.Column(min_width=NARROWEST, elem_classes="chart"):
            plot_title(title)
            return gr.ScatterPlot(
                x="x",
                y="y",
                color=self.t("Cat number"),
                x_title="t-SNE 1",
                y_title="t-SNE 2",
                x_lim=list(LIMITS),
                y_lim=list(LIMITS),
                colors_in_legend=[],
                tooltip="all",
                height=HEIGHT,
                elem_id=name,
                buttons=["fullscreen"],
            )

    def _frame(self, points: Sequence[Point], today: CatsToday) -> pd.DataFrame:
        t = self.t
        cats = [today.cat(point.cat) for point in points]
        return pd.DataFrame(
            {
                "x": [point.x for point in points],
                "y": [point.y for point in points],
                t("Cat number"): [f"#{cat.id}" for cat in cats],
                t("Cat"): [cat.label for cat in cats],
                t("Photo"): [f"#{point.sighting}" for point in points],
            }
        )

    def _photos_in_strip(self, points: str, chosen: gr.SelectData) -> tuple[str, None]:
        """Gradio selects along the x axis only. The photos are listed from the top of the strip down."""
        left, right = sorted(chosen.index)
        inside = [point for point in POINTS.validate_json(points) if left <= point.x <= right]
        return self._rendered(sorted(inside, key=lambda point: -point.y)), None

    def _photos_of_cat(self, points: str, cat_id: int | None) -> str:
        on_map = POINTS.validate_json(points)
        today = CatsToday(self.t, self.gallery, [point.cat for point in on_map], [])
        return self._rendered([point for point in on_map if today.cat(point.cat).id == cat_id])

    def _rendered(self, points: Sequence[Point]) -> str:
        today = CatsToday(self.t, self.gallery, [point.cat for point in points], [point.sighting for point in points])
        photos = [(point, today.photo(point.sighting, point.cat)) for point in points]
        return render(self.t, "bench/map_photos", photos=photos)
