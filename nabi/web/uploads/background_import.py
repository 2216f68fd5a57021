"""An import that was started on the page."""

import threading
from collections.abc import Callable

from gallery.gallery import Gallery
from gallery.importing.applying import ImportReport
from gallery.importing.unfinished import UnfinishedImport, unfinished_import
from gallery.recognition.features import Progress
from gallery.store.error_messages import explain
from reid_core.errors import NabiError


class BackgroundImport(threading.Thread):
    """An import that goes on after its tab is closed. Until it begins, it tells of one that a restart cut short."""

    def __init__(self, gallery: Gallery, *, is_dismissed: bool = False) -> None:
        super().__init__(daemon=True)
        self.gallery = gallery
        self.is_dismissed = is_dismissed
        self.plan_id = ""
        self.done = 0
        self.total = 0
        self.stored_before = 0  # sightings, if it goes on after an interruption
        self.report: ImportReport | None = None
        self.error: NabiError | None = None

    @property
    def unfinished(self) -> UnfinishedImport | None:
        return unfinished_import(self.gallery.record, self.gallery.cats)

    def begin(self, plan_id: str, total: int, work: Callable[[Progress], ImportReport]) -> None:
        self.plan_id = plan_id
        self.total = total
        self.work = work
        self.stored_before = earlier.added if (earlier := self.unfinished) else 0
        self.start()

    def run(self) -> None:
        try:
            self.report = self.work(self._progress)
        except Exception as error:
            self.error = explain(error)

    def _progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
