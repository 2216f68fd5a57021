"""Which cat is this, or is it new?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.sightings import Sighting
from gallery.recognition.features import Features
from gallery.recognition.index import Index
from gallery.recognition.intake import Intake
from gallery.recognition.models import Models
from gallery.store.record import Record
from gallery.store.settings import read_settings
from reid_core.box import WHOLE, Box
from reid_core.errors import NabiError
from reid_core.matching import rank_cats, weigh, within_colony
from reid_core.verdict import STRANGER_RATES, Mode, Verdict, near_tie
from reid_core.vision import Vision

SHOWN = 5
STRAY = 0.15  # a photo this far below the `unknown` threshold hardly shows the cat that the rest of its visit shows


class Advice(StrEnum):
    """Why an answer is not a match, or what would settle it."""

    NO_CAT = "no_cat"
    SMALL = "small"
    DARK = "dark"
    BLURRED = "blurred"
    TIE = "tie"
    GONE = "gone"
    MIXED = "mixed"
    ANOTHER_PHOTO = "another_photo"
    COLONY = "colony"


@dataclass(frozen=True)
class Candidate:
    cat: Cat
    score: float
    closest: int  # the cat's sighting that is most like the photo


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    candidates: list[Candidate]
    elsewhere: Candidate | None  # a cat of another colony that fits better
    advice: list[Advice]
    one_in: int | None  # about 1 new cat in this many would be called a match
    model_id: int
    cats_found: int = 0


@dataclass(frozen=True)
class Query:
    """One photo's part in a question."""

    features: np.ndarray
    fingerprint: str
    found: list[Box]
    box: Box
    flaw: str | None


class ModelChanged(NabiError):
    def __init__(self) -> None:
        super().__init__("The model changed just now; try again.")


class Identification:
    def __init__(
        self,
        record: Record,
        vision: Vision,
        cats: Cats,
        colonies: Colonies,
        features: Features,
        models: Models,
        intake: Intake,
        index: Index,
    ) -> None:
        self.record, self.vision = record, vision
        self.cats, self.colonies = cats, colonies
        self.features, self.models, self.intake, self.index = features, models, intake, index

    def query(self, data: bytes) -> Query:
        """Look at a file, and store nothing."""
        photo = self.intake.read(data)
        look = self.intake.describe(photo)
        return Query(look.features, look.backbone.fingerprint, photo.found, look.box, look.quality.flaw)

    def of_files(self, files: Iterable[bytes], colony: str = "") -> Answer:
        with self.vision.foreground():
            return self.answer([self.query(data) for data in files], colony)

    def of_sightings(
        self, sightings: Sequence[Sighting], colony: str = "", *, shown_to_uploader: bool = True
    ) -> Answer:
        """The answer for stored sightings, which are left out of the search.

        What the uploader is shown is noted: if they then name another cat, that is a correction.
        """
        try:
            answer = self.answer(list(self._stored(sightings)), colony, [s.id for s in sightings])
        except ModelChanged:
            return self.of_sightings(sightings, colony, shown_to_uploader=shown_to_uploader)
        for sighting in sightings:
            if shown_to_uploader and sighting.cat_id is None and answer.candidates:
                shown = (sighting.id, answer.candidates[0].cat.id, answer.verdict, answer.model_id)
                if (
                    tuple(self.record.one("SELECT * FROM suggestions WHERE sighting_id = ?", sighting.id) or ())
                    != shown
                ):
                    self.record.run("INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?)", *shown)
        return answer

    def answer(self, queries: Sequence[Query], colony: str = "", leave_out: Sequence[int] = ()) -> Answer:
        """One ranked list for the photos of one visit. A frame with no cat in it counts only if all are like that."""
        with_cat = [query for query in queries if query.found or query.box != WHOLE]
        used = with_cat or queries
        with self.index.current() as index:
            if any(query.fingerprint != index.model.backbone.fingerprint for query in queries):
                raise ModelChanged
            answer = self._search(index, index.head(np.stack([query.features for query in used])), colony, leave_out)
        advice = [] if with_cat else [Advice.NO_CAT]
        if all(query.flaw for query in used):
            advice.append(Advice(used[0].flaw or ""))
        verdict = Verdict.UNSURE if answer.verdict == Verdict.MATCH and not with_cat else answer.verdict
        return replace(answer, verdict=verdict, advice=advice + answer.advice, cats_found=len(queries[0].found))

    def _stored(self, sightings: Sequence[Sighting]) -> Iterator[Query]:
        backbone = self.models.live().backbone
        for s in sightings:
            yield Query(self.features.ensure(s.photo, s.box, backbone), backbone.fingerprint, s.found, s.box, s.flaw)

    def _search(self, index: Index, vectors: np.ndarray, colony: str, leave_out: Sequence[int]) -> Answer:
        model, rule = index.model, read_settings(self.record).rule
        cosines = index.similarities(vectors)
        cats = np.where(np.isin(index.ids, leave_out), 0, index.cats)
        everywhere = rank_cats(cosines, cats)
        if not len(everywhere.cats):
            return Answer(Verdict.UNKNOWN, [], None, [], None, model.id)
        ranking = within_colony(everywhere, self.cats.ids_in(self.colonies.find(colony)))
        known = self.cats.by_id([*ranking.cats[:SHOWN].tolist(), int(everywhere.cats[0])])
        nearness = cosines.max(0)

        def candidate(cat_id: int, score: float) -> Candidate:
            closest = index.ids[np.where(cats == cat_id, nearness, -2).argmax()]
            return Candidate(known[cat_id], round(float(score), 4), int(closest))

        candidates = [candidate(*pair) for pair in zip(ranking.cats[:SHOWN], ranking.scores, strict=False)]
        first, in_colony = candidates[0].cat, ranking is not everywhere
        evidence = weigh(first.id, everywhere, vectors, cosines, cats, index.vectors)
        verdict = model.calibration.judge(evidence, Mode.of(len(vectors), in_colony), rule, len(everywhere.cats))
        elsewhere, advice = None, []
        if everywhere.cats[0] != first.id:
            outsider = weigh(everywhere.cats[0], everywhere, vectors, cosines, cats, index.vectors)
            anywhere = partial(
                model.calibration.judge, outsider, Mode.of(len(vectors), False), cats=len(everywhere.cats)
            )
            probable = anywhere(replace(rule, stranger_rate=max(STRANGER_RATES))) == Verdict.MATCH
            if anywhere(rule) != Verdict.UNKNOWN:
                elsewhere = candidate(everywhere.cats[0], everywhere.scores[0])
            if probable:  # "new" would get a wanderer enrolled twice
                verdict = Verdict.UNSURE
        weakest = cosines[:, cats == first.id].max(1).min()
        if (
            verdict != Verdict.UNKNOWN
            and weakest < model.calibration.unknown_threshold(Mode.PHOTO) - STRAY
            and len(vectors) > 1
        ):
            verdict, advice = Verdict.UNSURE, [Advice.MIXED]
        elif verdict == Verdict.MATCH and first.details.gone:
            verdict, advice = Verdict.UNSURE, [Advice.GONE]
        elif verdict == Verdict.UNSURE:
            has_colonies = not in_colony and self.record.value("SELECT count(*) FROM colonies") > 1
            reasons = {
                Advice.TIE: near_tie(evidence) and not elsewhere,
                Advice.ANOTHER_PHOTO: True,
                Advice.COLONY: has_colonies,
            }
            advice = [reason for reason, holds in reasons.items() if holds]
        return Answer(verdict, candidates, elsewhere, advice, model.calibration.one_in(rule), model.id)
