"""A report's mistakes, as pairs of photos. They are markup, because a Gallery's photos cannot be links."""

from typing import Any

import gradio as gr
from gradio.blocks import Block

from gallery.gallery import Gallery
from nabi.web.bench.cats_today import CatsToday
from nabi.web.texts import Texts
from trainer.results import Report


class MistakeViews:
    def __init__(self, t: Texts, gallery: Gallery) -> None:
        self.t = t
        self.gallery = gallery
        self._pairs = gr.HTML(elem_id="mistakes", padding=False)
        self.outputs: list[Block] = [self._pairs]

    def values(self, report: Report) -> dict[Block, Any]:
        mistakes = [confusion.worst for confusion in report.confusions] + report.false_matches
        cats = [cat for one in mistakes for cat in (one.cat, one.answer.cat)]
        sightings = [sighting for one in mistakes for sighting in (one.sighting, one.closest_sighting)]
        today = CatsToday(self.t, self.gallery, cats, sightings)
        return {self._pairs: self.t.render("bench/mistakes", report=report, today=today)}
