"""Which colonies a report is about, for the page and the workbook alike."""

from collections.abc import Collection, Mapping
from itertools import count

from gallery.gallery import Gallery
from nabi.texts import Texts
from reid_core.errors import NabiError
from reid_core.findings import NO_COLONY


def colony_names(gallery: Gallery, texts: Texts, chosen: Collection[int]) -> dict[int, str]:
    """By id. Choosing none means all, with the cats that have no colony."""
    names = {colony.id: colony.name for colony in gallery.colonies.all()} | {NO_COLONY: texts("No colony")}
    if not set(chosen) <= set(names):
        raise NabiError("That colony no longer exists.")
    return {colony: name for colony, name in names.items() if colony in chosen or not chosen}


def without_names(names: Mapping[int, str], t: Texts) -> dict[int, str]:
    """For a report that leaves the group: a colony's name often tells where its cats are fed."""
    numbers = count(1)
    return {one: name if one == NO_COLONY else t("Colony {n}", n=next(numbers)) for one, name in names.items()}
