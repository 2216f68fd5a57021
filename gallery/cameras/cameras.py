"""The cameras that a gallery has, and what each has delivered."""

import os
from dataclasses import dataclass
from pathlib import Path

from gallery.catalogue.colonies import Colonies
from gallery.importing.files.encodings import printable
from gallery.importing.past import Past
from gallery.store.clock import Clock
from gallery.store.history.changes import Change, changing, log
from gallery.store.history.entries import Action
from gallery.store.names import name_key
from gallery.store.record import Record, now
from gallery.store.roles import OPERATOR, Permission, Person
from reid_core.errors import NabiError

SELECT = """
SELECT c.id, folder, colony_id, o.name, by_server, added_at,
    (SELECT last_at FROM deliveries WHERE camera_id = c.id ORDER BY day DESC)
FROM cameras c JOIN colonies o ON o.id = colony_id"""


@dataclass(frozen=True)
class Camera:
    id: int
    folder: Path
    colony_id: int
    colony: str
    by_server: bool  # the server watches its folder, and else `nabi watch` does
    added_at: str
    delivered_at: str | None  # in UTC, as `added_at` is


class CameraRemoved(NabiError):
    def __init__(self) -> None:
        super().__init__("That camera has been removed.")


class Cameras:
    def __init__(self, record: Record, clock: Clock, colonies: Colonies) -> None:
        self.record = record
        self.clock = clock
        self.colonies = colonies

    def all(self) -> list[Camera]:
        rows = self.record.all(f"{SELECT} ORDER BY o.key, c.id")
        return [Camera(camera_id, Path(folder), *rest) for camera_id, folder, *rest in rows]

    def get(self, camera_id: int) -> Camera:
        for camera in self.all():
            if camera.id == camera_id:
                return camera
        raise CameraRemoved

    def add(self, folder: Path, colony_id: int, by: Person) -> Camera:
        """One that the server watches."""
        by.require(Permission.MANAGE_DATA)
        return self._enter(self._usable(folder), colony_id, by, by_server=True)

    def for_the_command(self, folder: Path, colony: str) -> Camera:
        """The server leaves its folder alone, since the next card at that path may be another colony's.

        A colony's former name still finds it, so a script goes on working after a rename or a merge.
        """
        folder = self._usable(folder)
        with changing(self.record, Action.ADD_COLONY, OPERATOR, colony) as change:
            colony_id = self.colonies.ensure(change, Past(self.record).colony_names().get(name_key(colony), colony))
            if colony_id is None:
                raise NabiError("A camera needs a colony.")
            return self._enter(folder, colony_id, OPERATOR, by_server=False)

    def remove(self, camera_id: int, by: Person) -> None:
        """Its sightings stay, and so does its folder. No undo brings it back, since another may have that by then."""
        by.require(Permission.MANAGE_DATA)
        with self.record.transaction():
            log(self.record, Action.REMOVE_CAMERA, self.get(camera_id).colony, by)
            self.record.run("DELETE FROM cameras WHERE id = ?", camera_id)
            self.record.run("DELETE FROM bad_files WHERE camera_id = ?", camera_id)

    def days_delivered(self, camera: Camera) -> list[str]:
        return self.record.column("SELECT day FROM deliveries WHERE camera_id = ? ORDER BY day", camera.id)

    def todays_change(self, camera: Camera) -> Change:
        """A day's frames are one line of the history. After an undo, the rest of the day makes another."""
        change = Change(self.record, Action.DELIVERY, camera.colony, OPERATOR)
        sql = "SELECT id FROM deliveries JOIN changes ON id = change_id WHERE camera_id = ? AND day = ? AND NOT undone"
        change.id = self.record.value(sql, camera.id, self._today())
        return change

    def note_delivery(self, camera: Camera, files: int, change: Change) -> None:
        self.record.run(
            """INSERT INTO deliveries VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET last_at = ?3, files = files + ?4, change_id = ?5""",
            *(camera.id, self._today(), now(), files, change.id),
        )

    def _today(self) -> str:
        return self.clock.now().date().isoformat()

    def _enter(self, folder: Path, colony_id: int, by: Person, *, by_server: bool) -> Camera:
        """The camera with this folder and colony, which is added if there is none."""
        with self.record.transaction():
            cameras = self.all()
            same = next((one for one in cameras if (one.folder, one.colony_id) == (folder, colony_id)), None)
            for other in cameras:
                if other is not same and other.by_server and _overlap(other.folder, folder):
                    raise NabiError(
                        "The camera at “{colony}” has that folder, or one inside or around it.", colony=other.colony
                    )
            if same:
                self.record.run("UPDATE cameras SET by_server = by_server OR ? WHERE id = ?", by_server, same.id)
                return self.get(same.id)
            log(self.record, Action.ADD_CAMERA, self.colonies.name_of(colony_id), by)
            columns = {"folder": str(folder), "colony_id": colony_id, "by_server": by_server, "added_at": now()}
            return self.get(self.record.insert("cameras", **columns))

    def _usable(self, folder: Path) -> Path:
        require_folder(folder)
        if _overlap(folder.resolve(), self.record.folder):
            raise NabiError("A camera's folder must lie outside Nabi's data folder, and must not hold it.")
        return folder.resolve()


def require_folder(folder: Path) -> None:
    if not (os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK)):  # noqa: PTH112 (Path.is_dir may raise)
        raise NabiError("{folder} is not a folder that Nabi can read.", folder=printable(str(folder)))


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
