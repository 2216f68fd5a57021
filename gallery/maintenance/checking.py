"""Verifies the record, the photo files, the features, the heads and the files of runs and backups."""

from collections.abc import Iterator
from dataclasses import dataclass

from gallery.maintenance.backup.ledger import Ledger
from gallery.recognition.features import Features
from gallery.recognition.models import Models
from gallery.store import side_files
from gallery.store.photos import PhotoLost, PhotoStore
from gallery.store.record import Record
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone
from reid_core.networks.pins import check_weights

MOST_NAMED_A_RULE = 20
NAMELESS_CATS = "SELECT id FROM cats c WHERE NOT EXISTS (SELECT 1 FROM names WHERE cat_id = c.id AND name = c.name)"
MERGED_BUT_PRESENT = "SELECT id FROM merged_cats JOIN cats USING (id)"
DANGLING_ROWS = 'SELECT "table" FROM pragma_foreign_key_check'
DAMAGE = "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'"


@dataclass(frozen=True)
class Checkup:
    cats: int
    photos: int
    sightings: int
    pending: int
    problems: list[NabiError]


def check(record: Record, store: PhotoStore, features: Features, models: Models) -> Checkup:
    record.feature_file.mend()
    with record.transaction(write=False):
        problems = [*_record_problems(record), *_feature_problems(record, features, models.live().backbone)]
        shas = record.column("SELECT DISTINCT photo FROM sightings")
        cats = record.value("SELECT count(*) FROM cats")
        sightings = record.value("SELECT count(*) FROM sightings")
        pending = record.value("SELECT count(*) FROM sightings WHERE cat_id IS NULL")
    problems += [PhotoLost(sha) for sha in shas if not store.is_intact(sha)]
    problems += [*_weight_problems(models.live().backbone), *_head_problems(models), *_side_file_problems(record)]
    return Checkup(cats, len(shas), sightings, pending, problems)


def _record_problems(record: Record) -> Iterator[NabiError]:
    def found(sql: str) -> list[object]:
        return record.column(sql)[:MOST_NAMED_A_RULE]

    for cat_id in found(NAMELESS_CATS):
        yield NabiError("The cat {cat} is not found by its own name.", cat=cat_id)
    for cat_id in found(MERGED_BUT_PRESENT):
        yield NabiError("The cat {cat} was merged away, and is still there.", cat=cat_id)
    for table in found(DANGLING_ROWS):
        yield NabiError("A row of {table} points to one that is gone.", table=table)
    for fault in found(DAMAGE):
        yield NabiError("The database is damaged: {fault}", fault=fault)


def _feature_problems(record: Record, features: Features, backbone: Backbone) -> Iterator[NabiError]:
    """A sighting whose photo is lost can have no features. Its photo is named in their place."""
    if count := sum(features.photos.is_intact(photo) for photo, _ in features.missing(backbone)):
        yield NabiError("{n} sightings have no features; `nabi serve` and `nabi train` compute them.", n=count)
    sizes = record.column("SELECT DISTINCT length(vector) FROM features WHERE fingerprint = ?", backbone.fingerprint)
    if len(sizes) > 1:
        yield NabiError("The stored features differ in length.")


def _weight_problems(backbone: Backbone) -> Iterator[NabiError]:
    try:
        check_weights(backbone)
    except NabiError as error:
        yield error


def _head_problems(models: Models) -> Iterator[NabiError]:
    for model in models.all():
        try:
            models.head_of(model)
        except NabiError as error:
            yield error


def _side_file_problems(record: Record) -> Iterator[NabiError]:
    for file in (side_files.run_registry(record.folder), Ledger(record.folder).file):
        if file.is_damaged():
            yield NabiError("{file} is damaged; Nabi will set it aside, and go on without it.", file=file.path)
        for copy in file.copies_set_aside():
            yield NabiError("{file} was damaged, and is set aside; mend it from a backup, or delete it.", file=copy)
    for path in side_files.label_files(record.folder):
        if not side_files.is_intact(path):
            yield NabiError(
                "{file} is damaged, so a run has lost its labels, a row or its scores; delete it.", file=path
            )
