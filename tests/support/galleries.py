"""Short ways to fill a gallery and to look into it."""

import shutil
from functools import partial

import numpy as np

from benchmarks.driving import ROOT
from benchmarks.speed.generated import store
from gallery.importing.sources import Item, Source
from gallery.recognition.intake.uploading import SentPhoto
from gallery.store.history.schema import UNDOABLE
from gallery.store.roles import OPERATOR
from reid_core.images.box import WHOLE
from reid_core.matching.head import unit
from tests.support.drawn import OTHER, photo
from tests.support.stories import told


def enrol(gallery, name, coat, shots=(0, 1), /, **cells):
    """Import a cat, and return its id."""
    items = [Item(f"{name}{shot}", {"cat": name, **cells}, partial(photo, coat, shot=shot)) for shot in shots]
    report = gallery.import_from(Source(items))
    assert not report.skipped
    return max(cat.id for cat in gallery.cats.named(name))


def find(gallery, name):
    """The id of the one cat with this name."""
    (cat,) = gallery.cats.named(name)
    return cat.id


def populate(gallery, cats=8, shots=3):
    return [enrol(gallery, f"Cat {number}", 10 * number, range(shots)) for number in range(1, cats + 1)]


def send(gallery, *photos, by=OPERATOR, colony=""):
    """Upload one visit, and return its sighting ids."""
    if colony:
        gallery.colonies.add(colony, OPERATOR)
    return gallery.uploading.upload(sent(*photos), by, gallery.colonies.find(colony)).visits[0]


def sent(*photos):
    return [SentPhoto(partial(bytes, data)) for data in photos]


def visit_of(gallery, sighting_ids):
    return gallery.visits.get(gallery.sightings.get(sighting_ids)[0].visit_id)


def on_a_page(gallery, person=OPERATOR):
    """The person, acting from a page that was drawn now."""
    return person.having_seen(gallery.version())


def ask(gallery, *photos, colony=""):
    return gallery.identify.of_files(photos, colony)


def names(answer):
    return [candidate.cat.name for candidate in answer.candidates]


def ids_of(gallery, cat_id):
    return sorted(sighting.id for sighting in gallery.sightings.of_cat(cat_id))


def contents(gallery, tables=UNDOABLE):
    return {table: [tuple(row) for row in gallery.record.all(f"SELECT * FROM {table} ORDER BY 1")] for table in tables}


def write_folder(root, coats, shots=2):
    for name, coat in coats.items():
        (root / name).mkdir(parents=True)
        for shot in range(shots):
            (root / name / f"{shot}.jpg").write_bytes(photo(coat, shot=shot))
    return root


def unpacked(name, folder):
    """One of the galleries that releases have saved."""
    shutil.unpack_archive(ROOT / "tests" / "survival" / name, folder)
    return folder


def happen(gallery, cat_id, story):
    """Record events that are written as "trapped 2026-01-01, neutered 2026-01, adopted"."""
    for kind, day in told(story):
        gallery.timeline.add(cat_id, kind, day or "", OPERATOR)


def store_cats(gallery, live_noise, other_noise):
    """Thirty cats, whose features under each of the two backbones are as noisy as asked."""
    chance = np.random.default_rng(0)
    cats = np.repeat(np.arange(30), 5)

    def features(size, noise):
        return unit(chance.normal(size=(30, size))[cats] + chance.normal(0, noise, (len(cats), size)))

    ids = store(gallery, features(48, live_noise), [f"Cat {cat}" for cat in cats], list(map(str, range(len(cats)))))
    for sighting, vector in zip(gallery.sightings.get(ids), features(192, other_noise), strict=True):
        gallery.features.put(sighting.photo, WHOLE, OTHER, vector)
