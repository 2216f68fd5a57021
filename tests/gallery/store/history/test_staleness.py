import pytest

from gallery.catalogue.care.events import EventKind
from gallery.store.history.staleness import Stale
from gallery.store.roles import OPERATOR, Role
from reid_core.images.box import Box
from tests.support.galleries import contents, enrol, on_a_page, populate


def test_the_later_of_two_edits_is_told_what_changed_and_may_then_go_ahead(gallery, person):
    cat, late = enrol(gallery, "Tom", 1), person("Late", Role.CURATOR)
    stale = on_a_page(gallery, late)
    gallery.curation.edit(cat, {"notes": "first"}, person("Early", Role.CURATOR))
    gallery.curation.edit(cat, {"coat": "tabby"}, stale)
    with pytest.raises(Stale) as asked:
        gallery.curation.edit(cat, {"notes": "second"}, stale)
    assert (asked.value.now, asked.value.since[-1].person) == ({"notes": "first"}, "Early")
    gallery.curation.edit(cat, {"notes": "second"}, on_a_page(gallery, late))
    assert gallery.cats.get(cat).details.notes == "second"


WORK = {
    "move": lambda gallery, by: gallery.labelling.name([1], 2, by),
    "move elsewhere": lambda gallery, by: gallery.labelling.name([1], 3, by),
    "split": lambda gallery, by: gallery.labelling.name_new([1], f"New {len(gallery.history())}", by),
    "keep": lambda gallery, by: gallery.labelling.vouch([1], by),
    "remove": lambda gallery, by: gallery.labelling.remove([1], by),
    "rebox": lambda gallery, by: gallery.uploading.rebox(1, Box(0, 0, 0.5, 0.5), by),
    "date": lambda gallery, by: gallery.circumstances.correct(1, {"taken_at": f"2024-05-{len(gallery.history())}"}, by),
    "merge": lambda gallery, by: gallery.curation.merge(1, 2, by),
    "tell apart": lambda gallery, by: gallery.curation.tell_apart(1, 2, by),
    "mark dead": lambda gallery, by: gallery.timeline.add(2, EventKind.DIED, "", by),
    "edit": lambda gallery, by: gallery.curation.edit(2, {"sex": "male"}, by),
    "delete": lambda gallery, by: gallery.curation.delete(2, by),
    "settings": lambda gallery, by: gallery.change_settings(by, retrain_after=len(gallery.history())),
}


@pytest.mark.parametrize(
    ("first", "late"),
    [
        ("move", "keep"),
        ("keep", "move"),
        ("move", "move elsewhere"),
        ("split", "split"),
        ("move", "remove"),
        ("move", "rebox"),
        ("rebox", "move"),
        ("date", "date"),
        ("tell apart", "merge"),
        ("edit", "merge"),
        ("mark dead", "move"),
        ("move", "delete"),
        ("settings", "settings"),
    ],
)
def test_an_action_on_what_has_changed_since_the_page_was_drawn_is_asked_about(gallery, first, late):
    populate(gallery, 3, 2)
    stale = on_a_page(gallery)
    WORK[first](gallery, OPERATOR)
    before = contents(gallery)
    with pytest.raises(Stale):
        WORK[late](gallery, stale)
    assert contents(gallery) == before
    WORK[late](gallery, on_a_page(gallery))


def test_a_change_that_was_undone_or_a_cat_that_is_newer_than_the_page_needs_no_question(gallery):
    populate(gallery, 2)
    page = on_a_page(gallery)
    gallery.undo(WORK["move"](gallery, OPERATOR).id)
    assert gallery.labelling.name([1], enrol(gallery, "Newer", 77), page).id


def test_a_colony_that_was_renamed_since_the_page_was_drawn_is_asked_about(gallery):
    for name in ("Park", "Dock"):
        gallery.colonies.add(name, OPERATOR)
    stale = on_a_page(gallery)
    gallery.colonies.rename(1, "School", OPERATOR)
    with pytest.raises(Stale):
        gallery.colonies.rename(1, "Big park", stale)
    with pytest.raises(Stale):
        gallery.colonies.merge(1, 2, stale)
    with pytest.raises(Stale):
        gallery.colonies.merge(2, 1, stale)
