"""An import that was started on the page."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.roles import Person
from gallery.transfer.importing import ImportReport
from gallery.transfer.sources import Source
from reid_core.errors import NabiError


class BackgroundImport(threading.Thread):
    """An import that goes on after its tab is closed."""

    def __init__(
        self, gallery: Gallery, source: AbstractContextManager[Source], discard: Callable[[], None], by: Person
    ) -> None:
        super().__init__(daemon=True)
        self.gallery = gallery
        self.source = source
        self.discard = discard  # deletes the uploads
        self.by = by
        self.done = 0
        self.total = 0
        self.report: ImportReport | None = None
        self.error: NabiError | None = None

    def run(self) -> None:
        try:
            with self.source as rows:
                self.report = self.gallery.import_from(rows, self.by, self._progress)
        except Exception as error:
            self.error = explain(error)
        finally:
            self.discard()

    def _progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
