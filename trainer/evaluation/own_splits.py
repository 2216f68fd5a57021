"""A researcher's own split: heads learn from `train`, and each `query` is looked for in `gallery` alone.

A `validation` part, if there is one, makes every choice, so that the queries make none.
"""

from collections import defaultdict
from dataclasses import replace
from enum import StrEnum

import numpy as np
from pydantic import TypeAdapter

from gallery.gallery import Gallery
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone
from trainer.dataset import Dataset, load_dataset
from trainer.evaluation.folds import Fold, by_visit
from trainer.evaluation.results import StoredError
from trainer.experiment import OwnSplit
from trainer.runs import Runs

FEWEST_CATS_A_PART = 2


class Part(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    GALLERY = "gallery"
    QUERY = "query"


PARTS = TypeAdapter(dict[int, Part])  # by sighting


def split_by_cats(gallery: Gallery, unseen: int, seed: int = 0, *, by_photo: bool = False) -> OwnSplit:
    """So many cats are tested, half as many others validate, and the rest train.

    A tested cat's visits go to the gallery and to the queries in turn.
    """
    data = _as_counted(load_dataset(gallery), by_photo=by_photo)
    chance = np.random.default_rng(seed)
    deck = chance.permutation(data.revisited())
    held_out = unseen + max(FEWEST_CATS_A_PART, unseen // 2)
    if unseen < FEWEST_CATS_A_PART or len(deck) < held_out or data.cat_count < held_out + FEWEST_CATS_A_PART:
        raise NabiError(
            "Test on 2 cats or more. With {unseen}, it takes {needed} cats that were seen on two visits, and 2 more to "
            "train on; the gallery has {have}. If a cat's photos are all from one sitting, split by photo.",
            unseen=unseen,
            needed=held_out,
            have=len(deck),
        )
    parts = np.where(np.isin(data.cats, deck[unseen:held_out]), Part.VALIDATION, Part.TRAIN)
    for cat in deck[:unseen]:
        rows = data.cats == cat
        asked = chance.permutation(np.unique(data.visits[rows]))[1::2]
        parts[rows] = np.where(np.isin(data.visits[rows], asked), Part.QUERY, Part.GALLERY)
    by_sighting = dict(zip(data.ids.tolist(), map(Part, parts), strict=True))
    return keep_split(f"{unseen} unseen cats, seed {seed}", by_sighting, data, Runs(gallery.folder), by_photo=by_photo)


def keep_split(name: str, parts: dict[int, Part], data: Dataset, runs: Runs, *, by_photo: bool = False) -> OwnSplit:
    """Refuse a split that can measure nothing, and store any other with remarks on its leaks."""
    data = _as_counted(data, by_photo=by_photo)
    train, validation, gallery, query = _sides(data, parts)
    return OwnSplit(
        name=name,
        file=runs.keep(PARTS.dump_json(dict(sorted(parts.items())))),
        train=len(train),
        validation=len(validation),
        gallery=len(gallery),
        query=len(query),
        remarks=tuple(map(StoredError.of, _remarks(data, train, validation, gallery, query))),
        by_photo=by_photo,
    )


def apply_split(data: Dataset, split: OwnSplit, runs: Runs) -> tuple[Dataset, list[Fold]]:
    """The split's sightings alone, and their one fold."""
    parts = PARTS.validate_json(runs.kept(split.file))
    data = _as_counted(data.take(np.isin(data.ids, list(parts))), by_photo=split.by_photo)
    train, validation, gallery, query = _sides(data, parts)
    fold = Fold(train, np.union1d(gallery, query), by_visit(data, query), validation if len(validation) else None)
    return replace(data, in_gallery=np.isin(np.arange(len(data)), gallery)), [fold]


def refuse_learnt(backbone: Backbone, learnt: set[int], trained: set[int], data: Dataset, fold: Fold) -> None:
    """Nabi's own folds never hold such a cat out, but a researcher's split may."""
    known = learnt.intersection(data.cats[fold.held_out].tolist())
    if fold.validation is not None:
        known |= trained.intersection(data.cats[fold.validation].tolist())
    if known:
        raise NabiError(
            "The split tests cats that {backbone} learns from, or has learnt from: {n}.",
            backbone=backbone.name,
            n=len(known),
        )


def _as_counted(data: Dataset, *, by_photo: bool) -> Dataset:
    return replace(data, visits=np.arange(len(data))) if by_photo else data


def _sides(data: Dataset, parts: dict[int, Part]) -> list[np.ndarray]:
    """The rows of each part."""
    if lacking := len(parts.keys() - set(data.ids.tolist())):
        raise NabiError("{n} sightings of the split have lost their name, their photo or their features.", n=lacking)
    sides = [np.flatnonzero([parts.get(sighting) == part for sighting in data.ids.tolist()]) for part in Part]
    _, validation, gallery, query = sides
    if not _can_measure(data, gallery, query):
        raise NabiError("A split needs two cats in its gallery, and a query whose cat is there from another visit.")
    if len(validation) and not _can_measure(data, validation, validation):
        raise NabiError("A validation part needs two cats, and two visits of at least one of them.")
    return sides


def _can_measure(data: Dataset, gallery: np.ndarray, query: np.ndarray) -> bool:
    return len(np.unique(data.cats[gallery])) >= FEWEST_CATS_A_PART and bool(_can_be_found(data, gallery, query).any())


def _can_be_found(data: Dataset, gallery: np.ndarray, query: np.ndarray) -> np.ndarray:
    """For each query, whether the gallery has its cat from another visit."""
    visits_of_cat = defaultdict(set)
    for row in gallery:
        visits_of_cat[data.cats[row]].add(data.visits[row])
    return np.array([bool(visits_of_cat[data.cats[row]] - {data.visits[row]}) for row in query], bool)


def _remarks(
    data: Dataset, train: np.ndarray, validation: np.ndarray, gallery: np.ndarray, query: np.ndarray
) -> list[NabiError]:
    tested = np.union1d(gallery, query)
    remarks = []
    if cats := len(np.intersect1d(data.cats[train], data.cats[tested])):
        remarks.append(
            NabiError("Cats both in train and in gallery or query: {n}. The figures are not those of new cats.", n=cats)
        )
    if cats := len(np.intersect1d(data.cats[validation], data.cats[np.union1d(train, tested)])):
        remarks.append(
            NabiError("Cats both in validation and in another part: {n}. Choices are not made on new cats.", n=cats)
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
