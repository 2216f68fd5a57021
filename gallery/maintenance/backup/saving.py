"""Making snapshots, and thinning old ones."""

import gzip
import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from gallery.maintenance.backup.contents import files_named_by, pack, pack_names
from gallery.maintenance.backup.snapshots import BackupFolder, Damaged, Snapshot
from gallery.store.files import sha256, write_whole
from gallery.store.record import FORMAT, RECORD_FILE, Record, now
from reid_core.errors import NabiError

LEDGER = "backups.json"
NEWEST_KEPT = 5
DAY = 86400
SPOT_CHECKS = 200
LAST_PURGE = "SELECT coalesce(max(id), 0) FROM changes WHERE action = 'purge'"


@dataclass(frozen=True)
class Saved:
    """A snapshot that this data folder wrote, or was restored from."""

    made_at: str
    names: list[str]  # the snapshot, and the one that was newest before it


def read_ledger(data_folder: Path) -> dict[str, Saved]:
    """By backup folder. It lies outside the record, or writing it would make the next backup due."""
    path = data_folder / LEDGER
    return {folder: Saved(**saved) for folder, saved in json.loads(path.read_bytes()).items()} if path.exists() else {}


def note_in_ledger(data_folder: Path, folder: BackupFolder, saved: Saved) -> None:
    ledger = read_ledger(data_folder) | {str(folder.path.resolve()): saved}
    write_whole(data_folder / LEDGER, json.dumps({path: vars(entry) for path, entry in ledger.items()}).encode())


def last_backup(data_folder: Path) -> str | None:
    return max((saved.made_at for saved in read_ledger(data_folder).values() if saved.made_at), default=None)


class Saver:
    """Reads back everything that it has not seen intact yet, so the first snapshot it makes mends the folder."""

    def __init__(self, record: Record, path: Path) -> None:
        self.record, self.folder = record, BackupFolder(path)
        self._intact: set[Path] = set()
        self._swept = 0

    def save(self, *, may_claim: bool = True) -> Snapshot:
        """`may_claim` lets a folder that holds no backup become this gallery's."""
        data, folder = self.record.folder, self.folder
        with FileLock(data / "backup.lock"):
            previous = self.check_folder(may_claim)
            snapshot = self._write_parts(previous)
            self.check_folder(False)
            earlier = read_ledger(data).get(str(folder.path.resolve()))
            # Noted first: after a kill between the two, the snapshot would look like another writer's.
            names = [snapshot.name, *folder.names()[:1]]
            note_in_ledger(data, folder, Saved(earlier.made_at if earlier else "", names))
            folder.publish(snapshot)
            folder.snapshot(snapshot.name)
            note_in_ledger(data, folder, Saved(snapshot.made_at, names))
            self._thin()
        return snapshot

    def trust_what_is_there(self) -> None:
        """Reading a large folder back would hold the first snapshot up for far more than a minute."""
        for file in files_named_by(self.record.connection):
            if (self.folder.path / file).is_file() and (self.record.folder / file).is_file():
                self._intact.add(self.folder.path / file)

    def check_folder(self, may_claim: bool) -> Snapshot | None:
        """Refuse a folder that is not this gallery's to write to. Returns our last snapshot there, if any."""
        folder, ours = self.folder, self.record.setting("gallery_id")
        if folder.path.resolve().is_relative_to(self.record.folder):
            raise NabiError("A backup must lie outside the data folder.")
        if folder.gallery_id() is None:
            if not may_claim:
                raise NabiError("{folder} no longer holds this gallery's backup; is it mounted?", folder=folder.path)
            if any((folder.path / name).exists() for name in ("photos", "heads", "parts", "snapshots")):
                raise NabiError("{folder} holds other files; back up to an empty folder.", folder=folder.path)
            folder.claim(ours)
            self._intact.clear()
        if folder.gallery_id() != ours:
            raise NabiError("{folder} holds the backup of another gallery.", folder=folder.path)
        names, saved = folder.names(), read_ledger(self.record.folder).get(str(folder.path.resolve()))
        known = {name for entry in read_ledger(self.record.folder).values() for name in entry.names}
        # An older snapshot than ours is the folder's own loss. A newer one, or one of our number, is another writer's.
        last = int(saved.names[-1].split("-")[0]) if saved else 0
        if names and names[0] not in known and int(names[0].split("-")[0]) >= last:
            raise NabiError(
                "Another copy of this gallery has written to {folder}; stop one, and back this one up elsewhere.",
                folder=folder.path,
            )
        with suppress(Damaged):
            return folder.snapshot(saved.names[0]) if saved else None
        return None

    def _write_parts(self, previous: Snapshot | None) -> Snapshot:
        data, folder, lost = self.record.folder, self.folder, []
        runs = {path.name: self._run_file(path) for path in data.glob("runs/[!.]*")}
        for leftover in data.glob(".snapshot*"):
            shutil.rmtree(leftover)
        with TemporaryDirectory(dir=data, prefix=".snapshot") as scratch:
            copy = Path(scratch, RECORD_FILE)
            self.record.run("VACUUM main INTO ?", str(copy))
            with closing(sqlite3.connect(copy)) as frozen:
                files, (last_purge,) = files_named_by(frozen), frozen.execute(LAST_PURGE).fetchone()
            record = self._part(gzip.compress(copy.read_bytes(), 3, mtime=0))
        for file in random.sample(files, min(SPOT_CHECKS, len(files))):  # so that a loss there is mended in time
            if not (folder.path / file).exists():
                self._intact.discard(folder.path / file)
        for file in files:
            if not self._has(folder.path / file):
                content = (data / file).read_bytes() if (data / file).exists() else b""
                if sha256(content) == file.stem:
                    self._put(folder.path / file, content)
                else:
                    lost.append(file.stem)
        features = {}
        with self.record.transaction(write=False):
            for name in pack_names(self.record.connection):
                sha = previous.features.get(name) if previous else None
                features[name] = (
                    sha if sha and self._has(folder.part(sha)) else self._part(pack(self.record.connection, name))
                )
        return Snapshot(folder.next_name(), FORMAT, now(), record, runs, features, last_purge, lost)

    def _run_file(self, path: Path) -> str:
        if path.suffix != ".gz":
            return self._part(gzip.compress(path.read_bytes(), 3, mtime=0))
        sha = path.name.split(".")[0]  # label files are compressed already, and named by their checksum
        return sha if self._has(self.folder.part(sha)) else self._part(path.read_bytes())

    def _has(self, path: Path) -> bool:
        if path.parent.name == "parts" and not path.exists():  # another process may have thinned it away
            return False
        if path not in self._intact and self.folder.intact(path):
            self._intact.add(path)
        return path in self._intact

    def _put(self, path: Path, content: bytes) -> None:
        self.folder.put(path, content)
        self._intact.add(path)

    def _part(self, content: bytes) -> str:
        if not self._has(path := self.folder.part(sha256(content))):
            self._put(path, content)
        return path.name

    def _thin(self) -> None:
        """Keep the newest five, one a day for a week, and one a week for a month."""
        folder, periods = self.folder, set()
        kept: list[Snapshot] = []
        for name in folder.names():
            with suppress(Damaged):
                snapshot = folder.snapshot(name)
                day, days_old = snapshot.made_at[:10], snapshot.age_seconds / DAY
                period = day if days_old < 7 else (day[:7], int(day[8:]) // 8)
                if len(kept) < NEWEST_KEPT or (days_old < 31 and period not in periods):
                    kept.append(snapshot)
                    periods.add(period)
                    continue
            folder.manifest(name).unlink()
        wanted = {sha for snapshot in kept for sha in snapshot.parts}
        spare = [path for path in folder.path.glob("parts/*") if path.name not in wanted]
        # A purged photo leaves with the last snapshot that names it.
        if (purge := min(snapshot.last_purge for snapshot in kept)) > self._swept:
            with suppress(Damaged):
                named = {folder.path / file for snapshot in kept for file in self._files_of(snapshot)}
                spare += [path for path in folder.path.glob("photos/*/*") if path not in named]
                self._swept = purge
        for path in spare:
            path.unlink(missing_ok=True)
            self._intact.discard(path)

    def _files_of(self, snapshot: Snapshot) -> list[Path]:
        with closing(sqlite3.connect(":memory:")) as record:
            record.deserialize(gzip.decompress(self.folder.get(self.folder.part(snapshot.record))))
            return files_named_by(record)
