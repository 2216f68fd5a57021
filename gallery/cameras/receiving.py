"""Taking in a batch of a camera's files. One transaction stores the frames to keep, and notes every file as taken.

A frame may continue a visit that an earlier batch began, and take the place of a poorer frame there.
"""

import threading
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import numpy as np
from filelock import FileLock, Timeout

from gallery.cameras.cameras import Camera, Cameras
from gallery.cameras.files import BadFile, File, FileLedger, digest_of
from gallery.cameras.views import Times, View, Viewing, best_of
from gallery.catalogue.visits.sightings import Sighting
from gallery.catalogue.visits.visits import Visits
from gallery.importing.applying import is_the_gallerys_fault, reason_to_skip
from gallery.importing.files.entries import read_path
from gallery.importing.past import Past
from gallery.maintenance.backup.saving import BACKUP_LOCK
from gallery.maintenance.purging import purge_only
from gallery.recognition.identification import ModelChanged
from gallery.recognition.intake.clips import ClipIntake, PreparedClip
from gallery.recognition.intake.photos import PreparedSighting
from gallery.recognition.intake.sorting import LONGEST_GAP, as_seconds
from gallery.recognition.models import Model
from gallery.recognition.prefetching import ahead
from gallery.store.history.changes import Change
from reid_core.clips.limits import is_clip
from reid_core.errors import NabiError
from reid_core.matching.visit_sorting import Photos, sort_into_visits

FILES_A_THREAD = 25  # in a row, which it compares with each other
EARLIER_FRAMES = 100
# A camera's visits between two times, if the history has nothing about them but today's frames.
UNTOUCHED_VISITS = """
SELECT visit_id FROM (
    SELECT DISTINCT visit_id FROM sightings
    WHERE cat_id IS NULL AND camera_id = ? AND coalesce(wrong_time, seen_at) BETWEEN ? AND ?) v
WHERE NOT EXISTS (SELECT 1 FROM messages WHERE visit_id = v.visit_id) AND NOT EXISTS (
    SELECT 1 FROM sightings s JOIN change_rows ON table_name = 'sightings' AND row_id = s.id
    WHERE s.visit_id = v.visit_id AND change_id IS NOT ?)"""


@dataclass
class Received:
    files: int = 0  # new ones that could be read
    empty: int = 0  # of those, with no cat
    added: int = 0  # sightings, less those that better frames replaced
    bad: list[BadFile] = field(default_factory=list)

    def __add__(self, other: "Received") -> "Received":
        return Received(
            self.files + other.files, self.empty + other.empty, self.added + other.added, self.bad + other.bad
        )


@dataclass(frozen=True)
class Look:
    """What one file turned out to be."""

    content: int  # its digest
    is_new: bool = False
    is_empty: bool = False  # of cats
    views: Sequence[View] = ()
    clip: PreparedClip | None = None


@dataclass(frozen=True)
class Fault:
    reason: NabiError
    is_in_content: bool  # and else the file could not be read, which may pass


@dataclass
class Batch:
    views: list[View] = field(default_factory=list)
    clips: list[PreparedClip] = field(default_factory=list)
    taken: dict[File, int] = field(default_factory=dict)  # with the digest of its content
    received: Received = field(default_factory=Received)

    def add(self, file: File, look: Look) -> None:
        if look.is_new and look.content not in self.taken.values():
            self.views += look.views
            self.clips += [look.clip] if look.clip else []
            self.received.files += 1
            self.received.empty += look.is_empty
        self.taken[file] = look.content


@dataclass(frozen=True)
class SortedVisit:
    visit_id: int | None  # None for one that begins now
    added: list[View]
    replaced: list[Sighting]


class Receiving:
    def __init__(self, cameras: Cameras, visits: Visits, clips: ClipIntake) -> None:
        self.cameras = cameras
        self.visits = visits
        self.clips = clips
        self.intake = clips.intake
        self.record = cameras.record
        self.ledger = FileLedger(self.record)
        self._unkept: set[str] = set()  # photos

    def receive(self, camera: Camera, files: Sequence[File], stop: threading.Event) -> Received:
        """`files` come oldest first. Once `stop` is set, those that were not reached stay for the next time."""
        camera = self.cameras.get(camera.id)
        self.intake.load_networks()
        try:
            return self._receive_together(camera, files, stop)
        except Exception as error:  # one file's fault stops no other
            if isinstance(error, NabiError) or is_the_gallerys_fault(error):
                raise
            if len(files) > 1:
                return sum((self.receive(camera, [file], stop) for file in files), Received())
            return Received(bad=self.ledger.note_bad(camera, files[0].path, reason_to_skip(error), None))

    def _receive_together(self, camera: Camera, files: Sequence[File], stop: threading.Event) -> Received:
        with FileLock(self.record.folder / "cameras.lock"):  # the server and the command may both have these files
            model = self.intake.models.live()
            batch = self._look_at(camera, files, stop)
            if self.intake.models.live().backbone != model.backbone:
                raise ModelChanged
            while not self._store(camera, batch, model):
                pass
            self._purge_unkept()
        return batch.received

    def _look_at(self, camera: Camera, files: Sequence[File], stop: threading.Event) -> Batch:
        batch = Batch()
        stretches = [files[start : start + FILES_A_THREAD] for start in range(0, len(files), FILES_A_THREAD)]
        for _, looks in ahead(partial(self._look_through, stop), stretches):
            for file, look in looks.result().items():
                if File.at(file.path) != file:
                    continue  # it has grown or gone since, and the watcher comes back to it
                if isinstance(look, Fault):
                    stamp = file.stamp if look.is_in_content else None
                    batch.received.bad += self.ledger.note_bad(camera, file.path, look.reason, stamp)
                else:
                    batch.add(file, look)
        return batch

    def _look_through(self, stop: threading.Event, files: Sequence[File]) -> dict[File, Look | Fault]:
        viewing = Viewing(self.intake, self.cameras.clock)
        return {file: self._look(viewing, file) for file in files if not stop.is_set()}

    def _look(self, viewing: Viewing, file: File) -> Look | Fault:
        try:
            data = read_path(file.path)
        except NabiError as reason:
            return Fault(reason, is_in_content=False)
        content = digest_of(data)
        if self.ledger.has_taken(content) or self.intake.known(data):
            return Look(content)
        try:
            if is_clip(data):
                clip = self.clips.prepare(data, file.path.name)
                views = viewing.of_clip(file, clip)
                return Look(content, is_new=True, is_empty=not views, views=views, clip=clip)
            views = viewing.of_photo(file, data)
            return Look(content, is_new=True, is_empty=not viewing.cats_in_sight, views=views)
        except NabiError as reason:
            return Fault(reason, is_in_content=True)

    def _store(self, camera: Camera, batch: Batch, model: Model) -> bool:
        """False if a person touched one of the visits meanwhile, so that the frames must be sorted again."""
        untouched = self._untouched_visits(camera, batch.views)
        visits = self._sort(self._stored_views(camera, untouched, model) + batch.views, untouched, model)
        chosen = [view for visit in visits for view in visit.added]
        prepared = {view: future.result() for view, future in ahead(View.prepared, chosen)}
        with self.record.transaction():
            if self._untouched_visits(camera, batch.views) != untouched:
                return False
            camera = self.cameras.get(camera.id)  # its colony may have been merged
            change = self.cameras.todays_change(camera)
            for clip in batch.clips:
                self.clips.keep(clip)
            batch.received.added = sum(self._store_visit(change, camera, visit, prepared) for visit in visits)
            for file, content in batch.taken.items():
                self.ledger.note_taken(file, content)
            if batch.received.files:
                self.cameras.note_delivery(camera, batch.received.files, change)
        replaced = [sighting.photo for visit in visits for sighting in visit.replaced]
        of_clips = [frame.sha for clip in batch.clips for frames in clip.cats for frame in frames if frame.prepared]
        self._unkept.update(replaced, of_clips)
        return True

    def _purge_unkept(self) -> None:
        """A backup that is under way may still need them, and then they wait for the next batch."""
        with suppress(Timeout), FileLock(self.record.folder / BACKUP_LOCK, blocking=False):
            purge_only(self.record, self.intake.photos, self._unkept)
            self._unkept.clear()

    def _untouched_visits(self, camera: Camera, near: Sequence[View]) -> set[int]:
        if not near:
            return set()
        moments = [datetime.fromisoformat(view.times.for_sorting) for view in near]
        first, last = (min(moments) - LONGEST_GAP).isoformat(), (max(moments) + LONGEST_GAP).isoformat()
        return set(self.record.column(UNTOUCHED_VISITS, camera.id, first, last, self.cameras.todays_change(camera).id))

    def _stored_views(self, camera: Camera, untouched: set[int], model: Model) -> list[View]:
        """Those of the camera's latest visits too, from which sorting learns how alike its cats look."""
        sql = "SELECT visit_id FROM sightings WHERE camera_id = ? ORDER BY id DESC LIMIT ?"
        latest = self.record.column(sql, camera.id, EARLIER_FRAMES)
        views = []
        for one in self.intake.sightings.in_visits([*untouched, *latest]):
            features = self.intake.features.get(one.photo, one.box, model.backbone)
            clarity = self.record.value(
                "SELECT clarity FROM clarities WHERE photo = ? AND box = ?", one.photo, str(one.box)
            )
            if features is not None and (one.taken_at or one.wrong_time):
                views.append(
                    View(features, clarity or 0, Times(one.taken_at, one.wrong_time), one.photo, one.visit_id, one)
                )
        return views

    def _sort(self, views: Sequence[View], untouched: set[int], model: Model) -> list[SortedVisit]:
        """The visits that the new views begin or continue. Stored visits stay apart."""
        if all(view.stored for view in views):
            return []
        embeddings = self.intake.models.head_of(model)(np.stack([view.features for view in views]))
        seconds = as_seconds([view.times.for_sorting for view in views])
        together, pictures = _numbered([v.together for v in views]), _numbered([v.picture for v in views])
        groups: dict[int, list[int]] = defaultdict(list)
        for row, label in enumerate(sort_into_visits(Photos(embeddings, seconds, together, pictures)).tolist()):
            groups[label].append(row)
        visits = []
        for rows in groups.values():
            if all(views[row].stored for row in rows):
                continue
            visit_id = max(untouched.intersection(views[row].together for row in rows), default=None)
            rows = [row for row in rows if not views[row].stored or views[row].together == visit_id]
            best = best_of([views[row] for row in rows], embeddings[rows])
            if added := [view for view in best if not view.stored]:
                replaced = [stored for row in rows if (stored := views[row].stored) and views[row] not in best]
                visits.append(SortedVisit(visit_id, added, replaced))
        return visits

    def _store_visit(
        self, change: Change, camera: Camera, visit: SortedVisit, prepared: dict[View, PreparedSighting]
    ) -> int:
        """Returns how many more sightings there are."""
        visit_id, added = visit.visit_id, 0
        for view in visit.added:
            if not self._was_ever_stored(prepared[view]):
                visit_id = visit_id or self.visits.begin(by_sorting=True)
                times = {"taken_at": view.times.taken_at, "wrong_time": view.times.wrong_time}
                columns = self.intake.keep(prepared[view]) | times
                change.insert(
                    "sightings", **columns, colony_id=camera.colony_id, camera_id=camera.id, visit_id=visit_id
                )
                added += 1
        for sighting in visit.replaced[:added]:
            change.delete("sightings", sighting.id)
        return added - len(visit.replaced[:added])

    def _was_ever_stored(self, prepared: PreparedSighting) -> bool:
        """The frame may be a smaller copy of one that is here, or that a person has removed."""
        sha, box = prepared.sha, prepared.seen.box
        return bool(self.intake.sighting_at(sha, box) or Past(self.record).removed_sighting(sha, box))


def _numbered(keys: Sequence[Hashable]) -> np.ndarray:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys])
