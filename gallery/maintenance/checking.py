"""Verifies the record, the photo files, the features and the heads."""

from dataclasses import dataclass

from gallery.recognition.features import Features
from gallery.recognition.models import Models
from gallery.store.photos import PhotoLost, PhotoStore
from gallery.store.record import Record
from reid_core.backbones import Backbone
from reid_core.errors import NabiError

MOST_NAMED_A_RULE = 20
# Each problem, and the query that finds what has it.
RULES = {
    "The cat {} is not found by its own name.": (
        "SELECT id FROM cats c WHERE NOT EXISTS (SELECT 1 FROM names WHERE cat_id = c.id AND name = c.name)"
    ),
    "The cat {} was merged away, and is still there.": "SELECT id FROM merged_cats JOIN cats USING (id)",
    "A row of {} points to one that is gone.": 'SELECT "table" FROM pragma_foreign_key_check',
    "The database is damaged: {}": "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'",
}


@dataclass(frozen=True)
class Checkup:
    cats: int
    photos: int
    sightings: int
    pending: int
    problems: list[str]


def check(record: Record, store: PhotoStore, features: Features, models: Models) -> Checkup:
    with record.transaction(write=False):
        problems = _record_problems(record) + _feature_problems(record, features, models.live().backbone)
        shas = record.column("SELECT DISTINCT photo FROM sightings")
        cats = record.value("SELECT count(*) FROM cats")
        sightings = record.value("SELECT count(*) FROM sightings")
        pending = record.value("SELECT count(*) FROM sightings WHERE cat_id IS NULL")
    problems += _photo_problems(store, shas) + _head_problems(models)
    return Checkup(cats, len(shas), sightings, pending, problems)


def _record_problems(record: Record) -> list[str]:
    problems = []
    for sentence, sql in RULES.items():
        problems += [sentence.format(found) for found in record.column(sql)[:MOST_NAMED_A_RULE]]
    return problems


def _feature_problems(record: Record, features: Features, backbone: Backbone) -> list[str]:
    problems = []
    if missing := features.missing(backbone):
        problems.append(f"{len(missing)} sightings have no features; `nabi serve` and `nabi train` compute them.")
    sizes = record.column("SELECT DISTINCT length(vector) FROM features WHERE fingerprint = ?", backbone.fingerprint)
    if len(sizes) > 1:
        problems.append("The stored features differ in length.")
    return problems


def _photo_problems(store: PhotoStore, shas: list[str]) -> list[str]:
    return [str(PhotoLost(sha)) for sha in shas if not store.is_intact(sha)]


def _head_problems(models: Models) -> list[str]:
    problems = []
    for model in models.all():
        try:
            models.head_of(model)
        except NabiError as error:
            problems.append(str(error))
    return problems
