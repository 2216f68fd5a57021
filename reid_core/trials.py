"""Asking about cats whose answer is known, the way a volunteer would.

Each query is asked twice: as a known cat, against everything but its own visit, and as a stranger,
against everything but its own cat.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reid_core.findings import LEFT_OUT, NO_COLONY, Findings, Roster, Search, frames_that_count
from reid_core.matching import Evidence
from reid_core.verdict import Mode

BLOCK = 256  # queries compared at a time, which bounds the memory for their cosines


@dataclass(frozen=True)
class Identities:
    """What is known of each of N rows."""

    cats: np.ndarray  # above 0
    visits: np.ndarray
    colonies: np.ndarray  # of its cat, or NO_COLONY
    gone: np.ndarray  # its cat is adopted or dead
    cat_found: np.ndarray  # a cat was found or boxed in its photo

    def take(self, rows: np.ndarray) -> "Identities":
        return Identities(**{name: column[rows] for name, column in vars(self).items()})

    def roster(self) -> Roster:
        cats, first_rows = np.unique(self.cats, return_index=True)
        return Roster(cats, self.colonies[first_rows], self.gone[first_rows])


@dataclass(frozen=True)
class Trial:
    """`mode`, `rank` and `evidence` describe the question as it was put, with all of its photos.

    Thresholds are set on those. `findings` are what a volunteer's answer would rest on, and so what `decide` takes.
    They leave out a visit's frames that show no cat.
    """

    rows: list[int]
    cat: int
    mode: Mode
    rank: int | None  # of its own cat, from 1; None when asked as a stranger
    evidence: Evidence  # for the cat that came first
    findings: Findings

    @property
    def known(self) -> bool:
        return self.rank is not None


def cosine_rows(vectors: np.ndarray, rows: Sequence[int] | np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each row with its (N) cosines, a block at a time."""
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        yield from zip(block, vectors[block] @ vectors.T, strict=True)


def ranks(vectors: np.ndarray, who: Identities, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each row's own cat ranks, from 1, among other visits. NaN if its cat has no other visit."""
    found = np.full(len(rows), np.nan)
    for place, (row, cosines) in enumerate(cosine_rows(vectors, rows)):
        own = who.cats == who.cats[row]
        genuine = cosines[own & (who.visits != who.visits[row])]
        if len(genuine):
            cats_ahead = np.unique(who.cats[(cosines >= genuine.max()) & ~own])
            found[place] = 1 + len(cats_ahead)
    return found


def run_trials(vectors: np.ndarray, who: Identities, visits: Sequence[list[int]]) -> Iterator[Trial]:
    """Ask about each visit's rows one by one and together, in the whole gallery and in their colony."""
    examiner = _Examiner(vectors, who)
    stream = cosine_rows(vectors, [row for visit in visits for row in visit])
    for visit in visits:
        cosines = np.stack([next(stream)[1] for _ in visit])
        yield from examiner.ask_about_visit(visit, cosines)


class _Examiner:
    def __init__(self, vectors: np.ndarray, who: Identities) -> None:
        self.vectors = vectors
        self.who = who
        self.roster = who.roster()

    def ask_about_visit(self, visit: list[int], cosines: np.ndarray) -> Iterator[Trial]:
        """`cosines` is (P, N), for the visit's P rows."""
        who = self.who
        cat = who.cats[visit[0]]
        questions = [([row], cosines[[place]]) for place, row in enumerate(visit)]
        if len(visit) > 1:
            questions.append((visit, cosines))

        without_cat = np.where(who.cats == cat, LEFT_OUT, who.cats)
        for rows, their_cosines in questions:
            yield from self._ask(rows, their_cosines, without_cat, known=False)

        without_visit = np.where(who.visits == who.visits[visit[0]], LEFT_OUT, who.cats)
        if cat in without_visit:
            for rows, their_cosines in questions:
                yield from self._ask(rows, their_cosines, without_visit, known=True)

    def _ask(self, rows: list[int], cosines: np.ndarray, cats: np.ndarray, *, known: bool) -> Iterator[Trial]:
        """One question in the whole gallery and, if its cat has a colony, in that colony."""
        cat = int(self.who.cats[rows[0]])
        colonies = [NO_COLONY]
        if self.who.colonies[rows[0]] != NO_COLONY:
            colonies.append(int(self.who.colonies[rows[0]]))

        queries = self.vectors[rows]
        cat_found = self.who.cat_found[rows]
        counted = frames_that_count(cat_found)
        as_put = Search(queries, cosines, cats, self._embeddings, self.roster)
        as_answered = as_put
        if len(counted) < len(rows):
            as_answered = Search(queries[counted], cosines[counted], cats, self._embeddings, self.roster)

        for colony in colonies:
            ranking = as_put.ranking(colony)
            yield Trial(
                rows=rows,
                cat=cat,
                mode=Mode.of(len(rows), in_colony=colony != NO_COLONY),
                rank=ranking.rank_of(cat) if known else None,
                evidence=as_put.evidence(ranking.first),
                findings=as_answered.findings(colony, cat_found=bool(cat_found.any())),
            )

    def _embeddings(self, rows: np.ndarray) -> np.ndarray:
        return self.vectors[rows]
