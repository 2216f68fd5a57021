"""Ways out: a ZIP that an import reads back, and a list of cats for a spreadsheet."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gallery.catalogue.care.events import all_events
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.details import CHOICES, DETAILS
from gallery.catalogue.visits.messages import Conversation
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.store.files import replacing, sha256
from gallery.store.names import LONGEST_NAME, name_key
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from gallery.transfer.columns import COLUMNS, COUNTED_COLUMNS, HOME_NAMED_DASH, NO_HOME, NO_WORDS
from gallery.transfer.event_cells import event_cells
from gallery.transfer.tables import Verbatim, write_table
from gallery.transfer.transcripts import Summary, utterances, write_transcript
from reid_core.errors import NabiError

LIST_COLUMNS = ("cat", "other_names", "colony", *COUNTED_COLUMNS, *DETAILS, "cat_id")
LEFT_OUT_FILE = "missing-photos.txt"
Cells = dict[str, object]


@dataclass(frozen=True)
class LeftOut:
    sighting: Sighting
    reason: NabiError

    @property
    def label(self) -> str:
        known = filter(None, (self.sighting.cat, self.sighting.colony, self.sighting.seen_at))
        return ", ".join([file_of(self.sighting.photo), *known])


@dataclass(frozen=True)
class ExportReport:
    sightings: int  # those that were written
    left_out: list[LeftOut]


def export_zip(
    record: Record, photos: PhotoStore, all_cats: Cats, all_sightings: Sightings, visits: Visits, out: Path
) -> ExportReport:
    """A row for each sighting whose photo is whole, and for each cat that has no such sighting."""
    with record.transaction(write=False):
        sightings = all_sightings.all()
        cats = {cat.id: cat for cat in all_cats.search().cats}
        histories = {cat.id: event_cells(all_events(record, cat.id), cat.details) for cat in cats.values()}
        conversations = visits.conversations({sighting.visit_id for sighting in sightings})
    with replacing(out) as draft, zipfile.ZipFile(draft, "w") as archive:
        faults = _write_photos(archive, photos, dict.fromkeys(sighting.photo for sighting in sightings))
        written = [sighting for sighting in sightings if sighting.photo not in faults]
        left_out = [LeftOut(sighting, faults[sighting.photo]) for sighting in sightings if sighting.photo in faults]
        rows = _with_events(_rows(written, cats, conversations), cats, histories)
        archive.writestr("sightings.csv", _table(COLUMNS, rows))
        if left_out:
            archive.writestr(LEFT_OUT_FILE, "".join(f"{one.label}: {one.reason}\n" for one in left_out))
    return ExportReport(len(written), left_out)


def cat_list(cats: Iterable[Cat]) -> bytes:
    rows = [
        _cat_cells(cat) | {"colony": cat.colony, "last_seen": cat.last_seen, "sightings": cat.sightings} for cat in cats
    ]
    return _table(LIST_COLUMNS, rows)


def _write_photos(archive: zipfile.ZipFile, photos: PhotoStore, shas: Iterable[str]) -> dict[str, NabiError]:
    """Returns what is wrong with each photo that was left out."""
    faults = {}
    for sha in shas:
        try:
            jpeg = photos.path(sha).read_bytes()
        except OSError:
            faults[sha] = NabiError("The photo's file is missing or unreadable; restore it from a backup.")
            continue
        if sha256(jpeg) == sha:
            archive.writestr(file_of(sha), jpeg)
        else:
            faults[sha] = NabiError("The photo's file is damaged; restore it from a backup.")
    return faults


def file_of(sha: str) -> str:
    return f"photos/{sha}.jpg"


def _rows(sightings: list[Sighting], cats: dict[int, Cat], conversations: dict[int, Conversation]) -> list[Cells]:
    labels = _visit_labels(sightings)
    rows = [
        _sighting_cells(sighting, cats.get(sighting.cat_id or 0))
        | _conversation_cells(conversations[sighting.visit_id])
        | {"visit": _verbatim(labels.get(sighting.visit_id))}
        for sighting in sightings
    ]
    with_photos = {sighting.cat_id for sighting in sightings}
    return rows + [_cat_cells(cat) for cat in cats.values() if cat.id not in with_photos]


def _with_events(rows: list[Cells], cats: dict[int, Cat], histories: dict[int, list[str]]) -> list[Cells]:
    """A cat's first rows have its events. A history that is longer than those gets rows of its own."""
    unwritten: dict[object, Iterator[str]] = {cat_id: iter(cells) for cat_id, cells in histories.items()}
    rows = [row | {"events": next(unwritten[row["cat_id"]], None)} if "cat_id" in row else row for row in rows]
    return rows + [_cat_cells(cat) | {"events": cell} for cat in cats.values() for cell in unwritten[cat.id]]


def _visit_labels(sightings: list[Sighting]) -> dict[int, str]:
    """A label of its own for each visit that had one, or that has several sightings."""
    sizes = Counter(sighting.visit_id for sighting in sightings)
    imported = {sighting.visit_id: sighting.visit_label for sighting in sightings if sighting.visit_label}
    uses = Counter(map(name_key, imported.values()))
    labels = {
        visit_id: label
        for visit_id, label in imported.items()
        if uses[name_key(label)] == 1 and len(label) <= LONGEST_NAME
    }
    taken = set(uses)
    for visit_id, size in sizes.items():
        if visit_id not in labels and (size > 1 or visit_id in imported):
            label = f"{imported.get(visit_id, 'visit')[: LONGEST_NAME // 2].strip()} #{visit_id}"
            while name_key(label) in taken:
                label += "+"
            taken.add(name_key(label))
            labels[visit_id] = label
    return labels


def _table(columns: Sequence[str], rows: Iterable[Cells]) -> bytes:
    return write_table(columns, ([row.get(column) for column in columns] for row in rows))


def _verbatim(text: str | None) -> Verbatim | None:
    return None if text is None else Verbatim(text)


def _cat_cells(cat: Cat) -> Cells:
    home = HOME_NAMED_DASH if cat.colony == NO_HOME else _verbatim(cat.colony)
    details = {name: value if name in CHOICES else _verbatim(value) for name, value in cat.details.items()}
    return {
        "cat": Verbatim(cat.name),
        "cat_id": cat.id,
        "other_names": Verbatim("\n".join(cat.other_names)),
        "home_colony": home or NO_HOME,
        **details,
    }


def _sighting_cells(sighting: Sighting, cat: Cat | None) -> Cells:
    cells: Cells = {
        "file": file_of(sighting.photo),
        "colony": _verbatim(sighting.colony),
        "taken_at": sighting.taken_at,
        "uploaded_at": sighting.uploaded_at,
        "box": sighting.box,
    }
    if cat:
        cells |= _cat_cells(cat) | {"cover": "yes" if cat.cover == sighting.id else None}
        if cat.colony == sighting.colony:
            cells["home_colony"] = None
    return cells


def _conversation_cells(conversation: Conversation) -> Cells:
    said = utterances(conversation)
    summary = Summary.of(said)
    return {
        "flag": summary.flag,
        "note": summary.note,
        "asked": "yes" if summary.asked else None,
        "reply": NO_WORDS if summary.reply == "" else summary.reply,
        "conversation": write_transcript(said),
    }
