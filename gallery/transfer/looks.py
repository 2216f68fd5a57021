"""A cheap look at each file of an import: its hash, and what its header tells. No network runs."""

import io
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from PIL import Image

from gallery.recognition.features import Progress, quietly
from gallery.recognition.intake.clips import LivePhotos, opened
from gallery.store.error_messages import explain
from gallery.store.files import sha256
from gallery.transfer.sources import Item
from reid_core.clips.limits import is_clip
from reid_core.errors import NabiError
from reid_core.images.decoding import FORMATS, MAX_BYTES, MAX_MEGAPIXELS_BY_FORMAT, SHORTEST_SIDE, decode

READERS = 2  # hashing and decrypting let other threads run, and each reader holds one file in memory
SURELY_ALLOWED_PIXELS = min(MAX_MEGAPIXELS_BY_FORMAT.values()) * 10**6

ItemKey = tuple[str, str, int]  # its table, its label, and how many items before it have both


@dataclass(frozen=True)
class Look:
    upload_sha: str = ""
    fault: NabiError | None = None
    is_clip: bool = False
    is_live_photo: bool = False  # its moving part, which an import passes over


class Looks:
    """Remembers what it saw, so that a plan is drawn again without reading the files again."""

    def __init__(self, progress: Progress = quietly) -> None:
        self.progress = progress
        self._seen: dict[ItemKey, Look] = {}

    def at(self, items: Sequence[Item], wanted: Sequence[bool]) -> list[Look | None]:
        """One for each item: None if it is not wanted, or has no file."""
        keys = _keys(items)
        unseen = {
            key: item
            for key, item, is_wanted in zip(keys, items, wanted, strict=True)
            if is_wanted and item.read and key not in self._seen
        }
        look_at = partial(_look_at, LivePhotos(item.path for item in items))
        with ThreadPoolExecutor(READERS) as readers:
            for done, (key, look) in enumerate(zip(unseen, readers.map(look_at, unseen.values()), strict=True)):
                self._seen[key] = look
                self.progress(done + 1, len(unseen))
        return [self._seen.get(key) if is_wanted else None for key, is_wanted in zip(keys, wanted, strict=True)]


def _keys(items: Sequence[Item]) -> list[ItemKey]:
    earlier: Counter[tuple[str, str]] = Counter()
    keys = []
    for item in items:
        keys.append((item.table, item.label, earlier[item.table, item.label]))
        earlier[item.table, item.label] += 1
    return keys


def _look_at(live_photos: LivePhotos, item: Item) -> Look:
    try:
        data = item.read() if item.read else b""
        if is_clip(data):
            with opened(data):  # refuses one that is too long or cut off, and decodes no frame
                return Look(sha256(data), is_clip=True, is_live_photo=live_photos.has_photo_of(item.path, data))
        if not _has_a_sound_header(data):
            decode(data)  # it names the fault, or mends it
    except Exception as error:  # one file's fault stops no other
        cause = explain(error)
        return Look(fault=NabiError(cause.sentence, **cause.values))  # without the traceback, which holds the bytes
    return Look(sha256(data))


def _has_a_sound_header(data: bytes) -> bool:
    with suppress(Exception):  # Pillow's readers raise almost any type on bad bytes
        width, height = Image.open(io.BytesIO(data), formats=FORMATS).size
        is_usual_size = min(width, height) >= SHORTEST_SIDE and width * height <= SURELY_ALLOWED_PIXELS
        return is_usual_size and len(data) <= MAX_BYTES
    return False
