"""Uploaded files whose plan waits for a person's word. Their tokens are held in memory only."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from gallery.gallery import Gallery
from gallery.recognition.features import Progress
from gallery.store.error_messages import explain
from gallery.store.history.changes import mark
from gallery.store.roles import Person
from gallery.transfer.decisions import Decisions
from gallery.transfer.import_report import ImportReport
from gallery.transfer.looks import Looks
from gallery.transfer.preview import Preview
from gallery.transfer.sources import Source, open_uploads, unlabelled
from gallery.transfer.unfinished import answers_so_far, approve, note_end
from nabi.web.uploads.background_import import BackgroundImport
from nabi.web.uploads.import_files import UploadSet
from reid_core.errors import NabiError

PATIENCE_SECONDS = 2  # a plan that takes longer shows its progress


@dataclass(frozen=True)
class Drawn:
    """A plan, or why there is none, with what it was drawn from."""

    decisions: Decisions
    mark: int
    preview: Preview | None = None
    error: NabiError | None = None


class WaitingImport:
    def __init__(self, gallery: Gallery, files: UploadSet, owner: Person, *, is_drop: bool, colony: str) -> None:
        """A drop leaves all its photos unnamed. `colony` counts only if nothing was decided before a restart."""
        self.gallery = gallery
        self.files = files
        self.owner = owner
        self.is_drop = is_drop
        self.last_changed = ""  # the part of the plan, which the page leaves unfolded
        self.files_read = (0, 0)  # so far, and in all
        self._looks = Looks(self._note_reading)
        self._lost: list[str] = []
        self._drawn: Drawn | None = None
        self._drawing: threading.Thread | None = None
        self._lock = threading.Lock()
        self.decide(files.decisions() or Decisions(colony=colony))

    @property
    def id(self) -> str:
        return self.files.id

    def decide(self, decisions: Decisions) -> None:
        self.files.keep(decisions)
        self.decisions = decisions

    def drawn(self) -> Drawn | None:
        """The plan for the latest decisions, or None while that is being worked out."""
        with self._lock:
            now = Drawn(self.decisions, mark(self.gallery.record))
            is_fresh = self._drawn and (self._drawn.decisions, self._drawn.mark) == (now.decisions, now.mark)
            if not is_fresh and self._drawing is None:
                self._drawing = threading.Thread(target=self._draw, args=[now], daemon=True)
                self._drawing.start()
            drawing = self._drawing
        if drawing:
            drawing.join(PATIENCE_SECONDS)
        return self._drawn if self._drawn and self._drawn.decisions == self.decisions else None

    def start(self, by: Person, digest: str | None) -> BackgroundImport | None:
        """None if the plan is no longer the one with that digest. Without a digest, an approved import goes on."""
        with ExitStack() as stack:
            source = stack.enter_context(self._source(self.decisions))
            plan = self.gallery.plan_import(source, self._with_cats_made(self.decisions), self._looks)
            if digest is not None and self.gallery.preview_import(source, plan, by, self._looks).digest != digest:
                self._drawn = None
                return None
            # After a restart the gallery holds half of the import, and must not lead the rest to other cats.
            self.decide(replace(self.decisions, namesakes=plan.answers))
            approved = approve(self.gallery.record, by, self.id, plan)
            open_source = stack.pop_all()

        def work(progress: Progress) -> ImportReport:
            with open_source:
                report = self.gallery.import_from(source, by, progress, approved)
            if report.failure is None:  # after a failure the files wait, to be imported again or cancelled
                note_end(self.gallery.record)
                self.files.discard()
            return report

        job = BackgroundImport(self.gallery)
        job.begin(self.id, len(plan.rows), work)
        return job

    def _draw(self, wanted: Drawn) -> None:
        try:
            with self._source(wanted.decisions) as source:
                plan = self.gallery.plan_import(source, self._with_cats_made(wanted.decisions), self._looks)
                self._drawn = replace(
                    wanted, preview=self.gallery.preview_import(source, plan, self.owner, self._looks)
                )
        except Exception as error:
            self._drawn = replace(wanted, error=explain(error))
        finally:
            self._drawing = None

    @contextmanager
    def _source(self, decisions: Decisions) -> Iterator[Source]:
        if (lost := self.files.lost()) != self._lost:
            self._lost = lost
            self._looks = Looks(self._note_reading)
        if self.is_drop:
            yield unlabelled(self.files.openers, "")
        else:
            with open_uploads(dict(self.files.openers), decisions.choices) as source:
                yield source

    def _with_cats_made(self, decisions: Decisions) -> Decisions:
        return replace(decisions, namesakes=decisions.namesakes | answers_so_far(self.gallery.record, self.id))

    def _note_reading(self, done: int, total: int) -> None:
        self.files_read = (done, total)
