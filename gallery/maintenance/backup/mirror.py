"""Keeps a durable folder up to date, for hosts whose own disk is wiped on restart."""

import logging
import os
import sqlite3
from pathlib import Path

from gallery.maintenance.backup.restoring import restore
from gallery.maintenance.backup.saving import Saver, read_ledger
from gallery.maintenance.backup.snapshots import BackupFolder
from gallery.store.error_messages import explain
from gallery.store.record import RECORD_FILE, Record, has_gallery
from reid_core.errors import NabiError


def prepare(backup: Path, data: Path, *, allow_lost: bool = False) -> bool:
    """Restore into an empty data folder. Returns whether the backup folder is new, and may be claimed.

    An empty folder looks just like one that failed to mount, so it is new only if it is a mount point itself,
    or if the gallery is already here. Neither counts once this gallery has written to it.
    """
    if data.resolve().is_relative_to(backup.resolve()):  # SQLite is not safe on a bucket or on Drive
        raise NabiError("The data folder must lie outside NABI_BACKUP, on a local disk.")
    if BackupFolder(backup).gallery_id() is None:
        if str(backup.resolve()) not in read_ledger(data) and (
            os.path.ismount(backup) or (backup.is_dir() and has_gallery(data))
        ):
            return True
        raise NabiError(
            "{folder} holds no backup; mount it or, for a new gallery, prepare it with `nabi backup --new {folder}`.",
            folder=backup,
        )
    if not has_gallery(data):
        for name in restore(backup, data, allow_lost=allow_lost).passed_over:
            logging.getLogger(__name__).warning("The snapshot %s is damaged, so an older one was restored.", name)
    return False


class Mirror:
    def __init__(self, record: Record, backup: Path) -> None:
        self.record, self.saver = record, Saver(record, backup)
        self.trouble: NabiError | None = None
        # data_version moves when any other connection commits, so this one must never write.
        self._watcher = sqlite3.connect(record.folder / RECORD_FILE, check_same_thread=False)
        self._saved: tuple[int, int] | None = None

    def begin(self, *, may_claim: bool) -> None:
        """Refuse to start beside another gallery's backup, or a newer copy of this one."""
        self.saver.check_folder(may_claim)
        self.saver.trust_what_is_there()
        if not self.saver.folder.names():
            self.saver.save()

    def save_if_changed(self) -> None:
        runs = self.record.folder / "runs" / "runs.json"
        state = (
            self._watcher.execute("PRAGMA data_version").fetchall()[0][0],
            runs.stat().st_mtime_ns if runs.exists() else 0,
        )
        if state != self._saved or self.trouble:
            try:
                self.saver.save(may_claim=False)
                self._saved, self.trouble = state, None
            except (NabiError, OSError, sqlite3.Error) as error:
                self.trouble = explain(error)
                logging.getLogger(__name__).error("The backup failed: %s", self.trouble)
