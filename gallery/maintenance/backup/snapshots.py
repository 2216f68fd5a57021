"""A backup folder: files that are written once under their checksum, and a manifest for each snapshot."""

import json
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gallery.store.files import sha256, write_whole
from gallery.store.photos import SHA_DIGITS_SHOWN
from gallery.store.record import refuse_newer
from reid_core.errors import NabiError

MARKER = "nabi-backup.json"
MOST_NAMED = 5
SUBFOLDERS = ("photos", "heads", "parts", "snapshots")


class Damaged(NabiError):
    def __init__(self, name: str) -> None:
        super().__init__("The backup's file {name} is missing or damaged.", name=name)


@dataclass(frozen=True)
class Snapshot:
    """Files are named by SHA-256. Photos and heads are listed in the record itself, under theirs."""

    name: str  # its number, then a random part, so that no two writers choose the same
    format: int
    made_at: str
    record: str
    runs: dict[str, str]  # the files of runs/, by name
    features: dict[str, str]  # packs of features, by what they hold
    last_purge: int  # its id in the history; 0 for none
    lost: list[str]  # photos, heads and files of runs that the gallery itself no longer had intact
    last_line: int | None = None  # its id in the history; format 1 did not note it

    @property
    def parts(self) -> set[str]:
        return {self.record, *self.runs.values(), *self.features.values()}

    @property
    def age_days(self) -> float:
        return (datetime.now(UTC) - datetime.fromisoformat(self.made_at)) / timedelta(days=1)


def lost_files_warnings(lost: list[str]) -> list[NabiError]:
    """One warning for all of them, or none."""
    if not lost:
        return []
    names = ", ".join(name[:SHA_DIGITS_SHOWN] for name in lost[:MOST_NAMED])
    if len(lost) > MOST_NAMED:
        names += ", …"
    return [NabiError("Lost or damaged files that this backup lacks: {n} ({names}).", n=len(lost), names=names)]


def number_of(snapshot_name: str) -> int:
    return int(snapshot_name.split("-")[0])


def _checksum(fields: object) -> str:
    return sha256(json.dumps(fields).encode())


class BackupFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def gallery_id(self) -> str | None:
        """None for a folder that was never prepared, which is also how an unmounted one looks."""
        try:
            return json.loads((self.path / MARKER).read_bytes())["gallery_id"]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, KeyError, TypeError):
            raise Damaged(MARKER) from None

    def claim(self, gallery_id: str) -> None:
        """Mark the folder as one gallery's. Thinning deletes in the subfolders, so they must not exist yet."""
        if any((self.path / name).exists() for name in SUBFOLDERS):
            raise NabiError("{folder} holds other files; back up to an empty folder.", folder=self.path)
        write_whole(self.path / MARKER, json.dumps({"gallery_id": gallery_id}).encode())

    def names(self) -> list[str]:
        """The snapshots' names, newest first."""
        return sorted((path.stem for path in self.path.glob("snapshots/[0-9]*-*.json")), reverse=True)

    def next_name(self) -> str:
        number = max(map(number_of, self.names()), default=0) + 1
        return f"{number:09}-{secrets.token_hex(4)}"

    def manifest(self, name: str) -> Path:
        return self.path / "snapshots" / f"{name}.json"

    def snapshot(self, name: str) -> Snapshot:
        try:
            signed = json.loads(self.manifest(name).read_bytes())
            if signed["sha256"] != _checksum(signed["snapshot"]):
                raise ValueError
            refuse_newer(signed["snapshot"]["format"])
            return Snapshot(**signed["snapshot"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise Damaged(f"{name}.json") from None

    def publish(self, snapshot: Snapshot) -> None:
        """Write the manifest, and read it back."""
        fields = asdict(snapshot)
        signed = {"snapshot": fields, "sha256": _checksum(fields)}
        write_whole(self.manifest(snapshot.name), json.dumps(signed).encode())
        self.snapshot(snapshot.name)

    def part(self, sha: str) -> Path:
        return self.path / "parts" / sha

    def is_part(self, path: Path) -> bool:
        return path == self.part(path.name)

    def read_part(self, sha: str) -> bytes:
        return self.get(self.part(sha))

    def all_parts(self) -> list[Path]:
        return list(self.path.glob("parts/*"))

    def all_photos(self) -> list[Path]:
        return list(self.path.glob("photos/*/*"))

    def put(self, path: Path, data: bytes) -> None:
        """Write, and read back."""
        write_whole(path, data)
        self.get(path)

    def get(self, path: Path) -> bytes:
        """The bytes of a file whose name is its checksum."""
        if not path.is_file():
            raise Damaged(path.name)
        data = path.read_bytes()
        if sha256(data) != path.stem:
            raise Damaged(path.name)
        return data

    def intact(self, path: Path) -> bool:
        try:
            self.get(path)
        except Damaged:
            return False
        return True
