"""Ways out: a ZIP that an import reads back, and a list of cats for a spreadsheet."""

import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.details import DETAILS
from gallery.catalogue.messages import Conversation, Kind
from gallery.catalogue.sightings import Sighting, Sightings
from gallery.catalogue.visits import Visits
from gallery.store.files import replacing
from gallery.store.names import joined_notes
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from gallery.transfer.columns import CAT_COLUMNS, NO_HOME, NO_WORDS, SIGHTING_COLUMNS
from gallery.transfer.tables import write_table

COLUMNS = ("file", "cat", *SIGHTING_COLUMNS, *CAT_COLUMNS)
LIST_COLUMNS = ("cat", "other_names", "colony", "last_seen", "sightings", *DETAILS)


def export_zip(
    record: Record, photos: PhotoStore, all_cats: Cats, all_sightings: Sightings, visits: Visits, out: Path
) -> int:
    """A row for each sighting, and for each cat that has none. Returns the number of sightings."""
    with record.transaction(write=False):
        sightings = all_sightings.all()
        cats = {cat.id: cat for cat in all_cats.search().cats}
        said = visits.conversations({sighting.visit_id for sighting in sightings})
    rows = [_sighting_cells(s, cats.get(s.cat_id or 0), said[s.visit_id]) for s in sightings]
    rows += [_cat_cells(cat) for cat in cats.values() if not cat.sightings]
    with replacing(out) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("sightings.csv", _table(COLUMNS, rows))
        for sha in dict.fromkeys(sighting.photo for sighting in sightings):
            archive.writestr(f"photos/{sha}.jpg", photos.read(sha))
    return len(sightings)


def cat_list(cats: Iterable[Cat]) -> bytes:
    rows = [
        _cat_cells(cat) | {"colony": cat.colony, "last_seen": cat.last_seen, "sightings": cat.sightings} for cat in cats
    ]
    return _table(LIST_COLUMNS, rows)


def _table(columns: Sequence[str], rows: Iterable[dict[str, object]]) -> bytes:
    return write_table(columns, ([row.get(column) for column in columns] for row in rows))


def _cat_cells(cat: Cat) -> dict[str, object]:
    names = {"cat": cat.name, "other_names": "\n".join(cat.other_names), "home_colony": cat.colony or NO_HOME}
    return names | asdict(cat.details)


def _sighting_cells(sighting: Sighting, cat: Cat | None, said: Conversation) -> dict[str, object]:
    cells = {key: getattr(sighting, key) for key in ("colony", "taken_at", "box", "uploaded_at")}
    cells |= {
        "file": f"photos/{sighting.photo}.jpg",
        "visit": sighting.visit_label or f"visit {sighting.visit_id}",
        "flag": next(iter(said.flags), None),
        "note": joined_notes(*(message.text for message in said.messages if message.kind != Kind.ANSWER)),
        "asked": "yes" if said.asked else None,
    }
    if said.last_answer and not said.waiting:
        cells["reply"] = said.last_answer.text or NO_WORDS
    if cat:
        cells |= _cat_cells(cat) | {"cover": "yes" if cat.cover == sighting.id else None}
        if cat.colony == sighting.colony:
            cells["home_colony"] = None
    return cells
