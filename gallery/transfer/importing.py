"""Enrolling many photos: short transactions under one change, so it resumes, and can be undone as one."""

import logging
import sqlite3
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from gallery.catalogue.cats import Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.visits.visits import Visits
from gallery.recognition.features import Progress, quietly
from gallery.recognition.intake.clips import ClipIntake, LivePhotos, PreparedClip
from gallery.recognition.intake.photos import Intake, PreparedSighting
from gallery.recognition.intake.sorting import Sorting
from gallery.recognition.prefetching import ahead
from gallery.store.clock import Clock
from gallery.store.error_messages import DISK_FULL, READ_ONLY, cause_of
from gallery.store.history.changes import Change
from gallery.store.history.entries import Action
from gallery.store.names import name_key
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from gallery.transfer.clip_enrolling import ClipEnrolment
from gallery.transfer.enrolling import Enrolment, Fate, Outcome
from gallery.transfer.import_report import ImportReport
from gallery.transfer.planning import Plan, plan_import, refuse_if_empty
from gallery.transfer.rows import Row
from gallery.transfer.sources import Source
from gallery.transfer.unfinished import Approved, note_cat_made
from reid_core.clips.limits import is_clip
from reid_core.errors import NabiError


@dataclass(frozen=True)
class PreparedRow:
    sha: str | None = None  # None for a row with no photo
    sighting: PreparedSighting | None = None  # None where the networks had nothing to do
    clip: PreparedClip | None = None
    is_live_photo: bool = False


class Importer:
    """One import."""

    def __init__(
        self,
        record: Record,
        clock: Clock,
        cats: Cats,
        colonies: Colonies,
        visits: Visits,
        intake: Intake,
        sorting: Sorting,
        source: Source,
        by: Person,
    ) -> None:
        names_cats = any(item.cells.get("cat") for item in source.items)
        by.require(Permission.MANAGE_DATA if names_cats else Permission.CURATE)
        self.record = record
        self.clock = clock
        self.cats = cats
        self.colonies = colonies
        self.visits = visits
        self.intake = intake
        self.clips = ClipIntake(intake, clock)
        self.live_photos = LivePhotos(item.path for item in source.items)
        self.sorting = sorting
        self.source = source
        # An import overwrites nothing, so it does not matter how old the page was that began it.
        self.change = Change(record, Action.IMPORT, str(len(source.items)), by.having_seen(None))
        self.report = ImportReport(
            ignored=list(source.ignored),
            skipped=list(source.skipped),
            unknown_columns=source.unknown_columns,
            remarks=list(source.remarks),
        )

    def enrolment(self, plan: Plan) -> Enrolment:
        return Enrolment(self.change, self.clock, self.cats, self.colonies, self.visits, self.intake, plan)

    def run(self, progress: Progress = quietly, approved: Approved | None = None) -> ImportReport:
        refuse_if_empty(self.source)
        self.intake.load_networks()
        plan = approved.plan if approved else plan_import(self.record, self.clock, self.cats, self.intake, self.source)
        self.approved = approved
        self.change.id = self.report.change_id = approved.change_id if approved else None
        enrolment = self.enrolment(plan)
        for done, (row, prepared) in enumerate(ahead(partial(self._prepare, enrolment), plan.rows)):
            try:
                self._count(row, self._store(enrolment, row, prepared))
            except Exception as error:
                self.change.id = self.report.change_id  # if this row began the change, that was rolled back too
                if _ends_the_import(error):
                    self.report.failure = _failure(error)
                    self.report.not_reached = len(plan.rows) - done
                    break
                self.report.skipped.append((row.item.label, _reason_to_skip(error)))
            progress(done + 1, len(plan.rows))
        try:
            self._name_cats(enrolment)
            self._sort(enrolment)
        except sqlite3.DatabaseError as error:  # the counts are still worth reporting
            self.report.failure = self.report.failure or _failure(error)
        return self.report

    def _prepare(self, enrolment: Enrolment, row: Row) -> PreparedRow:
        """The slow part, outside any transaction. A sighting that is there, or was deleted, needs no networks."""
        if row.item.read is None:
            if not row.cat:
                raise NabiError("The row names neither a file nor a cat.")
            return PreparedRow()
        try:
            data = row.item.read()
        except OSError as error:  # the source's disk, which says nothing about the gallery's
            raise _reason_to_skip(error) from None
        if is_clip(data):
            if self.live_photos.has_photo_of(row.item.path, data):
                return PreparedRow(is_live_photo=True)
            return PreparedRow(clip=self.clips.prepare(data))
        sha = self.intake.known(data)
        if sha and (enrolment.deleted_by(row, sha) or (enrolment.earlier(row, sha) and self.intake.has_file(sha))):
            return PreparedRow(sha)
        sighting = self.intake.prepare(self.intake.read(data), row.box)
        return PreparedRow(sighting.sha, sighting)

    def _store(self, enrolment: Enrolment, row: Row, future: Future[PreparedRow]) -> Outcome:
        prepared = future.result()
        if prepared.is_live_photo:
            remark = NabiError("It is the moving part of a Live Photo, so only its photo was taken.")
            return Outcome(Fate.IGNORED, [remark])
        with self.record.transaction():
            self._go_on_after_an_undo()
            if prepared.clip:
                outcome = ClipEnrolment(enrolment, self.clips).store(row, prepared.clip)
            else:
                outcome = enrolment.store(row, prepared.sha, prepared.sighting)
            if self.approved and outcome.made_cat and outcome.cat_id:
                note_cat_made(self.record, enrolment.plan.cats[row], outcome.cat_id)
        self.report.change_id = self.change.id
        enrolment.remember(row, outcome)
        return outcome

    def _go_on_after_an_undo(self) -> None:
        """If someone undoes the import while it runs, the rest of it makes a change of its own."""
        if self.record.value("SELECT undone FROM changes WHERE id = ?", self.change.id):
            self.change.id = None

    def _sort(self, enrolment: Enrolment) -> None:
        self._go_on_after_an_undo()
        self.sorting.sort(self.change, enrolment.to_sort)
        self.report.change_id = self.change.id or self.report.change_id

    def _count(self, row: Row, outcome: Outcome) -> None:
        self.report.added += outcome.sightings
        if outcome.fate is Fate.IGNORED:
            self.report.ignored.append(row.item.label)
        self.report.known += outcome.fate is Fate.KNOWN
        self.report.stayed_deleted += outcome.fate is Fate.STAYED_DELETED
        self.report.details_only += outcome.fate is Fate.DETAILS_ONLY
        self.report.remarks += [(row.item.label, remark) for remark in outcome.remarks]

    def _name_cats(self, enrolment: Enrolment) -> None:
        made_before = self.approved.cats_made if self.approved else []
        made = self.cats.by_id([*made_before, *enrolment.made.values()])
        touched = self.cats.by_id(
            self.record.column("SELECT cat_id FROM change_cats WHERE change_id = ?", self.change.id)
        )
        self.report.cats_made = list(made.values())
        self.report.cats_added_to = [cat for cat in touched.values() if cat.id not in made]
        for planned, cat_id in enrolment.made.items():
            if planned.doubtful and cat_id in made:
                remark = NabiError("Its rows could be about more than one cat, so it was kept apart as a new cat.")
                self.report.remarks.append((made[cat_id].label, remark))
        self._remark_on_namesakes(cat.name for cat in touched.values())

    def _remark_on_namesakes(self, names: Iterable[str]) -> None:
        for name in {name_key(name): name for name in names}.values():
            if len(namesakes := self.cats.named(name)) > 1:
                remark = NabiError(
                    "Several cats have this name: {cats}. If they are one cat, merge them in Review → “Same cat?”.",
                    cats=", ".join(cat.label for cat in namesakes),
                )
                self.report.remarks.append((name, remark))


def _ends_the_import(error: Exception) -> bool:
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


def _reason_to_skip(error: Exception) -> NabiError:
    if isinstance(error, NabiError):
        return error
    logging.getLogger(__name__).info("A row of an import failed", exc_info=error)
    return NabiError("It could not be imported ({reason}).", reason=str(error) or type(error).__name__)
