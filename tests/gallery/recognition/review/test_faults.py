import pytest

from gallery.recognition.review.faults import Duplicates
from gallery.store.history.changes import changing
from gallery.store.history.entries import Action
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, ids_of, populate, send


def test_a_planted_wrong_label_tops_the_suspects_until_a_curator_vouches(gallery):
    cats = populate(gallery, 6, 4)
    planted = ids_of(gallery, cats[0])[:1]
    gallery.labelling.name(planted, cats[3], OPERATOR)
    first = gallery.review.suspects()[0]
    assert ([first.sighting.id], first.better.id) == (planted, cats[0])
    gallery.labelling.vouch(planted, OPERATOR)
    assert gallery.review.suspects() == []


def test_a_duplicate_tops_its_queue_until_it_is_told_apart(gallery):
    cats = populate(gallery, 6)
    pair = {cats[1], enrol(gallery, "Twin", 20, (7, 8))}
    assert {(first := gallery.review.duplicates().pairs[0]).cat.id, first.other.id} == pair
    gallery.curation.tell_apart(*pair, OPERATOR)
    assert pair not in [{found.cat.id, found.other.id} for found in gallery.review.duplicates().pairs]


def test_the_queues_work_where_every_cat_has_one_photo(gallery):
    populate(gallery, 12, 1)
    assert (gallery.review.suspects(), gallery.review.divided()) == ([], [])


def add_namesake(gallery, name, coat=None):
    """With no coat, the cat has no photo."""
    with changing(gallery.record, Action.NEW_CAT, OPERATOR) as change:
        cat_id = gallery.cats.add(change, name, None)
    if coat:
        gallery.labelling.name(send(gallery, photo(coat, shot=cat_id)), cat_id, OPERATOR)
    return cat_id


def offered(gallery):
    return [{pair.cat.id, pair.other.id} for pair in gallery.review.duplicates().pairs]


@pytest.mark.parametrize("cats", [0, 1, 2, 12])
def test_unrelated_cats_are_never_offered_as_one(gallery, cats):
    populate(gallery, cats)
    assert gallery.review.duplicates() == Duplicates([], 0)


@pytest.mark.parametrize("copies", [2, 9])
def test_a_cat_that_was_added_several_times_is_offered_with_no_other_cat_around(gallery, copies):
    cats = {enrol(gallery, f"Copy {number}", 1, (2 * number, 2 * number + 1)) for number in range(copies)}
    assert set().union(*offered(gallery)) == cats


def test_namesakes_come_first_with_or_without_photos_until_they_are_told_apart(gallery):
    cats = populate(gallery, 6)
    twin = enrol(gallery, "Twin", 20, (7, 8))
    unlike, unseen = add_namesake(gallery, "cat 1", 500), add_namesake(gallery, "Cat 3")
    assert offered(gallery) == [{cats[0], unlike}, {cats[2], unseen}, {cats[1], twin}]
    kinds = [(pair.namesakes, pair.score is None) for pair in gallery.review.duplicates().pairs]
    assert kinds == [(True, False), (True, True), (False, False)]
    for pair in offered(gallery):
        gallery.curation.tell_apart(*pair, OPERATOR)
    assert gallery.review.duplicates() == Duplicates([], 0)


def test_cats_that_share_another_name_are_namesakes(gallery):
    cats = populate(gallery, 3)
    with changing(gallery.record, Action.EDIT, OPERATOR) as change:
        gallery.cats.add_name(change, cats[0], "Cat 2")
    assert offered(gallery) == [set(cats[:2])]


def test_many_cats_of_one_name_give_a_few_pairs_each_and_the_likest_first(gallery):
    cats = [add_namesake(gallery, "치즈", 10 * number if number % 2 else None) for number in range(1, 31)]
    wanderer = add_namesake(gallery, "치즈", 10)
    assert offered(gallery)[0] == {cats[0], wanderer}
    assert len(offered(gallery)) < gallery.review.duplicates().total <= 3 * 31
