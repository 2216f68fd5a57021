"""The gallery's labels and stored features, as arrays, under any backbone."""

import gzip
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gallery.gallery import Gallery
from gallery.recognition.features import STORED, Progress, visit_numbers
from gallery.recognition.learnt import learnt_cats
from reid_core.errors import NabiError
from reid_core.images.box import Box
from reid_core.matching.starter import Starter, starter_of
from reid_core.matching.trials import Identities
from reid_core.networks.backbones import Backbone

# The columns of a run's labels file, in its order.
LABEL_COLUMNS = ("ids", "cats", "visits", "colonies", "not_cats", "brightness", "crops")

TIMED_PHOTOS = 4  # the first also loads the network


@dataclass(frozen=True)
class Dataset:
    """N sightings. Every array has one entry for each. A negative cat stands in for one that has no name."""

    features: np.ndarray  # (N, D)
    ids: np.ndarray
    cats: np.ndarray
    visits: np.ndarray  # numbered across all cats
    colonies: np.ndarray  # of the cat; 0 for none
    not_cats: np.ndarray  # the cat that was wrongly suggested; 0 for none
    brightness: np.ndarray
    crops: np.ndarray  # "photo box", which finds the features again whatever becomes of the sighting
    gone: np.ndarray  # the cat is adopted or dead
    cat_found: np.ndarray  # a cat was found or boxed in the photo
    learnt: frozenset[int] = frozenset()  # the cats that a tuned backbone has seen
    starter: Starter | None = None  # of the backbone that gave the features
    in_gallery: np.ndarray | None = None  # in a researcher's own split, the rows that a query is compared with

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def who(self) -> Identities:
        return Identities(self.cats, self.visits, self.colonies, self.gone, self.cat_found, self.in_gallery)

    @property
    def cat_count(self) -> int:
        return len(np.unique(self.cats))

    @property
    def unnamed_visits(self) -> int:
        return len(np.unique(self.visits[self.cats < 0]))

    def named(self) -> "Dataset":
        return self.take(self.cats > 0) if self.unnamed_visits else self  # taking copies the features

    def without_features(self) -> "Dataset":
        return replace(self, features=np.empty((len(self), 0)))

    def unseen(self) -> "Dataset":
        """The rows that may be asked about. It has no features, since taking those would copy them."""
        return self.without_features().take(~np.isin(self.cats, list(self.learnt)))

    def take(self, rows: np.ndarray) -> "Dataset":
        taken: dict[str, Any] = {name: column[rows] for name, column in self._columns().items()}
        return replace(self, **taken)

    def joined(self, other: "Dataset") -> "Dataset":
        both: dict[str, Any] = {
            name: np.concatenate([own, getattr(other, name)]) for name, own in self._columns().items()
        }
        return replace(self, **both)

    def _columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}

    def as_lists(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in self._columns().items()}

    @classmethod
    def from_lists(cls, lists: dict[str, list[Any]]) -> "Dataset":
        columns: dict[str, Any] = {name: np.array(values) for name, values in lists.items()}
        return cls(**columns)

    def cat_of_each_visit(self) -> np.ndarray:
        """In the order of the visits' numbers."""
        _, first_rows = np.unique(self.visits, return_index=True)
        return self.cats[first_rows]

    def revisited(self) -> np.ndarray:
        """The cats that have two visits or more, and so can be asked about."""
        cats, visits = np.unique(self.cat_of_each_visit(), return_counts=True)
        return cats[visits > 1]

    def labels(self) -> bytes:
        """What `from_labels` needs to repeat a run. Equal labels give equal bytes."""
        columns = {name: getattr(self, name).tolist() for name in LABEL_COLUMNS}
        return gzip.compress(json.dumps(columns).encode(), compresslevel=3, mtime=0)

    @classmethod
    def from_labels(cls, labels: bytes, gallery: Gallery, backbone: Backbone) -> "Dataset":
        """The features, `gone` and `cat_found` are today's. A sighting removed since counts as showing a cat."""
        columns = json.loads(gzip.decompress(labels))
        vectors = [gallery.features.get(*split_crop(crop), backbone) for crop in columns["crops"]]
        if any(vector is None for vector in vectors):
            raise NabiError("That run cannot be repeated, because some of its photos were purged.")
        without_cat = {label.crop for label in gallery.features.labels(backbone) if not label.cat_found}
        return cls(
            features=np.array(vectors),
            gone=_are_gone(gallery, columns["cats"]),
            cat_found=np.array([crop not in without_cat for crop in columns["crops"]], bool),
            learnt=frozenset(learnt_cats(gallery.record, backbone)),
            starter=starter_of(backbone),
            **{name: np.array(columns[name]) for name in LABEL_COLUMNS},
        )


def split_crop(crop: str) -> tuple[str, Box]:
    photo, box = crop.split(" ", 1)
    return photo, Box.parse(box)


def load_dataset(gallery: Gallery, backbone: Backbone | None = None, unnamed: Sequence[int] = ()) -> Dataset:
    """One steady view of the labels. Those that change later count toward the next run.

    The `unnamed` sightings are added, each visit as a cat of its own.
    """
    with gallery.record.transaction(write=False):
        backbone = backbone or gallery.models.live().backbone
        labels = gallery.features.labels(backbone) + gallery.features.stand_in_labels(backbone, unnamed)
        ids = np.array([label.id for label in labels], int)
        cats = [label.cat for label in labels]
        features = _features_of(gallery, backbone, ids)
        gone = _are_gone(gallery, cats)
    return Dataset(
        features=features,
        ids=ids,
        cats=np.array(cats),
        visits=visit_numbers(labels),
        colonies=np.array([label.colony for label in labels]),
        not_cats=np.array([label.not_cat for label in labels]),
        brightness=np.array([label.brightness for label in labels]),
        crops=np.array([label.crop for label in labels], object),
        gone=gone,
        cat_found=np.array([label.cat_found for label in labels], bool),
        learnt=frozenset(learnt_cats(gallery.record, backbone)),
        starter=starter_of(backbone),
    )


def _features_of(gallery: Gallery, backbone: Backbone, ids: np.ndarray) -> np.ndarray:
    """(N, D), in the order of `ids`. Each batch is written into its place, so the whole is never held twice."""
    features = np.empty((0, 0), STORED)
    order = np.argsort(ids)
    for batch_ids, _, vectors in gallery.features.batches(backbone, ids.tolist()):
        if not features.size:  # the first batch tells D
            features = np.empty((len(ids), vectors.shape[1]), STORED)
        rows = order[np.searchsorted(ids, batch_ids, sorter=order)]
        features[rows] = vectors
    return features


def _are_gone(gallery: Gallery, cats: list[int]) -> np.ndarray:
    return np.isin(cats, [cat.id for cat in gallery.cats.whereabouts() if cat.gone])


def also_learnt_by(gallery: Gallery, data: Dataset, *backbones: Backbone) -> Dataset:
    """Backbones are compared on the cats that none of them has seen."""
    return replace(data, learnt=data.learnt | learnt_cats(gallery.record, *backbones))


def describable(gallery: Gallery, data: Dataset, backbones: list[Backbone]) -> Dataset:
    """Without the sightings whose photo is lost before one of the backbones has seen it."""
    networks = {part for backbone in backbones for part in backbone.networks}
    unseen = {photo for network in networks for photo, _ in gallery.features.missing(network, named=True)}
    photos = [split_crop(crop)[0] for crop in data.crops]
    lost = {photo for photo in unseen.intersection(photos) if not gallery.photos.is_intact(photo)}
    return data.take(np.array([photo not in lost for photo in photos])) if lost else data


def seen_by(gallery: Gallery, data: Dataset, backbone: Backbone, progress: Progress) -> Dataset:
    """The same rows and labels with this backbone's features, whatever has become of the sightings since."""
    gallery.features.complete(backbone, progress, named=True)
    features = np.array([gallery.features.ensure(*split_crop(crop), backbone) for crop in data.crops], STORED)
    return replace(data, features=features, starter=starter_of(backbone))


def photo_milliseconds(gallery: Gallery, data: Dataset, backbone: Backbone) -> float | None:
    """The backbone's time for one crop. The least of a few counts, since other work can only add to it.

    None if the network or the photos cannot be had: stored features are enough for everything else.
    """
    taken = []
    with suppress(NabiError):
        for photo, box in map(split_crop, data.crops[:TIMED_PHOTOS]):
            image = gallery.photos.image(photo)
            started = time.perf_counter()
            gallery.vision.describe(backbone, image, box)
            taken.append(time.perf_counter() - started)
    return round(1000 * min(taken), 1) if taken else None
