"""What a tuning is to do, and which cats have which part in it. Nothing here needs torch."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from trainer.dataset import Dataset
from trainer.evaluation.folds import FEWEST_CATS, FEWEST_REVISITED, TooLittleData
from trainer.recipe import LOSS_OPTIONS, Loss, Options, Recipe

ALL_BLOCKS = "all"
RECIPE_OPTIONS = ("loss", *LOSS_OPTIONS, "batch_size", "learning_rate", "weight_decay", "seed")
USUAL_RECIPE = Recipe(loss=Loss.SUBCENTER_ARCFACE, learning_rate=0.00005)
MOST_EPOCHS = 1000
VALIDATION_SHARE = 0.15
FEWEST_VALIDATING = 2
UNSEEN_SHARE = 0.25
CATS_TO_SPARE_SOME = 14  # with fewer, every cat is needed to train and to stop


class Tuning(Options, frozen=True):
    blocks: int | Literal["all"] = Field(default=2, description="How many of the last blocks to train, or all")
    epochs: int = Field(default=10, ge=1, le=MOST_EPOCHS, description="Most passes over the photos")
    patience: int = Field(default=3, ge=1, description="Stop after this many epochs with no gain on held-out cats")
    recipe: Recipe = USUAL_RECIPE  # only its RECIPE_OPTIONS count

    @field_validator("blocks", mode="before")
    @classmethod
    def _as_typed(cls, blocks: object) -> object:
        return blocks.strip().lower() if isinstance(blocks, str) else blocks

    @property
    def method(self) -> str:
        blocks = "all blocks" if self.blocks == ALL_BLOCKS else f"the last {self.blocks} blocks"
        recipe = self.recipe
        name = recipe.but(learning_rate=Recipe().learning_rate).name
        return f"{blocks}, {name}, learning rate {recipe.learning_rate:g}, seed {recipe.seed}"


class Parts(NamedTuple):
    train: Dataset
    validation: Dataset  # other cats, which say when to stop

    @property
    def cats(self) -> set[int]:
        return {*self.train.cats.tolist(), *self.validation.cats.tolist()}


def deal_cats(data: Dataset, seed: int, *, spares: bool = True) -> Parts:
    """A quarter of the cats are in neither part. Figures and the judge can later be measured only on those."""
    chance = np.random.default_rng(seed)
    unseen = data.unseen()
    twice = chance.permutation(unseen.revisited())
    once = chance.permutation(np.setdiff1d(unseen.cats, twice))
    validating = max(FEWEST_VALIDATING, round(VALIDATION_SHARE * len(twice)))
    if len(twice) < validating or data.cat_count < 2 * validating:
        raise TooLittleData(
            "Tuning takes {cats} named cats, {revisited} of them new to the backbone and seen on two visits.",
            cats=2 * FEWEST_VALIDATING,
            revisited=FEWEST_VALIDATING,
        )
    spared: list[int] = []
    if spares and data.cat_count >= CATS_TO_SPARE_SOME and len(twice) >= validating + FEWEST_REVISITED:
        others = twice[validating:]
        spared = others[: max(FEWEST_REVISITED, round(UNSEEN_SHARE * len(twice)))].tolist()
        lacking = max(FEWEST_CATS, round(UNSEEN_SHARE * unseen.cat_count)) - len(spared)
        spared += [*once, *others[len(spared) :]][: max(0, lacking)]
    is_validating = np.isin(data.cats, twice[:validating])
    return Parts(data.take(~is_validating & ~np.isin(data.cats, spared)), data.take(is_validating))
