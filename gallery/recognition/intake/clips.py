"""From a clip's bytes to a few frames of each of its cats. Only those frames, and the clip's checksum, are kept."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from gallery.catalogue.dates import clip_time
from gallery.catalogue.visits.sightings import Sighting
from gallery.recognition.intake.photos import BoxFeatures, CleanPhoto, Intake, PreparedSighting
from gallery.store.clock import Clock
from gallery.store.files import sha256
from gallery.store.names import name_key
from gallery.store.photos import encode
from reid_core.clips.cats import CatView, cats_in
from reid_core.clips.frames import frame_between, frames_with_cats
from reid_core.images.box import Box
from reid_core.images.exif import plausible
from reid_core.images.quality import assess

if TYPE_CHECKING:
    from reid_core.clips.decoding import Clip

SHA_DIGITS_IN_LABEL = 8

PHOTO_SUFFIXES = (".heic", ".heif", ".jpg", ".jpeg")
IPHONE_CLIP = re.compile(r"(.*/)?img_e?\d{4}\.mov")
LONGEST_SECONDS = 4


@dataclass(frozen=True)
class KeptFrame:
    sha: str
    box: Box
    prepared: PreparedSighting | None = None  # None for one that was read from the record


@dataclass(frozen=True)
class PreparedClip:
    sha: str
    cats: list[list[KeptFrame]]  # the main cat first

    def visit_label(self, place: int) -> str | None:
        """The other cats' visits have a label, so that sorting by time does not join them to the main cat's."""
        return f"clip {self.sha[:SHA_DIGITS_IN_LABEL]}, cat {place + 1}" if place else None

    def box_to_seek(self, frame: KeptFrame) -> Box | None:
        """None where the frame has one cat, whose box a person may have moved anywhere since."""
        is_shared = sum(other.sha == frame.sha for cat in self.cats for other in cat) > 1
        return frame.box if is_shared else None


def opened(data: bytes) -> AbstractContextManager["Clip"]:
    from reid_core.clips.decoding import (
        open_clip,  # FFmpeg is loaded at the first clip, so that photos do not pay for it
    )

    return open_clip(data)


class ClipIntake:
    def __init__(self, intake: Intake, clock: Clock) -> None:
        self.intake = intake
        self.record = intake.record
        self.clock = clock

    def glance(self, data: bytes, file_name: str = "") -> list[list[tuple[CleanPhoto, BoxFeatures]]]:
        """The views of each cat, the main one first. Nothing is stored."""
        vision, models = self.intake.vision, self.intake.models
        model = models.live()
        # A gallery's own head and judge follow its cats, and must not decide how many a clip shows.
        starter = model.starter
        head, judge = (starter.head, starter.judge) if starter else (models.head_of(model), model.calibration.judge)
        with opened(data) as clip:
            cats = cats_in(
                frames_with_cats(clip, vision.find),
                partial(frame_between, clip, vision.find),
                lambda frame, box: vision.describe(model.backbone, frame.image, box),
                head,
                judge,
            )
            stated = clip.camera_time
            moment = stated and clip_time(self.clock, stated, file_name, is_from_phone=clip.is_from_phone)
        taken_at = moment.isoformat() if moment and plausible(moment) else None

        def seen(view: CatView) -> tuple[CleanPhoto, BoxFeatures]:
            image = view.frame.image
            photo = CleanPhoto(None, "", None, image.size, image, taken_at, view.frame.found, moment)
            return photo, BoxFeatures(view.box, model.backbone, view.features, assess(image, view.box))

        return [[seen(view) for view in cat] for cat in cats]

    def prepare(self, data: bytes, file_name: str) -> PreparedClip:
        """A clip that is here already is not decoded again, unless a frame's file has to be mended."""
        recorded = self.recorded(data)
        present = [sighting for cat in recorded.cats for sighting in self.sightings_of(recorded, cat)]
        if present and all(self.intake.has_file(sighting.photo) for sighting in present):
            return recorded
        cats = self.glance(data, file_name)
        return PreparedClip(recorded.sha, [[self._kept(*view) for view in cat] for cat in cats])

    def recorded(self, data: bytes) -> PreparedClip:
        """The frames that were once kept of this clip. A new clip has no cats."""
        sha = sha256(data)
        rows = self.record.all("SELECT * FROM clip_frames WHERE clip = ? ORDER BY cat, place", sha)
        by_cat = groupby(rows, key=lambda row: row["cat"])
        return PreparedClip(sha, [[KeptFrame(row["photo"], Box.parse(row["box"])) for row in own] for _, own in by_cat])

    def sightings_of(self, clip: PreparedClip, frames: Iterable[KeptFrame]) -> list[Sighting]:
        found = (self.intake.sighting_at(frame.sha, clip.box_to_seek(frame)) for frame in frames)
        return [sighting for sighting in found if sighting]

    def keep(self, clip: PreparedClip) -> list[list[Sighting]]:
        """Inside a transaction: note the clip, mend its lost files, and give the sightings that each cat has."""
        self.record.run("DELETE FROM clip_frames WHERE clip = ?", clip.sha)
        for cat, frames in enumerate(clip.cats):
            for place, frame in enumerate(frames):
                columns = {"cat": cat, "place": place, "photo": frame.sha, "box": str(frame.box)}
                self.record.insert("clip_frames", clip=clip.sha, **columns)
                if frame.prepared and self.intake.sightings.in_photo(frame.sha):
                    self.intake.keep(frame.prepared)
        return [self.sightings_of(clip, frames) for frames in clip.cats]

    def _kept(self, photo: CleanPhoto, seen: BoxFeatures) -> KeptFrame:
        jpeg = encode(photo.image)
        sha = sha256(jpeg)
        prepared = self.intake.prepare_seen(replace(photo, sha=sha, upload_sha=sha, jpeg=jpeg), seen)
        return KeptFrame(sha, seen.box, prepared)


def ready_to_add(frames: Sequence[KeptFrame]) -> list[PreparedSighting]:
    return [frame.prepared for frame in frames if frame.prepared]


class LivePhotos:
    def __init__(self, paths: Iterable[str]) -> None:
        """`paths` are those of all the files that came together."""
        parts = (posixpath.splitext(name_key(path)) for path in paths)
        self.photo_stems = {stem for stem, suffix in parts if suffix in PHOTO_SUFFIXES}

    def has_photo_of(self, path: str, data: bytes) -> bool:
        """A shared name is not enough: a trail camera gives one to a photo and the clip that follows it."""
        if posixpath.splitext(name_key(path))[0] not in self.photo_stems:
            return False
        with opened(data) as clip:
            is_short = clip.seconds <= LONGEST_SECONDS
            return clip.is_live_photo or (is_short and IPHONE_CLIP.fullmatch(name_key(path)) is not None)
