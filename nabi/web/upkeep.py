"""The loop that asks whether a run or a backup is due."""

import logging
import threading
from collections.abc import Callable

from gallery.store.error_messages import explain
from gallery.store.history import mark
from nabi.web.site import Site
from trainer import jobs

TICK_SECONDS = 5
BACKUP_SECONDS = 20  # with the time that a snapshot takes, well within the promised minute
ABANDONED_SECONDS = 3600


class Upkeep:
    def __init__(self, site: Site) -> None:
        self.site, self.gallery = site, site.gallery
        self._stop = threading.Event()
        self._mark = -1

    def start(self) -> None:
        self._every(TICK_SECONDS, self.tick)
        if self.site.mirror:  # in a thread of its own, so that nothing slow can hold a backup up
            self._every(BACKUP_SECONDS, self.site.mirror.save_if_changed)

    def stop(self) -> None:
        self._stop.set()
        if self.site.mirror:
            self.site.mirror.save_if_changed()

    def tick(self) -> None:
        self.gallery.load_networks()
        self.gallery.catch_up()
        if not (self.site.importing and self.site.importing.is_alive()):
            self.site.uploads.sweep(ABANDONED_SECONDS)
        # Only after a quiet tick, so that no run starts in the middle of an import.
        before, self._mark = self._mark, mark(self.gallery.record)
        if before == self._mark and (order := jobs.due(self.gallery)):
            jobs.start(self.gallery, order)

    def _every(self, seconds: float, job: Callable[[], None]) -> None:
        def repeat() -> None:
            reported = ""
            while not self._stop.wait(seconds):
                try:
                    job()
                except Exception as error:
                    if str(error) != reported:
                        logging.getLogger(__name__).error("%s", explain(error))
                    reported = str(error)

        threading.Thread(target=repeat, daemon=True).start()
