"""How a head is fitted. The command and the Admin page both take their options from this class."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from reid_core.errors import NabiError
from reid_core.matching.head_kinds import HeadKind

WHITENING_OPTIONS = ("width", "shrinkage", "self_supervised")  # whitening alone ignores the others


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


class Recipe(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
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

    @classmethod
    def of(cls, **options: Any) -> "Recipe":
        try:
            return cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            raise NabiError(
                "The option {name} is wrong: {reason}.", name=fault["loc"][0], reason=fault["msg"]
            ) from None

    def but(self, **options: Any) -> "Recipe":
        return Recipe.of(**self.model_dump() | options)

    @property
    def name(self) -> str:
        """What sets this recipe apart. Recipes with one name are one recipe."""
        if self.head in (HeadKind.NONE, HeadKind.STARTER):
            return self.head.value
        changed = self.model_dump(mode="json", exclude_defaults=True, exclude={"head", "loss", "folds", "seed"})
        if self.head == HeadKind.WHITENING:
            method = self.head.value
            changed = {option: value for option, value in changed.items() if option in WHITENING_OPTIONS}
        else:
            method = self.loss.value
        return " ".join([method, *(f"{option}={value}" for option, value in changed.items())])


NO_HEAD = Recipe(head=HeadKind.NONE)
STARTER = Recipe(head=HeadKind.STARTER)
WHITENING = Recipe(head=HeadKind.WHITENING)
SWEEP = {"learning_rate": "0.0003, 0.001", "weight_decay": "0.01, 10", "margin": "0.1, 0.2, 0.4"}
MOST_IN_SWEEP = 100


def parse_grid(texts: Mapping[str, str]) -> dict[str, list[float]]:
    """Lists of values with commas between, checked as the options that they are."""
    values = {name: texts[name].replace(",", " ").split() for name in SWEEP}
    combinations = math.prod(len(words) for words in values.values())
    if combinations == 0 or combinations > MOST_IN_SWEEP:
        raise NabiError(
            "A sweep needs a value for each option, and tries at most {limit} recipes.", limit=MOST_IN_SWEEP
        )
    return {name: [_checked(name, word) for word in words] for name, words in values.items()}


def _checked(option: str, text: str) -> float:
    recipe = Recipe.of(**{option: text})
    return getattr(recipe, option)
