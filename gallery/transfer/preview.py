"""What an import would do, for a person to look over. Page and command both show all of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gallery.catalogue.details import DETAILS, STORED_DETAILS
from gallery.store.files import sha256
from gallery.store.names import name_key
from gallery.transfer.choices import AS_NOTES, SourceFolder, SourceTable
from gallery.transfer.enrolling import Enrolment, stays_deleted
from gallery.transfer.kept_details import is_kept, why_kept
from gallery.transfer.looks import Look, Looks
from gallery.transfer.namesakes import SAME_AS_CAT, SAME_AS_ROWS, Namesake
from gallery.transfer.planned_cats import PlannedCat
from gallery.transfer.planning import Plan
from gallery.transfer.row_groups import RowGroup
from gallery.transfer.rows import Row
from gallery.transfer.sources import Source
from reid_core.errors import NabiError
from reid_core.images.box import Box


@dataclass(frozen=True)
class CatInPlan:
    name: str  # of a cat in the gallery, its label
    colony: str
    sex: str | None
    photos: int  # that it would gain
    id: int | None = None
    first_row: str = ""  # where the source first speaks of it


@dataclass(frozen=True)
class NamesakeInPlan:
    key: str  # under which `Decisions.namesakes` takes the answer
    rows: CatInPlan
    answer: str
    options: dict[str, CatInPlan]  # by the answer that means each. "Another cat" is always possible too
    in_doubt: bool


@dataclass
class Preview:
    """Each file and row is in just one of the first six. Only the import can tell a resized copy or a cut photo."""

    added: int = 0  # files, so a clip counts once
    known: int = 0
    stays_deleted: int = 0
    details_only: int = 0
    ignored: list[str] = field(default_factory=list)
    left_out: list[tuple[str, NabiError]] = field(default_factory=list)

    clips: int = 0  # of those added
    unnamed: int = 0  # of those added
    without_colony: int = 0  # of those added, before a colony was chosen for them
    colony: str = ""  # that was chosen
    cats_made: list[CatInPlan] = field(default_factory=list)
    cats_added_to: list[CatInPlan] = field(default_factory=list)
    colonies_made: list[str] = field(default_factory=list)
    namesakes: list[NamesakeInPlan] = field(default_factory=list)
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)
    tables: list[SourceTable] = field(default_factory=list)
    folders: list[SourceFolder] = field(default_factory=list)

    @property
    def note_columns(self) -> list[str]:
        columns = (column for table in self.tables if table.is_read for column in table.columns)
        return list(dict.fromkeys(column.header for column in columns if column.column == AS_NOTES))

    @property
    def has_work(self) -> bool:
        return bool(self.added or self.known or self.details_only)

    @property
    def digest(self) -> str:
        """Differs if anything that the plan shows does."""
        return sha256(ascii(self).encode())


def preview_of(source: Source, enrolment: Enrolment, looks: Looks) -> Preview:
    """The enrolment is only asked what it would do."""
    plan = enrolment.plan
    rehearsal = Rehearsal(source, enrolment)
    for row, look in zip(plan.rows, looks.at(source.items, [True] * len(plan.rows)), strict=True):
        rehearsal.add(row, look)
    return rehearsal.finish()


class Rehearsal:
    """Goes through the rows as the import will, and counts in place of storing."""

    def __init__(self, source: Source, enrolment: Enrolment) -> None:
        self.enrolment = enrolment
        self.plan: Plan = enrolment.plan
        self.preview = Preview(
            ignored=list(source.ignored),
            left_out=list(source.skipped),
            remarks=list(source.remarks),
            colony=self.plan.colony,
            tables=source.tables,
            folders=source.folders,
        )
        self.gains: Counter[PlannedCat] = Counter()  # photos, for each cat that would change
        self.colonies: dict[str, str] = {}  # that would be used, by key
        self.met: dict[str, dict[Box | None, str]] = defaultdict(dict)  # for each file and box so far, its cat's name

    def add(self, row: Row, look: Look | None) -> None:
        if look and look.fault:
            self.preview.left_out.append((row.item.label, look.fault))
            return
        if look and look.is_live_photo:
            self.preview.ignored.append(row.item.label)
            return
        if not look and not row.cat:
            self.preview.left_out.append((row.item.label, NabiError("The row names neither a file nor a cat.")))
            return
        sha = self.enrolment.intake.known_upload(look.upload_sha) if look else None
        if change_id := self.enrolment.deleted_by(row, sha):
            self.preview.stays_deleted += 1
            self._remark(row, stays_deleted(change_id).remarks)
        elif look:
            self._add_photo(row, look, sha)
        else:
            self.preview.details_only += 1
            self._give_to_cat(row, photos=0)

    def _add_photo(self, row: Row, look: Look, sha: str | None) -> None:
        earlier = self.enrolment.earlier(row, sha) if sha else None
        boxes = self.met[look.upload_sha]
        is_known = bool(earlier or row.box in boxes or (boxes and row.box is None))
        name = boxes.get(row.box) or (earlier and earlier.cat) or ""
        boxes[row.box] = name or row.cat
        if is_known:
            self.preview.known += 1
        else:
            self.preview.added += 1
            self.preview.clips += look.is_clip
            self.preview.unnamed += not row.cat
            self.preview.without_colony += row in self.plan.without_colony
        cat = self.plan.cats.get(row)
        is_the_rows = cat and (name_key(name) == name_key(row.cat) or (earlier and earlier.cat_id == cat.id))
        if name and cat and not is_the_rows:
            self._remark(row, [NabiError("The photo is already known as “{name}”, and stays so.", name=name)])
            return
        if not is_known or (earlier and not earlier.colony_id):
            self._use_colony(row.colony)
        self._give_to_cat(row, photos=0 if name else 1, is_named_already=bool(name))

    def _give_to_cat(self, row: Row, *, photos: int, is_named_already: bool = False) -> None:
        self._remark(row, row.remarks)
        cat = self.plan.cats.get(row)
        if cat is None or (is_named_already and not cat.id and cat not in self.gains):
            return
        gives_events = bool(cat.id and self.enrolment.events.would_give(row, cat.id))
        if cat.id:
            # What new events would change is not worked out beforehand.
            self._remark(row, _kept_details(row, cat, STORED_DETAILS if gives_events else DETAILS))
        if photos or not cat.id or _tells_more(row, cat) or gives_events:
            self.gains[cat] += photos
            self._use_colony(cat.home or row.home or "")

    def _use_colony(self, name: str) -> None:
        if name:
            self.colonies.setdefault(name_key(name), name)

    def _remark(self, row: Row, remarks: list[NabiError]) -> None:
        self.preview.remarks += [(row.item.label, remark) for remark in remarks]

    def finish(self) -> Preview:
        preview = self.preview
        for cat, photos in self.gains.items():
            listing = preview.cats_added_to if cat.id else preview.cats_made
            listing.append(_described(cat, photos))
        preview.colonies_made = [
            name for key, name in self.colonies.items() if key not in self.enrolment.first_colonies
        ]
        preview.namesakes = [_asked(namesake) for namesake in self.plan.namesakes]
        return preview


def _kept_details(row: Row, cat: PlannedCat, names: Sequence[str]) -> list[NabiError]:
    given, known = dict(row.details.items()), dict(cat.details.items())
    kept = [name for name in names if is_kept(name, given[name], known[name], cat.neutering)]
    return [why_kept(cat.label, name, known[name]) for name in kept]


def _tells_more(row: Row, cat: PlannedCat) -> bool:
    """Whether the row would fill in something about a cat of the gallery, other than an event."""
    new_details = any(getattr(row.details, name) and not getattr(cat.details, name) for name in STORED_DETAILS)
    new_notes = any(f"\n{line}\n" not in f"\n{cat.details.notes or ''}\n" for line in row.cat_notes)
    new_names = any(name_key(name) not in cat.name_keys for name in row.other_names)
    return new_details or new_notes or new_names or bool(row.home and not cat.home)


def _described(cat: PlannedCat, photos: int) -> CatInPlan:
    return CatInPlan(cat.label or cat.name, cat.home, cat.traits.sex, photos, cat.id)


def _rows_described(group: RowGroup) -> CatInPlan:
    photos = sum(row.item.read is not None for row in group.rows)
    return CatInPlan(group.name, group.home or "", group.traits.sex, photos, first_row=group.rows[0].item.label)


def _asked(namesake: Namesake) -> NamesakeInPlan:
    options = {f"{SAME_AS_CAT}{cat.id}": _described(cat, 0) for cat in namesake.cats}
    options |= {f"{SAME_AS_ROWS}{other.key}": _rows_described(other) for other in namesake.others}
    group = namesake.group
    return NamesakeInPlan(group.key, _rows_described(group), namesake.answer, options, namesake.in_doubt)
