"""A row's photo: what a cheap look at its file tells, and whether the gallery has or had it. No network runs."""

import io
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from PIL import Image

from gallery.catalogue.visits.sightings import Sighting
from gallery.importing.past import Past
from gallery.importing.rows import Row
from gallery.importing.sources import Item
from gallery.recognition.features import Progress, quietly
from gallery.recognition.intake.clips import LivePhotos, opened
from gallery.recognition.intake.photos import Intake, main_box
from gallery.store.error_messages import explain
from gallery.store.files import sha256
from gallery.store.photos import encode
from reid_core.clips.limits import is_clip
from reid_core.errors import NabiError
from reid_core.images.decoding import FORMATS, MAX_BYTES, MAX_MEGAPIXELS_BY_FORMAT, SHORTEST_SIDE, decode

READERS = 2  # hashing and decrypting let other threads run, and each reader holds one file in memory
SURELY_ALLOWED_PIXELS = min(MAX_MEGAPIXELS_BY_FORMAT.values()) * 10**6

ItemKey = tuple[str, str, int]  # its label, its path, and how many items before it have both


class Fate(StrEnum):
    ADDED = "added"
    KNOWN = "known"  # it gains what it lacks
    KNOWN_AS_ANOTHER = "known_as_another"  # and stays so
    DETAILS_ONLY = "details_only"
    STAYS_DELETED = "stays_deleted"
    IGNORED = "ignored"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Standing:
    fate: Fate
    sighting: Sighting | None = None  # of a photo that is known
    cause: NabiError | None = None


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

    def at(self, items: Sequence[Item]) -> list[Look | None]:
        """One for each item: None if it has no file."""
        keys = _keys(items)
        unseen = {key: item for key, item in zip(keys, items, strict=True) if item.read and key not in self._seen}
        look_at = partial(_look_at, LivePhotos(item.path for item in items))
        with ThreadPoolExecutor(READERS) as readers:
            for done, (key, look) in enumerate(zip(unseen, readers.map(look_at, unseen.values()), strict=True)):
                self._seen[key] = look
                self.progress(done + 1, len(unseen))
        return [self._seen.get(key) for key in keys]


def _keys(items: Sequence[Item]) -> list[ItemKey]:
    earlier: Counter[tuple[str, str]] = Counter()
    keys = []
    for item in items:
        keys.append((item.label, item.path, earlier[item.label, item.path]))
        earlier[item.label, item.path] += 1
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


def stored_name(look: Look, intake: Intake) -> str | None:
    """The photo that the gallery has of this file. Of a clip it is a frame of the main cat, one in use if any is."""
    if not look.is_clip:
        return intake.known_upload(look.upload_sha)
    sql = """SELECT photo FROM clip_frames f WHERE clip = ? AND cat = 0
             ORDER BY NOT EXISTS (SELECT 1 FROM sightings WHERE photo = f.photo), place"""
    return intake.record.value(sql, look.upload_sha)


def name_before_a_purge(row: Row, intake: Intake) -> str | None:
    """After a purge, only a photo's clean copy gives the name under which it was stored."""
    with suppress(Exception):  # as for any bad file
        picture = decode(row.item.read() if row.item.read else b"")
        full = picture.full()
        taken_at = picture.taken_at.isoformat() if picture.taken_at else None
        return intake.copies.find(full, taken_at) or sha256(encode(full))
    return None


def sighting_of(row: Row, sha: str, cat_ids: Collection[int | None], intake: Intake) -> Sighting | None:
    """The sighting that a row is about. Cats huddle, so an overlapping box counts only if it is the row's cat."""
    if row.box is None:
        own = (one for one in intake.sightings.in_photo(sha) if one.cat_id and one.cat_id in cat_ids)
        return next(own, None) or intake.sighting_at(sha, None)
    nearest = intake.sighting_at(sha, row.box)
    if nearest and (nearest.box == row.box or (nearest.cat_id and nearest.cat_id in cat_ids)):
        return nearest
    return None


def standing_of(row: Row, sha: str, cat_id: int | None, intake: Intake, past: Past) -> Standing:
    """`cat_id` is that of the row's cat, if the gallery has it."""
    earlier = sighting_of(row, sha, [cat_id], intake)
    # A row with no box is about the main cat, and not about another that is left in the photo.
    box = row.box or (main_box(earlier.found) if earlier else None)
    is_the_rows = earlier and ((cat_id and earlier.cat_id == cat_id) or (box and earlier.box.same_cat_as(box)))
    if not is_the_rows and (removal := past.removed_sighting(sha, box)):
        return stays_deleted(removal.change_id)
    if earlier is None:
        return Standing(Fate.ADDED)
    if row.cat and earlier.cat_id not in (None, cat_id):
        return known_as(earlier.cat or "")
    return Standing(Fate.KNOWN, earlier)


def stays_deleted(change_id: int) -> Standing:
    cause = NabiError(
        "It was deleted earlier, and stays deleted; to bring it back, undo #{change} in History.", change=change_id
    )
    return Standing(Fate.STAYS_DELETED, cause=cause)


def known_as(name: str) -> Standing:
    cause = NabiError("The photo is already known as “{name}”, and stays so.", name=name)
    return Standing(Fate.KNOWN_AS_ANOTHER, cause=cause)
