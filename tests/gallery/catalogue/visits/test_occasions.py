from gallery.catalogue.visits.occasions import occasions_of
from gallery.store.roles import OPERATOR
from tests.support.drawn import draw, saved
from tests.support.galleries import enrol, send


def test_visits_join_by_label_time_or_near_copy(gallery):
    enrol(gallery, "A", 1, (0,), taken_at="2024-01-01 10:00")
    enrol(gallery, "A", 1, (1,), taken_at="2024-01-01 10:25")
    enrol(gallery, "A", 1, (2,), taken_at="2024-01-01 11:00")
    enrol(gallery, "A", 1, (3, 4), visit="given")
    cat = enrol(gallery, "A", 1, (5,))
    gallery.labelling.name(send(gallery, saved(draw(1, shot=5, noise=20))), cat, OPERATOR)
    visits = sorted(sorted(s.id for s in visit) for visit in occasions_of(gallery.sightings.of_cat(cat)))
    assert visits == [[1, 2], [3], [4, 5], [6, 7]]
