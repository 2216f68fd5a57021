"""Which rows of a source are about one cat, judged from the source alone and whatever their order."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from gallery.catalogue.details import Details
from gallery.catalogue.spellings import is_placeholder, is_spoilt_number
from gallery.importing.past import Mark
from gallery.importing.rows import Row
from gallery.store.files import sha256
from gallery.store.names import loose_key, name_key, number_key
from gallery.tables.columns import header_key, is_own_header

KEY_DIGITS = 16
LASTING = ("sex", "microchip", "coat")
CHANGING = ("age", "neutered", "ear_tip", "status")  # they differ between photos, so only a roster's lines go by them
MOST_COATS_COMPARED = 20
SHORTEST_WHOLE_CHIP = 8
LONGEST_SERIAL = 4  # digits

Facts = dict[str, str]  # the keys of the details that are given, by name


def facts_of(details: Details, names: Iterable[str] = LASTING + CHANGING) -> Facts:
    given = {name: value for name in names if (value := getattr(details, name))}
    keys = {name: chip_key(value) if name == "microchip" else name_key(value) for name, value in given.items()}
    return {name: key for name, key in keys.items() if key}


def chip_key(microchip: str | None) -> str | None:
    """Two spellings of one number have one key. What is no number, as earlier releases stored, has none."""
    if microchip is None or is_placeholder(microchip) or is_spoilt_number(microchip):
        return None
    return number_key(microchip)


def disagree(ours: Facts, theirs: Facts, names: Iterable[str] = LASTING + CHANGING) -> bool:
    return any(_differ(name, {ours[name], theirs[name]}) for name in names if name in ours and name in theirs)


def _differ(name: str, values: Collection[str]) -> bool:
    """A coat is free text, so "orange" and "orange tabby" do not differ."""
    if name != "coat" or len(values) > MOST_COATS_COMPARED:
        return len(values) > 1
    words = [set(re.findall(r"\w+", coat)) - {"and", "with"} for coat in values]
    return not all(any(a in b or b in a for a in ours for b in theirs) for ours, theirs in combinations(words, 2))


@dataclass(eq=False, slots=True)
class RowGroup:
    rows: list[Row]
    name: str
    home: str | None  # under the name that its colony has today
    home_as_written: str | None
    facts: Facts
    is_alone: bool  # no other rows of the source have its name and home
    is_doubtful: bool  # its rows fit two cats of the source equally well
    key: str  # the same whenever the source is read in the same way

    @property
    def number(self) -> str:
        return self.rows[0].number

    @property
    def whole_chip(self) -> str | None:
        chip = self.facts.get("microchip", "")
        return chip if len(chip) >= SHORTEST_WHOLE_CHIP and len(set(chip)) > 1 and re.search(r"\d", chip) else None

    @property
    def is_in_a_roster(self) -> bool:
        return any(row.item.read is None for row in self.rows)

    def marks(self) -> list[Mark]:
        """By which a later import knows its cat, the most exact first.

        Photos alone leave none, since new ones in a folder of a cat's former name may well show another cat.
        """
        first, table, number = self.rows[0], self.rows[0].item.table, self.number
        if not (number or self.is_in_a_roster):
            return []
        signature = table.signature if table else ""
        who = _who(self.name, self.home_as_written, number)
        keys = [_hashed(who, sorted(self.facts.items()), self.is_doubtful)]
        if _is_distinctive(first):
            keys += [_hashed(number, loose_key(self.name)), _hashed(number, "in", signature)]
        else:
            keys += [_hashed(who, "" if number else signature)]
        return [Mark(key, *self.numbering()) for key in keys]

    def numbering(self) -> tuple[str | None, str | None]:
        """The header of a group's own number, and that number, as a mark has them."""
        table = self.rows[0].item.table
        if not (self.number and table) or is_nabis_number(self.rows[0]):
            return None, None
        return _hashed(header_key(table.headers["cat_id"])), _hashed(self.number)

    def excludes(self, other: "RowGroup") -> bool:
        """Whether the source itself says that the two are different cats."""
        if self.number and other.number and self.rows[0].item.table is other.rows[0].item.table:
            return True
        return disagree(self.facts, other.facts)


def group_rows(rows: Iterable[Row]) -> list[RowGroup]:
    alike: dict[Hashable, list[Row]] = defaultdict(list)
    for row in rows:
        if row.cat:
            alike[_alike_in(row)].append(row)
    groups = []
    for own in alike.values():
        telling = () if is_nabis_number(own[0]) else ("sex", "microchip") if own[0].number else LASTING + CHANGING
        parts = list(_split(own, telling)) if len(own) > 1 else [(own, False)]
        groups += [_group(part, is_alone=len(parts) == 1, is_doubtful=is_doubtful) for part, is_doubtful in parts]
    return groups


def is_nabis_number(row: Row) -> bool:
    """Nabi's own `cat_id` means something only within its file."""
    return bool(row.number) and (row.item.table is None or is_own_header(row.item.table.headers["cat_id"]))


def _is_distinctive(row: Row) -> bool:
    """Any list has a 1, a 2 and a 3, so such a number counts only together with the name."""
    is_serial = row.number.isdecimal() and len(row.number) <= LONGEST_SERIAL
    return bool(row.number) and not is_serial and not is_nabis_number(row)


def _alike_in(row: Row) -> Hashable:
    if row.number:
        return row.item.table, row.number, "" if _is_distinctive(row) else loose_key(row.cat)
    return loose_key(row.cat), None if row.home is None else name_key(row.home)


def _row_facts(row: Row) -> Facts:
    return facts_of(row.details, LASTING if row.item.read else LASTING + CHANGING)


def _split(rows: list[Row], names: Sequence[str], is_doubtful: bool = False) -> Iterator[tuple[list[Row], bool]]:
    """A row that gives no sex joins the female, unless there is a male too. Then it joins neither."""
    facts = [_row_facts(row) for row in rows] if names else []
    for place, name in enumerate(names):
        by_value: dict[str | None, list[Row]] = defaultdict(list)
        for row, own in zip(rows, facts, strict=True):
            by_value[own.get(name)].append(row)
        values = [value for value in by_value if value]
        if _differ(name, values):
            for value, part in by_value.items():
                yield from _split(part, names[place:], is_doubtful or not value)
            return
        if name == "microchip" and None not in by_value:  # one microchip is one cat, however its rows differ
            break
    yield rows, is_doubtful


def _group(rows: list[Row], *, is_alone: bool, is_doubtful: bool) -> RowGroup:
    first, table = rows[0], rows[0].item.table
    name, home = (first.cat, first.home) if len(rows) == 1 else (_usual_name(rows), _usual_home(rows))
    facts: Facts = {}
    for own in map(_row_facts, rows):
        facts |= {detail: min(value, facts.get(detail, value)) for detail, value in own.items()}
    numbered_in = table.name if table and first.number else ""
    key = _hashed(_who(name, home, first.number), sorted(facts.items()), is_doubtful, numbered_in)
    return RowGroup(rows, name, home, home, facts, is_alone, is_doubtful, key)


def _who(name: str, home: str | None, number: str) -> Hashable:
    return loose_key(name), home and name_key(home), number


def _usual_name(rows: Sequence[Row]) -> str:
    """A name goes before a number, a table's spelling before a folder's, and then the most frequent."""
    counts = Counter(row.cat for row in rows)
    return min(
        rows, key=lambda row: (name_key(row.cat) == row.number, not row.item.table, -counts[row.cat], row.cat)
    ).cat


def _usual_home(rows: Sequence[Row]) -> str | None:
    """The one that a row states as the home, or else where the cat was seen most, and last."""
    counts = Counter(row.home for row in rows)
    placed = [row for row in rows if row.home is not None] or rows
    return max(
        placed, key=lambda row: ("home_colony" in row.item.cells, counts[row.home], row.as_of, row.home or "")
    ).home


def _hashed(*parts: object) -> str:
    return sha256(ascii(parts).encode())[:KEY_DIGITS]
