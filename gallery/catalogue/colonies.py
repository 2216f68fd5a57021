"""Colonies: named places, never coordinates."""

from dataclasses import dataclass

from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.history.schema import pointing_at
from gallery.store.names import name_key, tidy_name
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError


@dataclass(frozen=True)
class Colony:
    id: int
    name: str


class Colonies:
    def __init__(self, record: Record) -> None:
        self.record = record

    def all(self) -> list[Colony]:
        return [Colony(*row) for row in self.record.all("SELECT id, name FROM colonies ORDER BY key")]

    def chosen(self, text: str) -> int | None:
        """The colony that a person chose from a list, by its id. It may have been merged away since."""
        if not text:
            return None
        colony_id = self.record.value("SELECT id FROM colonies WHERE id = ?", text)
        if colony_id is None:
            raise NabiError("That colony no longer exists.")
        return colony_id

    def find(self, name: str) -> int | None:
        return self.record.value("SELECT id FROM colonies WHERE key = ?", name_key(name))

    def has_cats(self, name: str) -> bool:
        return self.record.one("SELECT 1 FROM cats WHERE colony_id = ?", self.find(name)) is not None

    def name_of(self, colony_id: int) -> str:
        name = self.record.value("SELECT name FROM colonies WHERE id = ?", colony_id)
        if name is None:
            raise NabiError("That colony no longer exists.")
        return name

    def ensure(self, change: Change, name: str) -> int | None:
        """The colony of that name, added if it is new. An empty name means none."""
        if not name_key(name):
            return None
        return self.find(name) or change.insert("colonies", name=tidy_name(name), key=name_key(name))

    def add(self, name: str, by: Person) -> Change:
        by.require(Permission.CURATE)
        with changing(self.record, Action.ADD_COLONY, by, tidy_name(name)) as change:
            self.ensure(change, name)
        return change

    def rename(self, colony_id: int, name: str, by: Person) -> Change:
        by.require(Permission.CURATE)
        name = tidy_name(name)
        with changing(self.record, Action.RENAME_COLONY, by) as change:
            change.subject = f"{self.name_of(colony_id)} → {name}"
            if self.find(name) not in (None, colony_id):
                raise NabiError("A colony is already called “{name}”; merge the two if they are one.", name=name)
            change.update("colonies", colony_id, name=name, key=name_key(name))
        return change

    def merge(self, source: int, into: int, by: Person) -> Change:
        by.require(Permission.CURATE)
        if source == into:
            raise NabiError("Choose two different ones to merge.")
        with changing(self.record, Action.MERGE_COLONIES, by) as change:
            change.subject = f"{self.name_of(source)} → {self.name_of(into)}"
            change.relies_on("colonies", into)
            for link in pointing_at("colonies"):
                change.repoint(link, source, into)
            change.delete("colonies", source)
        return change
