"""Which unnamed visits are by one stranger.

A cosine alone will not do: at a feeder, most pairs that are as alike as one cat's visits are two look-alikes. So the
judge is asked about each visit, as if every other one were a cat of the gallery.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gallery.recognition.index import Embedded, Index
from gallery.recognition.review.guesses import UnnamedVisit
from reid_core.findings import LEFT_OUT, NO_COLONY, Collection, Roster, Search
from reid_core.matching.judge import Judge

LEAST_PROBABLE = (0.6, 0.97)  # for visits to join, and then for their groups to
NEW_RATE = 0.5  # it is as likely as not that a stranger has come twice
Stranger = list[UnnamedVisit]


def by_stranger(index: Index, visits: Sequence[UnnamedVisit]) -> list[Stranger]:
    """The strangers with most visits first. Each one's visits keep their order."""
    known = [sighting_id for visit in visits for one in visit.answer.candidates for sighting_id in one.alike]
    with index.current():
        rows = index.copy(np.isin(index.ids, [*known, *(one for visit in visits for one in visit.ids)]))
        judge, references = index.judge, index.references
    strangers = [[visit] for visit in visits]
    for least in LEAST_PROBABLE:
        if judge and len(strangers) > 1:
            strangers = _joined(strangers, _chances(strangers, rows, judge, references), least)
    return sorted((sorted(own, key=visits.index) for own in strangers), key=len, reverse=True)


def _joined(strangers: list[Stranger], chances: np.ndarray, least: float) -> list[Stranger]:
    """One that is probably among the others joins the likeliest. Their chances add up, since they may all be one."""
    sets = DisjointSet(range(len(strangers)))

    def visits_with(place: int) -> Stranger:
        return [visit for member in sets.subset(place) for visit in strangers[member]]

    for place in np.argsort(-chances.max(1)).tolist():
        other = int(chances[place].argmax())
        pairs = product(visits_with(place), visits_with(other))
        if chances[place].sum() >= least and all(one.may_share_a_cat(two) for one, two in pairs):
            sets.merge(place, other)
    return [visits_with(first) for first in sorted(map(min, sets.subsets()))]


def _chances(strangers: list[Stranger], rows: Embedded, judge: Judge, references: np.ndarray) -> np.ndarray:
    """(S, S). The strangers are the cats from 1 to S. The known cats in `rows` show how common each look is."""
    count = len(strangers)
    numbers = {one: number for number, own in enumerate(strangers, 1) for visit in own for one in visit.ids}
    cats = np.array([numbers.get(one, count + 1 + cat) for one, cat in zip(rows.ids, rows.cats, strict=True)], int)
    ids = np.unique(cats)
    roster = Roster(ids, np.full(len(ids), NO_COLONY), np.zeros(len(ids), bool), np.ones(len(ids)))
    collection = Collection(rows.vectors.__getitem__, references, roster)
    chances = np.zeros((count, count))
    for number in ids[ids <= count] if len(ids) > 1 else ():
        queries = rows.vectors[cats == number]
        search = Search(queries, queries @ rows.vectors.T, np.where(cats == number, LEFT_OUT, cats), collection)
        findings = search.findings(NO_COLONY, cat_found=True)
        is_stranger = findings.cats <= count
        chances[number - 1, findings.cats[is_stranger] - 1] = judge.odds(findings, NEW_RATE).cats[is_stranger]
    return chances
