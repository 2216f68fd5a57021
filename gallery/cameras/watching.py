"""Watching a camera's folder, and handing each file over once it has stopped changing.

The system's events make that prompt. A sweep of the whole folder finds what they miss: files from while Nabi was off,
a network drive's, and those of a card that was just put in.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles

from gallery.cameras.cameras import Camera, CameraRemoved, Cameras, require_folder
from gallery.cameras.files import File, key_of, oldest_first
from gallery.cameras.receiving import Received, Receiving
from gallery.importing.files.entries import is_litter
from gallery.importing.files.listing import walk
from gallery.maintenance.backup.snapshots import MARKER
from gallery.store.error_messages import explain
from reid_core.errors import NabiError

SETTLED_SECONDS = 3  # for which a file's size and time must stay the same
GATHER_SECONDS = 20  # while more files keep coming, the first waits this long, so that a burst is judged together
PATIENCE_SECONDS = 60  # of `once`, with a file that keeps growing
TICK_MILLISECONDS = 500
SWEEP_SECONDS = 60
RESTS_TO_A_SWEEP = 50  # a folder with a year's files is swept less often
RETRY_SECONDS = 10
BATCH_FILES = 200
BATCH_BYTES = 100 * 2**20
UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".crdownload")  # programs rename these when they are whole


class Watcher:
    def __init__(
        self, receiving: Receiving, camera: Camera, report: Callable[[Received], None] = lambda _: None
    ) -> None:
        self.receiving = receiving
        self.ledger = receiving.ledger
        self.camera = camera
        self.report = report  # gets each batch
        self.stop = threading.Event()
        self.trouble: NabiError | None = None  # why it cannot go on just now
        self.waiting: dict[Path, tuple[File, float]] = {}  # each with when it was first seen so

    def once(self) -> None:
        """Take in what is there. A file that is still being written after a minute stays in `waiting`."""
        self._sweep()
        patience = PATIENCE_SECONDS
        while self.waiting and patience > 0 and not self.stop.wait(SETTLED_SECONDS):
            self._hand_over(self._settled())
            patience -= SETTLED_SECONDS

    def run(self) -> None:
        """Until `stop` is set or the camera is removed. It outlasts a missing folder and a full disk."""
        failures = 0
        while not self.stop.is_set():
            try:
                self.once()  # first, so that a folder is still served where the system refuses to watch it
                self._follow()
            except Exception as error:
                trouble = explain(error)
                failures = failures + 1 if str(trouble) == str(self.trouble) else 0
                if not failures:
                    logging.getLogger(__name__).error("%s", trouble)
                self.trouble = trouble
                if isinstance(error, CameraRemoved):
                    return
                self.stop.wait(min(RETRY_SECONDS * (1 + failures), SWEEP_SECONDS))

    def _follow(self) -> None:
        next_sweep = 0.0
        for events in watchfiles.watch(
            self.camera.folder,
            watch_filter=None,
            stop_event=self.stop,
            rust_timeout=TICK_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            self.trouble = None
            for event, path in events:
                self._notice_event(event, Path(path))
            if (began := time.monotonic()) >= next_sweep:
                self._sweep()
                next_sweep = began + max(SWEEP_SECONDS, RESTS_TO_A_SWEEP * (time.monotonic() - began))
            settled = self._settled()
            first_seen = min((seen for _, seen in self.waiting.values()), default=began)
            if len(settled) == len(self.waiting) or began - first_seen > GATHER_SECONDS:
                self._hand_over(settled)

    def _notice_event(self, event: watchfiles.Change, path: Path) -> None:
        if event == watchfiles.Change.deleted:
            self.ledger.forget_bad([key_of(path)])
        elif path.is_relative_to(self.camera.folder) and (event == watchfiles.Change.added or not path.is_dir()):
            for inside, fault in walk(path):  # a whole folder may have been moved in
                if fault is None:
                    self._notice(inside)

    def _sweep(self) -> None:
        require_folder(self.camera.folder)
        gone = self.ledger.keys_of_bad(self.camera)
        for path, fault in walk(self.camera.folder):
            if self.stop.is_set():
                return
            gone.discard(key_of(path))
            if fault is None:
                self._notice(path)
            elif self._is_wanted(path) and (bad := self.ledger.note_bad(self.camera, path, fault, None)):
                self.report(Received(bad=bad))
        self.ledger.forget_bad(gone)

    def _is_wanted(self, path: Path) -> bool:
        """A backup in the folder would list its own parts as bad files, and each listing would call for another."""
        if is_litter(path.relative_to(self.camera.folder).as_posix()) or path.suffix.lower() in UNFINISHED:
            return False
        return not any(os.path.exists(folder / MARKER) for folder in path.parents)  # noqa: PTH110 (Path.exists may raise)

    def _notice(self, path: Path) -> None:
        file = File.at(path)
        if path not in self.waiting and file and self.ledger.is_new(file) and self._is_wanted(path):
            self.waiting[path] = file, time.monotonic()

    def _settled(self) -> list[File]:
        settled = []
        for path, (file, since) in list(self.waiting.items()):
            present = File.at(path)
            if present is None:
                del self.waiting[path]
            elif present != file:
                self.waiting[path] = present, time.monotonic()
            elif time.monotonic() - since >= SETTLED_SECONDS:
                settled.append(file)
        return settled

    def _hand_over(self, files: list[File]) -> None:
        for batch in _batches(oldest_first(files)):
            if self.stop.is_set():
                return
            self.report(self.receiving.receive(self.camera, batch, self.stop))
            for file in batch:
                if File.at(file.path) == file:
                    del self.waiting[file.path]


def _batches(files: list[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    for file in files:
        batch.append(file)
        if len(batch) >= BATCH_FILES or sum(one.size for one in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


class Watchers:
    """A server's: one thread for each of its cameras."""

    def __init__(self, cameras: Cameras, receiving: Receiving) -> None:
        self.cameras = cameras
        self.receiving = receiving
        self._running: dict[int, tuple[Watcher, threading.Thread]] = {}
        self._lock = threading.Lock()

    def follow_the_record(self) -> None:
        """Begin with the cameras that were added, and end with those that were removed."""
        with self._lock:
            wanted = {camera.id: camera for camera in self.cameras.all() if camera.by_server}
            for camera_id in self._running.keys() - wanted.keys():
                self._running.pop(camera_id)[0].stop.set()
            for camera_id in wanted.keys() - self._running.keys():
                watcher = Watcher(self.receiving, wanted[camera_id])
                thread = threading.Thread(target=watcher.run, daemon=True)
                thread.start()
                self._running[camera_id] = watcher, thread

    def trouble_of(self, camera: Camera) -> NabiError | None:
        running = self._running.get(camera.id)
        return running[0].trouble if running else None

    def stop(self) -> None:
        with self._lock:
            for watcher, _ in self._running.values():
                watcher.stop.set()
            for _, thread in self._running.values():
                thread.join(RETRY_SECONDS)
