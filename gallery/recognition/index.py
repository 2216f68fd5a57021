"""The FAISS index. It is derived from the record, and follows changes made by any process."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gallery.recognition.features import BATCH, Features
from gallery.recognition.first_judge import FirstJudge, sample_of
from gallery.recognition.models import Model, Models
from gallery.store.history.changes import changed_sightings, mark
from gallery.store.kept import Kept
from gallery.store.record import LISTED, Record, listed
from reid_core.matching.head import Head
from reid_core.matching.judge import Judge
from reid_core.matching.starter import edition_of, references_of

if TYPE_CHECKING:
    from faiss import IndexFlatIP

# What `Index.cats` holds in place of a cat's id.
PENDING = 0
GONE = -1  # the row is struck out
ALIKE_UNCALIBRATED = 0.85  # a cautious cosine, for a backbone whose scale is not known yet
SPARE_ROWS = 1000  # this many struck-out rows are never worth a rebuild
WORTH_KEEPING = 2000  # rows. Fewer are embedded again in about the time that reading them would take


@dataclass(frozen=True)
class RecordState:
    """Two numbers that grow with every change that concerns the index."""

    last_change: int
    last_feature: int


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
    references: np.ndarray  # cats of other galleries, as that head sees them
    ids: np.ndarray
    cats: np.ndarray
    waiting: set[int]  # sightings that have no features for the live backbone yet
    _state: RecordState
    _judged: tuple[RecordState, Judge | None] | None

    def __init__(self, record: Record, features: Features, models: Models) -> None:
        self.record = record
        self.features = features
        self.models = models
        self._first_judge = FirstJudge(features)
        self._kept = Kept(record.folder, "index")
        self._lock = threading.RLock()
        self._space: tuple[object, ...] | None = None  # the backbone, head and features file that the rows came from

    @contextmanager
    def current(self) -> Iterator["Index"]:
        with self._lock, self.record.transaction(write=False):
            self._follow()
            yield self

    @property
    def incomplete(self) -> bool:
        """Whether a named sighting still waits for its features, so that a known cat could be taken for a stranger."""
        return self.features.can_compute_any(self.waiting, named=True)

    @property
    def judge(self) -> Judge | None:
        """The live model's own once a run has adjusted it, and until then one that follows the named photos."""
        calibration = self.model.calibration
        if calibration.cats or calibration.judge is None:
            return calibration.judge
        if self._judged is None or self._judged[0] != self._state:
            rows = sample_of(self.ids, self.cats)
            judge = self._first_judge.of(self.model, self.ids[rows], self.vectors(rows), self.references)
            self._judged = self._state, judge
        return self._judged[1]

    @property
    def least_likely(self) -> float:
        """The cosine below which two photos are not worth a person's look."""
        judge = self.judge
        return judge.low_cosine if judge else ALIKE_UNCALIBRATED

    def similarities(self, queries: np.ndarray) -> np.ndarray:
        """(Q, E) embeddings to their (Q, N) cosines with every row, whose sightings are `ids` and cats `cats`."""
        import faiss

        if not len(self.ids):
            return np.empty((len(queries), 0), np.float32)
        # A search for every row would read the index once for each query. This reads it once, in place.
        cosines = faiss.pairwise_distances(queries, self._stored(), faiss.METRIC_INNER_PRODUCT)
        return cosines.clip(-1, 1, out=cosines)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._flat.reconstruct_batch(rows)

    def copy(self, keep: np.ndarray) -> Embedded:
        rows = np.flatnonzero(keep & (self.cats != GONE))
        return Embedded(self.ids[rows], self.cats[rows], self.vectors(rows))

    def _follow(self) -> None:
        self.model = self.models.live()
        head = (self.model.head, self.model.recipe["head"])
        space = (self.model.backbone.fingerprint, head, self.record.features_identity)
        state = RecordState(mark(self.record), self.record.value("SELECT coalesce(max(id), 0) FROM features"))
        must_rebuild = self._space != space or self._mostly_gone()
        self._space = None  # if anything below fails, the next reader rebuilds
        if must_rebuild:
            self._rebuild()
        elif state != self._state:
            self._refresh()
        self._space = space
        self._state = state

    def _mostly_gone(self) -> bool:
        return (self.cats == GONE).sum() > len(self.cats) / 2 + SPARE_ROWS

    def _rebuild(self) -> None:
        self.head = self.models.head_of(self.model)
        self.references = references_of(self.model.starter, self.head)
        self.ids = np.empty(0, int)
        self.cats = np.empty(0, int)
        self._flat = _empty_index(1)  # the first rows replace it with one of their width
        self._judged = None
        sightings = self.record.all("SELECT id, coalesce(cat_id, 0), photo || box FROM sightings")
        crops = {sighting: crop for sighting, _, crop in sightings}
        key = repr(
            (
                self.model.backbone.fingerprint,
                self.model.head,
                self.model.recipe["head"],
                edition_of(self.model.starter),
            )
        )
        self._load_kept(key, sightings)
        missing = crops.keys() - set(self.ids.tolist())
        loaded = self._load(list(missing) if len(self.ids) else None)
        self.waiting = missing - loaded
        if len(loaded) >= WORTH_KEEPING:
            self._kept.save(key, crops=np.array([crops[one] for one in self.ids.tolist()], "S"), vectors=self._stored())

    def _load_kept(self, key: str, sightings: Sequence[sqlite3.Row]) -> None:
        """An embedding follows from a photo's bytes, a box and the model, so no later change can outdate it."""
        if not (kept := self._kept.load(key)):
            return
        places = {crop: place for place, crop in enumerate(kept["crops"].astype(str).tolist())}
        found = [(sighting, cat, places[crop]) for sighting, cat, crop in sightings if crop in places]
        for start in range(0, len(found), BATCH):
            ids, cats, rows = np.array(found[start : start + BATCH]).T
            self._add(ids, cats, kept["vectors"][rows])

    def _refresh(self) -> None:
        """Load again the sightings that have changed, and those that were waiting for their features."""
        stale = list(self.waiting | changed_sightings(self.record, self._state.last_change))
        # Rows are struck out, not removed: removing would renumber the rest.
        self.cats[np.isin(self.ids, stale)] = GONE
        not_loaded = set(stale) - self._load(stale)
        self.waiting = set(self.record.column(f"SELECT id FROM sightings WHERE id IN {LISTED}", listed(not_loaded)))

    def _load(self, sighting_ids: Sequence[int] | None) -> set[int]:
        loaded: set[int] = set()
        for ids, cats, features in self.features.batches(self.model.backbone, sighting_ids):
            self._add(ids, cats, self.head(features))
            loaded.update(ids.tolist())
        return loaded

    def _add(self, ids: np.ndarray, cats: np.ndarray, vectors: np.ndarray) -> None:
        if not len(self.ids):
            self._flat = _empty_index(vectors.shape[1])
        self._flat.add(vectors)
        self.ids = np.concatenate([self.ids, ids])
        self.cats = np.concatenate([self.cats, cats])

    def _stored(self) -> np.ndarray:
        """FAISS's own memory, (N, E). It holds only until the next rows are added."""
        import faiss

        rows, width = self._flat.ntotal, self._flat.d
        return faiss.rev_swig_ptr(self._flat.get_xb(), rows * width).reshape(rows, width)


def _empty_index(width: int) -> "IndexFlatIP":
    # Imported only here: training never searches, and on macOS faiss and torch in one process can crash it.
    import faiss

    return faiss.IndexFlatIP(width)
