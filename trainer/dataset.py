"""The gallery's labels and stored features, as arrays."""

import gzip
import json
from dataclasses import dataclass, fields
from itertools import groupby
from types import SimpleNamespace

import numpy as np

from gallery.catalogue.visits import visits_of
from gallery.gallery import Gallery
from gallery.recognition.features import STORED
from reid_core.backbones import Backbone
from reid_core.box import Box
from reid_core.errors import NabiError
from reid_core.trials import Identities


@dataclass(frozen=True)
class Dataset:
    """N named sightings. Every array has one entry for each."""

    features: np.ndarray  # (N, D)
    ids: np.ndarray
    cats: np.ndarray
    visits: np.ndarray  # numbered across all cats
    colonies: np.ndarray  # of the cat; 0 for none
    not_cats: np.ndarray  # the cat that was wrongly suggested; 0 for none
    brightness: np.ndarray
    crops: np.ndarray  # "photo box", which finds the features again whatever becomes of the sighting

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def who(self) -> Identities:
        return Identities(self.cats, self.visits, self.colonies)

    def take(self, rows: np.ndarray) -> "Dataset":
        return Dataset(*(getattr(self, field.name)[rows] for field in fields(self)))

    def joined(self, other: "Dataset") -> "Dataset":
        return Dataset(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def revisited(self) -> np.ndarray:
        """The cats that have two visits or more, and so can be asked about."""
        cats, visits = np.unique(self.cats[np.unique(self.visits, return_index=True)[1]], return_counts=True)
        return cats[visits > 1]

    def labels(self) -> bytes:
        """All but the features, for `from_labels`."""
        columns = {field.name: getattr(self, field.name).tolist() for field in fields(self)[1:]}
        return gzip.compress(json.dumps(columns).encode(), 3, mtime=0)

    @classmethod
    def from_labels(cls, labels: bytes, gallery: Gallery, backbone: Backbone) -> "Dataset":
        columns = json.loads(gzip.decompress(labels))
        vectors = [gallery.features.get(*split_crop(crop), backbone) for crop in columns["crops"]]
        if any(vector is None for vector in vectors):
            raise NabiError("That run cannot be repeated, because some of its photos were purged.")
        return cls(np.array(vectors), **{name: np.array(values) for name, values in columns.items()})


def split_crop(crop: str) -> tuple[str, Box]:
    photo, box = crop.split(" ", 1)
    return photo, Box.parse(box)


def load_dataset(gallery: Gallery, backbone: Backbone | None = None) -> Dataset:
    """One steady view of the labels. Those that change later count toward the next run."""
    features, place = np.empty((0, 0), STORED), 0
    with gallery.record.transaction(write=False):
        backbone = backbone or gallery.models.live().backbone
        rows = [SimpleNamespace(**row) for row in gallery.features.labels(backbone)]
        ids = np.array([row.id for row in rows], int)
        order = np.argsort(ids)
        for batch, _, vectors in gallery.features.batches(backbone, ids.tolist()):
            features = features if place else np.empty((len(rows), vectors.shape[1]), STORED)
            features[order[np.searchsorted(ids, batch, sorter=order)]] = vectors
            place += len(batch)
    visits = (visit for _, own in groupby(rows, lambda row: row.cat) for visit in visits_of(list(own)))
    for number, visit in enumerate(visits):
        for row in visit:
            row.number = number
    columns = ("cat", "number", "colony", "not_cat", "brightness")
    crops = np.array([row.crop for row in rows], object)
    return Dataset(features, ids, *(np.array([getattr(row, key) for row in rows]) for key in columns), crops)  # type: ignore[call-arg]
