"""Asking about cats whose answer is known, the way a volunteer would.

Each query is asked twice: as a known cat, against everything but its own visit, and as a stranger,
against everything but its own cat.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from reid_core.findings import LEFT_OUT, NO_COLONY, Collection, Evidence, Findings, Roster, Search, frames_that_count
from reid_core.matching.verdict import Mode

BLOCK = 256  # queries compared at a time, which bounds the memory for their cosines


@dataclass(frozen=True)
class Identities:
    """What is known of each of N rows."""

    cats: np.ndarray  # above 0
    visits: np.ndarray
    colonies: np.ndarray  # of its cat, or NO_COLONY
    gone: np.ndarray  # its cat is adopted or dead
    cat_found: np.ndarray  # a cat was found or boxed in its photo
    in_gallery: np.ndarray | None = None  # queries are compared with it; by default, with every row

    @cached_property
    def searched_cats(self) -> np.ndarray:
        """Each row's cat, or LEFT_OUT where queries are not compared with it."""
        return self.cats if self.in_gallery is None else np.where(self.in_gallery, self.cats, LEFT_OUT)

    def sides(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Two masks of what a query is compared with: its own cat on other visits, and other cats."""
        own = self.searched_cats == self.cats[row]
        return own & (self.visits != self.visits[row]), ~own & (self.searched_cats != LEFT_OUT)

    def take(self, rows: np.ndarray) -> "Identities":
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return Identities(**{name: column[rows] for name, column in columns.items() if column is not None})

    def roster(self) -> Roster:
        """Every cat is expected alike, since the day that a cat was last seen would give the answer away."""
        cats, first_rows = np.unique(self.cats, return_index=True)
        return Roster(cats, self.colonies[first_rows], self.gone[first_rows], np.ones(len(cats)))


@dataclass(frozen=True)
class Trial:
    """One question, and what a volunteer's answer to it would rest on."""

    rows: list[int]
    cat: int
    rank: int | None  # of its own cat by score, from 1; None when asked as a stranger
    findings: Findings

    @property
    def mode(self) -> Mode:
        return self.findings.mode

    @property
    def evidence(self) -> Evidence:
        """For the cat with the highest score."""
        return self.findings.evidence(0)

    @property
    def known(self) -> bool:
        return self.rank is not None

    @property
    def place(self) -> int:
        """Of a known cat in the findings; past the listed cats if it is not among them."""
        listed = self.findings.cats.tolist()
        return listed.index(self.cat) if self.cat in listed else len(listed)


def cosine_rows(vectors: np.ndarray, rows: Sequence[int] | np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each row with its (N) cosines, a block at a time."""
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        yield from zip(block, vectors[block] @ vectors.T, strict=True)


def ranks(vectors: np.ndarray, who: Identities, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each row's own cat ranks, from 1, among other visits. NaN if its cat has no other visit."""
    found = np.full(len(rows), np.nan)
    for place, (row, cosines) in enumerate(cosine_rows(vectors, rows)):
        own, others = who.sides(row)
        genuine = cosines[own]
        if len(genuine):
            cats_ahead = np.unique(who.cats[(cosines >= genuine.max()) & others])
            found[place] = 1 + len(cats_ahead)
    return found


def run_trials(
    vectors: np.ndarray, who: Identities, visits: Sequence[list[int]], references: np.ndarray
) -> Iterator[Trial]:
    """Ask about each visit's rows one by one and together, in the whole gallery and in their colony."""
    examiner = _Examiner(vectors, who, references)
    stream = cosine_rows(vectors, [row for visit in visits for row in visit])
    for visit in visits:
        cosines = np.stack([next(stream)[1] for _ in visit])
        yield from examiner.ask_about_visit(visit, cosines)


class _Examiner:
    def __init__(self, vectors: np.ndarray, who: Identities, references: np.ndarray) -> None:
        self.vectors = vectors
        self.who = who
        self.collection = Collection(vectors.__getitem__, references, who.roster())

    def ask_about_visit(self, visit: list[int], cosines: np.ndarray) -> Iterator[Trial]:
        """`cosines` is (P, N), for the visit's P rows."""
        who = self.who
        cat = who.cats[visit[0]]
        questions = [([row], cosines[[place]]) for place, row in enumerate(visit)]
        if len(visit) > 1:
            questions.append((visit, cosines))

        without_cat = np.where(who.cats == cat, LEFT_OUT, who.searched_cats)
        for rows, their_cosines in questions:
            yield from self._ask(rows, their_cosines, without_cat, known=False)

        without_visit = np.where(who.visits == who.visits[visit[0]], LEFT_OUT, who.searched_cats)
        if cat in without_visit:
            for rows, their_cosines in questions:
                yield from self._ask(rows, their_cosines, without_visit, known=True)

    def _ask(self, rows: list[int], cosines: np.ndarray, cats: np.ndarray, *, known: bool) -> Iterator[Trial]:
        """One question in the whole gallery and, if its cat has a colony, in that colony."""
        cat = int(self.who.cats[rows[0]])
        colonies = [NO_COLONY]
        if self.who.colonies[rows[0]] != NO_COLONY:
            colonies.append(int(self.who.colonies[rows[0]]))

        cat_found = self.who.cat_found[rows]
        counted = frames_that_count(cat_found)
        search = Search(self.vectors[rows][counted], cosines[counted], cats, self.collection)
        for colony in colonies:
            findings = search.findings(colony, cat_found=bool(cat_found.any()))
            if colony == NO_COLONY or findings.in_colony:  # else it is the same question again
                yield Trial(rows, cat, search.ranking(colony).rank_of(cat) if known else None, findings)
