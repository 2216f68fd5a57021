"""Which rows of a source are about one cat, judged from the source alone and whatever their order."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from gallery.catalogue.details import Details
from gallery.catalogue.spellings import is_placeholder, is_spoilt_number
from gallery.store.files import sha256
from gallery.store.names import name_key
from gallery.transfer.rows import TELLING_DETAILS, Row

KEY_DIGITS = 16


def chip_key(microchip: str | None) -> str | None:
    """Two spellings of one number have one key. What is no number, as earlier releases stored, has none."""
    if microchip is None or is_placeholder(microchip) or is_spoilt_number(microchip):
        return None
    return re.sub(r"[.,]00?$|[\s.,\-]", "", name_key(microchip))  # a spreadsheet adds ".0" and separators


@dataclass(frozen=True)
class Traits:
    """What tells two namesakes of one colony apart."""

    sex: str | None = None
    chip: str | None = None

    @classmethod
    def of(cls, details: Details) -> "Traits":
        return cls(details.sex, chip_key(details.microchip))

    def agree_with(self, other: "Traits") -> bool:
        pairs = ((self.sex, other.sex), (self.chip, other.chip))
        return all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)

    def filled_from(self, other: "Traits") -> "Traits":
        return Traits(self.sex or other.sex, self.chip or other.chip)


@dataclass(frozen=True)
class Description:
    """What rows say of their cat. Most details can change between two photos, so only a roster's line goes by them."""

    traits: Traits
    telling: frozenset[tuple[str, str]]  # each of TELLING_DETAILS that is given, and its value

    @classmethod
    def of(cls, row: Row) -> "Description":
        return cls(Traits.of(row.details), frozenset() if row.item.read else telling_details(row.details))

    def agree_with(self, other: "Description") -> bool:
        return self.traits.agree_with(other.traits) and not contradict(self.telling, other.telling)


def telling_details(details: Details) -> frozenset[tuple[str, str]]:
    return frozenset((name, name_key(value)) for name in TELLING_DETAILS if (value := getattr(details, name)))


def contradict(ours: frozenset[tuple[str, str]], theirs: frozenset[tuple[str, str]]) -> bool:
    values = dict(theirs)
    return any(values.get(name, value) != value for name, value in ours)


@dataclass(eq=False)
class RowGroup:
    rows: list[Row]
    doubtful: bool = False  # its rows fit two cats of the source equally well

    @property
    def name(self) -> str:
        return self.rows[0].cat

    @property
    def cat_key(self) -> str:
        return self.rows[0].cat_key

    @cached_property
    def key(self) -> str:
        """The same whenever the source is read in the same way."""
        facts = (_group_key(self.rows[0]), self.traits, sorted(self.telling), self.doubtful)
        return sha256(ascii(facts).encode())[:KEY_DIGITS]

    @cached_property
    def home(self) -> str | None:
        return next((row.home for row in self.rows if row.home is not None), None)

    @cached_property
    def traits(self) -> Traits:
        traits = Traits()
        for row in self.rows:
            traits = traits.filled_from(Traits.of(row.details))
        return traits

    @cached_property
    def telling(self) -> frozenset[tuple[str, str]]:
        return frozenset(pair for row in self.rows for pair in Description.of(row).telling)

    def excludes(self, other: "RowGroup") -> bool:
        """Whether the source itself says that the two are different cats."""
        numbered_together = self.cat_key and other.cat_key and self.rows[0].item.table == other.rows[0].item.table
        if numbered_together:
            return self.cat_key != other.cat_key
        return not self.traits.agree_with(other.traits) or contradict(self.telling, other.telling)


def group_rows(rows: Iterable[Row]) -> list[RowGroup]:
    alike: dict[Hashable, list[Row]] = defaultdict(list)
    for row in rows:
        if row.cat:
            alike[_group_key(row)].append(row)
    groups = []
    for own_rows in alike.values():
        groups += [RowGroup(own_rows)] if own_rows[0].cat_key else _split_by_traits(own_rows)
    return groups


def _group_key(row: Row) -> Hashable:
    if row.cat_key:
        return name_key(row.cat), row.item.table, row.cat_key
    return name_key(row.cat), None if row.home is None else name_key(row.home)


def _split_by_traits(rows: list[Row]) -> list[RowGroup]:
    """A row that gives no sex joins the female, unless there is a male too. Then it joins neither."""
    kinds = {Description.of(row) for row in rows}
    agreeing = {kind: frozenset(filter(kind.agree_with, kinds)) for kind in kinds}
    doubtful = {kind for kind in kinds if not all(a.agree_with(b) for a, b in combinations(agreeing[kind], 2))}
    groups: dict[Hashable, RowGroup] = {}
    for row in rows:
        kind = Description.of(row)
        key = kind if kind in doubtful else agreeing[kind]
        groups.setdefault(key, RowGroup([], kind in doubtful)).rows.append(row)
    return list(groups.values())
