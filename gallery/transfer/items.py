"""What a source gives to an import."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gallery.transfer.choices import SourceFolder, SourceTable
from reid_core.errors import NabiError


@dataclass(frozen=True)
class Item:
    """One row to import: its cells, and the way to its photo."""

    label: str
    cells: Mapping[str, str]
    read: Callable[[], bytes] | None  # None for a cat that has no photo
    file_name: str = ""  # the photo's own name, which may hold its date
    table: str = ""  # the CSV or the sheet that the row is from
    headers: Mapping[str, str] = field(default_factory=dict)  # by column, where the table has another name for it
    extras: Mapping[str, str] = field(default_factory=dict)  # by header, the cells that no column holds

    @property
    def path(self) -> str:
        """A table's row has its line number in its label too."""
        return posixpath.join(posixpath.dirname(self.label), self.file_name)


@dataclass(frozen=True)
class Source:
    items: list[Item]
    unknown_columns: list[str] = field(default_factory=list)  # the headers that are kept as notes
    ignored: list[str] = field(default_factory=list)  # litter and sidecars, which are no error
    skipped: list[tuple[str, NabiError]] = field(default_factory=list)
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)
    tables: list[SourceTable] = field(default_factory=list)
    folders: list[SourceFolder] = field(default_factory=list)  # each before those in it
