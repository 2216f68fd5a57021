"""What a server does by itself, every few seconds."""

import logging
import threading
from collections.abc import Callable

from gallery.store.error_messages import explain
from gallery.store.history.changes import mark
from nabi.web.site import Site
from trainer.jobs import background

TICK_SECONDS = 5
PUSH_SECONDS = 1
GUESSES_A_TICK = 60  # under a second's work, even in a large gallery
BACKUP_SECONDS = 20  # with the time that a snapshot takes, well within the promised minute
ABANDONED_SECONDS = 2 * 24 * 3600  # a large folder on a slow line takes many hours to send


class Upkeep:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.gallery = site.gallery
        self._stop = threading.Event()
        self._last_mark: int | None = None  # how far the history had come at the last tick
        self._reported: dict[Callable[[], None], str] = {}  # each job's last failure

    def start(self) -> None:
        self._every(TICK_SECONDS, self.tick)
        self._every(PUSH_SECONDS, self.site.pushing.send_what_is_due)
        if self.site.mirror:  # apart from the tick, so that a slow tick cannot delay a backup
            self._every(BACKUP_SECONDS, self.site.mirror.save_if_changed)

    def stop(self) -> None:
        self._stop.set()
        self.site.watchers.stop()
        if self.site.mirror:
            self.site.mirror.save_if_changed()

    def tick(self) -> None:
        gallery = self.gallery
        for job in (
            self._sweep_uploads,
            gallery.load_networks,
            gallery.catch_up,
            gallery.older_photos.rate_some,
            self.site.watchers.follow_the_record,
            self._renew_guesses,
            self._start_due_run,
        ):
            self._attempt(job)

    def _sweep_uploads(self) -> None:
        if not self.site.is_importing:  # a long import still needs its files
            self.site.uploads.sweep(ABANDONED_SECONDS)

    def _renew_guesses(self) -> None:
        if not self.site.is_importing:
            self.gallery.guesses.renew(GUESSES_A_TICK)

    def _start_due_run(self) -> None:
        """Only if nothing has changed since the last tick, so that no run starts in the middle of an import."""
        current_mark = mark(self.gallery.record)
        if current_mark != self._last_mark:
            self._last_mark = current_mark
            return
        order = background.due(self.gallery)
        if order:
            background.start(self.gallery, order)

    def _attempt(self, job: Callable[[], None]) -> None:
        """A failure stops no other job, and one that repeats is logged once."""
        try:
            job()
        except Exception as error:
            if self._reported.get(job) != str(error):
                logging.getLogger(__name__).error("%s", explain(error))
            self._reported[job] = str(error)

    def _every(self, seconds: float, job: Callable[[], None]) -> None:
        """Repeat a job in a thread of its own."""

        def repeat() -> None:
            while not self._stop.wait(seconds):
                self._attempt(job)

        threading.Thread(target=repeat, daemon=True).start()
