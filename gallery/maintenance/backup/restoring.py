"""The way back from a backup. It never replaces a gallery, and never leaves half of one."""

import gzip
import shutil
from dataclasses import dataclass
from pathlib import Path

from gallery.maintenance.backup.contents import files_named_by, unpack
from gallery.maintenance.backup.saving import LEDGER, Saved, note_in_ledger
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


def restore(backup: Path, data: Path, *, allow_lost: bool = False) -> Restored:
    """Restore the newest snapshot that is complete. `allow_lost` accepts one that lacks photos or heads."""
    folder = BackupFolder(backup)
    if has_gallery(data):
        raise NabiError("{folder} already holds a gallery; restore to a new folder with --data.", folder=data)
    if folder.gallery_id() is None or not (names := folder.names()):
        raise NabiError("{folder} holds no backup.", folder=backup)
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    stage, faults = data / ".restoring", []
    for position, name in enumerate(names):
        shutil.rmtree(stage, ignore_errors=True)
        try:
            snapshot = folder.snapshot(name)
            lost = _unpack(folder, snapshot, stage, allow_lost)
        except Damaged as fault:
            faults.append(fault)
            # The newest may lack a photo that was never flushed. An older loss must not cost all the work since.
            if position and str(fault.values["name"]).endswith((".jpg", ".safetensors")):
                break
            continue
        note_in_ledger(stage, folder, Saved(snapshot.made_at, [name, names[0]]))
        # The record goes last: until it is there, the folder is not a gallery and a restore can start again.
        for entry in ("photos", "heads", "runs"):
            if (stage / entry).exists():
                shutil.copytree(stage / entry, data / entry, copy_function=shutil.move, dirs_exist_ok=True)
        for entry in (FEATURES_FILE, LEDGER, RECORD_FILE):
            for leftover in ("-wal", "-shm"):
                (data / f"{entry}{leftover}").unlink(missing_ok=True)
            (stage / entry).replace(data / entry)
        shutil.rmtree(stage)
        return Restored(data, snapshot, names[:position], lost)
    shutil.rmtree(stage, ignore_errors=True)
    raise NabiError(
        "No recent snapshot is complete (the newest lacks {name}); NABI_ALLOW_LOST=1 accepts lost photos.",
        name=faults[0].values["name"],
    )


def _unpack(folder: BackupFolder, snapshot: Snapshot, stage: Path, allow_lost: bool) -> list[str]:
    write_whole(stage / RECORD_FILE, gzip.decompress(folder.get(folder.part(snapshot.record))))
    for name, sha in snapshot.runs.items():
        content = folder.get(folder.part(sha))
        write_whole(stage / "runs" / Path(name).name, content if name.endswith(".gz") else gzip.decompress(content))
    record, lost = Record(stage), []
    try:
        with record.transaction():
            for sha in snapshot.features.values():
                if folder.intact(folder.part(sha)):  # features that are lost are computed again
                    unpack(record.connection, folder.part(sha).read_bytes())
        for file in files_named_by(record.connection):
            try:
                write_whole(stage / file, folder.get(folder.path / file))
            except Damaged:
                if not allow_lost and file.stem not in snapshot.lost:
                    raise
                lost.append(file.stem)
    finally:
        record.close()
    return lost
