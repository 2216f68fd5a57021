"""Which folders are cats, which are colonies, and which are neither: a pure function of the photos' paths.

Where a tree can be read in two ways, the reading that is easy to mend wins, with a remark. Two cats can be merged
and a pending photo can be named, but two cats read as one spoil every later answer.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from gallery.importing.choices import FolderRole
from gallery.store.names import name_key
from gallery.tables.titles import Kind, kind_of
from reid_core.errors import NabiError

Folder = tuple[str, ...]
DEEPEST = 32  # folders below this depth share the role of those above
LONGEST_MONTH = 31


@dataclass(frozen=True)
class FolderReading:
    roles: dict[Folder, FolderRole] = field(default_factory=dict)  # a folder that is absent is NEITHER
    remarks: list[tuple[Folder, NabiError]] = field(default_factory=list)

    def cat_folder(self, folder: Folder) -> Folder | None:
        """The nearest one at or above this folder, unless a person said that a folder on the way is no cat's."""
        nearest = next((above for above in reversed(list(lineage(folder))) if above in self.roles), None)
        return nearest if nearest and self.roles[nearest] is FolderRole.CAT else None

    def is_left_out(self, folder: Folder) -> bool:
        return any(self.roles.get(above) is FolderRole.LEFT_OUT for above in lineage(folder))

    def with_roles(self, chosen: Mapping[Folder, FolderRole]) -> "FolderReading":
        """A person's word goes before Nabi's reading of the folder. A cat takes in the folders below it."""
        roles = dict(self.roles)
        for folder, role in chosen.items():
            if role is FolderRole.CAT:
                roles = {other: kept for other, kept in roles.items() if folder not in lineage(other)}
        remarks = [(folder, remark) for folder, remark in self.remarks if chosen.keys().isdisjoint(lineage(folder))]
        return FolderReading(roles | dict(chosen), remarks)

    def cat(self, folder: Folder) -> str:
        cat_folder = self.cat_folder(folder)
        return cat_folder[-1] if cat_folder else ""

    def colonies(self, folder: Folder) -> list[str]:
        return [above[-1] for above in lineage(folder) if self.roles.get(above) is FolderRole.COLONY]

    def colony(self, folder: Folder) -> str:
        return " / ".join(self.colonies(folder))


@dataclass
class Node:
    path: Folder
    kind: Kind
    has_photos: bool = False
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path[-1]

    def named_below(self) -> list["Node"]:
        """The nearest folders below that have a name, looking through those that only wrap, date or describe."""
        found = []
        for child in self.children.values():
            found += [child] if child.kind in (Kind.NAME, Kind.GROUP) else child.named_below()
        return found

    def kinds_below(self) -> set[Kind]:
        return {child.kind for child in self.children.values()}


def lineage(folder: Folder) -> Iterator[Folder]:
    """The folders from the top down to this one."""
    return (folder[:depth] for depth in range(1, min(len(folder), DEEPEST) + 1))


def read_folders(folders: Iterable[Folder], *, chosen: bool) -> FolderReading:
    """`folders` are those that hold photos. With `chosen`, all lie in one top folder that a person picked."""
    root = _tree(folders)
    reading = FolderReading()
    top = _only_child(root)
    # Unpacking Tom.zip often gives Tom/Tom, which then reads as the ZIP does.
    while top and (inner := _only_child(top)) and name_key(inner.name) == name_key(top.name):
        top, chosen = inner, False
    _settle_kinds(top or root, is_top=True, in_name=False)
    if top:
        _read_top(top, chosen, reading)
    else:
        _read_siblings(root.named_below(), reading)
    _remark_on_namesakes(reading)
    _remark_on_pending(root, reading)
    return reading


def _tree(folders: Iterable[Folder]) -> Node:
    root = Node((), Kind.WRAPPING)
    for folder in dict.fromkeys(folders):
        node = root
        for path in lineage(folder):
            if path[-1] not in node.children:
                node.children[path[-1]] = Node(path, kind_of(path[-1]))
            node = node.children[path[-1]]
        node.has_photos = True
    return root


def _only_child(node: Node) -> Node | None:
    return next(iter(node.children.values())) if len(node.children) == 1 and not node.has_photos else None


def _settle_kinds(node: Node, *, is_top: bool, in_name: bool) -> None:
    """Some names depend on their neighbours: 2024/03 is a month, and Summer beside Tom is a cat."""
    if node.kind is Kind.NAME_OR_DESCRIPTION:
        node.kind = Kind.NAME
    in_name = in_name or (node.kind is Kind.NAME and not is_top)
    children = node.children.values()
    names = [child for child in children if child.kind in (Kind.NAME, Kind.GROUP)]
    if node.kind is Kind.DATE and all(_is_day_or_month(child.name) for child in names):
        for child in names:
            child.kind = Kind.DATE
        names = []
    has_sure_description = bool(node.kinds_below() & {Kind.DATE, Kind.DESCRIPTION})
    for child in children:
        if child.kind is Kind.NAME_OR_DESCRIPTION and not names:
            describes_top = node.kind is Kind.NAME and (has_sure_description or child.name.islower())
            if in_name or node.kind is Kind.DATE or describes_top:
                child.kind = Kind.DESCRIPTION
        _settle_kinds(child, is_top=False, in_name=in_name)


def _is_day_or_month(name: str) -> bool:
    return name.isdecimal() and len(name) <= 2 and int(name) <= LONGEST_MONTH


def _read_top(top: Node, chosen: bool, reading: FolderReading) -> None:
    """The folder around everything else is a cat only where what it holds suggests one."""
    kinds = top.kinds_below()
    if top.kind is not Kind.NAME or top.named_below():
        _read_siblings(top.named_below(), reading)
    elif not kinds and not chosen:
        reading.roles[top.path] = FolderRole.CAT
    elif kinds & {Kind.DATE, Kind.DESCRIPTION} and not kinds & {Kind.DEVICE, Kind.UNSORTED}:
        _take_whole(top, reading)


def _read_siblings(nodes: list[Node], reading: FolderReading) -> None:
    """A folder that is plainly neither one cat nor several is read like the folders beside it."""
    has_groups = any(map(_holds_several, nodes))
    among_cats = not has_groups and any(map(_is_one_cat, nodes))
    stands_alone = len({name_key(node.name) for node in nodes}) == 1
    for node in nodes:
        inner = node.named_below()
        if _is_one_cat(node) and not _may_hold_others(node):
            reading.roles[node.path] = FolderRole.CAT
        elif _is_one_cat(node) or (among_cats and node.kind is Kind.NAME):
            _take_whole(node, reading)
        elif stands_alone or not (inner or has_groups):
            if inner:
                remark = NabiError("“{name}” was not taken as a cat; the folders in it were.", name=node.name)
                reading.remarks.append((node.path, remark))
            _read_siblings(inner, reading)
        else:
            reading.roles[node.path] = FolderRole.COLONY
            remark = NabiError("“{name}” was taken as a colony, and the folders in it as its cats.", name=node.name)
            reading.remarks.append((node.path, remark))
            _read_siblings(inner, reading)


def _is_one_cat(node: Node) -> bool:
    if node.kind is Kind.GROUP:
        return False
    return node.has_photos or not (node.named_below() or node.kinds_below() == {Kind.UNSORTED})


def _may_hold_others(node: Node) -> bool:
    unsure = [name for name in node.children if kind_of(name) is Kind.NAME_OR_DESCRIPTION]
    return bool(node.named_below()) or len(unsure) > 1


def _holds_several(node: Node) -> bool:
    if node.kind is Kind.GROUP:
        return bool(node.named_below())
    if node.has_photos:
        return False
    inner = node.named_below()
    beside_unsorted = bool(inner) and Kind.UNSORTED in node.kinds_below()
    return len({name_key(child.name) for child in inner}) > 1 or beside_unsorted or any(map(_holds_several, inner))


def _take_whole(node: Node, reading: FolderReading) -> None:
    reading.roles[node.path] = FolderRole.CAT
    remark = NabiError("“{name}” was taken as one cat, with all the folders in it.", name=node.name)
    reading.remarks.append((node.path, remark))


def _remark_on_namesakes(reading: FolderReading) -> None:
    first: dict[tuple[str, str], Folder] = {}
    for folder in [folder for folder, role in reading.roles.items() if role is FolderRole.CAT]:
        other = first.setdefault((name_key(folder[-1]), name_key(reading.colony(folder))), folder)
        if other != folder:
            remark = NabiError(
                "This folder and “{other}” were taken as one cat; split it if they are two.", other="/".join(other)
            )
            reading.remarks.append((folder, remark))


def _remark_on_pending(root: Node, reading: FolderReading) -> None:
    """Once for each outermost folder that has neither a cat nor a colony in it."""
    in_use = {above for folder in reading.roles for above in lineage(folder)}
    waiting = list(root.children.values())
    for node in waiting:
        if node.path not in in_use:
            remark = NabiError("“{name}” was not taken as a cat, so its photos are pending.", name=node.name)
            reading.remarks.append((node.path, remark))
        elif reading.roles.get(node.path) is not FolderRole.CAT:
            waiting += node.children.values()
