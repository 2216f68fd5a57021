"""Asking about cats whose answer is known, the way a volunteer would.

Each query is asked twice: as a known cat, against everything but its own visit, and as a stranger,
against everything but its own cat.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reid_core.matching import Evidence, rank_cats, weigh, within_colony
from reid_core.verdict import Mode

BLOCK = 256


@dataclass(frozen=True)
class Identities:
    """For each of N rows: its cat (above 0), its visit, and its cat's colony (0 for none)."""

    cats: np.ndarray
    visits: np.ndarray
    colonies: np.ndarray

    def take(self, rows: np.ndarray) -> "Identities":
        return Identities(self.cats[rows], self.visits[rows], self.colonies[rows])


@dataclass(frozen=True)
class Trial:
    rows: list[int]
    cat: int
    mode: Mode
    rank: int | None  # of its own cat, from 1; None when asked as a stranger
    evidence: Evidence  # for the cat that came first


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
        if len(genuine := cosines[own & (who.visits != who.visits[row])]):
            found[place] = 1 + len(np.unique(who.cats[(cosines >= genuine.max()) & ~own]))
    return found


def run_trials(vectors: np.ndarray, who: Identities, visits: Sequence[list[int]]) -> Iterator[Trial]:
    """Ask about each visit's rows one by one and together, in the whole gallery and in their colony."""
    members = {colony: np.unique(who.cats[np.isin(who.colonies, [colony, 0])]) for colony in np.unique(who.colonies)}
    stream = cosine_rows(vectors, [row for visit in visits for row in visit])
    for visit in visits:
        cosines = np.stack([next(stream)[1] for _ in visit])
        cat, colony = int(who.cats[visit[0]]), who.colonies[visit[0]]
        questions = [[place] for place in range(len(visit))] + [list(range(len(visit)))] * (len(visit) > 1)
        known = np.where(who.visits == who.visits[visit[0]], 0, who.cats)
        for cats in [np.where(who.cats == cat, 0, who.cats)] + [known] * bool((known == cat).any()):
            for places in questions:
                rows = [visit[place] for place in places]
                everywhere = rank_cats(cosines[places], cats)
                weighed: dict[int, Evidence] = {}
                for in_colony in (False, True)[: 1 + bool(colony)]:
                    ranking = within_colony(everywhere, members[colony]) if in_colony else everywhere
                    first = int(ranking.cats[0])
                    if first not in weighed:
                        weighed[first] = weigh(
                            first, everywhere, vectors[rows], cosines[places], cats, vectors.__getitem__
                        )
                    rank = int((ranking.cats == cat).argmax()) + 1 if cats is known else None
                    yield Trial(rows, cat, Mode.of(len(rows), in_colony), rank, weighed[first])
