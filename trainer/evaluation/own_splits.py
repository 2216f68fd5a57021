"""A researcher's own split: heads learn from `train`, and each `query` is looked for in `gallery` alone."""

from collections import defaultdict
from dataclasses import replace
from enum import StrEnum

import numpy as np
from pydantic import TypeAdapter

from reid_core.errors import NabiError
from trainer.dataset import Dataset
from trainer.evaluation.folds import Fold
from trainer.evaluation.results import StoredError
from trainer.experiment import OwnSplit
from trainer.runs import Runs


class Part(StrEnum):
    TRAIN = "train"
    GALLERY = "gallery"
    QUERY = "query"


PARTS = TypeAdapter(dict[int, Part])  # by sighting


def keep_split(name: str, parts: dict[int, Part], data: Dataset, runs: Runs) -> OwnSplit:
    """Refuse a split that can measure nothing, and store any other with remarks on its leaks."""
    train, gallery, query = _sides(data, parts)
    return OwnSplit(
        name=name,
        file=runs.keep(PARTS.dump_json(dict(sorted(parts.items())))),
        train=len(train),
        gallery=len(gallery),
        query=len(query),
        remarks=tuple(map(StoredError.of, _remarks(data, train, gallery, query))),
    )


def apply_split(data: Dataset, split: OwnSplit, runs: Runs) -> tuple[Dataset, list[Fold]]:
    """The split's sightings alone, and their one fold."""
    parts = PARTS.validate_json(runs.kept(split.file))
    data = data.take(np.isin(data.ids, list(parts)))
    train, gallery, query = _sides(data, parts)
    by_visit: dict[int, list[int]] = defaultdict(list)
    for row in query.tolist():
        by_visit[data.visits[row]].append(row)
    fold = Fold(train, np.union1d(gallery, query), list(by_visit.values()))
    return replace(data, in_gallery=np.isin(np.arange(len(data)), gallery)), [fold]


def _sides(data: Dataset, parts: dict[int, Part]) -> list[np.ndarray]:
    """The rows of train, gallery and query."""
    if lacking := len(parts.keys() - set(data.ids.tolist())):
        raise NabiError("{n} sightings of the split have lost their name, their photo or their features.", n=lacking)
    sides = [np.flatnonzero([parts.get(sighting) == part for sighting in data.ids.tolist()]) for part in Part]
    _, gallery, query = sides
    if len(np.unique(data.cats[gallery])) < 2 or not _can_be_found(data, gallery, query).any():
        raise NabiError("A split needs two cats in its gallery, and a query whose cat is there from another visit.")
    return sides


def _can_be_found(data: Dataset, gallery: np.ndarray, query: np.ndarray) -> np.ndarray:
    """For each query, whether the gallery has its cat from another visit."""
    visits_of_cat = defaultdict(set)
    for row in gallery:
        visits_of_cat[data.cats[row]].add(data.visits[row])
    return np.array([bool(visits_of_cat[data.cats[row]] - {data.visits[row]}) for row in query], bool)


def _remarks(data: Dataset, train: np.ndarray, gallery: np.ndarray, query: np.ndarray) -> list[NabiError]:
    tested = np.union1d(gallery, query)
    remarks = []
    if cats := len(np.intersect1d(data.cats[train], data.cats[tested])):
        remarks.append(
            NabiError("Cats both in train and in gallery or query: {n}. The figures are not those of new cats.", n=cats)
        )
    if visits := len(np.intersect1d(data.visits[train], data.visits[tested])):
        remarks.append(
            NabiError("Visits both in train and in gallery or query: {n}. Near copies flatter the figures.", n=visits)
        )
    if visits := len(np.intersect1d(data.visits[gallery], data.visits[query])):
        remarks.append(
            NabiError("Visits both in gallery and in query: {n}. A query is not compared with its own visit.", n=visits)
        )
    if strangers := int((~_can_be_found(data, gallery, query)).sum()):
        remarks.append(
            NabiError("Queries whose cat has no other visit in the gallery: {n}. They count as strangers.", n=strangers)
        )
    return remarks
