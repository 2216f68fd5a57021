"""Keeps a durable folder up to date, for hosts whose own disk is wiped on restart."""

import logging
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from gallery.maintenance.backup.ledger import Ledger
from gallery.maintenance.backup.restoring import FilesLost, restore
from gallery.maintenance.backup.saving import BackedUp, Saver
from gallery.maintenance.backup.snapshots import BackupFolder
from gallery.store.error_messages import explain
from gallery.store.photos import photo_files
from gallery.store.record import RECORD_FILE, Record, has_gallery
from gallery.store.side_files import run_registry
from reid_core.errors import NabiError

# Nobody can be asked at a start, and a bucket may not have flushed its last photos. More than this is no such case.
MOST_LOST_UNASKED = 20

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    may_claim: bool  # the backup folder is new
    warnings: list[NabiError]  # of a restore that did not bring back everything


def prepare(backup: Path, data: Path, *, allow_lost: bool = False) -> Prepared:
    """Restore into a data folder that has no record."""
    if data.resolve().is_relative_to(backup.resolve()):  # SQLite is not safe on a bucket or on Drive
        raise NabiError("The data folder must lie outside NABI_BACKUP, on a local disk.")
    if BackupFolder(backup).gallery_id() is None:
        if _is_new(backup, data):
            return Prepared(may_claim=True, warnings=[])
        raise NabiError(
            "{folder} holds no backup; mount it or, for a new gallery, prepare it with `nabi backup --new {folder}`.",
            folder=backup,
        )
    if has_gallery(data):
        return Prepared(may_claim=False, warnings=[])
    had_photos = any(photo_files(data))
    try:
        restored = restore(backup, data, allow_lost=allow_lost, most_lost=MOST_LOST_UNASKED)
    except FilesLost as offer:
        raise NabiError("{offer} To accept that, start with NABI_ALLOW_LOST=1.", offer=offer) from None
    warnings = restored.warnings
    if had_photos or warnings:
        at = restored.snapshot.made_at
        warnings.insert(0, NabiError("At its start Nabi found no record, and restored the backup of {at}.", at=at))
        if names := ", ".join(member.name for member in restored.members):
            warnings.append(NabiError("These people have access; revoke any who had lost it: {names}.", names=names))
    for warning in warnings:
        logger.warning("%s", warning)
    return Prepared(may_claim=False, warnings=warnings)


def _is_new(backup: Path, data: Path) -> bool:
    """Tell a new backup folder from one that failed to mount, which is just as empty."""
    ledger = Ledger(data)
    if ledger.entry(backup) or ledger.file.copies_set_aside():
        return False  # this gallery has written to it, or may have, so it should not be empty
    if os.path.ismount(backup):
        return True
    return backup.is_dir() and has_gallery(data)  # with the gallery already here, there is nothing to restore


@dataclass(frozen=True)
class GalleryVersion:
    """Differs whenever there is something new to back up."""

    record_version: int
    runs_changed_ns: int


class Mirror:
    def __init__(self, record: Record, backup: Path) -> None:
        self.record = record
        self.saver = Saver(record, backup)
        self.trouble: NabiError | None = None  # why the last backup failed, if it did
        self.warnings: list[NabiError] = []  # what the last snapshot lacks
        # SQLite's data_version changes only when another connection commits, so this one must never write.
        self._watcher = sqlite3.connect(record.folder / RECORD_FILE, check_same_thread=False)
        self._saved: GalleryVersion | None = None

    def begin(self, *, may_claim: bool) -> None:
        """Refuse to start beside another gallery's backup, or a newer copy of this one."""
        self.saver.check_folder(may_claim=may_claim)
        self.saver.trust_what_is_there()
        if not self.saver.folder.names():
            self._save()

    def save_if_changed(self) -> None:
        version = self._version()
        if version == self._saved and not self.trouble:
            return
        try:
            self._save()
        except (NabiError, OSError, sqlite3.Error) as error:
            self.trouble = explain(error)
            logger.error("The backup failed: %s", self.trouble)
        else:
            self._saved = version
            self.trouble = None

    def _save(self) -> None:
        self.warnings = BackedUp(self.saver.save(may_claim=False)).warnings

    def _version(self) -> GalleryVersion:
        [(record_version,)] = self._watcher.execute("PRAGMA data_version").fetchall()
        runs = run_registry(self.record.folder).path
        return GalleryVersion(record_version, runs.stat().st_mtime_ns if runs.exists() else 0)
