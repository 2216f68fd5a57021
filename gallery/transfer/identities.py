"""Which cat each row is. A name is not an identity, and doubt makes a cat of its own: a merge mends that easily."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from gallery.store.names import name_key
from gallery.transfer.planned_cats import KnownCats, PlannedCat
from gallery.transfer.row_groups import RowGroup, contradict, group_rows, telling_details
from gallery.transfer.rows import Row


def guess_cats(rows: Sequence[Row], known: KnownCats, anchors: Mapping[Row, PlannedCat]) -> dict[RowGroup, PlannedCat]:
    """`anchors` has the rows whose photo is, or was, in the gallery under a cat of the row's name."""
    groups = sorted(group_rows(rows), key=_vagueness)
    guesses = Guesses(known)
    for group in groups:
        if cat := anchor_of(group, anchors):
            guesses.settle(group, cat)
    for group in guesses.open(groups):
        if cat := guesses.imported_before(group):
            guesses.settle(group, cat)
    for _, equally_vague in groupby(guesses.open(groups), key=_vagueness):
        guesses.settle_together(list(equally_vague))
    return {group: guesses.cats[group] for group in groups}


def _vagueness(group: RowGroup) -> tuple[bool, bool, bool]:
    """Groups that say more are settled first, so that a vaguer one can join them."""
    return not group.cat_key, group.home is None, group.doubtful


def anchor_of(group: RowGroup, anchors: Mapping[Row, PlannedCat]) -> PlannedCat | None:
    cats = {anchors[row] for row in group.rows if row in anchors}
    cats = {cat for cat in cats if not cat.deleted_by} or cats
    return cats.pop() if len(cats) == 1 else None


def _lives_at(cat: PlannedCat, home: str | None) -> bool:
    return name_key(cat.home) == name_key(home or "")


class Guesses:
    """The cat of each group, as far as it is settled."""

    def __init__(self, known: KnownCats) -> None:
        self.known = known
        self.cats: dict[RowGroup, PlannedCat] = {}
        self.groups: dict[PlannedCat, list[RowGroup]] = defaultdict(list)
        self.new: dict[str, list[PlannedCat]] = defaultdict(list)

    def open(self, groups: list[RowGroup]) -> list[RowGroup]:
        return [group for group in groups if group not in self.cats]

    def settle(self, group: RowGroup, cat: PlannedCat) -> None:
        self.cats[group] = cat
        self.groups[cat].append(group)

    def imported_before(self, group: RowGroup) -> PlannedCat | None:
        """A row with no photo has no anchor. It is known by a cat of its name and home to which it adds nothing."""
        with_photo = [row.item.read is not None for row in group.rows]
        if all(with_photo):
            return None
        key = name_key(group.name)
        said = {name for row in group.rows for name, value in row.details.items() if value}
        as_recorded = [(cat, cat) for cat in self.known.by_name[key]] + self.known.merged_away[key]
        # A cat's details may have been edited since, so they count only where another cat of its home fits them.
        at_home = [then for then, _ in as_recorded if _lives_at(then, group.home)]
        one_fits = any(not contradict(group.telling, telling_details(cat.details)) for cat in at_home)
        for then, now in sorted(as_recorded, key=lambda pair: pair[1].deleted_by is not None):
            same = name_key(then.name) == key and _lives_at(then, group.home) and then.traits == group.traits
            adds_nothing = all(getattr(then.details, name) for name in said)
            fits_worse = one_fits and contradict(group.telling, telling_details(then.details))
            taken = then is now and self.groups[now]
            could_be_another = any(with_photo) and now.has_photos
            replaced = now.deleted_by and len(self._fitting(group, deleted=False)) == 1 and not group.cat_key
            if same and adds_nothing and not (taken or could_be_another or replaced or fits_worse):
                return now
        return None

    def settle_together(self, groups: list[RowGroup]) -> None:
        """All choose at once, so that the order of the rows decides nothing."""
        options = {group: self._options(group) for group in groups}
        suitors = defaultdict(list)
        for group, cats in options.items():
            if len(cats) == 1:
                suitors[cats[0]].append(group)
        for group, cats in options.items():
            if len(cats) == 1 and not group.doubtful and not self._contested(group, cats[0], suitors[cats[0]]):
                self.settle(group, cats[0])
            else:
                new = PlannedCat.founded_by(group, doubtful=bool(cats) or group.doubtful)
                self.new[name_key(group.name)].append(new)
                self.settle(group, new)

    def _options(self, group: RowGroup) -> list[PlannedCat]:
        """New photos under a deleted cat's name may show another cat. A row with no photo means the deleted one."""
        cats = self._fitting(group, deleted=False)
        if not cats and any(row.item.read is None for row in group.rows):
            return self._fitting(group, deleted=True)[:1]
        return cats

    def _fitting(self, group: RowGroup, *, deleted: bool) -> list[PlannedCat]:
        key = name_key(group.name)
        named = [cat for cat in self.known.by_name[key] + self.new[key] if bool(cat.deleted_by) == deleted]
        cats = [cat for cat in named if self._may_be(group, cat)]
        if group.home is not None:
            at_home = [cat for cat in cats if _lives_at(cat, group.home)]
            visitors = [cat for cat in cats if name_key(group.home) in cat.seen_in]
            unplaced = [cat for cat in cats if len(named) == 1 and not cat.home and not cat.seen_in]
            cats = at_home or visitors or unplaced
        same_chip = [cat for cat in cats if group.traits.chip and cat.traits.chip == group.traits.chip]
        return same_chip or cats

    def _may_be(self, group: RowGroup, cat: PlannedCat) -> bool:
        return cat.traits.agree_with(group.traits) and not self._contested(group, cat, self.groups[cat])

    def _contested(self, group: RowGroup, cat: PlannedCat, others: list[RowGroup]) -> bool:
        """Whether the cat is wanted by a group that cannot be the same cat as this one."""
        is_unplaced = not cat.home and not cat.seen_in
        for other in others:
            homes = {name_key(home) for home in (group.home, other.home) if home is not None}
            if group.excludes(other) or (is_unplaced and len(homes) > 1):
                return True
        return False
