"""One data folder, with everything that can be done to it."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from gallery import exporting
from gallery.attention import Attention
from gallery.batch_identify import Question, Reply, reply_to
from gallery.cameras.cameras import Cameras
from gallery.cameras.receiving import Receiving
from gallery.catalogue.care.recording import Timeline
from gallery.catalogue.care.report import Census
from gallery.catalogue.care.rounds import Rounds
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.covers import OlderPhotos
from gallery.catalogue.curation import Curation
from gallery.catalogue.joining import Joining
from gallery.catalogue.people import People
from gallery.catalogue.visits.conversations import Conversations
from gallery.catalogue.visits.correcting import Circumstances
from gallery.catalogue.visits.labelling import Labelling
from gallery.catalogue.visits.sightings import Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.importing.applying import Applying, ImportReport, one_at_a_time
from gallery.importing.choices import NOTHING_CHOSEN, Choices
from gallery.importing.photos import Looks
from gallery.importing.plan import Plan, plan_import
from gallery.importing.sources import Source
from gallery.importing.storing import Services
from gallery.maintenance import checking, erasing, purging
from gallery.maintenance.backup.restoring import Restored, restore
from gallery.maintenance.backup.saving import BackedUp, Saver
from gallery.notifications import Notifications
from gallery.recognition.features import Features, Progress, quietly
from gallery.recognition.identification import Identification
from gallery.recognition.index import Index
from gallery.recognition.intake.clips import ClipIntake
from gallery.recognition.intake.photos import Intake
from gallery.recognition.intake.sorting import Sorting
from gallery.recognition.intake.uploading import Uploading
from gallery.recognition.models import Models
from gallery.recognition.review.faults import Review
from gallery.recognition.review.guesses import Guesses
from gallery.recognition.review.inbox import Inbox
from gallery.recognition.varied_photos import different_views
from gallery.store.clock import Clock
from gallery.store.consent import Consent
from gallery.store.history import undo
from gallery.store.history.changes import Change
from gallery.store.history.entries import Entry, entries
from gallery.store.history.receipts import Receipts
from gallery.store.history.versions import Version
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from gallery.store.roles import OPERATOR, Permission, Person
from gallery.store.settings import Settings, change_settings, read_settings
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone
from reid_core.vision import Vision


class Gallery:
    """Builds each service once, from the bottom layer up, and hands it what it needs."""

    def __init__(
        self, folder: Path | str, vision: Vision | None = None, first_backbone: Backbone | None = None, lanes: int = 1
    ) -> None:
        self.folder = Path(folder).resolve()
        self.vision = vision = vision or Vision(lanes)
        self.record = record = Record(self.folder)
        self.photos = photos = PhotoStore(self.folder)
        self.clock = clock = Clock(record)
        self.receipts = Receipts(record)

        self.people = People(record)
        self.joining = Joining(record, self.people)
        self.colonies = colonies = Colonies(record)
        self.cats = cats = Cats(record, clock)
        self.sightings = sightings = Sightings(record)
        self.visits = visits = Visits(record, sightings)
        self.conversations = conversations = Conversations(record, visits)
        self.timeline = Timeline(record, clock, cats, colonies)
        self.labelling = Labelling(record, cats, sightings, visits, conversations, self.timeline)
        self.circumstances = Circumstances(record, clock, colonies, sightings, visits)
        self.census = Census(record, clock)
        self.older_photos = OlderPhotos(record, photos)
        self.rounds = Rounds(record, clock, cats)
        self.curation = Curation(record, cats, colonies, sightings)

        self.features = features = Features(record, photos, vision)
        self.models = models = Models(record, first_backbone)
        self.index = index = Index(record, features, models)
        self.intake = intake = Intake(record, photos, vision, sightings, features, models)
        self.clips = clips = ClipIntake(intake, clock)
        self.sorting = Sorting(record, sightings, visits, index)
        self.uploading = Uploading(record, clock, vision, sightings, visits, intake, clips)
        self.identify = Identification(record, vision, cats, colonies, features, models, intake, clips, index)
        self.review = Review(record, cats, sightings, features, index)
        self.guesses = guesses = Guesses(record, cats, visits, index, self.identify)
        self.inbox = Inbox(record, visits, index, guesses)

        self.cameras = cameras = Cameras(record, clock, colonies)
        self.receiving = Receiving(cameras, visits, clips)
        self.attention = Attention(record, cats, visits, cameras)
        self.notifications = Notifications(record, self.people, visits, self.attention)

    @property
    def settings(self) -> Settings:
        return read_settings(self.record)

    def version(self) -> Version:
        return Version.of(self.record)

    def change_settings(self, by: Person = OPERATOR, **values: object) -> None:
        change_settings(self.record, by, **values)

    def load_networks(self) -> None:
        self.intake.load_networks()

    def plan_import(self, source: Source, choices: Choices = NOTHING_CHOSEN, looks: Looks | None = None) -> Plan:
        """Runs no network, and stores nothing. The source was opened with the same choices."""
        return plan_import(self.intake, self.clock, source, choices, looks or Looks())

    def apply_plan(
        self, plan: Plan, by: Person = OPERATOR, progress: Progress = quietly, change_id: int | None = None
    ) -> ImportReport:
        services = Services(self.clock, self.cats, self.colonies, self.visits, self.intake, self.clips, self.sorting)
        with one_at_a_time(self.record):
            return Applying(services, plan, by, change_id).run(progress)

    def import_from(
        self, source: Source, by: Person = OPERATOR, progress: Progress = quietly, choices: Choices = NOTHING_CHOSEN
    ) -> ImportReport:
        source.require_rows()
        return self.apply_plan(self.plan_import(source, choices), by, progress)

    def identify_files(self, questions: Sequence[Question]) -> Iterator[Reply]:
        self.load_networks()
        return reply_to(self.identify, questions)

    def different_views(self, cats: Sequence[Cat]) -> dict[int, list[int]]:
        return different_views(self.record, self.index, cats)

    def export(self, out: Path, by: Person = OPERATOR) -> exporting.ExportReport:
        return self.exporting(by).save(out)

    def exporting(self, by: Person = OPERATOR) -> exporting.Export:
        by.require(Permission.MANAGE_DATA)
        return exporting.Export(self.record, self.photos, self.cats, self.sightings, self.visits, self.guesses)

    def back_up(self, folder: Path, by: Person = OPERATOR, *, may_claim: bool = True) -> BackedUp:
        by.require(Permission.MANAGE_DATA)
        saver = Saver(self.record, folder)
        if may_claim:
            saver.ask_if_backup_is_gone(by)
        return BackedUp(saver.save(may_claim=may_claim), saver.is_on_own_disk())

    def restore_beside(self, backup: Path, by: Person = OPERATOR) -> Restored:
        """Restore into a new folder beside this gallery, which is never replaced. Ended access stays ended."""
        by.require(Permission.MANAGE_DATA)
        beside = self.folder.with_name(f"{self.folder.name}-restored-{time.strftime('%Y%m%d-%H%M%S')}")
        return restore(backup, beside, allow_lost=Consent.LOST_PHOTOS in by.agreed, live=self.record)

    def history(
        self, by: Person = OPERATOR, *, cat_id: int | None = None, person_id: int | None = None, page: int = 0
    ) -> list[Entry]:
        """A cat's history is open to all. The gallery's, and other people's, is for curators."""
        if cat_id is None:
            by.require_owner(person_id)
        return entries(self.record, cat_id=cat_id, person_id=person_id, page=page)

    def undo(self, change_id: int, by: Person = OPERATOR) -> Change:
        return undo.undo(self.record, change_id, by)

    def purgeable(self) -> int:
        return purging.purgeable(self.record)

    def purge(self, by: Person = OPERATOR) -> int:
        return purging.purge(self.record, self.photos, by)

    def erase(self, text: str, by: Person = OPERATOR) -> erasing.Erased:
        return erasing.erase(self.record, text, by)

    def check(self, by: Person = OPERATOR) -> checking.Checkup:
        by.require(Permission.MANAGE_DATA)
        return checking.check(self.record, self.photos, self.features, self.models)

    def catch_up(self) -> None:
        """Describe the sightings that lack features: after a change of backbone, an undo, or damage to their file."""
        with self.index.current() as index:
            behind = self.features.can_compute_any(index.waiting)
        if behind:
            self.features.complete(self.models.live().backbone)

    def can_identify(self) -> bool:
        """False while the record or the live head cannot be read, or known cats are missing from the index."""
        try:
            with self.index.current() as index:
                return not index.incomplete
        except (NabiError, OSError, sqlite3.Error):
            return False
