"""Removing for good the photos that no sighting uses any more."""

from gallery.store.entries import Action
from gallery.store.history import log
from gallery.store.photos import PhotoStore
from gallery.store.record import Record
from gallery.store.roles import Permission, Person

UNUSED = "FROM photos WHERE sha NOT IN (SELECT photo FROM sightings)"


def purgeable(record: Record) -> int:
    return record.value(f"SELECT count(*) {UNUSED}")


def purge(record: Record, photos: PhotoStore, by: Person) -> int:
    by.require(Permission.MANAGE_DATA)
    with record.transaction():
        unused = record.column(f"DELETE {UNUSED} RETURNING sha")
        count = len(unused)
        log(record, Action.PURGE, str(count), by)
    # Files go second, so that a kill leaves spare files and never a row without one.
    with record.transaction():
        record.run("DELETE FROM features WHERE photo NOT IN (SELECT sha FROM photos)")
        photos.delete(set(unused) - set(record.column("SELECT sha FROM photos")))
    return count
