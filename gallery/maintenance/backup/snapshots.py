"""A backup folder: files that are written once under their checksum, and a manifest for each snapshot."""

import json
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from gallery.store.files import sha256, write_whole
from gallery.store.record import refuse_newer
from reid_core.errors import NabiError

MARKER = "nabi-backup.json"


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
    lost: list[str]  # photos and heads that the gallery itself no longer had

    @property
    def parts(self) -> set[str]:
        return {self.record, *self.runs.values(), *self.features.values()}

    @property
    def age_seconds(self) -> float:
        return (datetime.now(UTC) - datetime.fromisoformat(self.made_at)).total_seconds()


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
        write_whole(self.path / MARKER, json.dumps({"gallery_id": gallery_id}).encode())

    def names(self) -> list[str]:
        """Of the snapshots, newest first."""
        return sorted((path.stem for path in self.path.glob("snapshots/[0-9]*-*.json")), reverse=True)

    def next_name(self) -> str:
        number = max((int(name.split("-")[0]) for name in self.names()), default=0) + 1
        return f"{number:09}-{secrets.token_hex(4)}"

    def manifest(self, name: str) -> Path:
        return self.path / "snapshots" / f"{name}.json"

    def snapshot(self, name: str) -> Snapshot:
        try:
            signed = json.loads(self.manifest(name).read_bytes())
            if signed["sha256"] != sha256(json.dumps(signed["snapshot"]).encode()):
                raise ValueError
            refuse_newer(signed["snapshot"]["format"])
            return Snapshot(**signed["snapshot"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise Damaged(f"{name}.json") from None

    def publish(self, snapshot: Snapshot) -> None:
        signed = {"snapshot": asdict(snapshot), "sha256": sha256(json.dumps(asdict(snapshot)).encode())}
        write_whole(self.manifest(snapshot.name), json.dumps(signed).encode())

    def part(self, sha: str) -> Path:
        return self.path / "parts" / sha

    def put(self, path: Path, data: bytes) -> None:
        """Write, and read back."""
        write_whole(path, data)
        self.get(path)

    def get(self, path: Path) -> bytes:
        """The bytes of a file whose name is its checksum."""
        if not path.is_file() or sha256(data := path.read_bytes()) != path.stem:
            raise Damaged(path.name)
        return data

    def intact(self, path: Path) -> bool:
        try:
            self.get(path)
        except Damaged:
            return False
        return True
