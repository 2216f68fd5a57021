"""The cameras that a gallery has, and what each has delivered."""

import os
from dataclasses import dataclass
from pathlib import Path

from gallery.catalogue.colonies import Colonies
from gallery.importing.files.encodings import printable
from gallery.store.clock import Clock
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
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
        raise NabiError("That camera has been removed.")

    def add(self, folder: Path, colony_id: int, by: Person) -> Change:
        """One that the server watches."""
        by.require(Permission.MANAGE_DATA)
        folder = self._usable(folder)
        with changing(self.record, Action.ADD_CAMERA, by, self.colonies.name_of(colony_id)) as change:
            self._enter(change, folder, colony_id, by_server=True)
        return change

    def for_the_command(self, folder: Path, colony: str) -> Camera:
        """The server leaves its folder alone, since the next card at that path may be another colony's."""
        folder = self._usable(folder)
        with changing(self.record, Action.ADD_CAMERA, OPERATOR) as change:
            colony_id = self.colonies.ensure(change, colony)
            if colony_id is None:
                raise NabiError("A camera needs a colony.")
            change.subject = self.colonies.name_of(colony_id)
            return self.get(self._enter(change, folder, colony_id, by_server=False))

    def remove(self, camera_id: int, by: Person) -> Change:
        """Its sightings stay, and so does its folder."""
        by.require(Permission.MANAGE_DATA)
        with changing(self.record, Action.REMOVE_CAMERA, by) as change:
            change.subject = self.get(camera_id).colony
            change.delete("cameras", camera_id)
            self.record.run("DELETE FROM bad_files WHERE camera_id = ?", camera_id)
        return change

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

    def _enter(self, change: Change, folder: Path, colony_id: int, *, by_server: bool) -> int:
        """The id of the camera with this folder and colony, which is added if there is none."""
        cameras = self.all()
        same = next((one for one in cameras if (one.folder, one.colony_id) == (folder, colony_id)), None)
        for other in cameras:
            if other is not same and other.by_server and _overlap(other.folder, folder):
                raise NabiError(
                    "The camera at “{colony}” has that folder, or one inside or around it.", colony=other.colony
                )
        if same is None:
            return change.insert(
                "cameras", folder=str(folder), colony_id=colony_id, by_server=by_server, added_at=now()
            )
        change.update("cameras", same.id, by_server=by_server or same.by_server)
        return same.id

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
