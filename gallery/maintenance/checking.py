"""Verifies the record, the photo files, the features and the heads."""

from dataclasses import dataclass

from gallery.recognition.features import Features
from gallery.recognition.models import Models
from gallery.store.files import sha256
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from reid_core.errors import NabiError

NAMED = 20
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
        problems = [rule.format(value) for rule, sql in RULES.items() for value in record.column(sql)[:NAMED]]
        shas = record.column("SELECT DISTINCT photo FROM sightings")
        sightings, named = record.all("SELECT count(*), count(cat_id) FROM sightings")[0]
        cats = record.value("SELECT count(*) FROM cats")
        backbone = models.live().backbone
        if missing := features.missing(backbone):
            problems.append(f"{len(missing)} sightings have no features; `nabi serve` and `nabi train` compute them.")
        sizes = record.column(
            "SELECT DISTINCT length(vector) FROM features WHERE fingerprint = ?", backbone.fingerprint
        )
        if len(sizes) > 1:
            problems.append("The stored features differ in length.")
    for sha in shas:
        try:
            if sha256(store.read(sha)) != sha:
                problems.append(
                    f"The photo {sha[:12]} is damaged; delete its file and import it again, or restore a backup."
                )
        except NabiError as error:
            problems.append(str(error))
    for model in models.all():
        try:
            models.head_of(model)
        except NabiError as error:
            problems.append(str(error))
    return Checkup(cats, len(shas), sightings, sightings - named, problems)
