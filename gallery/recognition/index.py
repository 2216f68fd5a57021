"""The FAISS index. It is derived from the record, and follows changes made by any process."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import faiss
import numpy as np

from gallery.recognition.features import Features
from gallery.recognition.models import Model, Models
from gallery.store.history import mark
from gallery.store.record import Record
from reid_core.head import Head

PENDING = 0
GONE = -1


@dataclass(frozen=True)
class Embedded:
    """A copy of sighting ids (N), their cats (N; 0 if pending) and their embeddings (N, E)."""

    ids: np.ndarray
    cats: np.ndarray
    vectors: np.ndarray

    def where(self, keep: np.ndarray) -> "Embedded":
        return Embedded(self.ids[keep], self.cats[keep], self.vectors[keep])


class Index:
    """Read it only inside `with index.current()`: FAISS crashes if rows are added during a search."""

    model: Model
    head: Head
    ids: np.ndarray
    cats: np.ndarray
    waiting: set[int]  # sightings that have no features for the live backbone yet
    _seen: tuple[int, int]

    def __init__(self, record: Record, features: Features, models: Models) -> None:
        self.record, self.features, self.models = record, features, models
        self._lock = threading.RLock()
        self._space: tuple[str, str | None] | None = None

    @contextmanager
    def current(self) -> Iterator["Index"]:
        with self._lock, self.record.transaction(write=False):
            self._follow()
            yield self

    def similarities(self, queries: np.ndarray) -> np.ndarray:
        """(Q, E) embeddings to their (Q, N) cosines with every row, whose sightings are `ids` and cats `cats`."""
        cosines = np.full((len(queries), len(self.ids)), -1, np.float32)
        if len(self.ids):
            limits, scores, rows = self._flat.range_search(np.ascontiguousarray(queries, np.float32), -2)
            cosines[np.repeat(np.arange(len(queries)), np.diff(limits).astype(int)), rows] = scores
        return cosines.clip(-1, 1)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._flat.reconstruct_batch(rows)

    def copy(self, keep: np.ndarray) -> Embedded:
        rows = np.flatnonzero(keep & (self.cats != GONE))
        return Embedded(self.ids[rows], self.cats[rows], self.vectors(rows))

    def _follow(self) -> None:
        model = self.models.live()
        last_change = mark(self.record)
        last_feature = self.record.value("SELECT coalesce(max(id), 0) FROM features")
        space = model.backbone.fingerprint, model.head
        fresh = self._space != space or (self.cats == GONE).sum() > len(self.cats) / 2 + 1000
        self._space = None  # if anything below fails, the next reader starts again
        self.model = model
        if fresh:
            self.head = self.models.head_of(model)
            self.ids, self.cats = np.empty(0, int), np.empty(0, int)
            self._flat = faiss.IndexFlatIP(1)
            self._load(None)
            self.waiting = set(self.record.column("SELECT id FROM sightings")) - set(self.ids.tolist())
        elif (last_change, last_feature) != self._seen:
            sql = "SELECT row_id FROM change_rows WHERE id > ? AND +table_name = 'sightings'"
            stale = list(self.waiting.union(self.record.column(sql, self._seen[0])))
            # Rows are struck out, not removed: removing would renumber the rest.
            self.cats[np.isin(self.ids, stale)] = GONE
            loaded = self._load(stale)
            self.waiting = {
                i for i in set(stale) - loaded if self.record.one("SELECT 1 FROM sightings WHERE id = ?", i)
            }
        self._space, self._seen = space, (last_change, last_feature)

    def _load(self, sighting_ids: Sequence[int] | None) -> set[int]:
        loaded: set[int] = set()
        for ids, cats, features in self.features.batches(self.model.backbone, sighting_ids):
            vectors = self.head(features)
            if not len(self.ids):
                self._flat = faiss.IndexFlatIP(vectors.shape[1])
            self._flat.add(vectors)
            self.ids, self.cats = np.concatenate([self.ids, ids]), np.concatenate([self.cats, cats])
            loaded.update(ids.tolist())
        return loaded
