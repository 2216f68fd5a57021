"""Writing one step of a plan to the record, inside a transaction."""

from dataclasses import dataclass, field

from gallery.catalogue.cats import Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.dates import capture_time, wrong_time
from gallery.catalogue.visits.sightings import Sighting
from gallery.catalogue.visits.visits import Visits
from gallery.importing.cat_changes import CatChange
from gallery.importing.past import Past
from gallery.importing.photos import Fate, Standing, known_as, standing_of, stays_deleted
from gallery.importing.plan import Plan, Step
from gallery.importing.row_groups import is_nabis_number
from gallery.importing.visits import ImportedVisits
from gallery.recognition.intake.clips import ClipIntake, KeptFrame, PreparedClip, ready_to_add
from gallery.recognition.intake.photos import Intake, PreparedSighting
from gallery.recognition.intake.sorting import Sorting
from gallery.store.clock import Clock
from gallery.store.history.changes import Change
from gallery.store.names import joined_notes, name_key
from reid_core.errors import NabiError

LONGEST_KEPT_NUMBER = 7  # digits


@dataclass(frozen=True)
class Services:
    clock: Clock
    cats: Cats
    colonies: Colonies
    visits: Visits
    intake: Intake
    clips: ClipIntake
    sorting: Sorting


@dataclass
class Outcome:
    fate: Fate
    remarks: list[NabiError] = field(default_factory=list)  # beyond those of the plan
    cat_id: int | None = None
    visit_id: int | None = None
    sightings: int = 0  # that were added


class Storing:
    def __init__(self, services: Services, plan: Plan, change: Change) -> None:
        self.services = services
        self.intake = services.intake
        self.plan = plan
        self.change = change
        self.past = Past(change.record)
        self.visits = ImportedVisits(change, services.visits, plan)
        self.first_colonies = {name_key(colony.name): colony.id for colony in services.colonies.all()}
        self.cat_ids: dict[CatChange, int] = {}  # of the changes that are committed
        self.to_sort: set[int] = set()  # the visits of the rows that say nothing of theirs

    def store(self, step: Step, prepared: PreparedSighting | PreparedClip | None) -> Outcome:
        if isinstance(prepared, PreparedClip):
            return self._store_clip(step, prepared)
        planned = step.standing.sighting
        sha = prepared.sha if prepared else planned.photo if planned else None
        if sha is None:
            return Outcome(Fate.DETAILS_ONLY, cat_id=self._change_cat(step))
        standing = standing_of(step.row, sha, self._cat_id(step), self.intake, self.past)
        if prepared and standing.fate is Fate.KNOWN:
            self.intake.keep(prepared)  # mends a lost file
        return self._store_sighting(step, standing, [prepared] if prepared else [])

    def remember(self, step: Step, outcome: Outcome) -> None:
        """Call this once the step is committed, so that later ones never build on what was rolled back."""
        row = step.row
        if step.change and outcome.cat_id:
            self.cat_ids[step.change] = outcome.cat_id
        if outcome.visit_id:
            self.visits.remember(row, outcome.visit_id)
            # An export leaves `visit` empty for a photo that is a visit by itself.
            if not (row.cat or row.visit or row.is_exported):
                self.to_sort.add(outcome.visit_id)

    def colony_id(self, name: str) -> int | None:
        """A colony that is renamed or merged away while the import runs is not made again."""
        if first_id := self.first_colonies.get(name_key(name)):
            return self.change.record.value("SELECT id FROM colonies WHERE id = ?", first_id)
        return self.services.colonies.ensure(self.change, name)

    # == The cat ==

    def _cat_id(self, step: Step) -> int | None:
        """None for a pending row, and for a cat that has yet to be made."""
        planned = step.change
        return self.services.cats.survivor(self.cat_ids.get(planned) or planned.cat.id or 0) if planned else None

    def _change_cat(self, step: Step) -> int | None:
        """The first of a cat's rows that is stored makes its whole change."""
        planned, cat_id = step.change, self._cat_id(step)
        if planned is None or (cat_id and planned in self.cat_ids):
            return cat_id
        cats, change = self.services.cats, self.change
        cat_id = cat_id or cats.add(change, planned.cat.name, None, self._kept_number(step))
        now = change.read("cats", cat_id) or {}
        # Somebody may have edited the cat since the plan was drawn.
        then = planned.cat.details
        filled = {name: new for name, new in planned.filled.items() if now.get(name) == getattr(then, name)}
        colony_id = now.get("colony_id") or self.colony_id(planned.home)
        notes = joined_notes(now.get("notes"), *planned.notes)
        change.update("cats", cat_id, **filled, colony_id=colony_id, notes=notes)
        for name in planned.names:
            cats.add_name(change, cat_id, name)
        for event_id in planned.replaced:
            if change.read("events", event_id):
                change.delete("events", event_id)
        for event in planned.events:
            change.insert(
                "events",
                cat_id=cat_id,
                kind=event.kind,
                day=event.day,
                note=event.note,
                left_colony_id=self.colony_id(self.plan.colony_name(event.left_colony or "")),
                recorded_at=(event.recorded_at or self.services.clock.now()).isoformat(timespec="seconds"),
                person_id=change.by.id,
            )
        self.past.leave_marks((mark for group in planned.groups for mark in group.marks()), cat_id, change.id)
        return cat_id

    def _kept_number(self, step: Step) -> int | None:
        """Namesakes are shown with their ids, so those should outlast an export."""
        row, table = step.row, step.row.item.table
        is_id = is_nabis_number(row) and row.number.isdecimal() and len(row.number) <= LONGEST_KEPT_NUMBER
        if not (self.plan.keeps_numbers and table and table.is_export and is_id):
            return None
        was_used = self.change.record.one("SELECT 1 FROM change_cats WHERE cat_id = ?", int(row.number))
        return None if was_used else int(row.number) or None

    # == The sighting ==

    def _store_sighting(
        self, step: Step, standing: Standing, views: list[PreparedSighting], doubt: NabiError | None = None
    ) -> Outcome:
        """`doubt` says why the row's name may have gone to the wrong one of several cats."""
        row, earlier = step.row, standing.sighting
        if standing.cause:
            return Outcome(standing.fate, [standing.cause])
        if not (earlier or views):
            raise NabiError("That sighting has been removed.")
        outcome = Outcome(standing.fate, cat_id=self._change_cat(step))
        if earlier:
            self._complete(step, earlier, outcome.cat_id)
            sighting_id, outcome.visit_id = earlier.id, self.visits.for_known(row, earlier)
        else:
            outcome.visit_id, outcome.sightings = self.visits.for_new(row), len(views)
            sighting_id, *_ = [self._insert(step, view, outcome.cat_id, outcome.visit_id) for view in views]
            if outcome.cat_id and row.cover:
                self.change.update("cats", outcome.cat_id, cover_id=sighting_id)
        (sighting,) = self.intake.sightings.get([sighting_id])
        if doubt is None and row.box is None and len(sighting.found) > 1:
            doubt = NabiError(
                "The photo shows several cats, and the largest was taken to be “{name}”; check it in Review.",
                name=row.cat,
            )
        if doubt and outcome.cat_id and not (earlier and earlier.cat_id):
            outcome.remarks.append(doubt)
        self.visits.tell(row, sighting.visit_id, several_cats=bool(outcome.remarks))
        return outcome

    def _insert(self, step: Step, view: PreparedSighting, cat_id: int | None, visit_id: int | None) -> int:
        row, clock = step.row, self.services.clock
        file_name = "" if row.is_exported else row.item.file_name  # a hash's digits can spell a date by chance
        in_sidecar = self.plan.source.sidecars.time_of(row.item.path)
        moments = {"taken_at": capture_time(clock, view.taken_at, file_name, in_sidecar)} | row.moments
        return self.change.insert(
            "sightings",
            **self.intake.keep(view),
            **moments,
            wrong_time=wrong_time(clock, row.written_time or view.camera_time),
            cat_id=cat_id,
            colony_id=self.colony_id(step.colony),
            visit_id=visit_id,
            person_id=self.change.by.id,
        )

    def _complete(self, step: Step, earlier: Sighting, cat_id: int | None) -> None:
        """Give a sighting the cat, the colony and the times that it lacks."""
        lacks_colony = not earlier.colony_id and (step.standing.sighting or step.standing.fate is Fate.ADDED)
        colony_id = self.colony_id(step.colony) if lacks_colony else None
        given = {**step.row.moments, "cat_id": cat_id, "colony_id": colony_id}
        empty = {column: value for column, value in given.items() if getattr(earlier, column) is None}
        self.change.update("sightings", earlier.id, **empty)

    # == A clip. The row is about its main cat, and each other cat gets a pending visit ==

    def _store_clip(self, step: Step, clip: PreparedClip) -> Outcome:
        main, *others = self.services.clips.keep(clip)
        doubt = NabiError(
            "The clip seems to show several cats. The one seen longest was taken to be “{name}”, "
            "and the others are pending; check it in Review.",
            name=step.row.cat,
        )
        standing = self._standing_in_clip(step, clip, main)
        outcome = self._store_sighting(step, standing, ready_to_add(clip.cats[0]), doubt if others else None)
        for sighting in main[1:]:  # a frame that a person took out of the visit may show another cat
            self._complete(step, sighting, outcome.cat_id if sighting.visit_id == main[0].visit_id else None)
        for place, (present, frames) in enumerate(zip(others, clip.cats[1:], strict=True), 1):
            for sighting in present:
                self._complete(step, sighting, None)
            is_wanted = not (standing.fate is Fate.STAYS_DELETED or present or self._removed_by(clip, frames))
            if is_wanted and (views := ready_to_add(frames)):
                visit_id = self.services.visits.begin(clip.visit_label(place))
                for view in views:
                    self._insert(step, view, None, visit_id)
                outcome.fate = Fate.ADDED
                outcome.sightings += len(views)
        if others and outcome.fate is Fate.ADDED and not step.row.cat:
            outcome.remarks.append(NabiError("The clip seems to show several cats, so each has a visit of its own."))
        return outcome

    def _standing_in_clip(self, step: Step, clip: PreparedClip, present: list[Sighting]) -> Standing:
        if not present:
            change_id = self._removed_by(clip, clip.cats[0])
            return stays_deleted(change_id) if change_id else Standing(Fate.ADDED)
        if step.change and present[0].cat_id not in (None, self._cat_id(step)):
            return known_as(present[0].cat or "")
        return Standing(Fate.KNOWN, present[0])

    def _removed_by(self, clip: PreparedClip, frames: list[KeptFrame]) -> int | None:
        removals = (self.past.removed_sighting(frame.sha, clip.box_to_seek(frame)) for frame in frames)
        return next((removal.change_id for removal in removals if removal), None)
