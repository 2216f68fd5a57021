"""backups.json: which snapshot a data folder last wrote to each backup folder.

It lies outside the record, because a write to the record would make the next backup due.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from gallery.store.files import write_whole

LEDGER_FILE = "backups.json"


@dataclass(frozen=True)
class LedgerEntry:
    """A snapshot that this data folder wrote, or was restored from."""

    made_at: str  # empty until a first snapshot is complete
    names: list[str]  # the snapshot, then the one that was newest in the backup folder before it, if any


class Ledger:
    def __init__(self, data_folder: Path) -> None:
        self.path = data_folder / LEDGER_FILE

    def entry(self, backup: Path) -> LedgerEntry | None:
        return self._entries().get(str(backup.resolve()))

    def note(self, backup: Path, entry: LedgerEntry) -> None:
        entries = self._entries()
        entries[str(backup.resolve())] = entry
        stored = {folder: asdict(noted) for folder, noted in entries.items()}
        write_whole(self.path, json.dumps(stored).encode())

    def knows(self, snapshot_name: str) -> bool:
        """Looks at every backup folder's entry, because a backup folder may have been moved."""
        return any(snapshot_name in entry.names for entry in self._entries().values())

    def last_backup(self) -> str | None:
        """When the newest complete snapshot was made, in any backup folder."""
        return max((entry.made_at for entry in self._entries().values() if entry.made_at), default=None)

    def _entries(self) -> dict[str, LedgerEntry]:
        if not self.path.exists():
            return {}
        stored = json.loads(self.path.read_bytes())
        return {folder: LedgerEntry(**entry) for folder, entry in stored.items()}
