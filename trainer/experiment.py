"""What an experiment is to try. `trainer.jobs.experiment_run` carries it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from reid_core.errors import NabiError
from reid_core.networks.backbones import DEFAULT, JOIN, REGISTRY, Backbone, is_superseded, joined
from reid_core.networks.lookup import find_backbone, parts_of_join
from trainer.evaluation.results import StoredError
from trainer.recipe import WHITENING, Recipe, refuse_ignored

MOST_ROWS = 100
LIVE_BACKBONE = "live"  # wherever a backbone is named: the live model's, as it was pinned
IDENTITY_NETWORKS = ("avito", "megadescriptor-t", "miewid")
SHORT_LISTS = {"losses": "loss", "heads": "head", "miners": "miner", "seeds": "seed"}


@dataclass(frozen=True)
class OwnSplit:
    """A researcher's photos, each in one part, as `trainer.evaluation.own_splits` stored them."""

    name: str  # of the table's file
    file: str  # the SHA-256 that names a file in runs/
    train: int  # sightings
    gallery: int
    query: int
    remarks: tuple[StoredError, ...] = ()  # on leaks, and on what cannot be measured
    validation: int = 0
    by_photo: bool = False  # every photo counts as a visit of its own


@dataclass(frozen=True)
class Experiment:
    """Every combination of the lists, on one split. An empty list keeps the recipe's value, or the live backbone."""

    recipe: Recipe = field(default_factory=Recipe)
    losses: Sequence[str] = ()  # these four are short for entries of `lists`, and are moved there
    heads: Sequence[str] = ()
    miners: Sequence[str] = ()
    backbones: Sequence[str] = ()
    seeds: Sequence[int] = ()  # they vary the fitting, and never the split
    split: OwnSplit | None = None  # else the recipe's number of folds, by cat
    split_seed: int = 0
    also: tuple[Recipe, ...] = ()  # whole recipes to try besides
    recommends: bool = False  # it compares backbones, and `trainer.recommending` says which to use
    lists: dict[str, Any] = field(default_factory=dict)  # the values to try, by the name of a recipe's option
    all_queries: bool = False  # else folds ask about a sample of the photos

    def __post_init__(self) -> None:
        """Lists of plain words will do. Each value is checked as the option that it is, and counts once."""
        given = self.lists | {option: values for name, option in SHORT_LISTS.items() if (values := getattr(self, name))}
        checked = {
            **dict.fromkeys(SHORT_LISTS, ()),
            "lists": {option: _checked(option, values) for option, values in given.items() if values},
            "backbones": tuple(dict.fromkeys(filter(None, map(str.strip, _listed(self.backbones))))),
            "split_seed": Recipe.of(seed=self.split_seed).seed,
            "also": tuple(self.also),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if len(self.lists.get("folds", ())) > 1:
            raise NabiError("All rows share one split, so give one number of folds.")
        _within_limit(self.row_count)

    @classmethod
    def of_backbones(cls, backbones: Sequence[str]) -> "Experiment":
        """The live backbone and these, each under a whitening that is fitted on this gallery."""
        if not any(name.strip() for name in backbones):
            raise NabiError("Choose at least one backbone to compare with the live one.")
        return cls(WHITENING, backbones=(LIVE_BACKBONE, *_listed(backbones)), recommends=True)

    @classmethod
    def for_a_better_model(cls, live: Backbone) -> "Experiment":
        """Each candidate by itself, and joined with the live backbone."""
        names = [one.name for one in candidates_beside(live)]
        return cls.of_backbones([choice for name in names for choice in (name, f"{LIVE_BACKBONE}{JOIN}{name}")])

    @property
    def row_count(self) -> int:
        """At most: two names may turn out to be one backbone."""
        return len(self.recipes()) * max(1, len(self.backbones))

    def recipes(self) -> list[Recipe]:
        """What each backbone tries. Combinations that differ only in what they ignore are one."""
        recipes = [self.recipe]
        for option in Recipe.model_fields:  # the options that decide what is ignored come first, and the seed last
            if option == "seed":
                recipes += self.also
            if values := self.lists.get(option):
                varied = (
                    one.but(**{option: value}) if one.uses(option) or option == "folds" else one
                    for one in recipes
                    for value in values
                )
                recipes = list(dict.fromkeys(varied))
                _within_limit(len(recipes))
        return list(dict.fromkeys(recipe.without_ignored() for recipe in recipes))

    def refuse_ignored(self) -> None:
        varied = [option for option, values in self.lists.items() if values != (getattr(self.recipe, option),)]
        refuse_ignored([*self.recipe.changed, *varied], self.recipes())


def candidates_beside(live: Backbone) -> list[Backbone]:
    """The networks that are worth a try in any gallery."""
    in_use = {part.name for part in live.networks}
    return [REGISTRY[name] for name in (DEFAULT, *IDENTITY_NETWORKS) if name not in in_use]


def chosen_backbone(choice: str, live: Backbone) -> Backbone:
    """As `find_backbone`, but the live one keeps the weights that it was pinned to."""
    if choice == LIVE_BACKBONE or (choice == live.name and not is_superseded(live)):
        return live
    if parts := parts_of_join(choice):
        return joined(chosen_backbone(part, live) for part in parts)
    return find_backbone(choice)


def _listed(values: Iterable[Any]) -> Iterable[Any]:
    """One word is a list of one, and not of its letters."""
    return [values] if isinstance(values, str) else values


def _checked(option: str, values: Iterable[Any]) -> tuple[Any, ...]:
    distinct: dict[Any, None] = {}
    for value in _listed(values):
        distinct[getattr(Recipe.of(**{option: value}), option)] = None
        _within_limit(len(distinct))
    return tuple(distinct)


def _within_limit(rows: int) -> None:
    if rows > MOST_ROWS:
        raise NabiError("An experiment has at most {limit} rows; choose fewer combinations.", limit=MOST_ROWS)
