import pytest

from gallery.store.files import write_whole
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import enrol, ids_of, populate, send, visit_of


def test_a_purge_removes_only_deleted_photos_and_ends_their_undo(gallery):
    one, _ = populate(gallery, 2)
    deleted = gallery.curation.delete(one, OPERATOR)
    assert gallery.purge() == 3
    assert [len(list(gallery.folder.glob(f"{kind}/*/*"))) for kind in ("photos", "thumbnails")] == [3, 3]
    with pytest.raises(NabiError, match="purged"):
        gallery.undo(deleted.id)
    assert gallery.check().problems == []


def test_a_purge_leaves_files_that_the_record_never_heard_of(gallery):
    (cat,) = populate(gallery, 1)
    strangers = [gallery.photos.path("ab" * 32), gallery.folder / "photos/Tom/holiday.jpg"]
    for path in strangers:
        write_whole(path, photo(5))
    gallery.curation.delete(cat, OPERATOR)
    gallery.purge()
    assert set(gallery.folder.glob("photos/*/*")) == set(strangers)


def test_a_purge_finishes_one_that_was_killed_between_the_rows_and_the_files(gallery):
    (cat,) = populate(gallery, 1)
    gallery.curation.delete(cat, OPERATOR)
    gallery.record.run("DELETE FROM photos")
    gallery.purge()
    assert list(gallery.folder.glob("photos/*/*")) == []


def test_a_purge_forgets_what_was_said_about_visits_that_cannot_come_back(gallery):
    ids = ids_of(gallery, enrol(gallery, "Tom", 1, visit="Elm Street"))
    gallery.conversations.tell(visit_of(gallery, ids).id, "at Elm Street", OPERATOR)
    gallery.record.insert("suggestions", sighting_id=ids[0], cat_id=1, verdict="match", model_id=1)
    gallery.labelling.remove(ids, OPERATOR)
    gallery.purge()
    assert "Elm Street" not in "".join(gallery.record.connection.iterdump())
    assert gallery.record.all("SELECT * FROM suggestions") == []


def test_a_purge_keeps_what_was_said_about_a_visit_that_an_undo_can_bring_back(gallery):
    (first,) = gallery.sightings.get(send(gallery, photo(1, 2)))
    second = gallery.uploading.add_second_cat(first.id, first.found[1], OPERATOR)
    gallery.conversations.tell(visit_of(gallery, [second]).id, "limps", OPERATOR)
    removal = gallery.labelling.remove([second], OPERATOR)
    gallery.purge()
    gallery.undo(removal.id)
    assert [message.text for message in visit_of(gallery, [second]).conversation.messages] == ["limps"]
