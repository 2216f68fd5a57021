"""Folds by cat, so that no head is scored on a cat, or a visit, that it was fitted on."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from reid_core.errors import NabiError
from reid_core.matching.calibration import FEWEST_REVISITED
from trainer.dataset import Dataset

FEWEST_CATS = 6
MOST_QUERIES = 1500  # photos, over all folds; each is compared with the whole gallery
PHOTOS_A_VISIT = 3  # that are asked about


class TooLittleData(NabiError):
    pass


@dataclass(frozen=True)
class Fold:
    train: np.ndarray  # rows
    held_out: np.ndarray
    visits: list[list[int]]  # held-out rows to ask about, visit by visit
    validation: np.ndarray | None = None  # the rows that make every choice, where a researcher's split has such
    is_validation: bool = False  # its held-out rows are those

    @property
    def queries(self) -> list[int]:
        return [row for visit in self.visits for row in visit]


def can_compare(data: Dataset) -> bool:
    """Whether enough cats were seen twice to rank one recipe above another."""
    data = data.unseen()
    return data.cat_count >= FEWEST_CATS and len(data.revisited()) >= FEWEST_REVISITED


def too_few_to_compare(data: Dataset) -> TooLittleData:
    if data.learnt:
        return TooLittleData(
            "Measuring a tuned backbone takes {cats} named cats that it has not learnt from, {revisited} of them "
            "seen on two visits; the gallery has {have} and {have_revisited}.",
            cats=FEWEST_CATS,
            revisited=FEWEST_REVISITED,
            have=data.unseen().cat_count,
            have_revisited=len(data.unseen().revisited()),
        )
    return TooLittleData(
        "Measuring a model takes {cats} named cats, {revisited} of them seen on two visits; "
        "the gallery has {have} and {have_revisited}.",
        cats=FEWEST_CATS,
        revisited=FEWEST_REVISITED,
        have=data.cat_count,
        have_revisited=len(data.revisited()),
    )


def split(data: Dataset, count: int = 5, seed: int = 0, *, all_queries: bool = False) -> list[Fold]:
    """Cats that were seen once can still be asked about as strangers, which is enough to adjust the judge.

    The cats that a tuned backbone has learnt are never held out.
    """
    cats = np.unique(data.unseen().cats)
    revisited = data.unseen().revisited()
    if len(cats) < FEWEST_CATS:
        raise too_few_to_compare(data)
    chance = np.random.default_rng(seed)
    count = min(count, max(len(revisited), FEWEST_REVISITED))
    # Dealing the revisited cats first gives every fold some to ask about.
    deck = np.concatenate([chance.permutation(revisited), chance.permutation(np.setdiff1d(cats, revisited))])
    askable = np.flatnonzero(np.isin(data.cats, cats))
    asked = by_visit(data, askable) if all_queries else _sample_visits(data, askable, chance)
    folds = []
    for number in range(count):
        held = np.isin(data.cats, deck[number::count])
        folds.append(Fold(np.flatnonzero(~held), np.flatnonzero(held), [visit for visit in asked if held[visit[0]]]))
    return folds


def by_visit(data: Dataset, rows: np.ndarray) -> list[list[int]]:
    visits: dict[int, list[int]] = defaultdict(list)
    for row in rows.tolist():
        visits[data.visits[row]].append(row)
    return list(visits.values())


def _sample_visits(data: Dataset, askable: np.ndarray, chance: np.random.Generator) -> list[list[int]]:
    """One visit of every cat, then a second of each, and so on until there are enough photos."""
    by_cat: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in chance.permutation(askable).tolist():
        by_cat[data.cats[row]][data.visits[row]].append(row)
    by_turn: dict[int, list[list[int]]] = defaultdict(list)
    for visits in by_cat.values():
        for turn, rows in enumerate(visits.values()):
            by_turn[turn].append(rows[:PHOTOS_A_VISIT])
    in_turn = [rows for turn in sorted(by_turn) for rows in by_turn[turn]]
    photos_so_far = np.cumsum([len(rows) for rows in in_turn])
    return [rows for rows, photos in zip(in_turn, photos_so_far, strict=True) if photos <= MOST_QUERIES]
