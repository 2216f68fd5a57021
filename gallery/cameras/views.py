"""The cats that a camera's files show, and the few views of each visit that are worth keeping.

They go through `Intake`, as an import's photos do. But a camera repeats itself, so only some frames are searched for
cats, and fewer reach the backbone.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial

import numpy as np
from PIL import Image

from gallery.cameras.files import File
from gallery.catalogue.covers import clarity_of
from gallery.catalogue.dates import capture_time, wrong_time
from gallery.catalogue.visits.sightings import Sighting
from gallery.recognition.intake.clips import PreparedClip
from gallery.recognition.intake.photos import BoxFeatures, CleanPhoto, Intake, PreparedSighting
from gallery.store import photos
from gallery.store.clock import Clock
from reid_core.clips.cats import MOST_CATS_A_FRAME, MOST_VIEWS
from reid_core.clips.frames import Frame, frame_with_cat
from reid_core.images.box import Box
from reid_core.images.decoding import decode
from reid_core.matching.visit_sorting import BURST_SECONDS

SAME_POSE = 15  # grey levels between two frames' sketches. Of 46,756 pairs of two cats in `street`, 4 were closer
CLEARLY_SHARPER = 1.25
CLOCK_YEARS = range(1900, 2200)  # a clock that says anything else does not run
SKETCH_SIZE = (32, 18)
SOMETHING_CAME = 20  # grey levels, in any spot of that sketch
FRAMES_COMPARED = 4
FIRST_LOOKS = 3  # at a scene, however quickly its frames follow each other
LATER_LOOKS = timedelta(seconds=5)  # and then one this often
STAYING_POWER = 1.25  # a stored view counts this much more, so that frames do not keep replacing each other


@dataclass(frozen=True)
class Times:
    """A frame has at least one of the two."""

    taken_at: str | None
    wrong_time: str | None
    is_the_files: bool = False  # which may only say when it was copied

    @classmethod
    def of(cls, clock: Clock, file: File, in_photo: str | None, by_camera: datetime | None) -> "Times":
        """A camera writes its file moments after the picture, so the file's time stands in where nothing else tells."""
        written = clock.local(file.written_at)
        stated = capture_time(clock, in_photo, file.path.name)
        wrong = wrong_time(clock, by_camera) if by_camera and by_camera.year in CLOCK_YEARS else None
        if stated not in (None, datetime.combine(written.date(), time()).isoformat()):
            return cls(stated, wrong)
        if clock.is_possible(written):
            return cls(written.isoformat(), wrong, is_the_files=wrong is None)
        return cls(None, wrong or written.isoformat(), is_the_files=wrong is None)

    @property
    def for_sorting(self) -> str:
        return str(self.wrong_time or self.taken_at)


@dataclass(frozen=True, eq=False)
class View:
    """One cat in one frame. It is either stored, or new and can be prepared for that."""

    features: np.ndarray
    clarity: float
    times: Times
    picture: Hashable  # two cats in one picture, or in one clip, are never one visit
    together: Hashable  # views that share this are one visit already
    stored: Sighting | None = None
    prepare: Callable[[], PreparedSighting] | None = None

    def prepared(self) -> PreparedSighting:
        assert self.prepare, "A stored view is not prepared again."
        return self.prepare()


class Viewing:
    """For some files that follow each other."""

    def __init__(self, intake: Intake, clock: Clock) -> None:
        self.intake = intake
        self.clock = clock
        self.cats_in_sight = 0  # at the last look
        self._sketch = np.zeros(1, np.int16)  # of the last look
        self._looks: list[datetime] = []  # in a row that found so many
        self._described: deque[tuple[datetime, Frame]] = deque(maxlen=FRAMES_COMPARED)

    def of_photo(self, file: File, data: bytes) -> list[View]:
        """None if it shows no cat, or only repeats the frames of a moment ago."""
        picture = decode(data)
        in_photo = picture.taken_at.isoformat() if picture.taken_at else None
        times = Times.of(self.clock, file, in_photo, picture.camera_time)
        moment = datetime.fromisoformat(times.for_sorting)
        sketch = np.asarray(picture.image.resize(SKETCH_SIZE, Image.Resampling.BOX, reducing_gap=2), np.int16)
        may_have_come = not self.cats_in_sight and np.abs(sketch - self._sketch).max() > SOMETHING_CAME
        if self._is_too_soon(moment) and not (times.is_the_files or may_have_come):
            return []
        self._sketch = sketch
        photo = self.intake.search(picture)
        self._note_look(moment, len(photo.found))
        if not photo.found or self._is_repeat(photo, moment):
            return []
        views = []
        for box in photo.found[:MOST_CATS_A_FRAME]:
            seen = self.intake.describe(photo, box)
            clarity = clarity_of(photos.render(photo.image, box, photos.View.THUMBNAIL), box, photo.size)
            prepare = partial(self._prepare, data, photo.found, seen)
            views.append(View(seen.features, clarity, times, file, (file, box), prepare=prepare))
        return views

    def of_clip(self, file: File, clip: PreparedClip) -> list[View]:
        views = []
        for place, frames in enumerate(clip.cats):
            for one in (frame.prepared for frame in frames):
                if one and one.photo_row["boxes"]:
                    times = Times.of(self.clock, file, one.taken_at, one.camera_time)
                    prepare = partial(_itself, one)
                    views.append(View(one.seen.features, one.clarity, times, file, (file, place), prepare=prepare))
        return views

    def _prepare(self, data: bytes, found: list[Box], seen: BoxFeatures) -> PreparedSighting:
        """The few frames that are kept are decoded again, since all of a batch's pixels would not fit in memory."""
        return self.intake.prepare_seen(self.intake.read(data, found), seen)

    def _is_too_soon(self, moment: datetime) -> bool:
        """A clock that has stopped gives no gap at all, and then every frame gets its look."""
        return len(self._looks) >= FIRST_LOOKS and timedelta(0) < moment - self._looks[-1] < LATER_LOOKS

    def _note_look(self, moment: datetime, cats: int) -> None:
        goes_on = self._looks and cats == self.cats_in_sight and abs(moment - self._looks[-1]) <= 2 * LATER_LOOKS
        self._looks = [*self._looks, moment] if goes_on else [moment]
        self.cats_in_sight = cats

    def _is_repeat(self, photo: CleanPhoto, moment: datetime) -> bool:
        frame = frame_with_cat(0, photo.image, photo.found)
        for then, earlier in self._described:
            is_alike = len(frame.found) == len(earlier.found) and frame.distance(earlier) < SAME_POSE
            is_no_better = frame.sharpness < CLEARLY_SHARPER * earlier.sharpness
            if abs(moment - then) <= timedelta(seconds=BURST_SECONDS) and is_alike and is_no_better:
                return True
        self._described.append((moment, frame))
        return False


def _itself(prepared: PreparedSighting) -> PreparedSighting:
    return prepared


def best_of(views: Sequence[View], embeddings: np.ndarray) -> list[View]:
    """The clearest, and then each time a clear one that is least like those before it. `embeddings` is (N, E).

    A cat that strayed into the visit is the least like the others, so a curator still gets to see it.
    """
    worth = np.sqrt([view.clarity for view in views]) * [STAYING_POWER if view.stored else 1 for view in views]
    cosines = embeddings @ embeddings.T
    chosen = [int(worth.argmax())]
    while len(chosen) < min(MOST_VIEWS, len(views)):
        gains = worth * (1 - cosines[chosen].max(0))
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return [views[place] for place in sorted(chosen)]
