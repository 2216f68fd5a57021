import pytest

from gallery.importing.sources import Item, Source
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.undo import UndoBlocked
from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, find, populate, send


def test_an_undo_names_the_later_actions_that_need_it_and_changes_nothing(gallery):
    created = gallery.labelling.name_new(send(gallery, photo(1)), "New", OPERATOR)
    later = gallery.labelling.name(send(gallery, photo(1, shot=1)), find(gallery, "New"), OPERATOR)
    before = contents(gallery)
    with pytest.raises(UndoBlocked, match=f"#{later.id}"):
        gallery.undo(created.id)
    assert contents(gallery) == before


def test_undoing_an_undo_does_it_again_and_ids_are_never_reused(gallery):
    first = enrol(gallery, "Tom", 1)
    after = contents(gallery)
    undone = gallery.undo(gallery.history()[0].id)
    assert not any(contents(gallery).values())
    gallery.undo(gallery.undo(undone.id).id)
    assert enrol(gallery, "Tom", 1) > first
    assert len(contents(gallery)["sightings"]) == len(after["sightings"])


def test_a_deleted_cat_comes_back_beside_a_namesake_that_was_added_since(gallery):
    deleted = gallery.curation.delete(enrol(gallery, "Tom", 1), OPERATOR)
    gallery.labelling.name_new(send(gallery, photo(2)), "tom", OPERATOR)
    gallery.undo(deleted.id)
    assert [cat.sightings for cat in gallery.cats.named("Tom")] == [2, 1]


def test_a_deleted_cat_comes_back_although_the_cat_it_was_told_from_is_merged_away(gallery):
    one, two, three = populate(gallery, 3)
    gallery.curation.tell_apart(one, two, OPERATOR)
    deleted = gallery.curation.delete(one, OPERATOR)
    gallery.curation.merge(two, three, OPERATOR)
    gallery.undo(deleted.id)
    assert (gallery.cats.get(one).sightings, gallery.check().problems) == (3, [])


def test_undoing_an_import_says_how_far_it_reaches_and_asks(gallery, person):
    rows = [Item("", {"cat": f"Cat {coat}"}, lambda coat=coat: photo(coat)) for coat in range(5)]
    gallery.import_from(Source(rows))
    curator, (entry,) = person("Joon", Role.CURATOR), gallery.history(cat_id=1)
    with pytest.raises(Unconfirmed, match="cats: 5, sightings: 5"):
        gallery.undo(entry.id, curator)
    gallery.undo(entry.id, curator.agreeing(Consent.WIDE_UNDO))
    assert gallery.cats.count() == 0


def test_the_history_names_an_edits_fields_and_what_an_undo_is_about(gallery):
    edit = gallery.curation.edit(enrol(gallery, "Perla", 1), {"sex": "f", "notes": "shy"}, OPERATOR)
    gallery.undo(gallery.undo(edit.id).id)
    lines = [(entry.takes_back, entry.original.subject, entry.original.fields) for entry in gallery.history()[:3]]
    assert lines == [(takes_back, "Perla", ["sex", "notes"]) for takes_back in (False, True, False)]
