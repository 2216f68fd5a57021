import pytest

from gallery.store.roles import OPERATOR
from gallery.store.undo import UndoBlocked
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, send


def test_an_undo_names_the_later_actions_that_need_it_and_changes_nothing(gallery):
    created = gallery.labelling.name_new(send(gallery, photo(1)), "New", OPERATOR)
    later = gallery.labelling.name(send(gallery, photo(1, shot=1)), gallery.cats.find("New"), OPERATOR)
    before = contents(gallery)
    with pytest.raises(UndoBlocked, match=f"#{later.id}"):
        gallery.undo(created.id)
    assert contents(gallery) == before


def test_an_undo_is_blocked_by_a_name_taken_since(gallery):
    deleted = gallery.curation.delete(enrol(gallery, "Tom", 1), OPERATOR)
    enrol(gallery, "tom", 2)
    with pytest.raises(UndoBlocked) as blocked:
        gallery.undo(deleted.id)
    assert [entry.action for entry in blocked.value.later] == ["import"]


def test_undoing_an_undo_does_it_again_and_ids_are_never_reused(gallery):
    first = enrol(gallery, "Tom", 1)
    after = contents(gallery)
    undone = gallery.undo(gallery.history()[0].id)
    assert not any(contents(gallery).values())
    gallery.undo(gallery.undo(undone.id).id)
    assert enrol(gallery, "Tom", 1) > first
    assert len(contents(gallery)["sightings"]) == len(after["sightings"])
