"""Which cat is this, or is it new?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.visits.sightings import Sighting
from gallery.recognition.expectations import Expectations
from gallery.recognition.features import Features
from gallery.recognition.index import Index
from gallery.recognition.intake.clips import ClipIntake
from gallery.recognition.intake.photos import BoxFeatures, CleanPhoto, Intake
from gallery.recognition.models import Models
from gallery.store.photos import View, render
from gallery.store.record import LISTED, Record, listed
from gallery.store.settings import read_settings
from reid_core.clips.limits import is_clip
from reid_core.decision import (
    CLEARLY_NEW,
    MOST_IN_DOUBT,
    Advice,
    Suggestion,
    advice_on_photos,
    decide,
    decide_with_no_cats,
    while_catching_up,
)
from reid_core.errors import NabiError
from reid_core.findings import LEFT_OUT, NO_COLONY, Collection, Search, frames_that_count
from reid_core.images.box import WHOLE, Box
from reid_core.images.quality import Flaw
from reid_core.matching.verdict import Verdict
from reid_core.vision import Vision

SHOWN = 5  # candidates
PHOTOS_SHOWN = 4  # of each candidate
DECIMALS = 4  # of scores and probabilities


class Headline(StrEnum):
    """The verdict in a sentence. `unsure` has three of them, so that the sentence agrees with the probabilities."""

    THIS_IS = "this_is"
    PROBABLY = "probably"
    ONE_OF_THESE = "one_of_these"
    PROBABLY_NEW = "probably_new"
    FIRST_CAT = "first_cat"
    CANNOT_SAY = "cannot_say"


@dataclass(frozen=True)
class Candidate:
    cat: Cat
    score: float  # a cosine
    probability: float | None  # None where nothing supports one
    alike: list[int]  # a few of the cat's sightings, the most like the photo first

    @property
    def closest(self) -> int:
        return self.alike[0]


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    candidates: list[Candidate]  # the likeliest first
    new_probability: float | None
    elsewhere: Candidate | None  # the cat of another colony that fits better, which is ranked with the rest
    advice: list[Advice]
    one_in: int | None  # about 1 new cat in this many would be called a match
    least_for_match: float | None  # the probability that a match takes
    model_id: int
    cats_found: int = 0
    others: list["Answer"] = field(default_factory=list)  # for the further cats of a clip

    def with_others(self, others: list["Answer"]) -> "Answer":
        if not others:
            return self
        return replace(self, others=others, cats_found=max(self.cats_found, 1 + len(others)))

    @property
    def headline(self) -> Headline:
        if not self.candidates:
            return Headline.FIRST_CAT if self.verdict == Verdict.UNKNOWN else Headline.CANNOT_SAY
        if self.verdict == Verdict.MATCH:
            return Headline.THIS_IS
        if self.verdict == Verdict.UNKNOWN or (self.new_probability or 0) >= CLEARLY_NEW:
            return Headline.PROBABLY_NEW
        is_probable = (self.candidates[0].probability or 0) > MOST_IN_DOUBT
        return Headline.PROBABLY if is_probable else Headline.ONE_OF_THESE

    @property
    def likeliest(self) -> Candidate | None:
        """None where a new cat is likelier than any known one."""
        if not self.candidates:
            return None
        first = self.candidates[0]
        if first.probability is None or self.new_probability is None:
            return None if self.verdict == Verdict.UNKNOWN else first
        return first if first.probability >= self.new_probability else None


@dataclass(frozen=True)
class Query:
    """One photo's part in a question."""

    features: np.ndarray
    fingerprint: str
    found: list[Box]
    box: Box
    flaw: Flaw | None
    seen_at: str | None

    @property
    def cat_found(self) -> bool:
        """The finder saw a cat, or a person drew a box."""
        return bool(self.found) or self.box != WHOLE


@dataclass(frozen=True)
class Question:
    """The photos of one visit."""

    queries: Sequence[Query]
    colony: str = ""
    leave_out: Sequence[int] = ()  # sightings
    not_cats: Sequence[int] = ()  # those in other boxes of the same photos

    @property
    def counted(self) -> list[Query]:
        """A frame with no cat in it counts only if all are like that."""
        return [self.queries[place] for place in frames_that_count([query.cat_found for query in self.queries])]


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
        clips: ClipIntake,
        index: Index,
    ) -> None:
        self.record = record
        self.vision = vision
        self.cats = cats
        self.colonies = colonies
        self.features = features
        self.models = models
        self.intake = intake
        self.clips = clips
        self.index = index
        self.expectations = Expectations(record, cats)

    def query(self, data: bytes) -> Query:
        """Look at a photo, and store nothing."""
        photo = self.intake.glance(data)
        return _query(photo, self.intake.describe(photo))

    def cats_in(self, data: bytes) -> list[list[Query]]:
        """Look at a photo or a clip, and store nothing. The main cat comes first, and a photo gives only that."""
        if is_clip(data):
            return [[_query(*view) for view in cat] for cat in self.clips.glance(data)]
        return [[self.query(data)]]

    def of_cats(self, files: Sequence[list[list[Query]]], colony: str = "") -> Answer:
        """The files' main cats are one visit, and each further cat of a clip has an answer of its own."""
        main = self.answer([query for cats in files for query in cats[0]], colony)
        return main.with_others([self.answer(cat, colony) for cats in files for cat in cats[1:]])

    def of_files(self, files: Iterable[bytes], colony: str = "") -> Answer:
        with self.vision.foreground():
            return self.of_cats([self.cats_in(data) for data in files], colony)

    def check(self, files: Iterable[bytes]) -> tuple[Answer, list[bytes]]:
        """The answer for photos of one cat, and a thumbnail of the cat in each. Nothing is stored."""
        queries, thumbnails = [], []
        with self.vision.foreground():
            for data in files:
                photo = self.intake.glance(data)
                seen = self.intake.describe(photo)
                queries.append(_query(photo, seen))
                thumbnails.append(render(photo.image, seen.box, View.THUMBNAIL))
            return self.answer(queries), thumbnails

    def of_sightings(self, sightings: Sequence[Sighting], colony: str = "") -> Answer:
        """What the uploader is shown is noted: if they then name another cat, that is a correction."""
        (answer,) = self.of_visits([(sightings, colony)])
        if answer.candidates:
            for sighting in sightings:
                if sighting.cat_id is None:
                    self._note_suggestion(sighting.id, answer)
        return answer

    def of_visits(self, visits: Sequence[tuple[Sequence[Sighting], str]]) -> list[Answer]:
        """Each is stored sightings and their colony. A visit's own sightings are left out of its search."""
        questions = [
            Question(self._stored(sightings), colony, [one.id for one in sightings], self._cats_beside(sightings))
            for sightings, colony in visits
        ]
        try:
            return self._answers(questions) if questions else []
        except ModelChanged:
            return self.of_visits(visits)

    def answer(self, queries: Sequence[Query], colony: str = "") -> Answer:
        """One ranked list for the photos of one visit."""
        return self._answers([Question(queries, colony)])[0]

    def _answers(self, questions: Sequence[Question]) -> list[Answer]:
        """All their photos are compared in one pass over the index, which is most of a large gallery's time."""
        queries = [query for question in questions for query in question.counted]
        ends = np.cumsum([len(question.counted) for question in questions])[:-1]
        with self.index.current() as index:
            if any(query.fingerprint != index.model.backbone.fingerprint for query in queries):
                raise ModelChanged
            embeddings = index.head(np.stack([query.features for query in queries]))
            cosines = index.similarities(embeddings)
            parts = zip(questions, np.split(embeddings, ends), np.split(cosines, ends), strict=True)
            return [self._answer(index, *part) for part in parts]

    def _answer(self, index: Index, question: Question, embeddings: np.ndarray, cosines: np.ndarray) -> Answer:
        counted = question.counted
        cat_found = any(query.cat_found for query in counted)
        moment = max((query.seen_at for query in counted if query.seen_at), default=None)
        roster, new_rate = self.expectations.at(moment)
        is_left_out = np.isin(index.ids, question.leave_out) | np.isin(index.cats, question.not_cats)
        cats = np.where(is_left_out, LEFT_OUT, index.cats)
        search = Search(embeddings, cosines, cats, Collection(index.vectors, index.references, roster))
        rule = read_settings(self.record).rule
        judge = index.judge
        if len(search.everywhere.cats):
            findings = search.findings(self.colonies.find(question.colony) or NO_COLONY, cat_found=cat_found)
            decision = decide(findings, judge, rule, new_rate=new_rate, several_colonies=self._has_several_colonies())
        else:
            decision = decide_with_no_cats(search.weakest_link, judge)
        if index.incomplete:
            decision = while_catching_up(decision)
        candidates = self._candidates(index, search, decision.suggestions[:SHOWN])
        return Answer(
            verdict=decision.verdict,
            candidates=candidates,
            new_probability=_rounded(decision.new_probability),
            elsewhere=next((one for one in candidates if one.cat.id == decision.outsider), None),
            advice=advice_on_photos([query.flaw for query in counted], cat_found=cat_found) + decision.advice,
            one_in=index.model.calibration.one_in(rule),
            least_for_match=judge.match.get(rule.stranger_rate) if judge else None,
            model_id=index.model.id,
            cats_found=len(question.queries[0].found),
        )

    def _cats_beside(self, sightings: Sequence[Sighting]) -> list[int]:
        sql = f"SELECT cat_id FROM sightings WHERE photo IN {LISTED} AND id NOT IN {LISTED} AND +cat_id NOT NULL"
        return self.record.column(sql, listed(one.photo for one in sightings), listed(one.id for one in sightings))

    def _stored(self, sightings: Sequence[Sighting]) -> list[Query]:
        backbone = self.models.live().backbone
        queries = []
        for sighting in sightings:
            features = self.features.ensure(sighting.photo, sighting.box, backbone)
            queries.append(
                Query(features, backbone.fingerprint, sighting.found, sighting.box, sighting.flaw, sighting.seen_at)
            )
        return queries

    def _candidates(self, index: Index, search: Search, suggestions: Sequence[Suggestion]) -> list[Candidate]:
        cats = self.cats.by_id([suggestion.cat for suggestion in suggestions])
        return [
            Candidate(
                cat=cats[suggestion.cat],
                score=round(suggestion.score, DECIMALS),
                probability=_rounded(suggestion.probability),
                alike=index.ids[search.closest_rows(suggestion.cat, PHOTOS_SHOWN)].tolist(),
            )
            for suggestion in suggestions
        ]

    def _has_several_colonies(self) -> bool:
        return self.record.value("SELECT count(*) FROM colonies") > 1

    def _note_suggestion(self, sighting_id: int, answer: Answer) -> None:
        """Write only what has changed, so that looking at an answer again does not wait for the write lock."""
        suggestion = (sighting_id, answer.candidates[0].cat.id, answer.verdict, answer.model_id)
        noted = self.record.one("SELECT * FROM suggestions WHERE sighting_id = ?", sighting_id)
        if noted is None or tuple(noted) != suggestion:
            self.record.run("INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?)", *suggestion)


def _query(photo: CleanPhoto, seen: BoxFeatures) -> Query:
    return Query(seen.features, seen.backbone.fingerprint, photo.found, seen.box, seen.quality.flaw, photo.taken_at)


def _rounded(probability: float | None) -> float | None:
    return None if probability is None else round(probability, DECIMALS)
