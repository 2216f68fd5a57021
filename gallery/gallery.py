"""One data folder, with everything that can be done to it."""

from pathlib import Path

from gallery.catalogue.cats import Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.curation import Curation
from gallery.catalogue.labelling import Labelling
from gallery.catalogue.people import People
from gallery.catalogue.sightings import Sightings
from gallery.maintenance import checking, purging
from gallery.recognition.features import Features, Progress, quietly
from gallery.recognition.identification import Identification
from gallery.recognition.index import Index
from gallery.recognition.intake import Intake
from gallery.recognition.models import Models
from gallery.recognition.review import Review
from gallery.store import undo
from gallery.store.history import Change, Entry, entries
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from gallery.store.roles import OPERATOR, Person
from gallery.store.settings import Settings, change_settings, read_settings
from gallery.transfer import exporting
from gallery.transfer.importing import Importer, ImportReport
from gallery.transfer.sources import Source
from reid_core.backbones import Backbone
from reid_core.vision import Vision


class Gallery:
    def __init__(
        self, folder: Path | str, vision: Vision | None = None, first_backbone: Backbone | None = None
    ) -> None:
        self.folder = Path(folder).resolve()
        self.vision = vision or Vision()
        self.record = Record(self.folder)
        self.photos = PhotoStore(self.folder)
        self.people = People(self.record)
        self.colonies = Colonies(self.record)
        self.cats = Cats(self.record)
        self.sightings = Sightings(self.record)
        self.labelling = Labelling(self.record)
        self.curation = Curation(self.record)
        self.features = Features(self.record, self.photos, self.vision)
        self.models = Models(self.record, first_backbone)
        self.index = Index(self.record, self.features, self.models)
        self.intake = Intake(self.features, self.models)
        self.identify = Identification(self.intake, self.index)
        self.review = Review(self.index)

    @property
    def settings(self) -> Settings:
        return read_settings(self.record)

    def change_settings(self, by: Person = OPERATOR, **values: object) -> None:
        change_settings(self.record, by, **values)

    def import_from(self, source: Source, by: Person = OPERATOR, progress: Progress = quietly) -> ImportReport:
        return Importer(self.intake, source, by).run(progress)

    def export(self, out: Path) -> int:
        return exporting.export_zip(self.record, self.photos, out)

    def history(self, *, cat_id: int | None = None, person_id: int | None = None, page: int = 0) -> list[Entry]:
        return entries(self.record, cat_id=cat_id, person_id=person_id, page=page)

    def undo(self, change_id: int, by: Person = OPERATOR) -> Change:
        return undo.undo(self.record, change_id, by)

    def purgeable(self) -> int:
        return purging.purgeable(self.record)

    def purge(self, by: Person = OPERATOR) -> int:
        return purging.purge(self.record, self.photos, by)

    def check(self) -> checking.Checkup:
        return checking.check(self.features, self.models)

    def catch_up(self) -> None:
        """Describe the sightings that arrived during a change of backbone, or that an undo brought back."""
        with self.index.current() as index:
            behind = bool(index.waiting)
        if behind:
            self.features.complete(self.models.live().backbone)
