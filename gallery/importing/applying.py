"""Doing what a plan says: short transactions under one change, so that it resumes, and can be undone as one.

Only what takes decoding can still differ from the plan: a cut photo, a resized copy, and the cats in a clip.
"""

import logging
import sqlite3
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from gallery.catalogue.cats import Cat
from gallery.importing.choices import remember
from gallery.importing.photos import Fate
from gallery.importing.plan import STORED, Plan, Step
from gallery.importing.storing import Outcome, Services, Storing
from gallery.recognition.features import Progress
from gallery.recognition.intake.clips import PreparedClip
from gallery.recognition.intake.photos import PreparedSighting
from gallery.recognition.prefetching import ahead
from gallery.store.error_messages import DISK_FULL, READ_ONLY, cause_of
from gallery.store.history.changes import Change
from gallery.store.history.entries import Action
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from gallery.tables.table import Remark
from reid_core.errors import NabiError

Prepared = PreparedSighting | PreparedClip | None  # None where the networks had nothing to do


@dataclass
class ImportReport:
    """Each file and row is in just one of the first eight."""

    added: int = 0  # sightings, of which a clip gives several
    known: int = 0
    stayed_deleted: int = 0
    details_only: int = 0  # rows with no photo
    other_animals: int = 0
    ignored: list[str] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    not_reached: int = 0  # because of the failure
    cats_made: list[Cat] = field(default_factory=list)
    cats_added_to: list[Cat] = field(default_factory=list)
    left_out_columns: list[str] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)  # on what was not skipped
    failure: NabiError | None = None  # what ended the import early
    change_id: int | None = None


@contextmanager
def one_at_a_time(record: Record) -> Iterator[None]:
    """Two imports would each make the cats that neither has seen yet."""
    lock = FileLock(record.folder / "import.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise NabiError("An import is still going; wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


class Applying:
    def __init__(self, services: Services, plan: Plan, by: Person, change_id: int | None = None) -> None:
        """`change_id` is that of the part that was stored before an interruption, so that one undo takes all."""
        by.require(Permission.MANAGE_DATA if any(step.row.cat for step in plan.steps) else Permission.CURATE)
        self.services = services
        self.record = services.intake.record
        self.plan = plan
        # An import overwrites nothing, so it does not matter how old the page was that began it.
        self.change = Change(self.record, Action.IMPORT, str(len(plan.steps)), by.having_seen(None))
        self.storing = Storing(services, plan, self.change)
        self.report = ImportReport(
            other_animals=plan.source.other_animals,
            ignored=plan.ignored,
            skipped=list(plan.skipped),
            left_out_columns=plan.left_out_columns,
            remarks=list(plan.remarks),
            change_id=change_id,
        )
        self.change.id = change_id

    def run(self, progress: Progress) -> ImportReport:
        """Call it within `one_at_a_time`."""
        steps, report = self.plan.steps, self.report
        self._refuse_if_overtaken()
        if any(step.row.item.read for step in steps):
            self.services.intake.load_networks()
        for done, (step, prepared) in enumerate(ahead(self._prepare, steps)):
            try:
                self._count(step, self._store(step, prepared))
            except Exception as error:
                self.change.id = report.change_id  # if this row began the change, that was rolled back too
                if is_the_gallerys_fault(error):
                    report.failure, report.not_reached = _failure(error), len(steps) - done
                    break
                report.skipped.append((step.row.item.label, reason_to_skip(error)))
            progress(done + 1, len(steps))
        try:
            self._finish()
        except sqlite3.DatabaseError as error:  # the counts are still worth reporting
            report.failure = report.failure or _failure(error)
        return report

    def _refuse_if_overtaken(self) -> None:
        sql = "SELECT 1 FROM change_rows r JOIN changes c ON c.id = change_id WHERE r.id > ? AND action = ?"
        if self.record.one(sql, self.plan.mark, Action.IMPORT):
            raise NabiError("Another import has run since this one was planned, so nothing was stored; try again.")

    def _prepare(self, step: Step) -> Prepared:
        """The slow part, outside any transaction. A photo that is there needs it only if its file is lost."""
        item, intake, sighting = step.row.item, self.services.intake, step.standing.sighting
        is_whole = sighting is not None and not step.is_clip and intake.has_file(sighting.photo)
        if item.read is None or step.standing.fate not in STORED or is_whole:
            return None
        try:
            data = item.read()
        except OSError as error:  # the source's disk, which says nothing about the gallery's
            raise reason_to_skip(error) from None
        if step.is_clip:
            return self.services.clips.prepare(data, item.file_name)
        return intake.prepare(intake.read(data), step.row.box)

    def _store(self, step: Step, future: Future[Prepared]) -> Outcome:
        prepared = future.result()
        if step.standing.fate not in STORED:
            return Outcome(step.standing.fate)
        with self.record.transaction():
            self._go_on_after_an_undo()
            outcome = self.storing.store(step, prepared)
        self.report.change_id = self.change.id
        self.storing.remember(step, outcome)
        return outcome

    def _go_on_after_an_undo(self) -> None:
        """If someone undoes the import while it runs, the rest of it makes a change of its own."""
        if self.record.value("SELECT undone FROM changes WHERE id = ?", self.change.id):
            self.change.id = None

    def _count(self, step: Step, outcome: Outcome) -> None:
        report = self.report
        report.added += outcome.sightings
        report.known += outcome.fate in (Fate.KNOWN, Fate.KNOWN_AS_ANOTHER)
        report.stayed_deleted += outcome.fate is Fate.STAYS_DELETED
        report.details_only += outcome.fate is Fate.DETAILS_ONLY
        report.remarks += [(step.row.item.label, remark) for remark in outcome.remarks]

    def _finish(self) -> None:
        report, record = self.report, self.record
        self._go_on_after_an_undo()
        concerned = record.column("SELECT cat_id FROM change_cats WHERE change_id = ?", self.change.id)
        touched = self.services.cats.by_id(concerned)
        made = set(rows_added(record, self.change.id, "cats"))
        report.cats_made = [cat for cat in touched.values() if cat.id in made]
        report.cats_added_to = [cat for cat in touched.values() if cat.id not in made]
        if report.failure is None:
            with record.transaction():
                for name in self.plan.source.colonies:
                    self.storing.colony_id(self.plan.colony_name(name))
                remember(record, (table for table in self.plan.source.tables if not table.refusal))
        self.services.sorting.sort(self.change, self.storing.to_sort)
        report.change_id = self.change.id or report.change_id


def rows_added(record: Record, change_id: int | None, table: str) -> list[int]:
    sql = "SELECT row_id FROM change_rows WHERE change_id = ? AND +table_name = ? AND before IS NULL"
    return record.column(sql, change_id, table)


def is_the_gallerys_fault(error: Exception) -> bool:
    """Whether the gallery's own disk or database failed, so that every further row would too."""
    return type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError) or cause_of(error) in DISK_FULL | READ_ONLY


def _failure(error: Exception) -> NabiError:
    if cause_of(error) in DISK_FULL:
        return NabiError(
            "The disk is full or failing, so the import stopped. What it stored is kept; "
            "free some space, and import the same files again to go on."
        )
    return NabiError(
        "The import stopped ({reason}). What it stored is kept; "
        "put that right, and import the same files again to go on.",
        reason=getattr(error, "strerror", None) or error,
    )


def reason_to_skip(error: Exception) -> NabiError:
    if isinstance(error, NabiError):
        return error
    logging.getLogger(__name__).info("A row of an import failed", exc_info=error)
    return NabiError("It could not be imported ({reason}).", reason=str(error) or type(error).__name__)
