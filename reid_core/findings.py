"""The first step to a verdict: from one question's cosines to what they say. No threshold is needed yet.

A volunteer's question and a trial both take this step, and then `reid_core.decision.decide`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from reid_core.matching import Evidence, Ranking, Vectors, rank_cats, weigh

NO_COLONY = 0
LEFT_OUT = 0  # in place of a row's cat, it keeps that row out of a search


@dataclass(frozen=True)
class Roster:
    """The gallery's cats: their ids (C), their colonies (C) and whether each is adopted or dead (C)."""

    ids: np.ndarray
    colonies: np.ndarray
    gone: np.ndarray

    def searched_in(self, colony: int) -> np.ndarray:
        """The cats to search for a colony: its own and, if it has any, those whose colony is not known."""
        own = self.colonies == colony
        if colony == NO_COLONY or not own.any():
            return np.empty(0, int)
        return self.ids[own | (self.colonies == NO_COLONY)]

    def is_gone(self, cat: int) -> bool:
        return bool(self.gone[self.ids == cat].any())


@dataclass(frozen=True)
class Findings:
    """All that a verdict rests on."""

    cat: int  # the one that came first
    evidence: Evidence  # for that cat
    gone: bool  # that cat is adopted or dead
    weakest_score: float  # that cat's score with the photo that is least like it
    outsider: Evidence | None  # for a cat of another colony, if one scores higher still
    photos: int
    cat_found: bool  # a cat was found or boxed in the photos
    in_colony: bool  # the search was narrowed to a colony
    gallery_cats: int  # how many cats the photos were compared with, in all colonies
    weakest_link: float | None = None  # among the photos themselves


def frames_that_count(cat_found: Sequence[bool] | np.ndarray) -> list[int]:
    """The places of a visit's photos that show a cat. If none does, they all count."""
    with_cat = [place for place, found in enumerate(cat_found) if found]
    return with_cat or list(range(len(cat_found)))


def weakest_link(queries: np.ndarray) -> float | None:
    """Part a visit's embeddings (P, E) at their widest gap, and give the best cosine across it. None for one photo."""
    if len(queries) < 2:
        return None
    distances = (1 - queries @ queries.T)[np.triu_indices(len(queries), 1)].clip(0)
    return 1 - float(linkage(distances, "single")[-1, 2])


class Search:
    """The P photos of one visit, compared with N stored sightings.

    `queries` (P, E) are the photos' embeddings and `cosines` is (P, N). `cats` (N) is 0 or less for rows to leave out.
    """

    def __init__(
        self, queries: np.ndarray, cosines: np.ndarray, cats: np.ndarray, vectors: Vectors, roster: Roster
    ) -> None:
        self._queries = queries
        self._cosines = cosines
        self._cats = cats
        self._vectors = vectors
        self._roster = roster
        self._weighed: dict[int, Evidence] = {}
        self.weakest_link = weakest_link(queries)
        self.everywhere = rank_cats(cosines, cats)

    def ranking(self, colony: int) -> Ranking:
        """A colony with no cat to search gives the whole gallery's ranking."""
        return self._narrowed(colony) or self.everywhere

    def findings(self, colony: int, *, cat_found: bool) -> Findings:
        """There must be at least one cat in `everywhere`."""
        narrowed = self._narrowed(colony)
        first = (narrowed or self.everywhere).first
        first_anywhere = self.everywhere.first
        photo_scores = self._cosines[:, self._cats == first].max(1)
        return Findings(
            cat=first,
            evidence=self.evidence(first),
            gone=self._roster.is_gone(first),
            weakest_score=float(photo_scores.min()),
            outsider=None if first_anywhere == first else self.evidence(first_anywhere),
            photos=len(self._queries),
            cat_found=cat_found,
            in_colony=narrowed is not None,
            gallery_cats=len(self.everywhere.cats),
            weakest_link=self.weakest_link,
        )

    def evidence(self, cat: int) -> Evidence:
        """A cat is always weighed against the whole gallery, so one weighing serves every colony."""
        if cat not in self._weighed:
            self._weighed[cat] = weigh(cat, self.everywhere, self._queries, self._cosines, self._cats, self._vectors)
        return self._weighed[cat]

    def closest_row(self, cat: int) -> int:
        """The cat's stored sighting that is most like any of the photos."""
        rows = np.flatnonzero(self._cats == cat)
        return int(rows[self._cosines[:, rows].max(0).argmax()])

    def _narrowed(self, colony: int) -> Ranking | None:
        keep = np.isin(self.everywhere.cats, self._roster.searched_in(colony))
        if not keep.any():
            return None
        return Ranking(self.everywhere.cats[keep], self.everywhere.scores[keep])
