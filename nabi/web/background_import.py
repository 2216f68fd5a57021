"""An import that was started on the page."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.roles import Person
from gallery.transfer.import_report import ImportReport
from gallery.transfer.sources import Source
from gallery.transfer.unfinished import UnfinishedImport, note_end, note_start, unfinished_import
from reid_core.errors import NabiError


class BackgroundImport(threading.Thread):
    """An import that goes on after its tab is closed. Until it begins, it tells of one that a restart cut short."""

    def __init__(self, gallery: Gallery) -> None:
        super().__init__(daemon=True)
        self.gallery = gallery
        self.done = 0
        self.total = 0
        self.report: ImportReport | None = None
        self.error: NabiError | None = None

    @property
    def unfinished(self) -> UnfinishedImport | None:
        return unfinished_import(self.gallery.record, self.gallery.cats)

    def begin(self, source: AbstractContextManager[Source], discard: Callable[[], None], by: Person) -> None:
        """`discard` deletes the uploads."""
        self.source = source
        self.discard = discard
        self.by = by
        note_start(self.gallery.record, by)
        self.start()

    def run(self) -> None:
        try:
            self._import()
        except Exception as error:
            self.error = explain(error)
        finally:
            self.discard()

    def _import(self) -> None:
        try:
            with self.source as rows:
                self.report = self.gallery.import_from(rows, self.by, self._progress)
        except NabiError as refusal:
            self.error = refusal
        if self.report is None or self.report.failure is None:
            note_end(self.gallery.record)

    def _progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
