"""The way back from a backup. It never replaces a gallery, and never leaves half of one."""

import gzip
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gallery.maintenance.backup.contents import files_named_by, unpack
from gallery.maintenance.backup.ledger import LEDGER_FILE, Ledger, LedgerEntry
from gallery.maintenance.backup.snapshots import BackupFolder, Damaged, Snapshot, lost_files_warnings
from gallery.store.feature_file import FEATURES_FILE
from gallery.store.files import JOURNALS, replace_when_free, sync_folder, write_whole
from gallery.store.ownership import OWNER_FILE, refuse_if_anothers
from gallery.store.record import RECORD_FILE, Record, has_gallery
from gallery.store.side_files import set_aside
from reid_core.errors import NabiError


@dataclass(frozen=True)
class Restored:
    folder: Path
    snapshot: Snapshot
    passed_over: list[str]  # newer snapshots that were damaged
    lost: list[str]  # photos and heads that the backup lacks

    @property
    def warnings(self) -> list[NabiError]:
        warnings = [
            NabiError("The snapshot {name} is damaged, and was passed over; what only it held is missing.", name=name)
            for name in self.passed_over
        ]
        return warnings + lost_files_warnings(self.lost)


class PhotoOrHeadDamaged(Damaged):
    """The damaged file is one that many snapshots may share."""


def restore(backup: Path, data: Path, *, allow_lost: bool = False) -> Restored:
    """Restore the newest snapshot that is complete. `allow_lost` accepts one that lacks photos or heads.

    A folder that has lost its record may be restored into. Photos that are newer than the snapshot stay in it.
    """
    folder = BackupFolder(backup)
    if has_gallery(data):
        raise NabiError("{folder} already holds a gallery; restore to a new folder with --data.", folder=data)
    gallery_id = folder.gallery_id()
    if gallery_id is None or not folder.names():
        raise NabiError("{folder} holds no backup.", folder=backup)
    refuse_if_anothers(data, gallery_id)
    is_new = not data.exists()
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    stage = data / ".restoring"
    try:
        staged = _stage_newest_complete(folder, stage, allow_lost)
    except NabiError:
        if is_new:
            shutil.rmtree(data)
        raise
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
            Ledger(stage).note(folder.path, LedgerEntry(snapshot.made_at, [name, newest], lost))
            return Restored(stage, snapshot, names[: len(faults)], lost)
    raise NabiError(
        "No recent snapshot is complete (the newest lacks {name}); to accept lost photos, tick that on the page, "
        "or use --allow-lost or NABI_ALLOW_LOST=1.",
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
    for folder in [*data.glob("photos/??"), *data.glob("photos"), *data.glob("heads"), *data.glob("runs")]:
        sync_folder(folder)
    lost_records_log = data / f"{RECORD_FILE}-wal"
    if lost_records_log.exists():  # it may hold work that no snapshot has
        set_aside(lost_records_log)
    # The record goes last: until it is there, the folder is not a gallery and a restore can start again.
    for name in (FEATURES_FILE, LEDGER_FILE, OWNER_FILE, RECORD_FILE):
        for ending in JOURNALS:
            (data / f"{name}{ending}").unlink(missing_ok=True)
        replace_when_free(stage / name, data / name)
        sync_folder(data)
    shutil.rmtree(stage)
