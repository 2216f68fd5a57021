"""Enrolling many photos: short transactions under one change, so it resumes, and can be undone as one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import TypeVar

from gallery.catalogue.cats import Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import AmbiguousDate, day_comes_first, parse_moment
from gallery.catalogue.details import DATES, NOT_KNOWN, Details, parse_detail
from gallery.catalogue.sightings import Sighting
from gallery.recognition.features import Progress, quietly
from gallery.recognition.intake import Intake, PreparedSighting
from gallery.store.history import Action, Change
from gallery.store.names import name_key, tidy_name, tidy_text
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from gallery.transfer.sources import NO_HOME, NO_WORDS, Item, Source
from reid_core.box import Box
from reid_core.decoding import plausible
from reid_core.errors import NabiError

T = TypeVar("T")
R = TypeVar("R")
MOMENTS = ("taken_at", "uploaded_at")


@dataclass
class ImportReport:
    unknown_columns: list[str]
    added: int = 0
    known: int = 0
    skipped: list[tuple[str, NabiError]] = field(default_factory=list)
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)  # on rows that were imported all the same
    change_id: int | None = None


@dataclass(frozen=True)
class Row:
    """An item's cells, checked."""

    cat: str
    colony: str
    home: str
    other_names: list[str]
    details: Details
    cover: bool
    box: Box | None
    columns: dict[str, object]
    bad_dates: list[str]

    @classmethod
    def parse(cls, given: Mapping[str, str], day_first: bool | None) -> "Row":
        def cell(name: str) -> str:
            return given.get(name, "")

        def name(text: str) -> str:
            return tidy_name(text) if name_key(text) else ""

        moments = {key: _possible(cell(key), day_first) for key in MOMENTS if name_key(cell(key)) not in NOT_KNOWN}
        columns: dict[str, object] = {key: moment for key, moment in moments.items() if moment}
        columns |= {key: tidy_text(cell(key)) for key in ("visit", "note", "reply")}
        columns |= {"flag": parse_detail("flag", cell("flag")), "asked": int(name_key(cell("asked")) == "yes")}
        if cell("reply") == NO_WORDS:
            columns["reply"] = ""
        return cls(
            cat=name(cell("cat")),
            colony=name(cell("colony")),
            home=name(cell("home_colony")),
            other_names=[name(line) for line in cell("other_names").splitlines() if name_key(line)],
            details=Details.parse(given, day_first),
            cover=name_key(cell("cover")) == "yes",
            box=Box.parse(cell("box")) if cell("box") else None,
            columns=columns,
            bad_dates=[cell(key) for key, moment in moments.items() if not moment],
        )


def _possible(text: str, day_first: bool | None) -> str | None:
    try:
        moment = parse_moment(text, day_first)
    except AmbiguousDate:
        raise
    except NabiError:
        return None
    return moment.isoformat() if plausible(moment) else None


def ahead(work: Callable[[T], R], items: Iterable[T], depth: int = 2) -> Iterator[tuple[T, Future[R]]]:
    """Results in order, with a few items in hand at once: one is decoded while another is in the networks."""
    with ThreadPoolExecutor(depth) as pool:
        waiting: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            waiting.append((item, pool.submit(work, item)))
            if len(waiting) > depth:
                yield waiting.popleft()
        yield from waiting


class Importer:
    """One import."""

    def __init__(
        self, record: Record, cats: Cats, colonies: Colonies, intake: Intake, source: Source, by: Person
    ) -> None:
        names_cats = any(item.cells.get("cat") for item in source.items)
        by.require(Permission.MANAGE_DATA if names_cats else Permission.CURATE)
        self.record, self.cats, self.colonies, self.intake, self.source = record, cats, colonies, intake, source
        self.change = Change(self.record, Action.IMPORT, str(len(source.items)), by)
        self.report = ImportReport(source.unknown_columns)
        self.day_first = day_comes_first(item.cells.get(key, "") for item in source.items for key in (*MOMENTS, *DATES))

    def run(self, progress: Progress = quietly) -> ImportReport:
        if not self.source.items:
            raise NabiError("There are no photos to import there.")
        self.intake.load_networks()
        for done, (item, prepared) in enumerate(ahead(self._prepare, self.source.items), 1):
            try:
                parts = prepared.result()
                with self.record.transaction():
                    self._reopen_if_undone()
                    self._enrol(item.label, *parts)
                self.report.change_id = self.change.id
            except NabiError as error:
                self.change.id = self.report.change_id  # in case this row began the change, and took it back
                self.report.skipped.append((item.label, error))
            progress(done, len(self.source.items))
        return self.report

    def _reopen_if_undone(self) -> None:
        if self.record.value("SELECT undone FROM changes WHERE id = ?", self.change.id):
            self.change.id = None

    def _prepare(self, item: Item) -> tuple[Row, str | None, PreparedSighting | None]:
        """The slow part, outside any transaction. A sighting that is already there needs no networks."""
        row = Row.parse(item.cells, self.day_first)
        if item.read is None:
            if not row.cat:
                raise NabiError("The row names neither a file nor a cat.")
            return row, None, None
        data = item.read()
        sha = self.intake.known(data)
        if sha and self._earlier(sha, row) and self.intake.has_file(sha):
            return row, sha, None
        parcel = self.intake.prepare(self.intake.read(data), row.box)
        return row, parcel.sha, parcel

    def _earlier(self, sha: str, row: Row) -> Sighting | None:
        """A row that gives its own box and cat may overlap another cat's sighting, as cats that huddle do."""
        earlier = self.intake.sighting_at(sha, row.box)
        if earlier and row.box and earlier.box != row.box and earlier.cat_id != (self.cats.find(row.cat) or -1):
            return None
        return earlier

    def _enrol(self, label: str, row: Row, sha: str | None, seen: PreparedSighting | None) -> None:
        columns = self.intake.keep(seen) if seen else {}
        earlier = self._earlier(sha, row) if sha else None
        for text in row.bad_dates:
            self.report.remarks.append((label, NabiError("“{text}” is no possible date, and was left out.", text=text)))
        if earlier and earlier.cat_id and row.cat and earlier.cat_id != self.cats.find(row.cat):
            remark = NabiError("The photo is already known as “{name}”, and stays so.", name=earlier.cat)
            self.report.remarks.append((label, remark))
            self.report.known += 1
            return
        cat_id = self._cat(label, row) if row.cat else None
        if earlier:
            given = row.columns | {"cat_id": cat_id}
            given["colony_id"] = earlier.colony_id or self.colonies.ensure(self.change, row.colony)
            empty = {key: value for key, value in given.items() if getattr(earlier, key) is None}
            self.change.update("sightings", earlier.id, **empty)
            self.report.known += 1
        elif seen:
            columns |= {"taken_at": seen.taken_at, "person_id": self.change.by.id} | row.columns
            colony_id = self.colonies.ensure(self.change, row.colony)
            sighting_id = self.change.insert("sightings", **columns, cat_id=cat_id, colony_id=colony_id)
            if cat_id and row.cover:
                self.change.update("cats", cat_id, cover_id=sighting_id)
            self.report.added += 1
        elif sha:
            raise NabiError("That sighting has been removed.")

    def _cat(self, label: str, row: Row) -> int:
        """The row's cat. An import fills in what is not known, and never overwrites what is."""
        cat = self.cats.get(self.cats.find(row.cat) or self.cats.add(self.change, row.cat, None))
        for name in row.other_names:
            self.cats.add_name(self.change, cat.id, name)
        known = asdict(cat.details)
        given = {key: value for key, value in asdict(row.details).items() if value and value != known[key]}
        for key in given.keys() & {key for key in known if known[key]}:
            remark = NabiError("“{name}” keeps its {detail}, “{value}”.", name=cat.name, detail=key, value=known[key])
            self.report.remarks.append((label, remark))
        new = {key: value for key, value in given.items() if not known[key]}
        home = "" if row.home == NO_HOME else row.home or row.colony
        self.change.update("cats", cat.id, **new, colony_id=cat.colony_id or self.colonies.ensure(self.change, home))
        return cat.id
