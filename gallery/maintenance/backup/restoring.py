"""The way back from a backup. It never replaces a gallery, and never leaves half of one."""

import gzip
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gallery.maintenance.backup.contents import files_named_by, unpack
from gallery.maintenance.backup.ledger import LEDGER_FILE, Ledger, LedgerEntry
from gallery.maintenance.backup.snapshots import BackupFolder, Damaged, Snapshot
from gallery.store.files import write_whole
from gallery.store.record import FEATURES_FILE, RECORD_FILE, Record, has_gallery
from reid_core.errors import NabiError


@dataclass(frozen=True)
class Restored:
    folder: Path
    snapshot: Snapshot
    passed_over: list[str]  # newer snapshots that were damaged
    lost: list[str]  # photos and heads that the backup lacks


class PhotoOrHeadDamaged(Damaged):
    """The damaged file is one that many snapshots may share."""


def restore(backup: Path, data: Path, *, allow_lost: bool = False) -> Restored:
    """Restore the newest snapshot that is complete. `allow_lost` accepts one that lacks photos or heads."""
    folder = BackupFolder(backup)
    if has_gallery(data):
        raise NabiError("{folder} already holds a gallery; restore to a new folder with --data.", folder=data)
    if folder.gallery_id() is None or not folder.names():
        raise NabiError("{folder} holds no backup.", folder=backup)
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    stage = data / ".restoring"
    staged = _stage_newest_complete(folder, stage, allow_lost)
    _move_into_place(stage, data)
    return Restored(data, staged.snapshot, staged.passed_over, staged.lost)


def _stage_newest_complete(folder: BackupFolder, stage: Path, allow_lost: bool) -> Restored:
    names = folder.names()
    newest = names[0]
    faults: list[Damaged] = []
    shutil.rmtree(stage, ignore_errors=True)
    for name in names:
        try:
            snapshot = folder.snapshot(name)
            lost = _unpack(folder, snapshot, stage, allow_lost)
        except Damaged as fault:
            shutil.rmtree(stage, ignore_errors=True)
            faults.append(fault)
            # Only the newest snapshot is passed over for a photo, which may never have been flushed.
            # Going further back would give up all the work since that photo arrived.
            if isinstance(fault, PhotoOrHeadDamaged) and name != newest:
                break
        else:
            Ledger(stage).note(folder.path, LedgerEntry(snapshot.made_at, [name, newest]))
            return Restored(stage, snapshot, names[: len(faults)], lost)
    raise NabiError(
        "No recent snapshot is complete (the newest lacks {name}); NABI_ALLOW_LOST=1 accepts lost photos.",
        name=faults[0].values["name"],
    )


def _unpack(folder: BackupFolder, snapshot: Snapshot, stage: Path, allow_lost: bool) -> list[str]:
    """Write a whole data folder to `stage`. Returns the photos and heads that it had to do without."""
    write_whole(stage / RECORD_FILE, gzip.decompress(folder.read_part(snapshot.record)))
    for name, sha in snapshot.runs.items():
        content = folder.read_part(sha)
        write_whole(stage / "runs" / Path(name).name, content if name.endswith(".gz") else gzip.decompress(content))
    with closing(Record(stage)) as record:
        _unpack_features(folder, snapshot, record)
        files = files_named_by(record.connection)
    lost = []
    for file in files:
        try:
            write_whole(stage / file, folder.get(folder.path / file))
        except Damaged:
            if not allow_lost and file.stem not in snapshot.lost:
                raise PhotoOrHeadDamaged(file.name) from None
            lost.append(file.stem)
    return lost


def _unpack_features(folder: BackupFolder, snapshot: Snapshot, record: Record) -> None:
    """A damaged pack is left out, because features can be computed again."""
    with record.transaction():
        for sha in snapshot.features.values():
            if folder.intact(folder.part(sha)):
                unpack(record.connection, folder.part(sha).read_bytes())


def _move_into_place(stage: Path, data: Path) -> None:
    for name in ("photos", "heads", "runs"):
        if (stage / name).exists():
            shutil.copytree(stage / name, data / name, copy_function=shutil.move, dirs_exist_ok=True)
    # The record goes last: until it is there, the folder is not a gallery and a restore can start again.
    for name in (FEATURES_FILE, LEDGER_FILE, RECORD_FILE):
        for journal in (f"{name}-wal", f"{name}-shm"):  # SQLite would apply an old one to the new file
            (data / journal).unlink(missing_ok=True)
        (stage / name).replace(data / name)
    shutil.rmtree(stage)
