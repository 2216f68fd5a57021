"""backups.json: which snapshot a data folder last wrote to each backup folder.

It lies outside the record, because a write to the record would make the next backup due.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from gallery.maintenance.backup.snapshots import lost_files_warnings
from gallery.store.files import write_whole
from gallery.store.side_files import SideFile
from reid_core.errors import NabiError

LEDGER_FILE = "backups.json"


@dataclass(frozen=True)
class LedgerEntry:
    """A snapshot that this data folder wrote, or was restored from."""

    made_at: str  # empty until a first snapshot is complete
    names: list[str]  # the snapshot, then the one that was newest in the backup folder before it, if any
    lost: list[str] = field(default_factory=list)  # the files that it lacks

    @property
    def warnings(self) -> list[NabiError]:
        return lost_files_warnings(self.lost)


ENTRIES = TypeAdapter(dict[str, LedgerEntry])  # by backup folder


class Ledger:
    def __init__(self, data_folder: Path) -> None:
        self.file = SideFile(data_folder / LEDGER_FILE, ENTRIES)

    def entry(self, backup: Path) -> LedgerEntry | None:
        return self._entries().get(str(backup.resolve()))

    def note(self, backup: Path, entry: LedgerEntry) -> None:
        entries = self._entries()
        entries[str(backup.resolve())] = entry
        write_whole(self.file.path, ENTRIES.dump_json(entries))

    def knows(self, snapshot_name: str) -> bool:
        """Looks at every backup folder's entry, because a backup folder may have been moved."""
        return any(snapshot_name in entry.names for entry in self._entries().values())

    def newest(self) -> LedgerEntry | None:
        """The last snapshot that was finished, in any backup folder."""
        return self._entries().get(self.newest_folder())

    def newest_folder(self) -> str:
        """Where that snapshot is. Empty if there is none."""
        times = {folder: entry.made_at for folder, entry in self._entries().items() if entry.made_at}
        return max(times, key=times.__getitem__, default="")

    def _entries(self) -> dict[str, LedgerEntry]:
        return self.file.read() or {}
