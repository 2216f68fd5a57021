"""Finding the stored photo of which an image is a resized or re-encoded copy."""

import threading
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import numpy as np
from PIL import Image

from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from reid_core.errors import NabiError
from reid_core.images.copies import LARGEST_CHANGE, largest_change, likeness, same_grain, same_shape, sketch

HASH_WORDS = 4  # of 64 bits
CANDIDATE_BITS = 16  # of the 256 may differ
MOST_COMPARED = 6  # a fixed camera gives thousands of alike hashes, and each comparison reads a file
CACHED_SKETCHES = 64  # its next frame is mostly compared with the same few


class Copies:
    """The hashes propose, and the pixels decide."""

    def __init__(self, record: Record, photos: PhotoStore) -> None:
        self.record = record
        self.photos = photos
        self._lock = threading.Lock()
        self._rowids = np.empty(0, np.int64)
        self._hashes = np.empty((HASH_WORDS, 0), np.uint64)
        self._newest_sha: str | None = None
        self._sketch_of = lru_cache(CACHED_SKETCHES)(lambda sha: sketch(photos.image(sha)))

    def find(self, image: Image.Image, taken_at: str | None) -> str | None:
        """The stored photo's sha. `image` is as it would be stored, and `taken_at` is the camera's own time.

        A time from a file's name will not do: a chat app names its copy by when it was sent.
        """
        rows = (
            self.record.one("SELECT sha, width, height, taken_at FROM photos WHERE rowid = ?", rowid)
            for rowid in self._alike(likeness(image))
        )
        possible = (
            row
            for row in rows
            if row
            and same_shape(image.size, (row["width"], row["height"]))
            and (taken_at is None or row["taken_at"] in (None, taken_at))
        )
        candidates = list(islice(possible, MOST_COMPARED))
        if not candidates:
            return None
        own = sketch(image)
        changes = {}
        for row in candidates:
            with suppress(NabiError):  # a lost or damaged file proves nothing
                changes[row] = largest_change(own, self._sketch_of(row["sha"]))
        for row in sorted(changes, key=changes.__getitem__):
            # Frames from one camera have one size, and are all dated or all undated.
            maybe_next_frame = image.size == (row["width"], row["height"]) and taken_at == row["taken_at"]
            if changes[row] <= LARGEST_CHANGE and self._confirmed(image, row["sha"], by_grain=maybe_next_frame):
                return row["sha"]
        return None

    def _confirmed(self, image: Image.Image, sha: str, *, by_grain: bool) -> bool:
        try:
            stored = self.photos.image(sha)  # the sketch may be older than the loss of its file
        except NabiError:
            return False
        return not by_grain or same_grain(image, stored)

    def _alike(self, wanted: bytes) -> list[int]:
        """The rowids of the photos whose hash is near, nearest first."""
        with self._lock:
            self._follow()
            rowids, hashes = self._rowids, self._hashes
        bits = np.bitwise_count(hashes ^ np.frombuffer(wanted, np.uint64)[:, None]).sum(0, dtype=np.int16)
        near = np.flatnonzero(bits <= CANDIDATE_BITS)
        return rowids[near[bits[near].argsort(kind="stable")]].tolist()

    def _follow(self) -> None:
        """Take in the rows that any process has added. A purged row may stay here, since `find` reads it afresh."""
        with self.record.transaction(write=False):
            newest = int(self._rowids[-1]) if len(self._rowids) else 0
            # SQLite gives out the highest rowids again once their rows are gone.
            if self.record.value("SELECT sha FROM photos WHERE rowid = ?", newest) != self._newest_sha:
                newest, self._newest_sha = 0, None
                self._rowids, self._hashes = self._rowids[:0], self._hashes[:, :0]
            rows = self.record.all("SELECT rowid, sha, likeness FROM photos WHERE rowid > ? ORDER BY rowid", newest)
        if rows:
            added = np.frombuffer(b"".join(row["likeness"] for row in rows), np.uint64).reshape(-1, HASH_WORDS)
            self._hashes = np.ascontiguousarray(np.hstack([self._hashes, added.T]))
            self._rowids = np.append(self._rowids, [row["rowid"] for row in rows])
            self._newest_sha = rows[-1]["sha"]
