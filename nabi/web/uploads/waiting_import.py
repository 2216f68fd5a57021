"""Uploaded files whose plan waits for a person's word. Their tokens are held in memory only."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from gallery.gallery import Gallery
from gallery.importing.applying import ImportReport
from gallery.importing.choices import Choices, remembered
from gallery.importing.photos import Looks
from gallery.importing.plan import Plan
from gallery.importing.sources import Source, open_uploads, unlabelled, uploaded_entries
from gallery.importing.unfinished import begin_or_go_on, note_end
from gallery.recognition.features import Progress
from gallery.store.error_messages import explain
from gallery.store.files import sha256
from gallery.store.history.changes import mark
from gallery.store.photos import View, render
from gallery.store.roles import Person
from nabi.web.uploads.background_import import BackgroundImport
from nabi.web.uploads.import_files import UploadSet
from reid_core.errors import NabiError
from reid_core.images.box import WHOLE
from reid_core.images.decoding import decode

PHOTO_KEY_DIGITS = 16
PATIENCE_SECONDS = 2  # a plan that takes longer shows its progress


def photo_key(path: str) -> str:
    """For an address, which must not give a file's name away to a proxy's log."""
    return sha256(path.encode())[:PHOTO_KEY_DIGITS]


@dataclass(frozen=True)
class Drawn:
    """A plan, or why there is none, with what it was drawn from."""

    choices: Choices
    mark: int
    plan: Plan | None = None
    error: NabiError | None = None


class WaitingImport:
    def __init__(self, gallery: Gallery, files: UploadSet, owner: Person, *, is_drop: bool, colony: str) -> None:
        """A drop leaves all its photos unnamed. `colony` counts only if nothing was decided before a restart."""
        self.gallery = gallery
        self.files = files
        self.owner = owner
        self.is_drop = is_drop
        self.files_read = (0, 0)  # so far, and in all
        self._looks = Looks(self._note_reading)
        self._lost: list[str] = []
        self._drawn: Drawn | None = None
        self._drawing: threading.Thread | None = None
        self._lock = threading.Lock()
        self.decide(files.choices() or Choices(colony=colony))

    @property
    def id(self) -> str:
        return self.files.id

    def decide(self, choices: Choices) -> None:
        self.files.keep(choices)
        self.choices = choices

    def drawn(self) -> Drawn | None:
        """The plan for the latest choices, or None while that is being worked out."""
        with self._lock:
            now = Drawn(self.choices, mark(self.gallery.record))
            is_fresh = self._drawn and (self._drawn.choices, self._drawn.mark) == (now.choices, now.mark)
            if not is_fresh and self._drawing is None:
                self._drawing = threading.Thread(target=self._draw, args=[now], daemon=True)
                self._drawing.start()
            drawing = self._drawing
        if drawing:
            drawing.join(PATIENCE_SECONDS)
        return self._drawn if self._drawn and self._drawn.choices == self.choices else None

    def start(self, by: Person, digest: str | None) -> BackgroundImport | None:
        """None if the plan is no longer the one with that digest. Without a digest, an approved import goes on."""
        with ExitStack() as stack:
            plan = self.gallery.plan_import(stack.enter_context(self._source(self.choices)), self.choices, self._looks)
            if digest not in (None, plan.digest):
                self._drawn = None
                return None
            # After a restart the gallery holds half of the import, and must not lead the rest to other cats.
            self.decide(replace(self.choices, namesakes=plan.identities.answers))
            change_id = begin_or_go_on(self.gallery.record, by, self.id)
            open_source = stack.pop_all()

        def work(progress: Progress) -> ImportReport:
            with open_source:
                report = self.gallery.apply_plan(plan, by, progress, change_id)
            if report.failure is None:  # after a failure the files wait, to be imported again or cancelled
                note_end(self.gallery.record)
                self.files.discard()
            return report

        job = BackgroundImport(self.gallery)
        job.begin(self.id, len(plan.steps), work)
        return job

    def thumbnail(self, key: str) -> bytes:
        with uploaded_entries(dict(self.files.openers)) as (entries, _):
            for entry in entries:
                if photo_key(entry.path) == key:
                    return render(decode(entry.read()).image, WHOLE, View.THUMBNAIL)
        raise NabiError("The file was not found.")

    def _draw(self, wanted: Drawn) -> None:
        try:
            with self._source(wanted.choices) as source:
                self._drawn = replace(wanted, plan=self.gallery.plan_import(source, wanted.choices, self._looks))
        except Exception as error:
            self._drawn = replace(wanted, error=explain(error))
        finally:
            self._drawing = None

    @contextmanager
    def _source(self, choices: Choices) -> Iterator[Source]:
        if (lost := self.files.lost()) != self._lost:
            self._lost = lost
            self._looks = Looks(self._note_reading)
        if self.is_drop:
            yield unlabelled(self.files.openers, "")
        else:
            with open_uploads(dict(self.files.openers), choices, remembered(self.gallery.record)) as source:
                yield source

    def _note_reading(self, done: int, total: int) -> None:
        self.files_read = (done, total)
