"""The cats that a row can mean: those of the gallery, those that were deleted, and those that an import would make."""

from collections import defaultdict
from dataclasses import dataclass, field

from gallery.catalogue.care.account import Account, Neutering, details_of
from gallery.catalogue.care.places import Traces
from gallery.catalogue.cats import Cats
from gallery.catalogue.details import Details
from gallery.store.names import name_key
from gallery.store.record import Record
from gallery.transfer.removals import Removals
from gallery.transfer.row_groups import RowGroup, Traits


@dataclass(eq=False)
class PlannedCat:
    name: str
    home: str  # empty for none
    traits: Traits
    id: int | None = None  # None for a cat that the import would make
    details: Details = field(default_factory=Details)
    seen_in: set[str] = field(default_factory=set)  # the keys of colonies
    has_photos: bool = False
    deleted_by: int | None = None  # the change that deleted it
    doubtful: bool = False  # it would be made only because its rows could mean several cats
    founder: str = ""  # for a cat that the import would make, the key of the rows that give its name and home
    label: str = ""  # for a cat of the gallery
    neutering: Neutering = Neutering.NOT_KNOWN
    name_keys: set[str] = field(default_factory=set)

    @classmethod
    def founded_by(cls, group: RowGroup, *, doubtful: bool = False) -> "PlannedCat":
        return cls(group.name, group.home or "", group.traits, doubtful=doubtful, founder=group.key)


@dataclass(frozen=True)
class KnownCats:
    by_id: dict[int, PlannedCat]
    by_name: dict[str, list[PlannedCat]]  # by the key of each of their names
    merged_away: dict[str, list[tuple[PlannedCat, PlannedCat]]]  # as it was, and the cat that it is part of now


def known_cats(record: Record, cats: Cats) -> KnownCats:
    known = KnownCats({}, defaultdict(list), defaultdict(list))
    for cat in cats.search().cats:
        planned = PlannedCat(cat.name, cat.colony or "", Traits.of(cat.details), cat.id, cat.details)
        planned.has_photos = cat.sightings > 0
        planned.label = cat.label
        planned.neutering = cat.care.neutering
        known.by_id[cat.id] = planned
        for name in (cat.name, *cat.other_names):
            known.by_name[name_key(name)].append(planned)
            planned.name_keys.add(name_key(name))
    sql = "SELECT DISTINCT cat_id, key FROM sightings JOIN colonies o ON o.id = colony_id WHERE cat_id NOT NULL"
    for cat_id, colony_key in record.all(sql):
        known.by_id[cat_id].seen_in.add(colony_key)
    _add_former_cats(known, record, cats)
    return known


def _add_former_cats(known: KnownCats, record: Record, cats: Cats) -> None:
    today = cats.clock.now().date().isoformat()
    for removal in Removals(record).of_cats():
        columns = removal.columns
        details = details_of(columns, Account(Removals(record).events_of(removal), Traces(), today).now)
        home = record.value("SELECT name FROM colonies WHERE id = ?", columns.get("colony_id")) or ""
        former = PlannedCat(columns["name"], home, Traits.of(details), removal.row_id, details)
        if survivor := cats.survivor(removal.row_id):
            known.merged_away[name_key(former.name)].append((former, known.by_id[survivor]))
        else:
            former.deleted_by = removal.change_id
            known.by_id[removal.row_id] = former
            known.by_name[name_key(former.name)].append(former)
