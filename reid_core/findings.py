"""The first step to a verdict: from one question's cosines to what they say. No judge is needed yet.

A volunteer's question and a trial both take this step, and then `reid_core.decision.decide`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from reid_core.matching.ranking import Neighbourhood, Ranking, Signal, Vectors, rank_cats
from reid_core.matching.verdict import Mode

NO_COLONY = 0
LEFT_OUT = 0  # in place of a row's cat, it keeps that row out of a search
LISTED = 10  # cats that are weighed one by one
LISTED_OUTSIDERS = 2  # of other colonies, besides
NEARBY = 40  # cats whose photos show how common a look is
WANDERING = 0.03  # how often a cat of another colony is expected, where one of the colony has 1
UNLISTED_SHARPNESS = 15  # about what the judge makes of a difference in score, in log odds


@dataclass(frozen=True)
class Roster:
    """The gallery's C cats, in the order of their ids."""

    ids: np.ndarray
    colonies: np.ndarray
    gone: np.ndarray  # adopted or dead
    expected: np.ndarray  # how likely each is to turn up, in proportion to the others

    def searched_in(self, colony: int) -> np.ndarray:
        """Which cats to search for a colony: its own and, if it has any, those whose colony is not known."""
        own = self.colonies == colony
        if colony == NO_COLONY or not own.any():
            return np.zeros(len(own), bool)
        return own | (self.colonies == NO_COLONY)


@dataclass(frozen=True)
class Evidence:
    """What speaks for one cat, for a researcher to read."""

    score: float
    gap: float | None  # its lead over the best other cat; None if there is no other
    distinctness: float  # how far the score is above that of the nearest other cats' photos


@dataclass(frozen=True)
class Findings:
    """All that a verdict rests on. S cats are listed: those that were searched, by score, and then outsiders.

    `signals` and `log_priors` have one more row, which stands for all the cats that are not listed.
    """

    cats: np.ndarray
    searched: int  # how many of them are not outsiders
    signals: np.ndarray  # (S + 1, signals)
    log_priors: np.ndarray  # (S + 1), given that the cat is known
    gone: np.ndarray
    weakest_scores: np.ndarray  # with the photo that is least like each
    photos: int
    cat_found: bool  # a cat was found or boxed in the photos
    in_colony: bool  # the search was narrowed to a colony
    weakest_link: float | None = None  # among the photos themselves

    @property
    def mode(self) -> Mode:
        return Mode.of(self.photos, self.in_colony)

    @property
    def scores(self) -> np.ndarray:
        return self.signals[:-1, Signal.SCORE]

    def evidence(self, place: int) -> Evidence:
        score = float(self.scores[place])
        rivals = np.delete(self.scores, place)
        crowd = self.signals[place, [Signal.CROWD_AT_CAT, Signal.CROWD_AT_PHOTO]].mean()
        return Evidence(score, score - float(rivals.max()) if len(rivals) else None, score - float(crowd))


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


@dataclass(frozen=True)
class Collection:
    """What a search looks through, as one head sees it."""

    vectors: Vectors  # of the stored sightings
    references: np.ndarray  # (R, E): cats of other galleries
    roster: Roster


class Search:
    """The P photos of one visit, compared with N stored sightings.

    `queries` (P, E) are the photos' embeddings and `cosines` is (P, N). `cats` (N) is 0 or less for rows to leave out.
    """

    def __init__(self, queries: np.ndarray, cosines: np.ndarray, cats: np.ndarray, collection: Collection) -> None:
        self._queries = queries
        self._cosines = cosines
        self._cats = cats
        self._collection = collection
        self.weakest_link = weakest_link(queries)
        self.everywhere = rank_cats(cosines, cats)
        self._in_roster = np.searchsorted(collection.roster.ids, self.everywhere.cats)

    def ranking(self, colony: int) -> Ranking:
        """A colony with no cat to search gives the whole gallery's ranking."""
        searched, _ = self._searched(colony)
        return Ranking(self.everywhere.cats[searched], self.everywhere.scores[searched])

    def findings(self, colony: int, *, cat_found: bool) -> Findings:
        """There must be at least one cat in `everywhere`."""
        ranking, roster = self.everywhere, self._collection.roster
        searched, in_colony = self._searched(colony)
        insiders = np.flatnonzero(searched)[:LISTED]
        places = np.concatenate([insiders, np.flatnonzero(~searched)[:LISTED_OUTSIDERS]])
        listed = Ranking(ranking.cats[places], ranking.scores[places])
        neighbourhood = self._neighbourhood(np.union1d(ranking.cats[:NEARBY], listed.cats))
        signals = neighbourhood.signals(listed)

        priors = roster.expected[self._in_roster] * np.where(searched, 1, WANDERING)
        priors /= priors.sum()
        # The cats that are not listed count as so many copies of the last that is, by how far they trail it.
        copies = np.delete(
            priors * np.exp(UNLISTED_SHARPNESS * (ranking.scores - ranking.scores[insiders[-1]])), places
        )
        with np.errstate(divide="ignore"):
            log_priors = np.log(np.append(priors[places], copies.sum()))
        return Findings(
            cats=listed.cats,
            searched=len(insiders),
            signals=np.vstack([signals, signals[len(insiders) - 1]]),
            log_priors=log_priors,
            gone=roster.gone[self._in_roster[places]],
            weakest_scores=neighbourhood.weakest_scores(listed.cats),
            photos=len(self._queries),
            cat_found=cat_found,
            in_colony=in_colony,
            weakest_link=self.weakest_link,
        )

    def closest_rows(self, cat: int, most: int) -> np.ndarray:
        """The cat's stored sightings that are most like any of the photos, the most alike first."""
        rows = np.flatnonzero(self._cats == cat)
        return rows[np.argsort(-self._cosines[:, rows].max(0), kind="stable")[:most]]

    def _searched(self, colony: int) -> tuple[np.ndarray, bool]:
        """Which of the ranked cats are searched, and whether the colony narrowed them."""
        in_colony = self._collection.roster.searched_in(colony)[self._in_roster]
        return (in_colony, True) if in_colony.any() else (~in_colony, False)

    def _neighbourhood(self, nearby: np.ndarray) -> Neighbourhood:
        collection = self._collection
        return Neighbourhood(
            self._queries, self._cosines, self._cats, nearby, collection.vectors, collection.references
        )
