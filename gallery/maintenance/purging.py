"""Removing for good the photos that no sighting uses any more, and what was said about them."""

from collections.abc import Collection

from gallery.store.history.changes import log
from gallery.store.history.entries import Action
from gallery.store.kept import forget_kept
from gallery.store.photos import PhotoStore
from gallery.store.record import LISTED, Record, listed
from gallery.store.roles import Permission, Person

UNUSED = "FROM photos WHERE sha NOT IN (SELECT photo FROM sightings)"
EARLIER_SIGHTINGS = "FROM change_rows WHERE table_name = 'sightings' AND before NOT NULL"
# No sighting is in them, and no undo can bring one back, because all that ever were have lost their photos.
ENDED_VISITS = f"""
SELECT id FROM visits
EXCEPT SELECT visit_id FROM sightings
EXCEPT SELECT json_extract(before, '$.visit_id') {EARLIER_SIGHTINGS}
       AND json_extract(before, '$.photo') IN (SELECT sha FROM photos)"""


def purgeable(record: Record) -> int:
    return record.value(f"SELECT count(*) {UNUSED}")


def purge(record: Record, photos: PhotoStore, by: Person) -> int:
    by.require(Permission.MANAGE_DATA)
    with record.transaction():
        unused = record.column(f"DELETE {UNUSED} RETURNING sha")
        _forget_ended_visits(record)
        record.run("DELETE FROM clarities WHERE photo NOT IN (SELECT sha FROM photos)")
        record.run("DELETE FROM suggestions WHERE sighting_id NOT IN (SELECT id FROM sightings)")
        log(record, Action.PURGE, str(len(unused)), by)
    # Files go second, so that a kill leaves spare files and never a row without one. The history then leads the next
    # purge to them. A file that the record has never heard of stays: this record may be older than the photos.
    with record.transaction():
        once_used = record.column(f"SELECT json_extract(before, '$.photo') {EARLIER_SIGHTINGS}")
        record.run("DELETE FROM features WHERE photo NOT IN (SELECT sha FROM photos)")
        forget_kept(record.folder)
        photos.delete({*unused, *once_used} - set(record.column("SELECT sha FROM photos")))
        photos.delete_drafts()
    return len(unused)


def purge_only(record: Record, photos: PhotoStore, shas: Collection[str]) -> None:
    """Those of these photos that no sighting uses. It does not look through the whole gallery, as a purge does."""
    if not shas:
        return
    with record.transaction():
        record.run(f"DELETE {UNUSED} AND sha IN {LISTED}", listed(shas))
    with record.transaction():
        gone = set(shas) - set(record.column(f"SELECT sha FROM photos WHERE sha IN {LISTED}", listed(shas)))
        for table in ("clarities", "features"):
            record.run(f"DELETE FROM {table} WHERE photo IN {LISTED}", listed(gone))
        photos.delete(gone)


def _forget_ended_visits(record: Record) -> None:
    ended = listed(record.column(ENDED_VISITS))
    record.run(f"UPDATE visits SET label = NULL WHERE label NOT NULL AND id IN {LISTED}", ended)
    record.run(f"DELETE FROM messages WHERE visit_id IN {LISTED}", ended)
    record.run(
        f"""DELETE FROM change_rows
            WHERE table_name = 'messages' AND json_extract(coalesce(after, before), '$.visit_id') IN {LISTED}""",
        ended,
    )
