"""Storing one row of an import. It fills in what is not known, and never overwrites what is."""

from dataclasses import dataclass, field
from enum import Enum, auto

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import capture_time
from gallery.catalogue.details import STORED_DETAILS
from gallery.catalogue.visits.sightings import Sighting
from gallery.catalogue.visits.visits import Visits
from gallery.recognition.intake.photos import Intake, PreparedSighting, main_box
from gallery.store.clock import Clock
from gallery.store.history.changes import Change
from gallery.store.history.entries import Action
from gallery.store.names import as_erased, joined_notes, name_key
from gallery.transfer.imported_events import ImportedEvents
from gallery.transfer.imported_visits import ImportedVisits
from gallery.transfer.kept_details import is_kept, why_kept
from gallery.transfer.planned_cats import PlannedCat
from gallery.transfer.planning import Plan, sighting_of
from gallery.transfer.removals import Removals
from gallery.transfer.row_groups import chip_key
from gallery.transfer.rows import Row
from reid_core.errors import NabiError

FREE_TEXTS = ("coat", "microchip", "notes")


class Fate(Enum):
    ADDED = auto()
    KNOWN = auto()
    STAYED_DELETED = auto()
    DETAILS_ONLY = auto()
    IGNORED = auto()


@dataclass
class Outcome:
    fate: Fate
    remarks: list[NabiError] = field(default_factory=list)
    cat_id: int | None = None
    made_cat: bool = False
    visit_id: int | None = None
    sightings: int = 0  # that were added


def stays_deleted(change_id: int) -> Outcome:
    remark = NabiError(
        "It was deleted earlier, and stays deleted; to bring it back, undo #{change} in History.", change=change_id
    )
    return Outcome(Fate.STAYED_DELETED, [remark])


class Enrolment:
    def __init__(
        self, change: Change, clock: Clock, cats: Cats, colonies: Colonies, visits: Visits, intake: Intake, plan: Plan
    ) -> None:
        self.change = change
        self.clock = clock
        self.cats = cats
        self.colonies = colonies
        self.intake = intake
        self.plan = plan
        self.visits = ImportedVisits(change, visits, plan)
        self.events = ImportedEvents(change, clock, plan, self._colony_id)
        self.removals = Removals(change.record)
        self.first_colonies = {name_key(colony.name): colony.id for colony in colonies.all()}
        self.made: dict[PlannedCat, int] = {}
        self.to_sort: set[int] = set()  # the visits of the rows that say nothing of theirs
        self.had_notes: dict[int, bool] = {}  # for each cat, when this import first met it
        self.has_erasures = bool(change.record.one("SELECT 1 FROM changes WHERE action = ?", Action.ERASE))

    def remember(self, row: Row, outcome: Outcome) -> None:
        """Call this once the row is committed, so that later rows never build on what was rolled back."""
        if outcome.made_cat and outcome.cat_id:
            self.made[self.plan.cats[row]] = outcome.cat_id
        if outcome.cat_id:
            self.events.remember(row)
        if outcome.visit_id:
            self.visits.remember(row, outcome.visit_id)
            # An export leaves `visit` empty for a photo that is a visit by itself.
            if not (row.cat or row.visit or row.is_exported):
                self.to_sort.add(outcome.visit_id)

    def earlier(self, row: Row, sha: str) -> Sighting | None:
        cat_ids = {self._cat_id(row)} if row.box else self._holders(row)
        return sighting_of(row, sha, cat_ids, self.intake)

    def deleted_by(self, row: Row, sha: str | None) -> int | None:
        """The change with which a person deleted the row's sighting, or else its cat."""
        planned = self.plan.cats.get(row)
        earlier = self.earlier(row, sha) if sha else None
        if earlier and (row.box or earlier.cat_id in self._holders(row)):
            return None
        # A row with no box is about the main cat, and not about another that is left in the photo.
        if earlier and earlier.box.same_cat_as(main_box(earlier.found)):
            return None
        if removal := sha and self.removals.of_sighting(sha, main_box(earlier.found) if earlier else row.box):
            return removal.change_id
        return planned.deleted_by if planned and not earlier else None

    def store(self, row: Row, sha: str | None, prepared: PreparedSighting | None) -> Outcome:
        if change_id := self.deleted_by(row, sha):
            return stays_deleted(change_id)
        if sha is None:
            return self._with_cat(row, Outcome(Fate.DETAILS_ONLY), self._cat_id(row))
        if earlier := self.earlier(row, sha):
            if prepared:
                self.intake.keep(prepared)  # mends a lost file
            return self.fill_in(row, earlier)
        if prepared is None:
            raise NabiError("That sighting has been removed.")
        return self.add(row, prepared)

    def _holders(self, row: Row) -> set[int]:
        return {cat.id for cat in self.cats.named(row.cat)} if row.cat else set()

    def _cat_id(self, row: Row) -> int | None:
        """None for a pending row, and for a cat that has yet to be made."""
        planned = self.plan.cats.get(row)
        return self.cats.survivor(self.made.get(planned) or planned.id or 0) if planned else None

    def _colony_id(self, name: str) -> int | None:
        """A colony that is renamed or merged away while the import runs is not made again."""
        if first_id := self.first_colonies.get(name_key(name)):
            return self.change.record.value("SELECT id FROM colonies WHERE id = ?", first_id)
        return self.colonies.ensure(self.change, name)

    def add(self, row: Row, prepared: PreparedSighting, doubt: NabiError | None = None) -> Outcome:
        """`doubt` says why the row's name may have gone to the wrong one of several cats."""
        outcome = self._with_cat(row, Outcome(Fate.ADDED, sightings=1), self._cat_id(row))
        outcome.visit_id = self.visits.for_new(row)
        sighting_id = self.insert(row, prepared, outcome.cat_id, outcome.visit_id)
        if outcome.cat_id and row.cover:
            self.change.update("cats", outcome.cat_id, cover_id=sighting_id)
        self._tell(row, outcome, sighting_id, doubt, named_now=outcome.cat_id is not None)
        return outcome

    def insert(self, row: Row, prepared: PreparedSighting, cat_id: int | None, visit_id: int | None) -> int:
        file_name = "" if row.is_exported else row.item.file_name  # a hash's digits can spell a date by chance
        moments = {"taken_at": capture_time(self.clock, prepared.taken_at, file_name)} | row.moments
        camera_time = row.written_time or prepared.camera_time
        if camera_time and not self.clock.is_possible(camera_time):
            moments["wrong_time"] = camera_time.isoformat()
        return self.change.insert(
            "sightings",
            **self.intake.keep(prepared),
            **moments,
            cat_id=cat_id,
            colony_id=self._colony_id(row.colony),
            visit_id=visit_id,
            person_id=self.change.by.id,
        )

    def fill_in(self, row: Row, earlier: Sighting, doubt: NabiError | None = None) -> Outcome:
        if row.cat and earlier.cat_id and earlier.cat_id not in self._holders(row) | {self._cat_id(row)}:
            remark = NabiError("The photo is already known as “{name}”, and stays so.", name=earlier.cat)
            return Outcome(Fate.KNOWN, [remark])
        outcome = self._with_cat(row, Outcome(Fate.KNOWN), earlier.cat_id or self._cat_id(row))
        self.complete(row, earlier, outcome.cat_id)
        outcome.visit_id = self.visits.for_known(row, earlier)
        self._tell(row, outcome, earlier.id, doubt, named_now=bool(outcome.cat_id and not earlier.cat_id))
        return outcome

    def complete(self, row: Row, earlier: Sighting, cat_id: int | None) -> None:
        """Give a sighting the cat, the colony and the times that it lacks."""
        given = {**row.moments, "cat_id": cat_id, "colony_id": earlier.colony_id or self._colony_id(row.colony)}
        empty = {column: value for column, value in given.items() if getattr(earlier, column) is None}
        self.change.update("sightings", earlier.id, **empty)

    def _tell(self, row: Row, outcome: Outcome, sighting_id: int, doubt: NabiError | None, *, named_now: bool) -> None:
        (sighting,) = self.intake.sightings.get([sighting_id])
        if doubt is None and row.box is None and len(sighting.found) > 1:
            doubt = NabiError(
                "The photo shows several cats, and the largest was taken to be “{name}”; check it in Review.",
                name=row.cat,
            )
        if doubt and named_now:
            outcome.remarks.append(doubt)
        self.visits.tell(row, sighting.visit_id, several_cats=named_now and doubt is not None)

    def _with_cat(self, row: Row, outcome: Outcome, cat_id: int | None) -> Outcome:
        """Make the row's cat if it is new, and give it the row's details."""
        outcome.remarks += row.remarks
        if not row.cat:
            return outcome
        if cat_id is None:
            planned = self.plan.cats[row]
            cat_id = self.cats.add(self.change, planned.name, self._colony_id(planned.home))
            outcome.made_cat = True
        outcome.cat_id = cat_id
        self.events.give(row, cat_id)
        cat = self.cats.get(cat_id)
        erased = [] if outcome.made_cat or not self.has_erasures else Removals(self.change.record).erased_texts(cat_id)
        for name in row.other_names:
            if as_erased(name, erased) == name:
                self.cats.add_name(self.change, cat_id, name)
        colony_id = cat.colony_id or self._colony_id(row.home or "")
        self.change.update("cats", cat_id, colony_id=colony_id, **self._new_details(row, cat, erased, outcome.remarks))
        return outcome

    def _new_details(self, row: Row, cat: Cat, erased: list[str], remarks: list[NabiError]) -> dict[str, str | None]:
        new: dict[str, str | None] = {}
        notes = cat.details.notes or ""
        had_notes = self.had_notes.setdefault(cat.id, bool(notes))
        for name, given in row.details.items():
            known = getattr(cat.details, name)
            if given and name in FREE_TEXTS and as_erased(given, erased) != given:
                continue
            if is_kept(name, given, known, cat.care.neutering) and (name != "notes" or had_notes):
                remarks.append(why_kept(cat.label, name, known))
            elif name == "microchip":
                new[name] = known if chip_key(known) else given or known
            elif name == "notes" and given:
                notes = _with_line(notes, given)
            elif given and not known and name in STORED_DETAILS:
                new[name] = given
        erased_lines = [line for text in erased for line in text.splitlines()]
        for line in (line for line in row.cat_notes if as_erased(line, erased_lines) == line):
            if f"\n{line}\n" not in f"\n{notes}\n":  # as whole lines, since "kg: 4" is also in "kg: 4.5"
                notes = joined_notes(notes, line) or ""
        return new | {"notes": notes or None}


def _with_line(notes: str, line: str) -> str:
    return notes if line in notes else joined_notes(notes, line) or ""
