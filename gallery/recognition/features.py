"""Stored features: one vector for each photo, box and backbone fingerprint, computed once."""

import json
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice

import numpy as np

from gallery.catalogue.visits.occasions import occasions_of
from gallery.catalogue.visits.sightings import SHOWS_CAT
from gallery.recognition.prefetching import THREADS, ahead
from gallery.store.photos import PhotoLost, PhotoStore
from gallery.store.record import LISTED, Record, listed
from reid_core.images.box import WHOLE, Box
from reid_core.networks.backbones import Backbone
from reid_core.vision import Vision, side_by_side

STORED = np.dtype("<f2")  # little-endian float16
OF_SIGHTING = "features f ON f.photo = s.photo AND f.box = s.box AND f.fingerprint = ?"
UNNAMED_WITH_CAT = f"""sightings s JOIN photos p ON p.sha = s.photo CROSS JOIN {OF_SIGHTING}
    WHERE s.cat_id IS NULL AND ({SHOWS_CAT})"""
BATCH = 4096
JOINED_AT_ONCE = 200
Progress = Callable[[int, int], None]  # done, total


@dataclass(frozen=True)
class Label:
    """What training needs to know of a sighting."""

    id: int
    cat: int
    colony: int
    visit_id: int
    taken_at: str | None
    likeness: bytes
    not_cat: int
    brightness: float | None
    crop: str
    cat_found: bool


def visit_numbers(labels: list[Label]) -> np.ndarray:
    """Numbered across all cats. `labels` come cat by cat."""
    visits: list[list[Label]] = []
    for _, of_one_cat in groupby(labels, lambda label: label.cat):
        visits += occasions_of(list(of_one_cat))
    numbers = {label.id: number for number, visit in enumerate(visits) for label in visit}
    return np.array([numbers[label.id] for label in labels])


def quietly(done: int, total: int) -> None:
    """The progress report of callers who want none."""


def as_matrix(blobs: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(blobs), STORED).reshape(len(blobs), -1)


class Features:
    def __init__(self, record: Record, photos: PhotoStore, vision: Vision) -> None:
        self.record = record
        self.photos = photos
        self.vision = vision

    def get(self, photo: str, box: Box, backbone: Backbone) -> np.ndarray | None:
        sql = "SELECT vector FROM features WHERE photo = ? AND box = ? AND fingerprint = ?"
        blob = self.record.value(sql, photo, str(box), backbone.fingerprint)
        return None if blob is None else as_matrix([blob])[0]

    def put(self, photo: str, box: Box, backbone: Backbone, vector: np.ndarray) -> None:
        sql = "INSERT OR IGNORE INTO features (photo, box, fingerprint, vector) VALUES (?, ?, ?, ?)"
        self.record.run(sql, photo, str(box), backbone.fingerprint, vector.astype(STORED).tobytes())

    def ensure(self, photo: str, box: Box, backbone: Backbone) -> np.ndarray:
        vector = self.get(photo, box, backbone)
        if vector is None:
            vector = self.vision.describe(backbone, self.photos.image(photo), box)
            self.put(photo, box, backbone, vector)
        return vector

    def batches(self, backbone: Backbone, ids: Sequence[int] | None = None) -> Iterator[tuple[np.ndarray, ...]]:
        """Sighting ids (N), their cats (N; 0 if pending) and features (N, D), of all sightings or of `ids`."""
        # CROSS JOIN makes SQLite walk the sightings, and not the features of every backbone.
        sql = f"SELECT s.id, coalesce(cat_id, 0), vector FROM sightings s CROSS JOIN {OF_SIGHTING}"
        if ids is None:
            cursor = self.record.run(sql, backbone.fingerprint)
        else:
            cursor = self.record.run(f"{sql} WHERE s.id IN {LISTED}", backbone.fingerprint, listed(ids))
        with self.record.noticing_damage():
            while rows := cursor.fetchmany(BATCH):
                sightings, cats, blobs = zip(*rows, strict=True)
                yield np.array(sightings), np.array(cats), as_matrix(blobs)

    def labels(self, backbone: Backbone, ids: Sequence[int] | None = None) -> list[Label]:
        """Of the named sightings that have features, or of those among `ids`, cat by cat."""
        among, values = ("", []) if ids is None else (f"WHERE s.id IN {LISTED}", [listed(ids)])
        rows = self.record.all(
            f"""SELECT s.id, s.cat_id AS cat, coalesce(c.colony_id, 0) AS colony, visit_id, s.taken_at, likeness,
                coalesce(m.cat_id, not_cat_id, 0) AS not_cat, brightness, s.photo || ' ' || s.box AS crop,
                p.boxes != '' OR s.box != '{WHOLE}' AS cat_found
                FROM sightings s JOIN cats c ON c.id = s.cat_id JOIN photos p ON p.sha = s.photo
                CROSS JOIN {OF_SIGHTING} LEFT JOIN merged_cats m ON m.id = not_cat_id
                {among} ORDER BY s.cat_id, s.id""",
            backbone.fingerprint,
            *values,
        )
        return [Label(**row) for row in rows]

    def unnamed_visits(self, backbone: Backbone) -> list[list[int]]:
        """The unnamed sightings that show a cat, in each visit that has several. The newest visit comes first."""
        sql = f"""SELECT json_group_array(s.id) FROM {UNNAMED_WITH_CAT}
                  GROUP BY visit_id HAVING count(*) > 1 ORDER BY visit_id DESC"""
        return [sorted(json.loads(ids)) for ids in self.record.column(sql, backbone.fingerprint)]

    def stand_in_labels(self, backbone: Backbone, ids: Sequence[int]) -> list[Label]:
        """As `labels`, for these unnamed sightings. Each visit stands in for a cat, with a negative number."""
        rows = self.record.all(
            f"""SELECT s.id, -visit_id AS cat, 0 AS colony, visit_id, s.taken_at, likeness, 0 AS not_cat, brightness,
                s.photo || ' ' || s.box AS crop, 1 AS cat_found
                FROM {UNNAMED_WITH_CAT} AND s.id IN {LISTED} ORDER BY visit_id, s.id""",
            backbone.fingerprint,
            listed(ids),
        )
        return [Label(**row) for row in rows]

    def count_named_cats(self) -> int:
        """Those that have a photo to learn from."""
        return self.record.value(
            "SELECT count(*) FROM cats c WHERE EXISTS (SELECT 1 FROM sightings WHERE cat_id = c.id)"
        )

    def missing(self, backbone: Backbone, *, named: bool = False) -> list[tuple[str, str]]:
        """The photo and box of each sighting that lacks this backbone's features. Named ones come first."""
        sql = f"SELECT s.photo, s.box FROM sightings s LEFT JOIN {OF_SIGHTING} WHERE f.id IS NULL"
        sql += " AND (s.cat_id NOT NULL OR NOT ?) ORDER BY s.cat_id IS NULL"
        return [tuple(row) for row in self.record.all(sql, backbone.fingerprint, named)]

    def can_compute_any(self, sighting_ids: Collection[int], *, named: bool = False) -> bool:
        """Whether any of these sightings, or of the named ones among them, has a photo that is not known to be lost."""
        if not sighting_ids:
            return False
        sql = f"SELECT photo FROM sightings WHERE id IN {LISTED} AND (cat_id NOT NULL OR NOT ?)"
        return not all(map(self.photos.is_known_lost, self.record.column(sql, listed(sighting_ids), named)))

    def complete(self, backbone: Backbone, progress: Progress = quietly, *, named: bool = False) -> None:
        """Compute what is missing, or with `named` only what named sightings lack. Other threads decode meanwhile.

        Each batch is kept at once, so a second call goes on where the first stopped.
        """
        missing = self.missing(backbone, named=named)
        if backbone.parts and missing:
            self._join_parts(backbone, [(photo, Box.parse(box)) for photo, box in missing], progress, named=named)
            return
        todo = [(photo, Box.parse(box)) for photo, box in missing if not self.photos.is_known_lost(photo)]
        if not todo:
            return
        progress(0, len(todo))
        size = self.vision.batch_size(backbone)
        # Another process may be at the same work, so each one is looked up again when its turn comes.
        still_missing = (crop for crop in todo if self.get(*crop, backbone) is None)
        decoded = ahead(partial(self._pixels, backbone), still_missing, depth=max(size, THREADS))
        done = 0
        while batch := list(islice(decoded, size)):
            progress(done, len(todo))
            crops = {crop: pixels for crop, future in batch if (pixels := future.result()) is not None}
            if crops:
                vectors = self.vision.describe_batch(backbone, np.concatenate(list(crops.values())))
                for (photo, box), vector in zip(crops, vectors, strict=True):
                    self.put(photo, box, backbone, vector)
            done += len(batch)

    def _join_parts(self, backbone: Backbone, crops: list[tuple[str, Box]], progress: Progress, *, named: bool) -> None:
        """A part's features may be there already, even of a photo that is lost, and serve other joins afterwards."""
        for part in backbone.parts:
            self.complete(part, progress, named=named)
        for start in range(0, len(crops), JOINED_AT_ONCE):
            with self.record.transaction():
                for crop in crops[start : start + JOINED_AT_ONCE]:
                    vectors = [vector for part in backbone.parts if (vector := self.get(*crop, part)) is not None]
                    if len(vectors) == len(backbone.parts):
                        self.put(*crop, backbone, side_by_side(vectors))

    def _pixels(self, backbone: Backbone, crop: tuple[str, Box]) -> np.ndarray | None:
        """None if the photo is lost."""
        photo, box = crop
        try:
            return backbone.preprocess(self.photos.image(photo), box)
        except PhotoLost as error:
            logging.getLogger(__name__).warning("%s", error)
            return None
