"""What a roster says about the folders that came with it, so that a row and its folder are one cat."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from gallery.importing.choices import FolderRole
from gallery.importing.folders import Folder, FolderReading, lineage
from gallery.store.names import loose_key, name_key
from gallery.tables.columns import header_key
from gallery.tables.values import known_text

COLONY_WORD = re.compile(r"(?<=.)(급식소|밥자리|colony|cats)$")
LEADING_NUMBER = re.compile(r"^\d+[\W_]+")


def _colony_key(name: str) -> str:
    return COLONY_WORD.sub("", header_key(name)) or name_key(name)


class RosterCats:
    def __init__(self, rows: Iterable[Mapping[str, str]]) -> None:
        self.colonies: dict[str, set[str]] = defaultdict(set)
        # By what a folder may be called, the names and colonies of the cats that it can mean.
        self.by_name: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.by_label: dict[str, set[tuple[str, str]]] = defaultdict(set)  # such as "치즈 (공원)" and "공원_치즈"
        for cells in rows:
            name, colony = (
                known_text(cells.get("cat", "")),
                known_text(cells.get("home_colony") or cells.get("colony", "")),
            )
            if not name:
                continue
            if number := known_text(cells.get("cat_id", "")):
                self.by_label[header_key(number)].add((name, colony))
            self.by_name[loose_key(name)].add((name, colony))
            if colony:
                self.colonies[_colony_key(colony)].add(colony)
                for place in (header_key(colony), _colony_key(colony)):
                    for label in (header_key(name) + place, place + header_key(name)):
                        self.by_label[label].add((name, colony))

    def applied_to(self, reading: FolderReading, folders: Iterable[Folder]) -> FolderReading:
        """A folder with the name of one of the roster's colonies or cats is that, whatever it looks like."""
        for folder in sorted(folders):
            is_colony, is_cat = _colony_key(folder[-1]) in self.colonies, bool(self._cats(folder[-1]))
            around = reading.cat_folder(folder[:-1])
            if is_colony == is_cat or (around and self._cats(around[-1])):
                continue
            role = FolderRole.COLONY if is_colony else FolderRole.CAT
            if reading.roles.get(folder) is role or (is_cat and self._holds_cats(reading, folder)):
                continue
            if is_cat or not around:
                reading = reading.with_roles({folder: role})
        return reading

    def cells(self, cat: str, colonies: list[str]) -> dict[str, str]:
        """A folder's cat and colony as the roster spells them. `colonies` are the folders above it that are one."""
        spelt = self.colonies.get(_colony_key(colonies[-1]), set()) if colonies else set()
        colony = next(iter(spelt)) if len(spelt) == 1 else " / ".join(colonies)
        cells = {"cat": cat, "colony": colony} if colony else {"cat": cat}
        cats = [(name, home) for name, home in self._cats(cat) if not colony or home in ("", colony)]
        if len(cats) == 1:
            cells["cat"], home = cats[0]
            if home and not colony:
                cells["home_colony"] = home
        return cells

    def _cats(self, folder_name: str) -> set[tuple[str, str]]:
        for name in (folder_name, LEADING_NUMBER.sub("", folder_name)):
            if cats := self.by_name.get(loose_key(name)) or self.by_label.get(header_key(name)):
                return cats
        return set()

    def _holds_cats(self, reading: FolderReading, folder: Folder) -> bool:
        return any(folder in lineage(other[:-1]) for other in reading.roles)
