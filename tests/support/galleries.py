"""Short ways to fill a gallery and to look into it."""

from functools import partial

from gallery.store.roles import OPERATOR
from gallery.store.schema import UNDOABLE
from gallery.transfer.sources import Item, Source
from tests.support.drawn import photo


def enrol(gallery, name, coat, shots=(0, 1), /, **cells):
    """Import a cat, and return its id."""
    items = [Item(f"{name}{shot}", {"cat": name, **cells}, partial(photo, coat, shot=shot)) for shot in shots]
    report = gallery.import_from(Source(items))
    assert not report.skipped
    return gallery.cats.find(name)


def populate(gallery, cats=8, shots=3):
    return [enrol(gallery, f"Cat {number}", 10 * number, range(shots)) for number in range(1, cats + 1)]


def send(gallery, *photos, by=OPERATOR, colony=""):
    """Upload one visit, and return its sighting ids."""
    return gallery.intake.upload(photos, by, colony).visits[0]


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
