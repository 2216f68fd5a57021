"""Photos that a volunteer or a camera sends become pending sightings, whose boxes can then be changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from gallery.catalogue.capture_times import capture_time
from gallery.catalogue.sightings import Sighting, Sightings
from gallery.catalogue.visits import Visits
from gallery.recognition.intake import Intake, PreparedSighting
from gallery.store.clock import Clock
from gallery.store.entries import Action
from gallery.store.history import Change, changing
from gallery.store.record import Record
from gallery.store.roles import Person
from reid_core.box import Box
from reid_core.errors import NabiError
from reid_core.vision import Vision

MOST_AT_ONCE = 20
FRESH_FILE = timedelta(days=1)  # an undated file that is older than this comes from an album


@dataclass(frozen=True)
class SentPhoto:
    read: Callable[[], bytes]
    name: str = ""  # looked at for a date, and never stored
    saved_at: datetime | None = None  # when the file was written, by the sender's clock
    just_taken: bool = False  # it comes straight from the phone's camera, so that is when it was taken


@dataclass(frozen=True)
class Upload:
    visits: list[list[int]]  # sighting ids. A photo that had a name already stands by itself
    known: int  # photos that were already there
    skipped: list[tuple[str, NabiError]]  # by file name
    change: Change


def refuse_too_many(photos: int) -> None:
    if photos > MOST_AT_ONCE:
        raise NabiError("Send at most {limit} photos at once.", limit=MOST_AT_ONCE)


class Uploading:
    def __init__(
        self, record: Record, clock: Clock, vision: Vision, sightings: Sightings, visits: Visits, intake: Intake
    ) -> None:
        self.record = record
        self.clock = clock
        self.vision = vision
        self.sightings = sightings
        self.visits = visits
        self.intake = intake

    def upload(
        self,
        photos: Sequence[SentPhoto],
        by: Person,
        colony_id: int | None = None,
        *,
        together: bool = True,
        join: Sequence[int] = (),
        all_or_none: bool = False,
    ) -> Upload:
        """Keep photos as pending sightings: of one cat (perhaps the visit of the sightings `join`), or of one each."""
        refuse_too_many(len(photos) + len(join))
        ready, skipped = self._prepare(photos, all_or_none)
        is_album = not together and len(photos) > 1
        with changing(self.record, Action.UPLOAD, by) as change:
            pending = self.sightings.existing(join)
            named: list[Sighting] = []
            added = 0
            for photo, prepared in ready:
                columns = self.intake.keep(prepared)
                sighting = self.intake.sighting_at(prepared.sha, None)
                if sighting is None:
                    columns |= self._times(photo, prepared, is_album)
                    own = [other for other in pending if together and other.person_id == by.id]
                    sighting = self._add(change, columns, colony_id, own[0].visit_id if own else self.visits.begin())
                    added += 1
                (named if sighting.cat_id else pending).append(sighting)
            change.subject = str(added)
        groups = [_ids(pending)] if together and pending else [[one] for one in _ids(pending)]
        return Upload(groups + [[one] for one in _ids(named)], len(ready) - added, skipped, change)

    def add_second_cat(self, sighting_id: int, box: Box, by: Person) -> int:
        """The sighting of another cat in the same photo. Cats huddle, so its box may overlap the first one's."""
        (beside,) = self.sightings.get([sighting_id])
        if box == beside.box:
            raise NabiError("Draw a box around the other cat first.")
        prepared = self._prepare_again(beside, box)
        with changing(self.record, Action.UPLOAD, by, "1") as change:
            for earlier in self.sightings.in_photo(beside.photo):
                if earlier.box == box:
                    return earlier.id
            columns = self.intake.keep(prepared) | {"taken_at": beside.taken_at, "uploaded_at": beside.uploaded_at}
            return self._add(change, columns, beside.colony_id, self.visits.begin()).id

    def rebox(self, sighting_id: int, box: Box, by: Person) -> Change:
        (sighting,) = self.sightings.get([sighting_id])
        by.require_owner(sighting.person_id)
        prepared = self._prepare_again(sighting, box)
        with changing(self.record, Action.REBOX, by, sighting.cat_label or "") as change:
            # A box moved onto another cat would put that cat under a name that was given meanwhile.
            change.relies_on("sightings", sighting_id, "cat_id")
            if any(other.id != sighting_id and other.box == box for other in self.sightings.in_photo(prepared.sha)):
                raise NabiError("Another sighting in this photo has that box.")
            change.update("sightings", sighting_id, **self.intake.keep(prepared))
        return change

    def _prepare(
        self, photos: Sequence[SentPhoto], all_or_none: bool
    ) -> tuple[list[tuple[SentPhoto, PreparedSighting]], list[tuple[str, NabiError]]]:
        """The slow part, outside any transaction."""
        ready = []
        skipped = []
        with self.vision.foreground():
            for photo in photos:
                try:
                    ready.append((photo, self.intake.prepare(self.intake.read(photo.read()))))
                except NabiError as error:
                    if all_or_none:
                        raise
                    skipped.append((photo.name, error))
        return ready, skipped

    def _prepare_again(self, sighting: Sighting, box: Box) -> PreparedSighting:
        with self.vision.foreground():
            return self.intake.prepare(self.intake.stored(sighting.photo), box)

    def _times(self, photo: SentPhoto, prepared: PreparedSighting, is_album: bool) -> dict[str, object]:
        """With no capture time, a photo counts as seen when it was sent, unless it comes from an album."""
        now = self.clock.now()
        by_phone = photo.saved_at if photo.just_taken else None
        is_old = photo.saved_at is not None and now - self.clock.local(photo.saved_at) > FRESH_FILE
        return {
            "taken_at": capture_time(self.clock, prepared.taken_at, photo.name, by_phone),
            "uploaded_at": None if is_album or is_old else now.isoformat(),
        }

    def _add(self, change: Change, columns: dict[str, object], colony_id: int | None, visit_id: int) -> Sighting:
        sighting_id = change.insert(
            "sightings", **columns, person_id=change.by.id, colony_id=colony_id, visit_id=visit_id
        )
        return self.sightings.get([sighting_id])[0]


def _ids(sightings: list[Sighting]) -> list[int]:
    return list(dict.fromkeys(sighting.id for sighting in sightings))
