"""Which cat is this row? A name is not an identity, and doubt makes a cat of its own: a merge mends that easily.

In order, rows are about: the cat that has their photo; the cat that an earlier import gave their description or
number to; the cat with their microchip; the cat that a person says; and the one cat of their name that fits them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from gallery.catalogue.care.account import Account, details_of
from gallery.catalogue.care.reading import accounts_of
from gallery.catalogue.details import STORED_DETAILS, Details, YesNo, stored_detail
from gallery.importing.past import Past
from gallery.importing.row_groups import Facts, RowGroup, disagree, facts_of, is_nabis_number
from gallery.importing.rows import Row
from gallery.store.clock import Clock
from gallery.store.names import loose_key, name_key

# An answer about a group of rows is one of these. The last two are followed by a cat's id, or by a group's key.
ANOTHER_CAT = "new"
SAME_AS_CAT = "cat:"
SAME_AS_ROWS = "rows:"
MOST_COMPARED = 50  # among more namesakes than this, a row's cat is in doubt whatever it says
MOST_OFFERED = 6
NOTHING_KNOWN = Details()
SURELY_DIFFERENT = ("sex", "microchip")

CATS = """SELECT c.*, o.name AS colony, (SELECT count(*) FROM sightings WHERE cat_id = c.id) AS sightings,
    (SELECT min(id) FROM sightings WHERE cat_id = c.id) AS cover FROM cats c LEFT JOIN colonies o ON o.id = colony_id"""
PLACES = """SELECT cat_id, key FROM sightings JOIN colonies o ON o.id = colony_id WHERE cat_id NOT NULL
    UNION SELECT cat_id, key FROM events JOIN colonies o ON o.id = left_colony_id"""


@dataclass(eq=False, slots=True)
class Candidate:
    """A cat that a row can mean: one of the gallery, one that was deleted, or one that the import would make."""

    name: str
    home: str  # empty for none
    facts: Facts
    id: int | None = None
    details: Details = NOTHING_KNOWN
    account: Account | None = None
    names: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # the keys of the other colonies in which it was seen or lived
    numbers: dict[str | None, set[str | None]] = field(default_factory=dict)  # that imports gave it, by numbering
    sightings: int = 0
    cover: int | None = None
    deleted_by: int | None = None  # the change that deleted it
    founder: RowGroup | None = None  # of a cat that the import would make
    is_doubtful: bool = False  # it would be made only because its rows could mean several cats


class Candidates:
    """Those of the gallery, by each way in which a row can find one."""

    def __init__(self, past: Past, clock: Clock) -> None:
        record = past.record
        rows = record.all(CATS)
        accounts = accounts_of(record, clock, [row["id"] for row in rows])
        self.by_id: dict[int, Candidate] = {}
        self.by_name: dict[str, list[Candidate]] = defaultdict(list)
        self.by_home: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
        self.by_chip: dict[str | None, list[Candidate]] = defaultdict(list)
        self.by_mark: dict[str, list[Candidate]] = defaultdict(list)
        for row in rows:
            account = accounts[row["id"]]
            details = details_of(dict(row), account.now)
            cat = Candidate(row["name"], row["colony"] or "", facts_of(details), row["id"], details, account)
            cat.sightings, cat.cover = row["sightings"], row["cover"]
            self.by_id[row["id"]] = cat
        for cat_id, name in record.all("SELECT cat_id, name FROM names"):
            self.by_id[cat_id].names.append(name)
        for cat_id, colony_key in record.all(PLACES):
            self.by_id[cat_id].places.append(colony_key)
        self._add_removed(past)
        for cat in self.by_id.values():
            self.add(cat)
        self.by_id |= {former: self.by_id[cat_id] for former, cat_id in past.survivors.items()}
        for mark, cat_id in past.marks():
            if marked := self.by_id.get(cat_id):
                self.by_mark[mark.key].append(marked)
                marked.numbers.setdefault(mark.numbering, set()).add(mark.number)

    def add(self, cat: Candidate) -> None:
        self.by_chip[cat.facts.get("microchip")].append(cat)
        for key in dict.fromkeys(map(loose_key, [cat.name, *cat.names])):
            self.by_name[key].append(cat)
            self.by_home[key, name_key(cat.home)].append(cat)

    def _add_removed(self, past: Past) -> None:
        colonies = dict(map(tuple, past.record.all("SELECT id, name FROM colonies")))
        for removal in past.removed_cats():
            columns = removal.columns
            home = colonies.get(columns.get("colony_id"), "")
            if survivor := past.survivors.get(removal.row_id):
                self.by_id[survivor].places += [name_key(home)] if home else []
            elif removal.row_id not in self.by_id:
                details = Details(**{name: stored_detail(name, columns.get(name)) for name in STORED_DETAILS})
                cat = Candidate(columns["name"], home, facts_of(details), removal.row_id, deleted_by=removal.change_id)
                self.by_id[removal.row_id] = cat


@dataclass(frozen=True, slots=True)
class Namesake:
    """A group of rows that only its name ties to a cat, and what else it could be."""

    group: RowGroup
    answer: str
    options: dict[str, Candidate]  # by the answer that means each. A cat of its own is always possible too
    in_doubt: bool  # left to itself, the import would leave several cats with this name


@dataclass(frozen=True)
class Identities:
    cats: dict[RowGroup, Candidate]
    namesakes: list[Namesake]

    @property
    def answers(self) -> dict[str, str]:
        """With these, a later plan has the same cats, even if half of this one has been applied."""
        return {group.key: _answer_for(group, cat) for group, cat in self.cats.items()}


def identify(
    groups: Sequence[RowGroup], known: Candidates, anchors: Mapping[Row, Candidate], answers: Mapping[str, str]
) -> Identities:
    """`anchors` has the rows whose photo is, or was, in the gallery under a cat of the row's name."""
    groups = sorted(groups, key=lambda group: (_vagueness(group), group.key))
    guesses = Guesses(known, groups)
    for find in (lambda group: _anchor_of(group, anchors), guesses.described_before, guesses.numbered_or_chipped):
        for group in guesses.open():
            guesses.settle(group, find(group))
    sure = {group.key for group in guesses.cats}
    for group in guesses.open():
        guesses.settle(group, guesses.as_recorded(group))
    for _, equally_vague in groupby(guesses.open(), key=_vagueness):
        guesses.settle_together(list(equally_vague))
    guessed = {group: guesses.cats[group] for group in groups}
    settled = _obeying({key: answer for key, answer in answers.items() if key not in sure}, guessed, known)
    return Identities(settled, _namesakes(guessed, settled, known, sure))


def _vagueness(group: RowGroup) -> tuple[bool, bool, bool]:
    """Groups that say more are settled first, so that a vaguer one can join them."""
    return not group.number, group.home is None, group.is_doubtful


def _anchor_of(group: RowGroup, anchors: Mapping[Row, Candidate]) -> Candidate | None:
    return _only(anchors[row] for row in group.rows if row in anchors)


def _only(cats: Iterable[Candidate]) -> Candidate | None:
    """A deleted one counts only where no other does."""
    found = set(cats)
    found = {cat for cat in found if not cat.deleted_by} or found
    return found.pop() if len(found) == 1 else None


def _founded_by(group: RowGroup, *, is_doubtful: bool = False) -> Candidate:
    return Candidate(group.name, group.home or "", group.facts, founder=group, is_doubtful=is_doubtful)


class Guesses:
    """The cat of each group, as far as it is settled."""

    def __init__(self, known: Candidates, groups: Sequence[RowGroup]) -> None:
        self.known = known
        self.groups = groups
        self.cats: dict[RowGroup, Candidate] = {}
        self.claims: dict[Candidate, list[RowGroup]] = defaultdict(list)
        self.names_by_chip: dict[str | None, set[str]] = defaultdict(set)
        for group in groups:
            self.names_by_chip[group.whole_chip].add(loose_key(group.name))

    def open(self) -> list[RowGroup]:
        return [group for group in self.groups if group not in self.cats]

    def settle(self, group: RowGroup, cat: Candidate | None) -> None:
        if cat:
            self.cats[group] = cat
            self.claims[cat].append(group)

    def described_before(self, group: RowGroup) -> Candidate | None:
        """A deleted cat's row may since have come to mean a new cat of its name."""
        cat = _only(next(iter(self._marked(group)), ()))
        return None if cat and cat.deleted_by and not group.number and self._fitting(group, deleted=False) else cat

    def numbered_or_chipped(self, group: RowGroup) -> Candidate | None:
        """A microchip that the source has under two names was copied by mistake, and says nothing."""
        known, chip = self.known, group.whole_chip
        found = [known.by_chip.get(chip, []) if chip and len(self.names_by_chip[chip]) == 1 else []]
        found += self._marked(group)[1:] if group.is_alone else []
        if is_nabis_number(group.rows[0]):
            found.append([cat for cat in self._at_home(group)[:MOST_COMPARED] if str(cat.id) == group.number])
        for cats in filter(None, found):
            cat = _only(cats) if len(cats) <= MOST_COMPARED else None
            if cat and not cat.deleted_by and not self._is_ruled_out(group, cat):
                return cat
        return None

    def as_recorded(self, group: RowGroup) -> Candidate | None:
        """Among namesakes of one home, a roster's row is about one that has all its details already."""
        if not (self._at_home(group) and group.is_in_a_roster):
            return None
        has_photos = any(row.item.read for row in group.rows)
        for cat in self._at_home(group)[:MOST_COMPARED]:
            has_all = group.facts.items() <= cat.facts.items()
            is_same = has_all and all(cat.facts.get(name) == group.facts.get(name) for name in SURELY_DIFFERENT)
            is_free = not (self.claims.get(cat) or cat.deleted_by or (has_photos and cat.sightings))
            if is_same and is_free and self._may_be(group, cat):
                return cat
        return None

    def settle_together(self, groups: list[RowGroup]) -> None:
        """All choose at once, so that the order of the rows decides nothing."""
        options = {group: self._options(group) for group in groups}
        suitors = defaultdict(list)
        for group, cats in options.items():
            if len(cats) == 1:
                suitors[cats[0]].append(group)
        for group, cats in options.items():
            if len(cats) == 1 and not group.is_doubtful and not _is_contested(group, cats[0], suitors[cats[0]]):
                self.settle(group, cats[0])
            else:
                self.settle(group, _founded_by(group, is_doubtful=bool(cats) or group.is_doubtful))
                self.known.add(self.cats[group])

    def _marked(self, group: RowGroup) -> list[list[Candidate]]:
        by_mark = self.known.by_mark
        return [by_mark.get(mark.key, []) for mark in group.marks()] if by_mark else []

    def _at_home(self, group: RowGroup) -> list[Candidate]:
        return self.known.by_home.get((loose_key(group.name), name_key(group.home or "")), [])

    def _options(self, group: RowGroup) -> list[Candidate]:
        """New photos under a deleted cat's name may show another cat. A row with no photo means the deleted one."""
        if loose_key(group.name) not in self.known.by_name:
            return []
        cats = self._fitting(group, deleted=False)
        return self._fitting(group, deleted=True)[:1] if not cats and group.is_in_a_roster else cats

    def _fitting(self, group: RowGroup, *, deleted: bool) -> list[Candidate]:
        def possible(cats: list[Candidate]) -> list[Candidate]:
            cats = [cat for cat in cats[: MOST_COMPARED + 1] if bool(cat.deleted_by) == deleted]
            return cats if len(cats) > MOST_COMPARED else [cat for cat in cats if self._may_be(group, cat)]

        named = self.known.by_name.get(loose_key(group.name), [])
        if group.home is None:
            cats = possible(named)
        elif not (cats := possible(self._at_home(group))):
            home = name_key(group.home)
            few = [cat for cat in named[:MOST_COMPARED] if bool(cat.deleted_by) == deleted]
            cats = possible([cat for cat in few if home in cat.places or (len(few) == 1 and _is_unplaced(cat))])
        chip = group.facts.get("microchip")
        return [cat for cat in cats if chip and cat.facts.get("microchip") == chip] or cats

    def _may_be(self, group: RowGroup, cat: Candidate) -> bool:
        """Two people describe one coat differently. That is reason enough only not to call the cat neutered."""
        numbering, number = group.numbering() if cat.numbers else (None, None)
        if number and number not in cat.numbers.get(numbering, [number]):
            return False
        neuters_it = cat.details.neutered != YesNo.YES and any(row.details.neutered == YesNo.YES for row in group.rows)
        if neuters_it and disagree(group.facts, cat.facts, ["coat"]):
            return False
        return not self._is_ruled_out(group, cat)

    def _is_ruled_out(self, group: RowGroup, cat: Candidate) -> bool:
        return disagree(group.facts, cat.facts, SURELY_DIFFERENT) or _is_contested(group, cat, self.claims.get(cat, []))


def _is_unplaced(cat: Candidate) -> bool:
    return not cat.home and not cat.places


def _is_contested(group: RowGroup, cat: Candidate, others: list[RowGroup]) -> bool:
    """Whether the cat is wanted by a group that cannot be the same cat as this one."""
    for other in others:
        homes = {name_key(home) for home in (group.home, other.home) if home is not None}
        if other is not group and (group.excludes(other) or (_is_unplaced(cat) and len(homes) > 1)):
            return True
    return False


def _answer_for(group: RowGroup, cat: Candidate) -> str:
    if cat.founder is None:
        return f"{SAME_AS_CAT}{cat.id}"
    return ANOTHER_CAT if cat.founder is group else f"{SAME_AS_ROWS}{cat.founder.key}"


def _obeying(
    answers: Mapping[str, str], guessed: Mapping[RowGroup, Candidate], known: Candidates
) -> dict[RowGroup, Candidate]:
    """An answer that names rows or a cat that are not there counts as "another cat"."""
    groups = {group.key: group for group in guessed}
    said = {group.key: answers.get(group.key) or _answer_for(group, cat) for group, cat in guessed.items()}
    made: dict[RowGroup, Candidate] = {}
    cats = {}
    for group in guessed:
        leader = groups[_leader(group.key, said)]
        answer, cat_id = said[leader.key], said[leader.key].removeprefix(SAME_AS_CAT)
        if answer == _answer_for(leader, guessed[leader]) and not answer.startswith(SAME_AS_ROWS):
            cats[group] = guessed[leader]
            cats[group].is_doubtful &= leader.key not in answers
        elif cat_id.isdecimal() and int(cat_id) in known.by_id:
            cats[group] = known.by_id[int(cat_id)]
        else:
            cats[group] = made.setdefault(leader, _founded_by(leader))
    return cats


def _leader(key: str, answers: Mapping[str, str]) -> str:
    """Follows "the same as those rows" to its end. Groups that point at each other are one cat."""
    path = [key]
    while (other := answers[path[-1]].removeprefix(SAME_AS_ROWS)) in answers:
        if other in path:
            return min(path[path.index(other) :])
        path.append(other)
    return path[-1]


def _namesakes(
    guessed: Mapping[RowGroup, Candidate], settled: Mapping[RowGroup, Candidate], known: Candidates, sure: set[str]
) -> list[Namesake]:
    """Nobody is asked where a photo, a microchip or numbers have settled it."""
    by_name = defaultdict(list)
    for group, cat in settled.items():
        if not cat.deleted_by:
            by_name[loose_key(group.name)].append(group)
    namesakes = []
    for key, groups in sorted(by_name.items()):
        cats = [cat for cat in known.by_name.get(key, []) if cat.id and not cat.deleted_by]
        if len(groups) == 1 and not cats and settled[groups[0]].founder is groups[0]:
            continue
        in_doubt = len({*cats, *(guessed[group] for group in groups)}) > 1
        founded = [settled[group] for group in groups if settled[group].founder is group]
        for group in groups:
            others = [settled[group], *cats[:MOST_OFFERED], *founded[: MOST_OFFERED + 1]]
            options = {_answer_for(group, cat): cat for cat in others if not _is_numbered_apart(group, cat)}
            options.pop(ANOTHER_CAT, None)
            if options and group.key not in sure:
                namesakes.append(Namesake(group, _answer_for(group, settled[group]), options, in_doubt))
    return namesakes


def _is_numbered_apart(group: RowGroup, cat: Candidate) -> bool:
    other = cat.founder
    return other is not None and other is not group and bool(group.number and other.number) and group.excludes(other)
