"""Photos and clips that a volunteer or a camera sends become pending sightings, whose boxes can then be changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from gallery.catalogue.dates import capture_time
from gallery.catalogue.details import RAISED_BY_PEOPLE
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.recognition.intake.clips import ClipIntake, LivePhotos, PreparedClip, ready_to_add
from gallery.recognition.intake.photos import Intake, PreparedSighting
from gallery.store.clock import Clock
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.record import Record
from gallery.store.roles import Person
from reid_core.clips.limits import has_clip_suffix, is_clip
from reid_core.errors import NabiError
from reid_core.images.box import Box
from reid_core.vision import Vision

MOST_AT_ONCE = 20
MOST_CLIPS_AT_ONCE = 5
FRESH_FILE = timedelta(days=1)  # an undated file that is older than this comes from an album


@dataclass(frozen=True)
class SentPhoto:
    read: Callable[[], bytes]
    name: str = ""  # looked at for a date, and never stored
    saved_at: datetime | None = None  # when the file was written, by the sender's clock
    just_taken: bool = False  # it comes straight from the phone's camera, so that is when it was taken
    sent_at: datetime | None = None  # when it was handed to Nabi, which may be days before it arrives
    taken_at: str | None = None  # as its sender stated it, which goes before all else

    def refused(self, error: NabiError) -> NabiError:
        return NabiError("{file}: {reason}", file=self.name, reason=error) if self.name else error


@dataclass(frozen=True)
class Upload:
    visits: list[list[int]]  # sighting ids. A photo that had a name already stands by itself
    known: int  # photos that were already there
    skipped: dict[int, NabiError]  # by the file's place among those sent
    change: Change
    other_cats: list[list[int]]  # the last of `visits`: those of the further cats in clips


def refuse_too_many(photos: Sequence[SentPhoto], joined: int = 0) -> None:
    if len(photos) + joined > MOST_AT_ONCE:
        raise NabiError("Send at most {limit} photos at once.", limit=MOST_AT_ONCE)
    if sum(has_clip_suffix(photo.name) for photo in photos) > MOST_CLIPS_AT_ONCE:
        raise NabiError("Send at most {limit} clips at once.", limit=MOST_CLIPS_AT_ONCE)


class Uploading:
    def __init__(
        self,
        record: Record,
        clock: Clock,
        vision: Vision,
        sightings: Sightings,
        visits: Visits,
        intake: Intake,
        clips: ClipIntake,
    ) -> None:
        self.record = record
        self.clock = clock
        self.vision = vision
        self.sightings = sightings
        self.visits = visits
        self.intake = intake
        self.clips = clips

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
        refuse_too_many(photos, len(join))
        ready, skipped = self._prepare(photos, all_or_none)
        is_album = not together and len(photos) > 1
        pending: list[list[Sighting]] = []
        named: list[list[Sighting]] = []
        others: list[list[Sighting]] = []
        added = known = 0
        with changing(self.record, Action.UPLOAD, by) as change:
            joined = self.sightings.existing(join)
            pending.append(joined)
            for photo, prepared in ready:
                cats = self._cats_in(prepared)
                known += not any(new for _, new in cats)
                for place, (sightings, new) in enumerate(cats):
                    is_main = place == 0
                    if new:
                        beside = _to_join(joined, pending, by) if together and is_main else None
                        visit_id = beside.visit_id if beside else self.visits.begin(_label(prepared, place))
                        for one in new:
                            columns = self.intake.keep(one) | self._times(photo, one, is_album)
                            columns["cat_id"] = beside.cat_id if beside else None
                            sightings.append(self._add(change, columns, colony_id, visit_id))
                        added += len(new)
                    if is_main:
                        pending.append([one for one in sightings if not one.cat_id])
                        named.append([one for one in sightings if one.cat_id])
                    else:
                        others.append(sightings)
            change.subject = str(added)
        if together:
            pending = [[one for group in pending for one in group]]
        return Upload(_distinct(pending + named) + _distinct(others), known, skipped, change, _distinct(others))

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
            if self.would_move_flag(sighting, box):
                raise NabiError(
                    "The report on this photo is about the cat in its present box. "
                    "Add the other cat as a second cat, or take the report back first."
                )
            change.update("sightings", sighting_id, **self.intake.keep(prepared))
        return change

    def would_move_flag(self, sighting: Sighting, box: Box) -> bool:
        """Whether this box is around another cat than the one that somebody has flagged."""
        cats = [[one for one in sighting.found if one.same_cat_as(either)] for either in (sighting.box, box)]
        is_other_cat = all(cats) and cats[0] != cats[1]
        flags = self.visits.get(sighting.visit_id).conversation.flags
        return is_other_cat and any(flag in RAISED_BY_PEOPLE for flag in flags)

    def _prepare(
        self, photos: Sequence[SentPhoto], all_or_none: bool
    ) -> tuple[list[tuple[SentPhoto, PreparedSighting | PreparedClip]], dict[int, NabiError]]:
        """The slow part, outside any transaction."""
        ready: list[tuple[SentPhoto, PreparedSighting | PreparedClip]] = []
        skipped = {}
        live_photos = LivePhotos(photo.name for photo in photos)
        with self.vision.foreground():
            for place, photo in enumerate(photos):
                try:
                    data = photo.read()
                    if not is_clip(data):
                        ready.append((photo, self.intake.prepare(self.intake.read(data))))
                    elif not live_photos.has_photo_of(photo.name, data):
                        ready.append((photo, self.clips.prepare(data, photo.name)))
                except NabiError as error:
                    if all_or_none:
                        raise photo.refused(error) from error
                    skipped[place] = error
        return ready, skipped

    def _cats_in(
        self, prepared: PreparedSighting | PreparedClip
    ) -> list[tuple[list[Sighting], list[PreparedSighting]]]:
        """For each cat, the main one first: the sightings that it has, or else those to add."""
        if isinstance(prepared, PreparedClip):
            cats = zip(self.clips.keep(prepared), prepared.cats, strict=True)
            return [(present, [] if present else ready_to_add(frames)) for present, frames in cats]
        sighting = self.intake.sighting_at(prepared.sha, None)
        if sighting is None:
            return [([], [prepared])]
        self.intake.keep(prepared)  # mends a lost file
        return [([sighting], [])]

    def _prepare_again(self, sighting: Sighting, box: Box) -> PreparedSighting:
        with self.vision.foreground():
            return self.intake.prepare(self.intake.stored(sighting.photo), box)

    def _times(self, photo: SentPhoto, prepared: PreparedSighting, is_album: bool) -> dict[str, object]:
        """With no capture time, a photo counts as seen when it was sent, unless it comes from an album."""
        sent_at = self.clock.time_of_tap(photo.sent_at)
        by_phone = photo.saved_at if photo.just_taken else None
        is_old = photo.saved_at is not None and sent_at - self.clock.local(photo.saved_at) > FRESH_FILE
        return {
            "taken_at": photo.taken_at or capture_time(self.clock, prepared.taken_at, photo.name, by_phone),
            "uploaded_at": None if is_album or is_old else sent_at.isoformat(),
        }

    def _add(self, change: Change, columns: dict[str, object], colony_id: int | None, visit_id: int) -> Sighting:
        sighting_id = change.insert(
            "sightings", **columns, person_id=change.by.id, colony_id=colony_id, visit_id=visit_id
        )
        return self.sightings.get([sighting_id])[0]


def _to_join(joined: list[Sighting], pending: list[list[Sighting]], by: Person) -> Sighting | None:
    """The sighting whose visit a new photo joins, and whose cat it gets if that visit has been named meanwhile."""
    own = [one for group in pending for one in group if one.person_id == by.id]
    return next(iter([one for one in joined if by.may_change(one.person_id)] + own), None)


def _label(prepared: PreparedSighting | PreparedClip, place: int) -> str | None:
    return prepared.visit_label(place) if isinstance(prepared, PreparedClip) else None


def _distinct(groups: list[list[Sighting]]) -> list[list[int]]:
    """Without the empty ones, and with a file that was sent twice only once."""
    return [list(ids) for ids in dict.fromkeys(tuple(_ids(group)) for group in groups) if ids]


def _ids(sightings: list[Sighting]) -> list[int]:
    return list(dict.fromkeys(sighting.id for sighting in sightings))
