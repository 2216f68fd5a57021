"""A report's mistakes as pairs of photos, and what has since become of the cats and photos that it names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import gradio as gr
from gradio.blocks import Block

from gallery.gallery import Gallery
from nabi.texts import Texts
from nabi.web.rendering import address, render
from trainer.evaluation.results import Report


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
        return {self._pairs: render(self.t, "bench/mistakes", report=report, today=today)}


@dataclass(frozen=True)
class CatLink:
    id: int  # of the cat that it was merged into, if it was
    label: str
    link: str | None  # None once it is deleted


@dataclass(frozen=True)
class CatPhoto:
    cat: CatLink  # as the report had it
    picture: str | None  # None once the sighting is removed
    is_renamed: bool  # a person has since said that it does not show that cat


class CatsToday:
    def __init__(self, t: Texts, gallery: Gallery, cat_ids: Iterable[int], sighting_ids: Iterable[int]) -> None:
        self.t = t
        self._survivors = {cat_id: gallery.cats.survivor(cat_id) for cat_id in set(cat_ids)}
        self._cats = gallery.cats.by_id(filter(None, self._survivors.values()))
        self._sightings = {one.id: one for one in gallery.sightings.existing(list(sighting_ids))}

    def cat(self, cat_id: int) -> CatLink:
        cat = self._cats.get(self._survivors[cat_id] or cat_id)
        if cat is None:
            return CatLink(cat_id, self.t("Deleted cat #{id}", id=cat_id), None)
        return CatLink(cat.id, cat.label, "/" + address("cat", id=cat.id))

    def photo(self, sighting_id: int, cat_id: int) -> CatPhoto:
        cat = self.cat(cat_id)
        sighting = self._sightings.get(sighting_id)
        if sighting is None:
            return CatPhoto(cat, None, is_renamed=False)
        return CatPhoto(cat, f"/picture/{sighting.id}/thumbnail", is_renamed=sighting.cat_id != cat.id)
