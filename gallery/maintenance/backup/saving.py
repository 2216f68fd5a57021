"""Making a snapshot, in a folder that is this gallery's to write to."""

import gzip
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from gallery.maintenance.backup.contents import files_named_by, pack, pack_names, record_in
from gallery.maintenance.backup.ledger import Ledger, LedgerEntry
from gallery.maintenance.backup.snapshots import BackupFolder, Damaged, Snapshot, lost_files_warnings, number_of
from gallery.maintenance.backup.thinning import Thinner
from gallery.maintenance.backup.trust import TrustedFiles
from gallery.maintenance.erasures import erasures
from gallery.store import side_files
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.files import content_or_nothing, is_on_one_disk, sha256
from gallery.store.record import FORMAT, RECORD_FILE, Record, now
from gallery.store.roles import Person
from reid_core.errors import NabiError

BACKUP_LOCK = "backup.lock"
GZIP_LEVEL = 3
SCRATCH_PREFIX = ".snapshot"
LAST_PURGE = "SELECT coalesce(max(id), 0) FROM changes WHERE action = 'purge'"
LAST_LINE = "SELECT coalesce(max(id), 0) FROM changes"
LINE = "SELECT at, person_id, action FROM changes WHERE id = ?"


@dataclass(frozen=True)
class BackedUp:
    snapshot: Snapshot
    is_on_own_disk: bool = False  # so one failure of that disk takes both

    @property
    def warnings(self) -> list[NabiError]:
        return lost_files_warnings(self.snapshot.lost)


@dataclass(frozen=True)
class RecordCopy:
    """The record at one moment."""

    content: bytes
    files: list[Path]  # the photos and heads that it names
    last_purge: int
    last_line: int


class Saver:
    def __init__(self, record: Record, path: Path) -> None:
        self.record = record
        self.folder = BackupFolder(path)
        self._ledger = Ledger(record.folder)
        self._files = TrustedFiles(self.folder)
        self._thinner = Thinner(self.folder, self._files)

    def save(self, *, may_claim: bool = True) -> Snapshot:
        """`may_claim` lets a folder that holds no backup become this gallery's."""
        with FileLock(self.record.folder / BACKUP_LOCK):
            self.check_folder(may_claim=may_claim)
            erased = erasures(self.record)  # read first, so that the new snapshot comes after all of them
            snapshot = self._write_contents()
            # Check again: during the writing, the folder may have been unmounted or written to by another copy.
            self.check_folder(may_claim=False)
            self._publish(snapshot)
            self._thinner.thin(erased)
        return snapshot

    def ask_if_backup_is_gone(self, by: Person) -> None:
        """With its drive unplugged, a folder would be made anew on the gallery's own disk."""
        is_gone = self._ledger.entry(self.folder.path) and self.folder.gallery_id() is None
        if is_gone and Consent.NEW_BACKUP not in by.agreed:
            raise Unconfirmed(
                "{folder} no longer holds this gallery's backup; is it mounted?",
                Consent.NEW_BACKUP,
                folder=self.folder.path,
            )

    def is_on_own_disk(self) -> bool:
        return is_on_one_disk(self.folder.path, self.record.folder)

    def trust_what_is_there(self) -> None:
        """For a server's start: reading a large folder back would delay the first snapshot by many minutes."""
        files = [file for file in files_named_by(self.record.connection) if (self.record.folder / file).is_file()]
        self._files.assume(self.folder.path / file for file in files)

    def check_folder(self, *, may_claim: bool) -> None:
        """Refuse a folder that is not this gallery's to write to."""
        path = self.folder.path
        gallery_id = self.record.setting("gallery_id")
        if path.resolve().is_relative_to(self.record.folder):
            raise NabiError("A backup must lie outside the data folder.")
        if self.folder.gallery_id() is None:
            if not may_claim:
                raise NabiError("{folder} no longer holds this gallery's backup; is it mounted?", folder=path)
            self.folder.claim(gallery_id)
            self._files.forget_all()
        if self.folder.gallery_id() != gallery_id:
            raise NabiError("{folder} holds the backup of another gallery.", folder=path)
        if self._another_copy_has_written():
            raise NabiError(
                "Another copy of this gallery has written to {folder}; stop one, and back this one up elsewhere.",
                folder=path,
            )

    def _another_copy_has_written(self) -> bool:
        names = self.folder.names()
        if not names or self._ledger.knows(names[0]):
            return False
        entry = self._ledger.entry(self.folder.path)
        if entry is None:  # the ledger may have been lost
            return not self._continues_newest_snapshot()
        # A lower number than in the ledger only means that the folder has lost its newest snapshots.
        return number_of(names[0]) >= number_of(entry.names[-1])

    def _continues_newest_snapshot(self) -> bool:
        """Whether this record has the last action of the newest readable snapshot, so that none is lost over it."""
        for name in self.folder.names():
            with suppress(Damaged), record_in(self.folder.read_part(self.folder.snapshot(name).record)) as theirs:
                (line,) = theirs.execute(LAST_LINE).fetchone()
                return theirs.execute(LINE, [line]).fetchall() == [tuple(row) for row in self.record.all(LINE, line)]
        return False

    def _publish(self, snapshot: Snapshot) -> None:
        backup = self.folder.path
        names = [snapshot.name, *self.folder.names()[:1]]
        earlier = self._ledger.entry(backup) or LedgerEntry("", [])
        # Note the name before publishing, so that after a kill the snapshot is not taken for another copy's.
        self._ledger.note(backup, replace(earlier, names=names))
        self.folder.publish(snapshot)
        self._ledger.note(backup, LedgerEntry(snapshot.made_at, names, snapshot.lost))

    def _write_contents(self) -> Snapshot:
        """Write all that a snapshot needs but its manifest."""
        runs, damaged = self._write_runs()
        copy = self._copy_record()
        record = self._write_part(_compressed(copy.content))
        lost = self._write_photos_and_heads(copy.files) + damaged
        features = self._write_features()
        name = self.folder.next_name()
        return Snapshot(name, FORMAT, now(), record, runs, features, copy.last_purge, lost, copy.last_line)

    def _copy_record(self) -> RecordCopy:
        for leftover in self.record.folder.glob(f"{SCRATCH_PREFIX}*"):
            shutil.rmtree(leftover)
        with TemporaryDirectory(dir=self.record.folder, prefix=SCRATCH_PREFIX) as scratch:
            path = Path(scratch, RECORD_FILE)
            self.record.run("VACUUM main INTO ?", str(path))
            with closing(sqlite3.connect(path)) as copy:
                files = files_named_by(copy)
                (last_purge,) = copy.execute(LAST_PURGE).fetchone()
                (last_line,) = copy.execute(LAST_LINE).fetchone()
            return RecordCopy(path.read_bytes(), files, last_purge, last_line)

    def _write_photos_and_heads(self, files: list[Path]) -> list[str]:
        """Returns the checksums of those that are intact neither in the backup nor in the gallery."""
        self._files.spot_check([self.folder.path / file for file in files])
        lost = []
        for file in files:
            if self._files.holds(self.folder.path / file):
                continue
            content = content_or_nothing(self.record.folder / file)
            if sha256(content) == file.stem:
                self._files.write(self.folder.path / file, content)
            else:
                lost.append(file.stem)
        return lost

    def _write_features(self) -> dict[str, str]:
        """Returns each pack's checksum by its name. A pack of the last snapshot is not built again."""
        earlier = self._last_packs()
        packs = {}
        with self.record.noticing_damage(), self.record.transaction(write=False):
            for name in pack_names(self.record.connection):
                if name in earlier and self._holds_part(earlier[name]):
                    packs[name] = earlier[name]
                else:
                    packs[name] = self._write_part(pack(self.record.connection, name))
        return packs

    def _last_packs(self) -> dict[str, str]:
        entry = self._ledger.entry(self.folder.path)
        if entry is None:
            return {}
        try:
            return self.folder.snapshot(entry.names[0]).features
        except Damaged:
            return {}

    def _write_runs(self) -> tuple[dict[str, str], list[str]]:
        """Returns each file's checksum by its name, and the names of those that are damaged."""
        written = {}
        damaged = []
        registry = side_files.run_registry(self.record.folder)
        if registry.is_damaged():
            damaged.append(registry.path.name)
        elif content := content_or_nothing(registry.path):
            written[registry.path.name] = self._write_part(_compressed(content))
        for path in side_files.label_files(self.record.folder):  # these are compressed already
            sha = side_files.checksum_in_name(path)
            if self._holds_part(sha):
                written[path.name] = sha
            elif side_files.is_intact(path):
                written[path.name] = self._write_part(path.read_bytes())
            else:
                damaged.append(path.name)
        return written, damaged

    def _write_part(self, content: bytes) -> str:
        """Returns its checksum."""
        sha = sha256(content)
        if not self._holds_part(sha):
            self._files.write(self.folder.part(sha), content)
        return sha

    def _holds_part(self, sha: str) -> bool:
        return self._files.holds(self.folder.part(sha))


def _compressed(content: bytes) -> bytes:
    """With no time stamp, so that the same content always has the same checksum."""
    return gzip.compress(content, GZIP_LEVEL, mtime=0)
