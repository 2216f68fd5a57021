"""What an experiment is to try. `trainer.jobs.experiment_run` carries it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from reid_core.errors import NabiError
from reid_core.matching.head_kinds import HeadKind
from trainer.evaluation.results import StoredError
from trainer.recipe import WHITENING, Loss, Miner, Recipe

MOST_ROWS = 48
LIVE_BACKBONE = "live"  # in a list of backbones: the live model's, as it was pinned
MINED_LOSSES = (Loss.TRIPLET, Loss.STAGED)


@dataclass(frozen=True)
class OwnSplit:
    """A researcher's train, gallery and query photos, as `trainer.split_tables.read_split` stored them."""

    name: str  # of the table's file
    file: str  # the SHA-256 that names a file in runs/
    train: int  # sightings
    gallery: int
    query: int
    remarks: tuple[StoredError, ...] = ()  # on leaks, and on what cannot be measured


@dataclass(frozen=True)
class Experiment:
    """Every combination of the lists, on one split. An empty list keeps the recipe's value, or the live backbone."""

    recipe: Recipe = field(default_factory=Recipe)
    losses: tuple[Loss, ...] = ()
    heads: tuple[HeadKind, ...] = ()
    miners: tuple[Miner, ...] = ()
    backbones: tuple[str, ...] = ()
    seeds: tuple[int, ...] = ()  # they vary the fitting, and never the split
    split: OwnSplit | None = None  # else the recipe's number of folds, by cat
    split_seed: int = 0
    also: tuple[Recipe, ...] = ()  # whole recipes to try besides
    recommends: bool = False  # it compares backbones, and `trainer.recommending` says which to use

    def __post_init__(self) -> None:
        """Lists of plain words will do. Each value is checked as the option that it is, and counts once."""
        checked = {
            "losses": _checked("loss", self.losses),
            "heads": _checked("head", self.heads),
            "miners": _checked("miner", self.miners),
            "seeds": _checked("seed", self.seeds),
            "backbones": tuple(dict.fromkeys(filter(None, map(str.strip, _listed(self.backbones))))),
            "split_seed": Recipe.of(seed=self.split_seed).seed,
            "also": tuple(self.also),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.row_count > MOST_ROWS:
            raise _too_many_rows()

    @classmethod
    def of_backbones(cls, backbones: Sequence[str]) -> "Experiment":
        """The live backbone and these, each under a whitening that is fitted on this gallery."""
        if not any(name.strip() for name in backbones):
            raise NabiError("Choose at least one backbone to compare with the live one.")
        return cls(WHITENING, backbones=(LIVE_BACKBONE, *_listed(backbones)), recommends=True)

    @property
    def row_count(self) -> int:
        """At most: two names may turn out to be one backbone."""
        return len(self.recipes()) * max(1, len(self.backbones))

    def recipes(self) -> list[Recipe]:
        """What each backbone tries. Combinations that differ only in what they ignore are one."""
        base = self.recipe
        combinations = product(self.heads or [base.head], self.losses or [base.loss], self.miners or [base.miner])
        methods = [base.but(head=head, loss=loss, miner=miner) for head, loss, miner in combinations]
        distinct = dict.fromkeys(map(_without_ignored, [*methods, *self.also]))
        seeded = [method.but(seed=seed) for method in distinct for seed in self.seeds or [method.seed]]
        return list(dict.fromkeys(map(_without_ignored, seeded)))


def loss_of(recipe: Recipe) -> Loss | None:
    """None for a head that is not trained."""
    return recipe.loss if recipe.head == HeadKind.PROJECTION else None


def miner_of(recipe: Recipe) -> Miner | None:
    return recipe.miner if loss_of(recipe) in MINED_LOSSES else None


def seed_of(recipe: Recipe) -> int | None:
    """None for a head that is not fitted."""
    return None if recipe.head in (HeadKind.NONE, HeadKind.STARTER) else recipe.seed


def _without_ignored(recipe: Recipe) -> Recipe:
    used = {"loss": loss_of(recipe), "miner": miner_of(recipe), "seed": seed_of(recipe)}
    return recipe.but(**{name: Recipe.model_fields[name].default for name, value in used.items() if value is None})


def _listed(values: Iterable[Any]) -> Iterable[Any]:
    """One word is a list of one, and not of its letters."""
    return [values] if isinstance(values, str) else values


def _checked(option: str, values: Iterable[Any]) -> tuple[Any, ...]:
    distinct: dict[Any, None] = {}
    for value in _listed(values):
        distinct[getattr(Recipe.of(**{option: value}), option)] = None
        if len(distinct) > MOST_ROWS:
            raise _too_many_rows()
    return tuple(distinct)


def _too_many_rows() -> NabiError:
    return NabiError("An experiment has at most {limit} rows; choose fewer combinations.", limit=MOST_ROWS)
