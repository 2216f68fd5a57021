"""What a run can be asked to do. Each kind of job has its own type, which holds only what that job needs."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from gallery.catalogue.people import People
from gallery.store.roles import OPERATOR, Permission, Person
from reid_core.networks.backbones import Backbone
from trainer.experiment import LIVE_BACKBONE, Experiment, OwnSplit, chosen_backbone
from trainer.recipe import WHITENING, Recipe, refuse_ignored
from trainer.tuning.plan import Tuning


class Kind(StrEnum):
    TRAIN = "train"
    CALIBRATE = "calibrate"
    EXPERIMENT = "experiment"
    PUT_LIVE = "put-live"
    ROLLBACK = "rollback"
    TUNE = "tune"


@dataclass(frozen=True, kw_only=True)
class _Job:
    person_id: int | None = None  # None for the command, and for the server's own runs

    def given_by(self, people: People) -> Person:
        return people.get(self.person_id) if self.person_id else OPERATOR

    def check(self, people: People) -> None:
        """Whatever can be refused before a run begins."""
        self.given_by(people).require(Permission.TRAIN)
        self._refuse_ignored()

    def _refuse_ignored(self) -> None:
        """Only a job that is given options has any."""


@dataclass(frozen=True, kw_only=True)
class _Fitting(_Job):
    """A job that ends with a head and a judge for the live model."""

    backbone: str | Backbone | None = None  # switch to this one
    repeat: int | None = None  # use that run's labels, and change nothing

    def backbone_beside(self, live: Backbone) -> Backbone:
        if isinstance(self.backbone, Backbone):
            return self.backbone
        return chosen_backbone(self.backbone or LIVE_BACKBONE, live)


@dataclass(frozen=True, kw_only=True)
class Retrain(_Fitting):
    kind: Literal[Kind.TRAIN] = Kind.TRAIN
    recipe: Recipe = field(default_factory=Recipe)
    force: bool = False  # go live without winning the comparison

    def _refuse_ignored(self) -> None:
        if not self.repeat:
            refuse_ignored(self.recipe.changed, [self.recipe])


@dataclass(frozen=True, kw_only=True)
class Calibrate(_Fitting):
    """Keep the live head, and adjust its judge."""

    kind: Literal[Kind.CALIBRATE] = Kind.CALIBRATE
    recipe: ClassVar[Recipe] = WHITENING  # for its folds and seed
    force: ClassVar[bool] = False


@dataclass(frozen=True, kw_only=True)
class PutLive(_Fitting):
    """An experiment's row, fitted on all of today's cats for the row's number of steps."""

    kind: Literal[Kind.PUT_LIVE] = Kind.PUT_LIVE
    recipe: Recipe
    run_id: int
    row: int
    steps: int | None
    split_seed: int
    force: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class RollBack(_Job):
    kind: Literal[Kind.ROLLBACK] = Kind.ROLLBACK
    model_id: int


@dataclass(frozen=True, kw_only=True)
class RunExperiment(_Job):
    kind: Literal[Kind.EXPERIMENT] = Kind.EXPERIMENT
    experiment: Experiment

    def _refuse_ignored(self) -> None:
        self.experiment.refuse_ignored()


@dataclass(frozen=True, kw_only=True)
class Tune(_Job):
    """Train a backbone, and write it to a folder. Given again, it goes on from that folder's checkpoint."""

    kind: Literal[Kind.TUNE] = Kind.TUNE
    folder: str
    tuning: Tuning = field(default_factory=Tuning)
    backbone: str = LIVE_BACKBONE  # to start from
    split: OwnSplit | None = None  # else the cats are dealt by the seed
    only_estimate: bool = False

    def _refuse_ignored(self) -> None:
        refuse_ignored(self.tuning.recipe.changed, [self.tuning.recipe])


Fitting = Retrain | Calibrate | PutLive
Job = Annotated[Fitting | RollBack | RunExperiment | Tune, Field(discriminator="kind")]
