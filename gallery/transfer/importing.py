"""Enrolling many photos: short transactions under one change, so it resumes, and can be undone as one."""

from dataclasses import dataclass, field

from gallery.catalogue.cats import Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.conversations import add_message
from gallery.catalogue.dates import day_comes_first
from gallery.catalogue.details import DATES
from gallery.catalogue.sightings import Sighting
from gallery.catalogue.visits import Visits
from gallery.recognition.features import Progress, quietly
from gallery.recognition.intake import Intake, PreparedSighting
from gallery.store.clock import Clock
from gallery.store.entries import Action
from gallery.store.history import Change
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from gallery.transfer.columns import NO_HOME
from gallery.transfer.prefetching import ahead
from gallery.transfer.rows import MOMENTS, Row
from gallery.transfer.sources import Item, Source
from reid_core.errors import NabiError


@dataclass
class ImportReport:
    unknown_columns: list[str]
    added: int = 0
    known: int = 0
    skipped: list[tuple[str, NabiError]] = field(default_factory=list)
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)  # on rows that were imported all the same
    change_id: int | None = None


class Importer:
    """One import."""

    def __init__(
        self,
        record: Record,
        clock: Clock,
        cats: Cats,
        colonies: Colonies,
        visits: Visits,
        intake: Intake,
        source: Source,
        by: Person,
    ) -> None:
        names_cats = any(item.cells.get("cat") for item in source.items)
        by.require(Permission.MANAGE_DATA if names_cats else Permission.CURATE)
        self.record = record
        self.cats = cats
        self.colonies = colonies
        self.clock = clock
        self.visits = visits
        self.visit_ids: dict[tuple[str, ...], int] = {}
        self.intake = intake
        self.source = source
        self.change = Change(self.record, Action.IMPORT, str(len(source.items)), by.having_seen(None))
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
                self.change.id = self.report.change_id  # if this row began the change, that was rolled back too
                self.report.skipped.append((item.label, error))
            progress(done, len(self.source.items))
        return self.report

    def _reopen_if_undone(self) -> None:
        """If someone undoes the import while it runs, the remaining rows make a change of their own."""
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
        prepared_sighting = self.intake.prepare(self.intake.read(data), row.box)
        return row, prepared_sighting.sha, prepared_sighting

    def _earlier(self, sha: str, row: Row) -> Sighting | None:
        """The sighting that the row is about. Cats huddle, so an overlapping box counts only under the same name."""
        earlier = self.intake.sighting_at(sha, row.box)
        if earlier is None or row.box is None or earlier.box == row.box:
            return earlier
        same_cat = earlier.cat_id is not None and earlier.cat_id == self._find(row.cat)
        return earlier if same_cat else None

    def _enrol(self, label: str, row: Row, sha: str | None, seen: PreparedSighting | None) -> None:
        columns = self.intake.keep(seen) if seen else {}
        earlier = self._earlier(sha, row) if sha else None
        for text in row.bad_dates:
            self.report.remarks.append((label, NabiError("“{text}” is no possible date, and was left out.", text=text)))
        if earlier and earlier.cat_id and row.cat and earlier.cat_id != self._find(row.cat):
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
            sighting_id = self.change.insert(
                "sightings", **columns, cat_id=cat_id, colony_id=colony_id, visit_id=self._visit(row)
            )
            if cat_id and row.cover:
                self.change.update("cats", cat_id, cover_id=sighting_id)
            self.report.added += 1
        elif sha:
            raise NabiError("That sighting has been removed.")

    def _find(self, name: str) -> int | None:
        return next((cat.id for cat in self.cats.named(name)), None)

    def _visit(self, row: Row) -> int:
        key = (row.visit or "", row.colony, row.cat)
        if not row.visit or key not in self.visit_ids:
            self.visit_ids[key] = self.visits.begin(row.visit)
            for kind, text, flag in row.messages:
                add_message(self.change, self.visit_ids[key], kind, text, flag)
        return self.visit_ids[key]

    def _cat(self, label: str, row: Row) -> int:
        """The row's cat. An import fills in what is not known, and never overwrites what is."""
        cat = self.cats.get(self._find(row.cat) or self.cats.add(self.change, row.cat, None))
        for name in row.other_names:
            self.cats.add_name(self.change, cat.id, name)
        new = {}
        for key, given in row.details.items():
            known = getattr(cat.details, key)
            if given and not known:
                new[key] = given
            elif given and given != known:
                remark = NabiError("“{name}” keeps its {detail}, “{value}”.", name=cat.name, detail=key, value=known)
                self.report.remarks.append((label, remark))
        home = "" if row.home == NO_HOME else row.home or row.colony
        self.change.update("cats", cat.id, **new, colony_id=cat.colony_id or self.colonies.ensure(self.change, home))
        return cat.id
