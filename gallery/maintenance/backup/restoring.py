"""The way back from a backup. It never replaces a gallery, and never leaves half of one."""

import gzip
import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from gallery.catalogue.people import Member, People
from gallery.maintenance.backup.contents import files_named_by, unpack
from gallery.maintenance.backup.ledger import LEDGER_FILE, Ledger, LedgerEntry
from gallery.maintenance.backup.saving import LAST_PURGE
from gallery.maintenance.backup.snapshots import BackupFolder, Damaged, Snapshot, lost_files_warnings
from gallery.maintenance.erasures import erasures
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.feature_file import FEATURES_FILE
from gallery.store.files import JOURNALS, replace_when_free, sync_folder, write_whole
from gallery.store.ownership import OWNER_FILE, refuse_if_anothers
from gallery.store.record import RECORD_FILE, Record, has_gallery
from gallery.store.side_files import set_aside
from reid_core.errors import NabiError

COUNTED = ("cats", "photos", "sightings")


@dataclass(frozen=True)
class Restored:
    folder: Path
    snapshot: Snapshot
    passed_over: list[str]  # newer snapshots that were damaged
    lost: list[str]  # photos and heads that the backup lacks
    cats: int
    photos: int
    sightings: int
    members: list[Member]  # who has access to it
    knows_revocations: bool  # those since the snapshot were carried over from the live gallery
    is_before_erasure: bool  # it holds a text or a photo that the live gallery has since erased or purged

    @property
    def warnings(self) -> list[NabiError]:
        warnings = [
            NabiError("The backup {name} is damaged, and was passed over; what only it held is missing.", name=name)
            for name in self.passed_over
        ]
        if self.is_before_erasure:
            warnings.append(
                NabiError("This backup is older than an erasure or a purge; do that again in the restored gallery.")
            )
        return warnings + lost_files_warnings(self.lost)


class FilesLost(Unconfirmed):
    def __init__(self, restored: Restored) -> None:
        super().__init__(
            "The newest backup is of {at}. Cats in it: {cats}. Photos: {photos}. Files missing or damaged: {n}. "
            "Everything else can be restored.",
            Consent.LOST_PHOTOS,
            at=restored.snapshot.made_at,
            cats=restored.cats,
            photos=restored.photos,
            n=len(restored.lost),
        )


def restore(
    backup: Path, data: Path, *, allow_lost: bool = False, most_lost: int = 0, live: Record | None = None
) -> Restored:
    """Restore the newest snapshot whose record is whole. If it lacks over `most_lost` files, that takes `allow_lost`.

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
        staged = _stage_newest(folder, stage, live)
        if len(set(staged.lost) - set(staged.snapshot.lost)) > most_lost and not allow_lost:
            raise FilesLost(staged)
    except NabiError:
        shutil.rmtree(data if is_new else stage, ignore_errors=True)
        raise
    _move_into_place(stage, data)
    return replace(staged, folder=data)


def _stage_newest(folder: BackupFolder, stage: Path, live: Record | None) -> Restored:
    names = folder.names()
    faults: list[Damaged] = []
    for name in names:
        shutil.rmtree(stage, ignore_errors=True)
        try:
            snapshot = folder.snapshot(name)
            _unpack_record(folder, snapshot, stage)
        except Damaged as fault:
            faults.append(fault)
            continue
        with closing(Record(stage)) as record:
            _unpack_features(folder, snapshot, record)
            lost = _unpack_files(folder, files_named_by(record.connection), stage)
            Ledger(stage).note(folder.path, LedgerEntry(snapshot.made_at, [name, names[0]], lost))
            own = live if live and live.setting("gallery_id") == record.setting("gallery_id") else None
            people = People(record)
            if own:
                people.end_access_as_in(People(own))
            cats, photos, sightings = (record.value(f"SELECT count(*) FROM {table}") for table in COUNTED)
            return Restored(
                folder=stage,
                snapshot=snapshot,
                passed_over=names[: len(faults)],
                lost=lost,
                cats=cats,
                photos=photos,
                sightings=sightings,
                members=[member for member in people.all() if not member.revoked],
                knows_revocations=own is not None,
                is_before_erasure=own is not None and _is_before_erasure(snapshot, own),
            )
    raise faults[0]


def _is_before_erasure(snapshot: Snapshot, live: Record) -> bool:
    was_purged = live.value(LAST_PURGE) > snapshot.last_purge
    return was_purged or any(erasure.concerns(snapshot.last_line) for erasure in erasures(live))


def _unpack_record(folder: BackupFolder, snapshot: Snapshot, stage: Path) -> None:
    write_whole(stage / RECORD_FILE, gzip.decompress(folder.read_part(snapshot.record)))
    for name, sha in snapshot.runs.items():
        content = folder.read_part(sha)
        write_whole(stage / "runs" / Path(name).name, content if name.endswith(".gz") else gzip.decompress(content))


def _unpack_files(folder: BackupFolder, files: list[Path], stage: Path) -> list[str]:
    """Returns the photos and heads that it had to do without."""
    lost = []
    for file in files:
        try:
            write_whole(stage / file, folder.get(folder.path / file))
        except Damaged:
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
