"""Ways out: a ZIP that an import reads back, and a list of cats for a spreadsheet."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gallery.catalogue.care.events import all_events
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.details import CHOICES, DETAILS
from gallery.catalogue.visits.messages import Conversation
from gallery.catalogue.visits.sightings import Sighting, Sightings
from gallery.catalogue.visits.visits import Visits
from gallery.importing.exported_cells import Summary, event_cells, utterances, write_transcript
from gallery.recognition.review.guesses import Guesses
from gallery.store.files import clear_abandoned_drafts, replacing, sha256
from gallery.store.names import LONGEST_NAME, name_key
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from gallery.tables.columns import COUNTED_COLUMNS, EXPORT_COLUMNS, HOME_NAMED_DASH, NO_HOME, NO_WORDS, PROBABLE_CAT
from gallery.tables.csv_files import Verbatim, write_table
from reid_core.errors import NabiError

LIST_COLUMNS = ("cat", "other_names", "colony", *COUNTED_COLUMNS, *DETAILS, "cat_id")
LEFT_OUT_FILE = "missing-photos.txt"
EMPTY_COLONIES = """SELECT name FROM colonies o WHERE NOT EXISTS (SELECT 1 FROM cats WHERE colony_id = o.id)
    AND id NOT IN (SELECT colony_id FROM sightings WHERE colony_id NOT NULL)"""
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


class Export:
    """The gallery as it is now: a row for each sighting whose photo is whole, and for each cat that has no such one.

    The ZIP is made as it is read, so no copy of it outlives an erasure or a purge.
    """

    def __init__(
        self, record: Record, photos: PhotoStore, cats: Cats, sightings: Sightings, visits: Visits, guesses: Guesses
    ) -> None:
        self._photos = photos
        self._guesses = guesses
        self._faults: dict[str, NabiError] = {}  # by photo
        with record.transaction(write=False):
            self._sightings = sightings.all()
            self._cats = {cat.id: cat for cat in cats.search().cats}
            self._histories = {
                cat.id: event_cells(all_events(record, cat.id), cat.details) for cat in self._cats.values()
            }
            self._empty_colonies = record.column(EMPTY_COLONIES)
            self._conversations = visits.conversations({sighting.visit_id for sighting in self._sightings})

    def check(self) -> ExportReport:
        """What the ZIP would hold and lack."""
        for _ in self._whole_photos():
            pass
        return self._report()

    def save(self, out: Path) -> ExportReport:
        clear_abandoned_drafts(out.parent)
        with replacing(out) as draft:
            draft.writelines(self.chunks())
        return self._report()

    def chunks(self) -> Iterator[bytes]:
        window = _Window()
        with zipfile.ZipFile(window, "w") as archive:
            for sha, jpeg in self._whole_photos():
                archive.writestr(file_of(sha), jpeg)
                yield window.take()
            written = [sighting for sighting in self._sightings if sighting.photo not in self._faults]
            rows = _rows(written, self._cats, self._conversations, self._probable_cats())
            rows = _with_events(rows, self._cats, self._histories)
            rows += [{"colony": Verbatim(name)} for name in self._empty_colonies]
            archive.writestr("sightings.csv", _table((*EXPORT_COLUMNS, PROBABLE_CAT), rows))
            if left_out := self._report().left_out:
                archive.writestr(LEFT_OUT_FILE, "".join(f"{one.label}: {one.reason}\n" for one in left_out))
        yield window.take()

    def _probable_cats(self) -> dict[int, Cat]:
        """By visit. A model that cannot answer must not keep the photos in."""
        with suppress(NabiError):
            self._guesses.renew()
            by_cat = self._guesses.probably_seen()
            return {guess.visit_id: cat for cat in self._cats.values() for guess in by_cat.get(cat.id, [])}
        return {}

    def _whole_photos(self) -> Iterator[tuple[str, bytes]]:
        for sha in dict.fromkeys(sighting.photo for sighting in self._sightings):
            try:
                jpeg = self._photos.path(sha).read_bytes()
            except OSError:
                self._faults[sha] = NabiError("The photo's file is missing or unreadable; restore it from a backup.")
                continue
            if sha256(jpeg) == sha:
                yield sha, jpeg
            else:
                self._faults[sha] = NabiError("The photo's file is damaged; restore it from a backup.")

    def _report(self) -> ExportReport:
        left_out = [LeftOut(one, self._faults[one.photo]) for one in self._sightings if one.photo in self._faults]
        return ExportReport(len(self._sightings) - len(left_out), left_out)


class _Window(io.BytesIO):
    """The part of a file that has not been taken yet. zipfile goes back only to the header of its latest member."""

    _taken = 0

    def tell(self) -> int:
        return self._taken + super().tell()

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        return self._taken + super().seek(position - self._taken)

    def take(self) -> bytes:
        chunk = self.getvalue()
        self._taken += len(chunk)
        super().seek(0)
        self.truncate()
        return chunk


def cat_list(cats: Iterable[Cat]) -> bytes:
    rows = [
        _cat_cells(cat) | {"colony": cat.colony, "last_seen": cat.last_seen, "sightings": cat.sightings} for cat in cats
    ]
    return _table(LIST_COLUMNS, rows)


def file_of(sha: str) -> str:
    return f"photos/{sha}.jpg"


def _rows(
    sightings: list[Sighting], cats: dict[int, Cat], conversations: dict[int, Conversation], probable: dict[int, Cat]
) -> list[Cells]:
    labels = _visit_labels(sightings)
    rows = [
        _sighting_cells(sighting, cats.get(sighting.cat_id or 0))
        | _conversation_cells(conversations[sighting.visit_id])
        | {"visit": _verbatim(labels.get(sighting.visit_id))}
        for sighting in sightings
    ]
    for row, sighting in zip(rows, sightings, strict=True):
        if sighting.cat_id is None and sighting.visit_id in probable:
            row[PROBABLE_CAT] = Verbatim(probable[sighting.visit_id].label)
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
        cells |= _cat_cells(cat) | {"cover": "yes" if cat.is_cover_chosen and cat.cover == sighting.id else None}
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
