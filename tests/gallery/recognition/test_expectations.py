"""What a volunteer knows beforehand sways the probabilities."""

import pytest

from gallery.importing.sources import Item, Source
from gallery.recognition.expectations import new_cat_rate
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import ask, enrol, find, names, populate, send


def rate(gallery):
    return new_cat_rate(gallery.record, gallery.cats.whereabouts())


def asked(gallery, coat, shot):
    ids = send(gallery, photo(coat, shot=shot))
    return ids, gallery.identify.of_sightings(gallery.sightings.get(ids))


@pytest.mark.parametrize(("lately", "long_ago"), [("Mo", "Jo"), ("Jo", "Mo")])
def test_of_two_twins_the_one_that_was_seen_lately_comes_first(gallery, lately, long_ago):
    shots = {"Mo": (0, 1), "Jo": (2, 3)}
    enrol(gallery, long_ago, 1, shots[long_ago], taken_at="2015-01-01")
    enrol(gallery, lately, 1, shots[lately], taken_at=gallery.clock.now().date().isoformat())
    _, answer = asked(gallery, 1, shot=9)
    assert names(answer) == [lately, long_ago]
    assert answer.candidates[0].probability > 5 * answer.candidates[1].probability


def test_the_rate_of_new_cats_follows_what_volunteers_met_and_not_what_was_imported(gallery):
    cats = populate(gallery, 12, 1)
    assert rate(gallery) == pytest.approx(0.2)
    before = ask(gallery, photo(10, shot=9)).new_probability
    for coat in range(201, 206):
        gallery.labelling.name_new(asked(gallery, coat, shot=0)[0], f"New {coat}", OPERATOR)
    assert rate(gallery) == pytest.approx(0.56, abs=0.01)
    assert ask(gallery, photo(10, shot=9)).new_probability > 4 * before
    for shot in range(10, 20):
        gallery.labelling.name(asked(gallery, 10, shot)[0], cats[0], OPERATOR)
    assert rate(gallery) == pytest.approx(0.19, abs=0.01)


def test_a_roster_cats_first_photos_count_as_a_new_cat(gallery):
    populate(gallery, 12, 1)
    gallery.import_from(Source([Item("line 1", {"cat": "Tom"}, None)]))
    gallery.labelling.name(send(gallery, photo(201)), find(gallery, "Tom"), OPERATOR)
    assert rate(gallery) == pytest.approx(2 / 6)


def test_the_fewer_cats_a_gallery_knows_the_likelier_a_new_one(gallery):
    enrol(gallery, "Tom", 10)
    assert rate(gallery) == pytest.approx(0.75)
    enrol(gallery, "Bo", 20)
    enrol(gallery, "Mo", 30)
    assert rate(gallery) == pytest.approx(0.5)


def test_a_rosters_cats_with_no_photo_are_expected_too_unless_they_are_gone(gallery):
    populate(gallery, 12, 1)
    rows = [{"cat": f"Listed {number}"} for number in range(9)] + [{"cat": "Homed", "status": "adopted"}]
    gallery.import_from(Source([Item(row["cat"], row, None) for row in rows]))
    assert rate(gallery) == pytest.approx(0.5)
