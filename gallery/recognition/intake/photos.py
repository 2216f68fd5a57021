"""From a file's bytes to a sighting. The page, the import and the command all come this way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from PIL import Image

from gallery.catalogue.covers import clarity_of, keep_clarity
from gallery.catalogue.visits.sightings import Sighting, Sightings, read_boxes
from gallery.recognition.features import Features
from gallery.recognition.intake.copies import Copies
from gallery.recognition.models import Models
from gallery.store.files import sha256
from gallery.store.photos import PhotoStore, View, encode, render
from gallery.store.record import Record
from reid_core.images.box import WHOLE, Box
from reid_core.images.copies import likeness
from reid_core.images.decoding import Picture, decode
from reid_core.images.quality import Quality, assess
from reid_core.networks.backbones import Backbone
from reid_core.vision import Vision


@dataclass(frozen=True)
class CleanPhoto:
    """A photo with no metadata left. Merely asking about one encodes nothing, so it then has no `sha` or `jpeg`."""

    sha: str | None
    upload_sha: str
    jpeg: bytes | None  # as it is stored
    size: tuple[int, int]  # of that
    image: Image.Image  # what the networks see, which may be smaller
    taken_at: str | None
    found: list[Box]
    camera_time: datetime | None = None  # even if the camera's clock is wrong


@dataclass(frozen=True)
class BoxFeatures:
    """What the networks saw in one box."""

    box: Box
    backbone: Backbone
    features: np.ndarray
    quality: Quality


@dataclass(frozen=True)
class PreparedSighting:
    """All that is stored for one sighting. Without the pixels, many fit in memory."""

    sha: str
    jpeg: bytes
    thumbnail: bytes
    clarity: float
    photo_row: dict[str, Any]
    seen: BoxFeatures
    camera_time: datetime | None

    @property
    def taken_at(self) -> str | None:
        return self.photo_row["taken_at"]


def main_box(found: Sequence[Box]) -> Box:
    """The main cat, or the whole photo where none was found."""
    return found[0] if found else WHOLE


def _taken_at(picture: Picture) -> str | None:
    return picture.taken_at.isoformat() if picture.taken_at else None


def _lost_file(sha: str, data: bytes, picture: Picture, full: Image.Image) -> bytes:
    """A stored photo's bytes again: from an export, from its original, or at the smaller size that format 1 kept."""
    versions = [data, encode(full), encode(picture.image)]
    return next((jpeg for jpeg in versions if sha256(jpeg) == sha), versions[1])


class Intake:
    def __init__(
        self,
        record: Record,
        photos: PhotoStore,
        vision: Vision,
        sightings: Sightings,
        features: Features,
        models: Models,
    ) -> None:
        self.record = record
        self.photos = photos
        self.vision = vision
        self.sightings = sightings
        self.features = features
        self.models = models
        self.copies = Copies(record, photos)

    def load_networks(self) -> None:
        self.vision.load(self.models.live().backbone)

    def has_file(self, sha: str) -> bool:
        return self.photos.is_intact(sha)

    def known(self, data: bytes) -> str | None:
        return self.known_upload(sha256(data))

    def known_upload(self, upload_sha: str) -> str | None:
        """The stored photo that this file is, or was the upload of. Of a clip, it is its main cat's first frame."""
        first_frame = "SELECT photo FROM clip_frames WHERE clip = ? ORDER BY cat, place"
        return self._known_by_hash(upload_sha) or self.record.value(first_frame, upload_sha)

    def _known_by_hash(self, upload_sha: str) -> str | None:
        return self.record.value("SELECT sha FROM photos WHERE sha = ?1 OR upload_sha = ?1", upload_sha)

    def stored(self, sha: str) -> CleanPhoto:
        jpeg = self.photos.read(sha)
        (row,) = self.record.all("SELECT * FROM photos WHERE sha = ?", sha)
        size = (row["width"], row["height"])
        return CleanPhoto(
            sha, row["upload_sha"], jpeg, size, decode(jpeg).image, row["taken_at"], read_boxes(row["boxes"])
        )

    def glance(self, data: bytes) -> CleanPhoto:
        """Read a photo that will not be kept."""
        upload_sha = sha256(data)
        sha = self._known_by_hash(upload_sha)
        if sha and self.has_file(sha):
            return self.stored(sha)
        return self.search(decode(data), upload_sha)

    def search(self, picture: Picture, upload_sha: str = "") -> CleanPhoto:
        """Look for its cats."""
        image = picture.image
        return CleanPhoto(None, upload_sha, None, image.size, image, _taken_at(picture), self.vision.find(image))

    def read(self, data: bytes, found: list[Box] | None = None) -> CleanPhoto:
        """Read a photo in order to keep it. Its cats may have been `found` before. A copy gives the stored photo."""
        upload_sha = sha256(data)
        sha = self._known_by_hash(upload_sha)
        if sha and self.has_file(sha):
            return self.stored(sha)
        picture = decode(data)
        full = picture.full()
        taken_at = _taken_at(picture)
        if sha is None and (original := self.copies.find(full, taken_at)) and self.has_file(original):
            stored = self.stored(original)
            return replace(stored, taken_at=stored.taken_at or taken_at)
        jpeg = encode(full) if sha is None else _lost_file(sha, data, picture, full)
        found = found or self.vision.find(picture.image)
        sha = sha or sha256(jpeg)
        return CleanPhoto(sha, upload_sha, jpeg, full.size, picture.image, taken_at, found, picture.camera_time)

    def describe(self, photo: CleanPhoto, box: Box | None = None) -> BoxFeatures:
        box = box or main_box(photo.found)
        backbone = self.models.live().backbone
        features = self.features.get(photo.sha, box, backbone) if photo.sha else None
        if features is None:
            features = self.vision.describe(backbone, photo.image, box)
        return BoxFeatures(box, backbone, features, assess(photo.image, box))

    def prepare(self, photo: CleanPhoto, box: Box | None = None) -> PreparedSighting:
        return self.prepare_seen(photo, self.describe(photo, box))

    def prepare_seen(self, photo: CleanPhoto, seen: BoxFeatures) -> PreparedSighting:
        jpeg = photo.jpeg or encode(photo.image)
        sha = photo.sha or sha256(jpeg)
        # Features and record are two files, and a kill can come between their commits, so features go in first.
        self.features.put(sha, seen.box, seen.backbone, seen.features)
        row = {
            "upload_sha": photo.upload_sha,
            "width": photo.size[0],
            "height": photo.size[1],
            "taken_at": photo.taken_at,
            "boxes": "\n".join(map(str, photo.found)),
            "likeness": likeness(photo.image),
        }
        thumbnail = render(photo.image, seen.box, View.THUMBNAIL)
        clarity = clarity_of(thumbnail, seen.box, photo.size)
        return PreparedSighting(sha, jpeg, thumbnail, clarity, row, seen, photo.camera_time)

    def keep(self, prepared: PreparedSighting) -> dict[str, object]:
        """Store files and features, inside a transaction so that no purge comes between. Returns sighting columns."""
        sha, seen = prepared.sha, prepared.seen
        self.photos.keep(sha, prepared.jpeg)
        if not self.record.one("SELECT 1 FROM photos WHERE sha = ?", sha):
            self.record.insert("photos", sha=sha, **prepared.photo_row)
        self.features.put(sha, seen.box, seen.backbone, seen.features)
        self.photos.keep_thumbnail(sha, seen.box, prepared.thumbnail)
        keep_clarity(self.record, sha, str(seen.box), prepared.clarity)
        return {"photo": sha, "box": str(seen.box), "brightness": seen.quality.brightness, "flaw": seen.quality.flaw}

    def sighting_at(self, sha: str, box: Box | None) -> Sighting | None:
        """The sighting that this photo already has at a box. With no box, it is the one nearest to the main cat."""
        sightings = self.sightings.in_photo(sha)
        if not sightings:
            return None
        wanted = box or main_box(sightings[0].found)
        nearest = max(sightings, key=lambda sighting: sighting.box.overlap(wanted))
        return nearest if box is None or nearest.box.same_cat_as(box) else None
