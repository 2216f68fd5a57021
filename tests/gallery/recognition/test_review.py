from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of, populate, send


def test_earlier_unknown_sightings_are_suggested_for_a_new_cat(gallery):
    earlier = send(gallery, photo(1, shot=1))
    send(gallery, photo(2))
    gallery.labelling.name_new(send(gallery, photo(1)), "New", OPERATOR)
    assert gallery.review.pending_like(find(gallery, "New")) == earlier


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
    assert {(first := gallery.review.duplicates()[0]).cat.id, first.other.id} == pair
    gallery.curation.tell_apart(*pair, OPERATOR)
    assert pair not in [{found.cat.id, found.other.id} for found in gallery.review.duplicates()]


def test_pending_sightings_are_grouped_by_cat(gallery):
    ids = [send(gallery, photo(coat, shot=shot))[0] for shot, coat in enumerate((1, 2, 1, 1, 2))]
    assert [[s.id for s in group] for group in gallery.review.pending()] == [[ids[0], *ids[2:4]], [ids[1], ids[4]]]


def test_the_queues_work_where_every_cat_has_one_photo(gallery):
    populate(gallery, 12, 1)
    assert (gallery.review.suspects(), gallery.review.divided()) == ([], [])
