"""A photo set, sent visit by visit to an empty gallery, by a volunteer who always knows the cat."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from gallery.catalogue.visits.sightings import Sighting
from gallery.gallery import Gallery
from gallery.recognition.identification import Answer
from gallery.recognition.intake.uploading import SentPhoto
from gallery.store.roles import OPERATOR
from reid_core.images.box import Box
from reid_core.matching.judge import Judge
from reid_core.networks.backbones import Backbone
from reid_core.vision import Vision
from trainer.execution import run_now
from trainer.jobs import background
from trainer.runs import Status


@dataclass(frozen=True)
class Question:
    """One visit, and what the volunteer was told. Ids are those of the replayed gallery."""

    sightings: list[int]
    cat: int
    is_new: bool
    answer: Answer
    judge: Judge | None  # that gave the answer
    recipe: str  # the kind of head that gave it
    learnt_from: int  # the last sighting that the latest run saw; 0 before the first run
    recent_cats: frozenset[int]  # enrolled since that run
    cats: int  # in the gallery before the visit
    lay_unnamed: bool  # in the gallery from the start, so the head may have been fitted on it

    @property
    def shown(self) -> list[int]:
        return [candidate.cat.id for candidate in self.answer.candidates]


class RememberingVision(Vision):
    """Runs no network. It gives what the source gallery stored for the sighting that is being sent."""

    sending: Sighting

    def __init__(self, source: Gallery) -> None:
        super().__init__()
        self.source = source

    def load(self, backbone: Backbone) -> None:
        """There is no network to load."""

    def find(self, image: Image.Image) -> list[Box]:
        return self.sending.found

    def describe(self, backbone: Backbone, image: Image.Image, box: Box) -> np.ndarray:
        return self.source.features.ensure(self.sending.photo, box, backbone)


def visits_in_turn(source: Gallery, seed: int) -> list[list[Sighting]]:
    """By time. Visits with no time come first, in a shuffled order."""
    by_visit: dict[int, list[Sighting]] = {}
    for sighting in source.sightings.all():
        by_visit.setdefault(sighting.visit_id, []).append(sighting)
    visits = list(by_visit.values())
    shuffled = [visits[place] for place in np.random.default_rng(seed).permutation(len(visits))]
    return sorted(shuffled, key=lambda visit: visit[0].taken_at or "")


class Replay:
    def __init__(self, source: Gallery, folder: Path) -> None:
        self.source = source
        self.vision = RememberingVision(source)
        self.gallery = Gallery(folder, self.vision, source.models.live().backbone)
        self._cats: dict[int | None, int] = {}  # from the source's ids to the gallery's
        self._recent_cats: set[int] = set()
        self._learnt_from = 0
        self._unnamed: dict[int, list[int]] = {}  # from the source's visits to the gallery's sightings

    def questions(self, seed: int = 0, unnamed_every: int = 0) -> Iterator[Question]:
        """With `unnamed_every`, one visit in so many lies unnamed in the gallery until its turn, as an album would."""
        visits = visits_in_turn(self.source, seed)
        if unnamed_every:
            self._unnamed = {visit[0].visit_id: self._send(visit) for visit in visits[::unnamed_every]}
            self._retrain_if_due(0)
        for visit in visits:
            question = self._ask_and_name(visit)
            yield question
            self._retrain_if_due(max(question.sightings))

    def _ask_and_name(self, visit: list[Sighting]) -> Question:
        gallery, first = self.gallery, visit[0]
        ids = self._unnamed.get(first.visit_id) or self._send(visit)
        answer = gallery.identify.of_sightings(gallery.sightings.get(ids), first.colony or "")
        model = gallery.models.live()
        recent_cats, cats = frozenset(self._recent_cats), len(self._cats)
        is_new = first.cat_id not in self._cats
        if is_new:
            gallery.labelling.name_new(ids, f"Cat {first.cat_id}", OPERATOR)
            (cat,) = gallery.cats.named(f"Cat {first.cat_id}")
            self._cats[first.cat_id] = cat.id
            self._recent_cats.add(cat.id)
        else:
            gallery.labelling.name(ids, self._cats[first.cat_id], OPERATOR)
        return Question(
            sightings=ids,
            cat=self._cats[first.cat_id],
            is_new=is_new,
            answer=answer,
            judge=model.calibration.judge,
            recipe=model.recipe["head"],
            learnt_from=self._learnt_from,
            recent_cats=recent_cats,
            cats=cats,
            lay_unnamed=first.visit_id in self._unnamed,
        )

    def _send(self, visit: list[Sighting]) -> list[int]:
        """Photo by photo, since the vision must be told which one it sees."""
        colony = visit[0].colony or ""
        if colony and not self.gallery.colonies.find(colony):
            self.gallery.colonies.add(colony, OPERATOR)
        ids: list[int] = []
        for sighting in visit:
            self.vision.sending = sighting
            taken_at = datetime.fromisoformat(sighting.taken_at) if sighting.taken_at else None
            photo = SentPhoto(partial(self.source.photos.read, sighting.photo), saved_at=taken_at, just_taken=True)
            upload = self.gallery.uploading.upload(
                [photo], OPERATOR, self.gallery.colonies.find(colony), join=ids, all_or_none=True
            )
            ids = upload.visits[0]
        return ids

    def _retrain_if_due(self, last_sighting: int) -> None:
        order = background.due(self.gallery)
        if order is None:
            return
        run = run_now(self.gallery, order)
        if run.status != Status.DONE:
            raise RuntimeError(f"Run {run.id} failed: {run.result.reason}")
        self._learnt_from = last_sighting
        self._recent_cats.clear()
