"""From a file's bytes to a sighting. The page, the import and the command all come this way."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from PIL import Image

from gallery.catalogue.colonies import Colonies
from gallery.catalogue.sightings import Sighting, Sightings, read_boxes
from gallery.recognition.features import Features
from gallery.recognition.models import Models
from gallery.store.files import sha256, write_whole
from gallery.store.history import Action, Change, changing
from gallery.store.photos import PhotoStore, View, encode, render
from gallery.store.record import Record
from gallery.store.roles import Person
from reid_core.backbones import Backbone
from reid_core.box import WHOLE, Box
from reid_core.decoding import decode, likeness
from reid_core.errors import NabiError
from reid_core.quality import Quality, assess
from reid_core.vision import Vision

MOST_AT_ONCE = 20
SAME_BOX = 0.5  # boxes that overlap this much are around the same cat


@dataclass(frozen=True)
class Photo:
    """A clean copy. It has no `sha` or `jpeg` until it is stored, so merely asking about it encodes nothing."""

    sha: str | None
    upload_sha: str
    jpeg: bytes | None
    image: Image.Image
    taken_at: str | None
    found: list[Box]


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
    photo_row: dict[str, object]
    look: BoxFeatures

    @property
    def taken_at(self) -> object:
        return self.photo_row["taken_at"]


@dataclass(frozen=True)
class Upload:
    visits: list[list[int]]  # sighting ids
    known: int  # photos that were already there
    skipped: list[tuple[int, NabiError]]  # by position
    change: Change


def refuse_too_many(photos: int) -> None:
    if photos > MOST_AT_ONCE:
        raise NabiError("Send at most {limit} photos at once.", limit=MOST_AT_ONCE)


class Intake:
    def __init__(
        self,
        record: Record,
        photos: PhotoStore,
        vision: Vision,
        colonies: Colonies,
        sightings: Sightings,
        features: Features,
        models: Models,
    ) -> None:
        self.record, self.photos, self.vision = record, photos, vision
        self.colonies, self.sightings = colonies, sightings
        self.features, self.models = features, models

    def load_networks(self) -> None:
        self.vision.load(self.models.live().backbone)

    def has_file(self, sha: str) -> bool:
        return self.photos.path(sha).exists()

    def known(self, data: bytes) -> str | None:
        """The stored photo that these bytes are, or were the upload of."""
        return self.record.value("SELECT sha FROM photos WHERE sha = ?1 OR upload_sha = ?1", sha256(data))

    def stored(self, sha: str) -> Photo:
        jpeg = self.photos.read(sha)
        upload_sha, taken_at, boxes = self.record.all(
            "SELECT upload_sha, taken_at, boxes FROM photos WHERE sha = ?", sha
        )[0]
        return Photo(sha, upload_sha, jpeg, decode(jpeg).image, taken_at, read_boxes(boxes))

    def read(self, data: bytes) -> Photo:
        if (sha := self.known(data)) and self.photos.path(sha).exists():
            return self.stored(sha)
        picture = decode(data)
        taken_at = picture.taken_at.isoformat() if picture.taken_at else None
        upload_sha = sha256(data)
        lost_file = data if upload_sha == sha else None  # come back from an export or a backup
        return Photo(sha, upload_sha, lost_file, picture.image, taken_at, self.vision.find(picture.image))

    def describe(self, photo: Photo, box: Box | None = None) -> BoxFeatures:
        """Without a box: the main cat, or the whole photo where none was found."""
        box = box or next(iter(photo.found), WHOLE)
        backbone = self.models.live().backbone
        features = self.features.get(photo.sha, box, backbone) if photo.sha else None
        if features is None:
            features = self.vision.describe(backbone, photo.image, box)
        return BoxFeatures(box, backbone, features, assess(photo.image, box))

    def prepare(self, photo: Photo, box: Box | None = None) -> PreparedSighting:
        look, image = self.describe(photo, box), photo.image
        row = {"upload_sha": photo.upload_sha, "width": image.width, "height": image.height, "taken_at": photo.taken_at}
        row |= {"boxes": "\n".join(map(str, photo.found))}
        thumbnail = render(image, look.box, View.THUMBNAIL)
        jpeg = photo.jpeg or encode(image)
        sha = photo.sha or sha256(jpeg)
        # A kill can part the commits of two files, so the features go in before the sighting does.
        self.features.put(sha, look.box, look.backbone, look.features)
        return PreparedSighting(sha, jpeg, thumbnail, {**row, "likeness": likeness(image)}, look)

    def keep(self, parcel: PreparedSighting) -> dict[str, object]:
        """Store files and features, inside a transaction so that no purge comes between. Returns sighting columns."""
        sha, look = parcel.sha, parcel.look
        if not self.photos.path(sha).exists():
            write_whole(self.photos.path(sha), parcel.jpeg)
        if not self.record.one("SELECT 1 FROM photos WHERE sha = ?", sha):
            self.record.insert("photos", sha=sha, **parcel.photo_row)
        self.features.put(sha, look.box, look.backbone, look.features)
        self.photos.keep_thumbnail(sha, look.box, parcel.thumbnail)
        return {"photo": sha, "box": str(look.box), "brightness": look.quality.brightness, "flaw": look.quality.flaw}

    def sighting_at(self, sha: str, box: Box | None) -> Sighting | None:
        """The sighting that this photo already has at a box, or at its main cat."""
        sightings = self.sightings.in_photo(sha)
        if not sightings:
            return None
        wanted = box or next(iter(sightings[0].found), WHOLE)
        nearest = max(sightings, key=lambda sighting: sighting.box.overlap(wanted))
        # A lone sighting whose box was fixed by hand still is the main cat.
        lone = box is None and len(sightings) == 1 and len(nearest.found) < 2
        return nearest if lone or nearest.box.overlap(wanted) >= SAME_BOX else None

    def upload(
        self,
        files: Iterable[bytes],
        by: Person,
        colony: str = "",
        *,
        together: bool = True,
        join: Sequence[int] = (),
        all_or_none: bool = False,
    ) -> Upload:
        """Keep photos as pending sightings: of one cat (perhaps the visit that `join` began), or of one each."""
        parcels, skipped = [], []
        with self.vision.foreground():
            for position, data in enumerate(files):
                try:
                    parcels.append(self.prepare(self.read(data)))
                except NabiError as error:
                    if all_or_none:
                        raise
                    skipped.append((position, error))
        with changing(self.record, Action.UPLOAD, by, str(len(parcels))) as change:
            joined = self.sightings.existing(join)
            visit = next((s.visit for s in joined if s.visit), secrets.token_hex(8))
            ids, known = [], 0
            for parcel in parcels:
                columns = self.keep(parcel)
                if earlier := self.sighting_at(parcel.sha, None):
                    ids.append(earlier.id)
                    known += 1
                    continue
                colony_id = self.colonies.ensure(change, colony)
                visit = visit if together else secrets.token_hex(8)
                ids.append(self._add(change, columns, colony_id=colony_id, visit=visit, taken_at=parcel.taken_at))
        ids = list(dict.fromkeys([s.id for s in joined] + ids))
        return Upload([ids] if together and ids else [[one] for one in ids], known, skipped, change)

    def other_cat(self, sighting_id: int, box: Box, by: Person) -> int:
        """The sighting of another cat in the same photo, added if it is new."""
        beside = self.sightings.get([sighting_id])[0]
        parcel = self._again(beside, box)
        with changing(self.record, Action.UPLOAD, by, "1") as change:
            if earlier := self.sighting_at(parcel.sha, box):
                return earlier.id
            shared = {"colony_id": beside.colony_id, "taken_at": beside.taken_at, "uploaded_at": beside.uploaded_at}
            return self._add(change, self.keep(parcel), visit=secrets.token_hex(8), **shared)

    def rebox(self, sighting_id: int, box: Box, by: Person) -> Change:
        sighting = self.sightings.get([sighting_id])[0]
        by.require_owner(sighting.person_id)
        parcel = self._again(sighting, box)
        with changing(self.record, Action.REBOX, by, sighting.cat or "") as change:
            if any(other.id != sighting_id and other.box == box for other in self.sightings.in_photo(parcel.sha)):
                raise NabiError("Another sighting in this photo has that box.")
            change.update("sightings", sighting_id, **self.keep(parcel))
        return change

    def _again(self, sighting: Sighting, box: Box) -> PreparedSighting:
        with self.vision.foreground():
            return self.prepare(self.stored(sighting.photo), box)

    def _add(self, change: Change, columns: dict[str, object], **more: object) -> int:
        stamp = {"person_id": change.by.id, "uploaded_at": datetime.now().isoformat(timespec="seconds")}
        return change.insert("sightings", **columns | stamp | more)
