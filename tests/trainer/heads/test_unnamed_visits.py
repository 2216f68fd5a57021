"""A young gallery learns from the visits that nobody has named."""

import numpy as np

from benchmarks.driving import Client
from benchmarks.speed.generated import store
from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR, Role
from reid_core.matching.head import unit
from tests.support.bench import opened_bench
from tests.support.drawn import OTHER, TINY, TINY_FEATURES, DrawnVision, photo
from tests.support.galleries import ask, names, populate, send
from trainer.execution import run_now
from trainer.heads import unnamed_visits
from trainer.jobs import background
from trainer.orders import Retrain
from trainer.recipe import WHITENING

POSES = np.arange(TINY_FEATURES) < 4


def album(gallery, visits, photos=3, seed=0):
    """Unnamed visits, two by each cat, whose poses drown their coats. Returns each visit's sightings."""
    chance = np.random.default_rng(seed)
    visit = np.repeat(np.arange(visits), photos)
    coats = chance.normal(size=(visits, TINY_FEATURES))[visit // 2]
    features = unit(coats + chance.normal(size=coats.shape) * np.where(POSES, 8, 0.2))
    ids = store(gallery, features, [""] * len(visit), list(map(str, visit)))
    return np.reshape(ids, (visits, photos)).tolist()


def test_an_album_with_no_names_gives_a_head_that_ranks_its_cats_better(gallery):
    visits = album(gallery, 40)
    run = run_now(gallery, background.due(gallery))
    assert (run.status, run.result.went_live, run.result.unnamed_visits) == ("done", True, 40)
    for cat, visit in enumerate(visits[::2]):
        gallery.labelling.name_new(visit, f"Cat {cat}", OPERATOR)

    def ranked_first():
        answers = [gallery.identify.of_sightings(gallery.sightings.get(visit)) for visit in visits[1::2]]
        return sum(names(one)[0] == f"Cat {cat}" for cat, one in enumerate(answers))

    learnt = ranked_first()
    gallery.models.activate(1, OPERATOR)
    assert ranked_first() < 15 < learnt


def test_a_run_is_due_after_ten_unnamed_visits_and_again_when_they_have_doubled(gallery):
    for seed, (visits, is_due) in enumerate([(9, False), (1, True), (20, True), (29, False), (1, True)]):
        album(gallery, visits, seed=seed)
        assert background.due(gallery) == (Retrain(recipe=WHITENING) if is_due else None)
        if is_due:
            run_now(gallery)
            assert background.due(gallery) is None


def test_single_photos_and_frames_with_no_cat_teach_nothing(gallery):
    album(gallery, 12, photos=1)
    send(gallery, photo(10), photo(shot=1))
    first, second, _ = send(gallery, photo(20), photo(20, shot=1), photo(shot=2))
    assert (unnamed_visits.teaching_sightings(gallery, TINY), background.due(gallery)) == ([first, second], None)


def test_unnamed_visits_start_no_run_where_the_head_may_not_be_replaced(gallery):
    album(gallery, 12)
    gallery.change_settings(retrain_after=0)
    assert background.due(gallery) is None
    gallery.change_settings(retrain_after=20)
    run_now(gallery, background.due(gallery))
    gallery.models.activate(1, OPERATOR)
    album(gallery, 20, seed=1)
    assert background.due(gallery) is None


def test_a_backbone_with_no_starter_learns_nothing_from_unnamed_visits(tmp_path):
    gallery = Gallery(tmp_path, DrawnVision(), OTHER)
    send(gallery, photo(10), photo(10, shot=1))
    assert (run_now(gallery).status, gallery.models.live().head) == ("done", None)


def test_a_gallery_with_a_judge_of_its_own_leaves_unnamed_visits_out(gallery):
    populate(gallery, 6)
    before = run_now(gallery, Retrain(recipe=WHITENING))
    album(gallery, 12)
    assert background.due(gallery) is None
    after = run_now(gallery, Retrain(recipe=WHITENING))
    assert (after.result.labels, after.result.went_live) == (before.result.labels, False)


def test_named_cats_are_still_recognised_beside_an_album(gallery):
    populate(gallery, 2)
    album(gallery, 12)
    assert run_now(gallery, background.due(gallery)).result.unnamed_visits == 12
    assert (names(ask(gallery, photo(10, shot=9)))[0], ask(gallery, photo(999)).verdict) == ("Cat 1", "unknown")


def test_a_run_is_repeated_on_the_visits_that_were_unnamed_then(gallery):
    visits = album(gallery, 12)
    first = run_now(gallery)
    gallery.labelling.name_new(visits[0], "Mimi", OPERATOR)
    again = run_now(gallery, Retrain(repeat=first.id))
    assert (again.result.labels, again.result.unnamed_visits) == (first.result.labels, 12)


def test_a_large_album_gives_a_few_photos_of_each_of_its_newest_visits(gallery, monkeypatch):
    monkeypatch.setattr(unnamed_visits, "MOST_PHOTOS", 25)
    visits = album(gallery, 4, photos=20)
    assert unnamed_visits.teaching_sightings(gallery, TINY) == visits[3][::2] + visits[2][::2]


def test_the_bench_says_that_a_model_learnt_from_unnamed_visits(url, gallery):
    album(gallery, 12)
    run_now(gallery)
    drawn = opened_bench(Client(url).join(gallery, "Ada", Role.ADMIN))
    assert drawn.count("Unnamed visits that it learnt from: 12.") >= 2  # with the run, and with its model
