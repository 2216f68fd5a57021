"""How a head is fitted. The command and the Admin page both take their options from this class."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from reid_core.errors import NabiError
from reid_core.matching.head_kinds import HeadKind

WHITENING_OPTIONS = ("width", "shrinkage", "self_supervised")  # whitening alone ignores the others
SPLIT_OPTIONS = ("folds", "seed")  # a retrain deals its cats by these, whatever its head


class Start(StrEnum):
    WHITENING = "whitening"
    RANDOM = "random"
    LIVE = "live"


class Loss(StrEnum):
    TRIPLET = "triplet"
    SUBCENTER_ARCFACE = "subcenter-arcface"
    ARCFACE = "arcface"
    CONTRASTIVE = "contrastive"
    CENTER = "center"
    STAGED = "staged"


class Miner(StrEnum):
    SEMI_HARD = "semi-hard"
    HARD = "hard"
    BATCH_HARD = "batch-hard"
    ALL = "all"


# The options that only some losses have, and the losses that have each.
LOSS_OPTIONS = {
    "miner": (Loss.TRIPLET, Loss.STAGED),
    "margin": (Loss.TRIPLET, Loss.STAGED),
    "squared": (Loss.TRIPLET, Loss.STAGED),
    "arc_margin_radians": (Loss.ARCFACE, Loss.SUBCENTER_ARCFACE, Loss.STAGED),
    "arc_scale": (Loss.ARCFACE, Loss.SUBCENTER_ARCFACE, Loss.STAGED),
    "sub_centers": (Loss.SUBCENTER_ARCFACE, Loss.STAGED),
    "contrastive_margin": (Loss.CONTRASTIVE,),
    "center_weight": (Loss.CENTER,),
}


class Options(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    @classmethod
    def of(cls, **options: Any) -> Self:
        """Words will do for values."""
        try:
            return cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            raise NabiError(
                "The option {name} is wrong: {reason}.", name=fault["loc"][0], reason=fault["msg"]
            ) from None

    def but(self, **options: Any) -> Self:
        return self.of(**self.model_dump() | options)


class Recipe(Options, frozen=True):
    head: HeadKind = Field(
        default=HeadKind.PROJECTION, description="None, the one that Nabi ships, whitening, or a trained projection"
    )
    start: Start = Field(default=Start.WHITENING, description="What the projection starts from")
    loss: Loss = Field(default=Loss.TRIPLET, description="Staged is sub-center ArcFace, then triplet")
    miner: Miner = Field(default=Miner.SEMI_HARD, description="Which triplets of a batch count")
    margin: float = Field(default=0.2, gt=0, le=4, description="Triplet margin")
    squared: bool = Field(default=False, description="Triplets on squared distance")
    corrections: bool = Field(default=True, description="Push each corrected sighting away from the wrong cat")
    self_supervised: bool = Field(default=False, description="Add two augmented views of every photo, unnamed ones too")
    arc_margin_radians: float = Field(default=0.4, ge=0, le=1.5, description="ArcFace margin")
    arc_scale: float = Field(default=64, gt=0, le=512, description="ArcFace scale")
    sub_centers: int = Field(default=3, ge=1, le=16, description="Centres a cat, for sub-center ArcFace")
    contrastive_margin: float = Field(default=1.0, gt=0, le=4, description="On squared distance")
    center_weight: float = Field(default=0.1, ge=0, description="0 is the plain softmax baseline")
    width: int = Field(default=512, ge=2, le=2048, description="Length of the embedding")
    shrinkage: float = Field(default=0.5, gt=0, description="Whitening's floor, in mean eigenvalues")
    batch_size: int = Field(default=64, ge=4, le=256, description="Photos a step")
    steps: int = Field(default=150, ge=1, le=100_000, description="Most steps; held-out cats choose where to stop")
    learning_rate: float = Field(default=0.001, gt=0, le=1, description="AdamW learning rate")
    weight_decay: float = Field(default=0.01, ge=0, description="AdamW weight decay, toward the starting point")
    folds: int = Field(default=5, ge=2, le=20, description="Splits by cat; 10 holds out a tenth at a time")
    seed: int = Field(default=0, ge=0, lt=2**32, description="For splits, batches and starting weights")

    def uses(self, option: str) -> bool:
        """Whether the option can change the head that is fitted."""
        if option == "head":
            return True
        if self.head != HeadKind.PROJECTION:
            return self.head == HeadKind.WHITENING and option in WHITENING_OPTIONS
        if option == "shrinkage":
            return self.start != Start.RANDOM
        return self.loss in LOSS_OPTIONS.get(option, tuple(Loss))

    def without_ignored(self) -> "Recipe":
        return Recipe.of(**{name: value for name, value in self if self.uses(name) or name == "folds"})

    @property
    def name(self) -> str:
        """What sets this recipe apart. Recipes with one name differ at most in their seed and folds."""
        changed = self.model_dump(mode="json", exclude_defaults=True, exclude={"head", "loss", *SPLIT_OPTIONS})
        method = self.loss.value if self.head == HeadKind.PROJECTION else self.head.value
        return " ".join([method, *(f"{option}={value}" for option, value in changed.items() if self.uses(option))])

    @property
    def changed(self) -> list[str]:
        """The options that do not have their default."""
        return list(self.model_dump(exclude_defaults=True))


NO_HEAD = Recipe(head=HeadKind.NONE)
STARTER = Recipe(head=HeadKind.STARTER)
WHITENING = Recipe(head=HeadKind.WHITENING)


def refuse_ignored(options: Iterable[str], recipes: Collection[Recipe]) -> None:
    """An option that none of the recipes uses would seem to have been tried."""
    for option in options:
        if option not in SPLIT_OPTIONS and not any(recipe.uses(option) for recipe in recipes):
            methods = ", ".join(dict.fromkeys(recipe.name.split()[0] for recipe in recipes))
            raise NabiError("The option {name} has no effect on {methods}; leave it out.", name=option, methods=methods)
