"""Rows whose name another cat has too, and a person's word on which cat they are."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gallery.store.names import name_key
from gallery.transfer.planned_cats import KnownCats, PlannedCat
from gallery.transfer.row_groups import RowGroup

# An answer about a group of rows is one of these. The last two are followed by a cat's id, or by a group's key.
ANOTHER_CAT = "new"
SAME_AS_CAT = "cat:"
SAME_AS_ROWS = "rows:"


@dataclass(frozen=True)
class Namesake:
    """A group of rows, and what else it could be."""

    group: RowGroup
    answer: str
    cats: list[PlannedCat]  # of the gallery
    others: list[RowGroup]  # of the source, which would make a cat
    in_doubt: bool  # left to itself, the import would leave several cats with this name


def answer_for(group: RowGroup, cat: PlannedCat) -> str:
    if cat.id:
        return f"{SAME_AS_CAT}{cat.id}"
    return ANOTHER_CAT if cat.founder == group.key else f"{SAME_AS_ROWS}{cat.founder}"


def obeying(
    answers: Mapping[str, str], guessed: Mapping[RowGroup, PlannedCat], known: KnownCats
) -> dict[RowGroup, PlannedCat]:
    """`answers` are by the groups' keys. One that names rows or a cat that are not there counts as "another cat"."""
    groups = {group.key: group for group in guessed}
    cats = dict(guessed)
    made: dict[str, PlannedCat] = {}
    settled = {group.key: answers.get(group.key) or answer_for(group, cat) for group, cat in guessed.items()}
    for group in guessed:
        leader = groups[_leader(group.key, settled)]
        if leader.key not in answers and settled[leader.key] == answer_for(leader, guessed[leader]):
            cats[group] = guessed[leader]
        else:
            new = made.setdefault(leader.key, PlannedCat.founded_by(leader))
            cats[group] = _named_in(settled[leader.key], known) or new
    return cats


def _leader(key: str, answers: Mapping[str, str]) -> str:
    """Follows "the same as those rows" to its end. Groups that point at each other are one cat."""
    path = [key]
    while (other := answers[path[-1]].removeprefix(SAME_AS_ROWS)) in answers:
        if other in path:
            return min(path[path.index(other) :])
        path.append(other)
    return path[-1]


def _named_in(answer: str, known: KnownCats) -> PlannedCat | None:
    cat_id = answer.removeprefix(SAME_AS_CAT)
    if not cat_id.isdecimal():
        return None
    survivors = {former.id: now for pairs in known.merged_away.values() for former, now in pairs}
    return known.by_id.get(int(cat_id)) or survivors.get(int(cat_id))


def namesakes_among(
    guessed: Mapping[RowGroup, PlannedCat],
    settled: Mapping[RowGroup, PlannedCat],
    known: KnownCats,
    anchored: Collection[str],
) -> list[Namesake]:
    """Nobody is asked about a group that has a photo in the gallery, since that photo says which cat it is."""
    by_name = defaultdict(list)
    for group, cat in settled.items():
        if not cat.deleted_by:
            by_name[name_key(group.name)].append(group)
    namesakes = []
    for key, groups in sorted(by_name.items()):
        cats = list(dict.fromkeys(cat for cat in known.by_name[key] if not cat.deleted_by))
        in_doubt = len({*cats, *(guessed[group] for group in groups)}) > 1
        founders = [group for group in groups if settled[group].founder == group.key]
        for group in groups:
            if group.key not in anchored and len(cats) + len(groups) > 1:
                cat = settled[group]
                offered = list(dict.fromkeys([*cats, cat])) if cat.id else cats
                others = [other for other in founders if other is not group]
                namesakes.append(Namesake(group, answer_for(group, cat), offered, others, in_doubt))
    return namesakes
