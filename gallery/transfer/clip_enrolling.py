"""Storing a row whose file is a clip. The row is about the main cat, and each other cat gets a pending visit."""

from gallery.catalogue.visits.sightings import Sighting
from gallery.recognition.intake.clips import ClipIntake, KeptFrame, PreparedClip, ready_to_add
from gallery.transfer.enrolling import Enrolment, Fate, Outcome, stays_deleted
from gallery.transfer.rows import Row
from reid_core.errors import NabiError


class ClipEnrolment:
    def __init__(self, enrolment: Enrolment, clips: ClipIntake) -> None:
        self.enrolment = enrolment
        self.clips = clips

    def store(self, row: Row, clip: PreparedClip) -> Outcome:
        present = self.clips.keep(clip)
        outcome = self._main_cat(row, clip, present[0])
        for place, frames in enumerate(clip.cats[1:], 1):
            for sighting in present[place]:
                self.enrolment.complete(row, sighting, None)
            if outcome.fate is Fate.STAYED_DELETED or present[place] or self._removed_by(clip, frames):
                continue
            if ready := ready_to_add(frames):
                visit_id = self.enrolment.visits.visits.begin(clip.visit_label(place))
                for prepared in ready:
                    self.enrolment.insert(row, prepared, None, visit_id)
                outcome.fate = Fate.ADDED
                outcome.sightings += len(ready)
        if len(clip.cats) > 1 and outcome.fate is Fate.ADDED and not row.cat:
            outcome.remarks.append(NabiError("The clip seems to show several cats, so each has a visit of its own."))
        return outcome

    def _main_cat(self, row: Row, clip: PreparedClip, present: list[Sighting]) -> Outcome:
        doubt = None
        if len(clip.cats) > 1:
            doubt = NabiError(
                "The clip seems to show several cats. The one seen longest was taken to be “{name}”, "
                "and the others are pending; check it in Review.",
                name=row.cat,
            )
        if present:
            outcome = self.enrolment.fill_in(row, present[0], doubt)
            # A frame that a person took out of the visit may show another cat.
            for sighting in present[1:]:
                is_same_visit = sighting.visit_id == present[0].visit_id
                self.enrolment.complete(row, sighting, outcome.cat_id if is_same_visit else None)
            return outcome
        if change_id := self._removed_by(clip, clip.cats[0]) or self.enrolment.deleted_by(row, None):
            return stays_deleted(change_id)
        ready = ready_to_add(clip.cats[0])
        if not ready:
            raise NabiError("That sighting has been removed.")
        outcome = self.enrolment.add(row, ready[0], doubt)
        for prepared in ready[1:]:
            self.enrolment.insert(row, prepared, outcome.cat_id, outcome.visit_id)
        outcome.sightings = len(ready)
        return outcome

    def _removed_by(self, clip: PreparedClip, frames: list[KeptFrame]) -> int | None:
        removals = (self.enrolment.removals.of_sighting(frame.sha, clip.box_to_seek(frame)) for frame in frames)
        return next((removal.change_id for removal in removals if removal), None)
