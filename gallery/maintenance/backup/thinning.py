"""Deleting old snapshots, and the files that only they needed."""

from datetime import datetime
from pathlib import Path

from gallery.maintenance.backup.contents import files_named_by, record_in
from gallery.maintenance.backup.snapshots import BackupFolder, Damaged, Snapshot
from gallery.maintenance.backup.trust import TrustedFiles
from gallery.maintenance.erasures import Erasure

NEWEST_KEPT = 5
DAILY_FOR_DAYS = 7
WEEKLY_FOR_DAYS = 31
DAYS_A_QUARTER_MONTH = 8  # "weeks" start on the 1st, 8th, 16th and 24th


class Thinner:
    """Keeps the newest five snapshots, one a day for a week, and one a week for a month."""

    def __init__(self, folder: BackupFolder, files: TrustedFiles) -> None:
        self.folder = folder
        self.files = files
        self._last_purge_followed = 0

    def thin(self, erasures: list[Erasure]) -> None:
        """Call it only after a snapshot that is newer than all of `erasures` has been verified."""
        kept = self._delete_old_snapshots(erasures)
        self._delete_unused_parts(kept)
        self._delete_purged_photos(kept)

    def _delete_old_snapshots(self, erasures: list[Erasure]) -> list[Snapshot]:
        """Damaged ones go too, and those that hold an erased text. Returns those that stay."""
        kept: list[Snapshot] = []
        periods: set[str] = set()
        for name in self.folder.names():
            try:
                snapshot = self.folder.snapshot(name)
            except Damaged:
                self.folder.manifest(name).unlink()
                continue
            period = _period(snapshot)
            newest_of_its_period = snapshot.age_days < WEEKLY_FOR_DAYS and period not in periods
            holds_erased_text = any(erasure.concerns(snapshot.last_line) for erasure in erasures)
            if (len(kept) < NEWEST_KEPT or newest_of_its_period) and not holds_erased_text:
                kept.append(snapshot)
                periods.add(period)
            else:
                self.folder.manifest(name).unlink()
        return kept

    def _delete_unused_parts(self, kept: list[Snapshot]) -> None:
        used = {sha for snapshot in kept for sha in snapshot.parts}
        for path in self.folder.all_parts():
            if path.name not in used:
                self.files.delete(path)

    def _delete_purged_photos(self, kept: list[Snapshot]) -> None:
        """This reads every snapshot's record, so it runs only once all of them were made after a new purge."""
        purge = min(snapshot.last_purge for snapshot in kept)
        if purge <= self._last_purge_followed:
            return
        try:
            used = {path for snapshot in kept for path in self._files_of(snapshot)}
        except Damaged:
            return  # a record that cannot be read may name any photo
        for path in self.folder.all_photos():
            if path not in used:
                self.files.delete(path)
        self._last_purge_followed = purge

    def _files_of(self, snapshot: Snapshot) -> list[Path]:
        with record_in(self.folder.read_part(snapshot.record)) as record:
            return [self.folder.path / file for file in files_named_by(record)]


def _period(snapshot: Snapshot) -> str:
    """The day of a recent snapshot, or the week of an older one."""
    made = datetime.fromisoformat(snapshot.made_at)
    if snapshot.age_days < DAILY_FOR_DAYS:
        return f"{made:%Y-%m-%d}"
    return f"{made:%Y-%m}, week {made.day // DAYS_A_QUARTER_MONTH}"
