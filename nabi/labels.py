"""The texts that a value chooses: the labels of enums, and of names that are stored."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Any

from gallery.attention import Concern
from gallery.catalogue.care.account import Disagreement, Neutering
from gallery.catalogue.care.events import EventKind
from gallery.catalogue.care.report import Figure
from gallery.catalogue.care.trapping_day import Section
from gallery.catalogue.care.trappings import Stage as CareStage
from gallery.catalogue.cats import Show
from gallery.catalogue.details import DETAILS, Age, EarTip, Flag, Sex, Status, YesNo
from gallery.catalogue.visits.messages import Kind as MessageKind
from gallery.importing.choices import FolderRole
from gallery.recognition.identification import Headline
from gallery.recognition.neutering import LikelyNeutering
from gallery.recognition.observations import Coat, Ear
from gallery.store.consent import Consent
from gallery.store.history.entries import Action
from gallery.store.roles import Role
from gallery.tables.values import DayOrder, Species
from nabi.reach import Reach
from reid_core.decision import Advice
from reid_core.matching.verdict import Mode, Verdict
from trainer.jobs.effects import Effect
from trainer.jobs.progress import Stage as RunStage
from trainer.orders import Kind as RunKind
from trainer.runs import Status as RunStatus


@dataclass(frozen=True)
class Text:
    """A text that is translated later, by `t(text)`. It takes what `t` takes, without the values."""

    english: str
    plural: str = ""
    _: KW_ONLY
    context: str = ""


def label_of(name: str) -> Text:
    """For an enum's member, or a key of FIELDS."""
    return MEMBERS[type(name)][name] if isinstance(name, Enum) else FIELDS[name]


# By type first, since members of different enums are equal when their strings are.
MEMBERS: dict[type[Enum], dict[Any, Text]] = {
    Sex: {
        Sex.FEMALE: Text("Female"),
        Sex.MALE: Text("Male"),
    },
    Age: {
        Age.KITTEN: Text("Kitten"),
        Age.YOUNG: Text("Young"),
        Age.ADULT: Text("Adult"),
        Age.SENIOR: Text("Senior"),
    },
    YesNo: {
        YesNo.YES: Text("Yes"),
        YesNo.NO: Text("No"),
    },
    Species: {Species.CAT: Text("A cat"), Species.OTHER: Text("Another animal: leave out")},
    DayOrder: {DayOrder.DAY_FIRST: Text("The day comes first"), DayOrder.MONTH_FIRST: Text("The month comes first")},
    EarTip: {
        EarTip.LEFT: Text("Left", context="ear tip"),
        EarTip.RIGHT: Text("Right", context="ear tip"),
        EarTip.TIPPED: Text("Tipped, side not known"),
        EarTip.NONE: Text("None", context="ear tip"),
    },
    Status: {
        Status.PRESENT: Text("Present", context="cat's status"),
        Status.MISSING: Text("Missing"),
        Status.ADOPTED: Text("Adopted"),
        Status.DEAD: Text("Dead"),
    },
    Flag: {
        Flag.INJURED: Text("Injured"),
        Flag.PREGNANT: Text("Pregnant"),
        Flag.NURSING: Text("Nursing"),
        Flag.SEEN_AGAIN: Text("Was missing, seen again"),
        Flag.SEVERAL_CATS: Text("Several cats: is the box on the right one?"),
    },
    Concern: {
        Concern.INJURED: Text("Injured"),
        Concern.IN_A_TRAP: Text("Still in a trap"),
        Concern.QUIET_CAMERA: Text("Camera gone quiet"),
        Concern.OVERDUE: Text("Overdue"),
        Concern.NEWCOMER: Text("New, not known to be neutered"),
    },
    Show: {
        Show.ALL: Text("All cats"),
        Show.IN_THE_STREET: Text("In the street"),
        Show.NOT_NEUTERED: Text("Still to neuter"),
        Show.CHECK_EAR: Text("Probably neutered: check the ear"),
        Show.NOT_SEEN: Text("Not seen for 30 days"),
        Show.NEW: Text("New in the last 30 days"),
        Show.NO_PHOTO: Text("No photo yet"),
        Show.MISSING: Text("Missing"),
        Show.GONE: Text("Adopted or dead"),
    },
    EventKind: {
        EventKind.SEEN: Text("Seen", context="event"),
        EventKind.TRAPPED: Text("Trapped", context="event"),
        EventKind.CLINIC: Text("Taken to the clinic"),
        EventKind.NEUTERED: Text("Neutered", context="event"),
        EventKind.VACCINATED: Text("Vaccinated", context="event"),
        EventKind.TREATED: Text("Treated", context="event"),
        EventKind.RELEASED: Text("Released", context="event"),
        EventKind.INTACT: Text("Found not neutered"),
        EventKind.UNVACCINATED: Text("Found not vaccinated"),
        EventKind.MOVED: Text("Moved", context="event"),
        EventKind.MISSING: Text("Went missing"),
        EventKind.ADOPTED: Text("Adopted", context="event"),
        EventKind.DIED: Text("Died", context="event"),
        EventKind.PRESENT: Text("In the street", context="event"),
    },
    CareStage: {
        CareStage.TRAPPED: Text("Trapped"),
        CareStage.CLINIC: Text("At the clinic"),
        CareStage.RELEASED: Text("Released", context="event"),
    },
    Section: {
        Section.INJURED: Text("Injured"),
        Section.TRAPPED: Text("Trapped"),
        Section.CLINIC: Text("At the clinic"),
        Section.TO_TRAP: Text("Still to neuter"),
        Section.CHECK_EAR: Text("Probably neutered: check the ear"),
        Section.RELEASED: Text("Released in the last 14 days"),
    },
    Neutering: {
        Neutering.NEUTERED: Text("Neutered"),
        Neutering.PROBABLY: Text("Probably neutered: check the ear"),
        Neutering.DISPUTED: Text("Disputed: may be intact"),
        Neutering.INTACT: Text("Not neutered"),
        Neutering.NOT_KNOWN: Text("Neutered: Not known"),
    },
    Disagreement: {
        Disagreement.INTACT_AFTER_NEUTERING: Text("It is recorded both as neutered and as found intact."),
        Disagreement.INTACT_WITH_TIPPED_EAR: Text("It was found intact, yet its ear is recorded as tipped."),
        Disagreement.AFTER_DEATH: Text("It was seen or cared for after its death."),
    },
    Figure: {
        Figure.AT_START: Text("Present at the start"),
        Figure.ARRIVALS: Text("Arrivals"),
        Figure.FIRST_RECORDED: Text("First recorded"),
        Figure.CAME_BACK: Text("Came back"),
        Figure.MOVED_IN: Text("Moved in"),
        Figure.DEPARTURES: Text("Departures"),
        Figure.ADOPTED: Text("Adopted"),
        Figure.DIED: Text("Died"),
        Figure.WENT_MISSING: Text("Went missing"),
        Figure.MOVED_OUT: Text("Moved out"),
        Figure.PRESENT: Text("Cats present"),
        Figure.NEUTERED: Text("Neutered"),
        Figure.PROBABLY_NEUTERED: Text("Probably neutered"),
        Figure.DISPUTED: Text("Disputed"),
        Figure.NOT_NEUTERED: Text("Not neutered"),
        Figure.NOT_KNOWN: Text("Not known", context="neutering"),
        Figure.TRAPPINGS: Text("Trappings"),
        Figure.NEUTERINGS: Text("Neuterings"),
        Figure.VACCINATIONS: Text("Vaccinations"),
        Figure.TREATMENTS: Text("Treatments"),
        Figure.RELEASES: Text("Releases"),
    },
    MessageKind: {
        MessageKind.NOTE: Text("Note"),
        MessageKind.QUESTION: Text("Question"),
        MessageKind.FLAG: Text("{flag}"),
        MessageKind.WITHDRAWAL: Text("Took back “{flag}”"),
        MessageKind.ANSWER: Text("Curator's answer"),
        MessageKind.INTERIM: Text("Curator's answer; the injury stays open"),
    },
    Headline: {
        Headline.THIS_IS: Text("This is {name}."),
        Headline.PROBABLY: Text("This is probably {name}."),
        Headline.ONE_OF_THESE: Text("This may be one of these cats."),
        Headline.PROBABLY_NEW: Text("This is probably a new cat."),
        Headline.FIRST_CAT: Text("There is no cat to compare with yet. Give this one a name."),
        Headline.CANNOT_SAY: Text("Nabi cannot say yet."),
    },
    Advice: {
        Advice.NO_CAT: Text("No cat was found, so the whole photo was compared."),
        Advice.SMALL: Text("The cat is very small in this photo. Zoom in if you can."),
        Advice.DARK: Text("The photo is very dark. More light would help."),
        Advice.BLURRED: Text("The photo is blurred. Hold still and try another."),
        Advice.TIE: Text("A second cat comes close. Tap the photos to compare their markings."),
        Advice.GONE: Text("It looks like {name}, who is recorded as adopted or dead."),
        Advice.MIXED: Text("These photos may not all show the same cat."),
        Advice.ANOTHER_PHOTO: Text("Another photo, ideally of the face, may settle it."),
        Advice.COLONY: Text("Choosing the colony narrows the search."),
        Advice.CATCHING_UP: Text(
            "Nabi is still catching up, and could not search every photo. Look again later before you add a new cat."
        ),
    },
    LikelyNeutering: {
        LikelyNeutering.ALL: Text("Every likely cat is recorded as neutered."),
        LikelyNeutering.NONE: Text("Every likely cat is recorded as not neutered."),
        LikelyNeutering.DIFFERS: Text("Some likely cats are neutered, and some are not."),
        LikelyNeutering.DISPUTED: Text("The record of a likely cat is disputed, so it may be intact."),
        LikelyNeutering.PROBABLY: Text("Every likely cat is neutered, or probably so by its ear tip."),
        LikelyNeutering.NOT_KNOWN: Text("It may be a cat with no record of neutering."),
    },
    Ear: {
        Ear.TIPPED: Text("Tipped"),
        Ear.WHOLE: Text("Not tipped"),
    },
    Coat: {
        Coat.TABBY: Text("Tabby"),
        Coat.GINGER: Text("Ginger, or ginger and white"),
        Coat.BLACK: Text("Black, or black and white"),
        Coat.GREY: Text("Grey, or grey and white"),
        Coat.CALICO: Text("Calico or tortoiseshell"),
        Coat.WHITE: Text("All white"),
    },
    Action: {
        Action.UPLOAD: Text("Sent photos"),
        Action.IMPORT: Text("Import, rows read:"),
        Action.DELIVERY: Text("Frames from the camera at"),
        Action.ADD_CAMERA: Text("Added a camera"),
        Action.REMOVE_CAMERA: Text("Removed a camera"),
        Action.NAME: Text("Confirmed", context="history"),
        Action.CORRECT: Text("Corrected", context="history"),
        Action.NEW_CAT: Text("Added a cat"),
        Action.SPLIT: Text("Split", context="history"),
        Action.ANNOTATE: Text("Corrected a sighting"),
        Action.ASK: Text("Asked a curator", context="history"),
        Action.REPLY: Text("Answered", context="history"),
        Action.TELL: Text("Added a flag or note"),
        Action.TAKE_APART: Text("Took photos apart"),
        Action.SORT: Text("Sorted unnamed photos into visits"),
        Action.SIFT: Text("Removed frames with no cat:"),
        Action.VOUCH: Text("Checked a label"),
        Action.REMOVE: Text("Removed a sighting"),
        Action.REBOX: Text("Fixed a box"),
        Action.EDIT: Text("Edited", context="history"),
        Action.EVENT: Text("Recorded", context="history"),
        Action.CORRECT_EVENT: Text("Corrected an event"),
        Action.REMOVE_EVENT: Text("Removed an event"),
        Action.COVER: Text("Chose a cover"),
        Action.MERGE: Text("Merged", context="history"),
        Action.TELL_APART: Text("Told apart"),
        Action.DELETE: Text("Deleted", context="history"),
        Action.ADD_COLONY: Text("Added a colony"),
        Action.RENAME_COLONY: Text("Renamed a colony"),
        Action.MERGE_COLONIES: Text("Merged colonies"),
        Action.UNDO: Text("Undid", context="history"),
        Action.INVITE: Text("Invited", context="history"),
        Action.ROLE: Text("Changed a role"),
        Action.REVOKE: Text("Revoked", context="history"),
        Action.TOKEN: Text("Issued an API token"),
        Action.PURGE: Text("Purged photos"),
        Action.ERASE: Text("Erased a text"),
        Action.MODEL: Text("Put a model live"),
        Action.SETTINGS: Text("Changed settings"),
    },
    Consent: {
        Consent.NAMESAKE: Text("A different cat with the same name"),
        Consent.DROP_EMPTY_CAT: Text("No, delete it"),
        Consent.KEEP_EMPTY_CAT: Text("Yes, keep it"),
        Consent.STILL_HELD: Text("Yes, it is still held"),
        Consent.FREE_AGAIN: Text("No, it has been released"),
        Consent.AFTER_DEATH: Text("Record it, and mark the cat as disputed"),
        Consent.TWICE_IN_PHOTO: Text("Both boxes show this cat"),
        Consent.WIDE_UNDO: Text("Change all of it"),
        Consent.OWN_ACCESS: Text("Give up being an admin"),
        Consent.NEW_TOKEN: Text("End it, and issue a new one"),
        Consent.OTHER_BACKBONE: Text("Switch the backbone"),
        Consent.ERASE: Text("Erase it for good"),
        Consent.LOST_PHOTOS: Text("Restore everything else"),
        Consent.NEW_BACKUP: Text("Start a new backup there"),
    },
    Role: {
        Role.VOLUNTEER: Text("Volunteer"),
        Role.CURATOR: Text("Curator"),
        Role.ADMIN: Text("Admin"),
    },
    FolderRole: {
        FolderRole.CAT: Text("A cat"),
        FolderRole.COLONY: Text("A colony"),
        FolderRole.NEITHER: Text("Just a folder"),
        FolderRole.LEFT_OUT: Text("Leave out"),
    },
    Reach: {
        Reach.THIS_COMPUTER: Text(
            "This address opens on this computer only, so an invitation will not open on a phone."
        ),
        Reach.WIFI: Text("This address opens only on the same Wi-Fi as Nabi's computer, and not in the street."),
        Reach.NOTEBOOK_OWNER: Text(
            "This address opens only for the notebook's owner, so an invitation will not open for anyone else."
        ),
        Reach.TEMPORARY: Text(
            "This address is temporary: links and posters stop working when Nabi stops. "
            "A new address signs everyone out, and strands the photos that phones have not sent yet."
        ),
        Reach.PUBLIC: Text("This is a public address, which phones can open anywhere."),
    },
    Verdict: {
        Verdict.MATCH: Text("Verdict: match"),
        Verdict.UNSURE: Text("Verdict: unsure"),
        Verdict.UNKNOWN: Text("Verdict: a new cat"),
    },
    Mode: {
        Mode.PHOTO: Text("Photo", context="way of asking"),
        Mode.VISIT: Text("Visit", context="way of asking"),
        Mode.PHOTO_IN_COLONY: Text("Photo, in its colony"),
        Mode.VISIT_IN_COLONY: Text("Visit, in its colony"),
    },
    RunKind: {
        RunKind.TRAIN: Text("Retrain", context="kind of run"),
        RunKind.PUT_LIVE: Text("Put live", context="kind of run"),
        RunKind.TUNE: Text("Tuning", context="kind of run"),
        RunKind.CALIBRATE: Text("Calibrate", context="kind of run"),
        RunKind.ROLLBACK: Text("Rollback", context="kind of run"),
        RunKind.EXPERIMENT: Text("Experiment", context="kind of run"),
    },
    RunStatus: {
        RunStatus.RUNNING: Text("Running"),
        RunStatus.DONE: Text("Done"),
        RunStatus.FAILED: Text("Failed"),
        RunStatus.CANCELLED: Text("Cancelled"),
        RunStatus.INTERRUPTED: Text("Interrupted"),
    },
    RunStage: {
        RunStage.STARTING: Text("starting"),
        RunStage.FEATURES: Text("computing features"),
        RunStage.FITTING: Text("fitting on all cats"),
        RunStage.TUNING: Text("training the backbone"),
        RunStage.CALIBRATING: Text("calibrating"),
        RunStage.REPORTING: Text("writing the report"),
    },
    Effect: {
        Effect.LIVE: Text("Model {model} is live."),
        Effect.WAS_LIVE: Text("It put model {model} live, but model {live} is live now."),
        Effect.KEPT: Text("The live head was kept."),
        Effect.WAS_KEPT: Text("It kept model {model}, but model {live} is live now."),
        Effect.NONE: Text("The live model is untouched."),
    },
}

# A cat's details, and the other fields that the history names.
FIELDS = {
    "name": Text("Name"),
    "other_names": Text("Other names"),
    "colony": Text("Colony"),
    "coat": Text("Coat"),
    "sex": Text("Sex"),
    "age": Text("Age"),
    "neutered": Text("Neutered", context="field"),
    "neutered_on": Text("Neutered on"),
    "ear_tip": Text("Ear tip"),
    "vaccinated": Text("Vaccinated", context="field"),
    "vaccinated_on": Text("Vaccinated on"),
    "microchip": Text("Microchip"),
    "status": Text("Status"),
    "notes": Text("Notes"),
    "colony_id": Text("Colony"),
    "taken_at": Text("Date"),
    "uploaded_at": Text("Time sent"),
    "text": Text("Message"),
    "flag": Text("Flag"),
    **{f"event_{kind}": text for kind, text in MEMBERS[EventKind].items()},
}

# What a column of an imported table can hold.
COLUMNS = {
    "events": Text("Events, as exported"),
    "file": Text("Photo's file"),
    "cat": Text("Cat's name"),
    "colony": Text("Colony"),
    "visit": Text("Visit"),
    "taken_at": Text("Date of the photo"),
    "box": Text("Box"),
    "uploaded_at": Text("Date sent"),
    "flag": Text("Flag"),
    "note": Text("Note on the visit"),
    "asked": Text("Asked a curator"),
    "reply": Text("Curator's reply"),
    "conversation": Text("Conversation"),
    "home_colony": Text("Home colony"),
    "other_names": Text("Other names"),
    "cover": Text("Cover photo"),
    "cat_id": Text("Cat's number"),
    "trapped_on": Text("Date trapped"),
    "released_on": Text("Date released"),
    "adopted_on": Text("Date adopted"),
    "died_on": Text("Date of death"),
    "status_on": Text("Date of the status"),
    "species": Text("Species"),
    "as_notes": Text("Keep as notes"),
    "left_out": Text("Leave out"),
    **{name: FIELDS[name] for name in DETAILS},
}

# What an admin can do about an address that is not public.
REACH_ADVICE = {
    Reach.THIS_COMPUTER: Text(
        "Start Nabi with “nabi serve --share”, or give it a lasting address, and then make the link."
    ),
    Reach.WIFI: Text("For phones outdoors, start Nabi with “nabi serve --share”, or give it a lasting address."),
    Reach.NOTEBOOK_OWNER: Text("Tick SHARE in the notebook, and start the app again."),
    Reach.TEMPORARY: Text("For daily use, give Nabi a lasting address."),
}

# The options of a Recipe. One that is not here goes by its name.
RECIPE_OPTIONS = {
    "head": Text("Head", context="model"),
    "start": Text("Start from"),
    "loss": Text("Loss"),
    "miner": Text("Miner"),
    "margin": Text("Triplet margin"),
    "squared": Text("Squared distance"),
    "corrections": Text("Corrections as negatives"),
    "self_supervised": Text("Self-supervised pairs"),
    "arc_margin_radians": Text("ArcFace margin (rad)"),
    "arc_scale": Text("ArcFace scale"),
    "sub_centers": Text("Centres a cat"),
    "contrastive_margin": Text("Contrastive margin"),
    "center_weight": Text("Center weight"),
    "width": Text("Embedding width"),
    "shrinkage": Text("Whitening shrinkage"),
    "batch_size": Text("Batch size"),
    "steps": Text("Most steps"),
    "learning_rate": Text("Learning rate"),
    "weight_decay": Text("Weight decay"),
    "folds": Text("Folds"),
    "seed": Text("Seed"),
}

# The figures of a run's report.
REPORT_FIGURES = {
    "rank1": Text("Rank-1"),
    "rank5": Text("Rank-5"),
    "mean_average_precision": Text("mAP"),
    "closed_set_rank1": Text("Rank-1 on the cats it trained on"),
    "dark_rank1": Text("Rank-1, darkest third"),
    "bright_rank1": Text("Rank-1, brighter photos"),
    "right_match": Text("Known cats rightly matched"),
    "known_called_unknown": Text("Known cats called new"),
    "strangers_not_matched": Text("Strangers not matched"),
    "strangers_called_unknown": Text("Strangers called new"),
}
