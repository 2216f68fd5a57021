import numpy as np
import psutil
import pytest

from benchmarks.driving import wait_for
from benchmarks.speed.generated import store
from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.errors import NabiError
from reid_core.matching.head import unit
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import OTHER, DrawnVision, photo
from tests.support.galleries import ask, contents, enrol, find, ids_of, names, populate, send
from trainer.execution import run_now
from trainer.jobs import background
from trainer.orders import Kind, Retrain, RollBack
from trainer.recipe import WHITENING, Recipe
from trainer.recommending import conclusion
from trainer.retraining import evaluate
from trainer.runs import Runs

QUICK = Retrain(recipe=Recipe(steps=5))
ENDLESS = Retrain(recipe=Recipe(steps=100_000))


def test_the_loop_closes_from_corrections_to_a_tuned_head(gallery):
    """Cats of one litter differ only in faint marks, which the spread of their coats drowns, whitened or not."""
    chance, cats, shots = np.random.default_rng(0), 60, 10
    marks = np.arange(48) < 4
    coats = np.where(marks, chance.normal(0, 0.4, (cats, 48)), np.repeat(chance.normal(size=(6, 48)), 10, 0))
    cat = np.tile(np.arange(cats), shots)
    features = unit(coats[cat] + chance.normal(size=(len(cat), 48)) * np.where(marks, 0.04, 0.5))
    labels = [f"Cat {number}" if row < cats else "" for row, number in enumerate(cat)]
    ids = store(gallery, features, labels, [str(row) for row in range(len(cat))])

    def first_is_right(row):
        return names(gallery.identify.of_sightings(gallery.sightings.get([ids[row]])))[0] == f"Cat {cat[row]}"

    others = range(cats * (shots - 2), len(cat))
    for row in range(cats, others.start):
        first_is_right(row)
        gallery.labelling.name([ids[row]], find(gallery, f"Cat {cat[row]}"), OPERATOR)
    confused = [row for row in others if not first_is_right(row)]
    assert len(confused) > len(others) / 5

    run = run_now(gallery)
    assert (run.result.went_live, run.result.winner) == (True, "triplet")
    assert conclusion(run).startswith("triplet won, by +0.")
    assert run.pulse.curves.recipe == "triplet"
    still_wrong = [row for row in others if not first_is_right(row)]
    assert len(still_wrong) < 0.6 * len(confused)
    assert len(set(confused) - set(still_wrong)) > len(confused) / 2


@pytest.mark.parametrize(("cats", "shots", "adjusted_on"), [(1, 1, 0), (5, 3, 0), (7, 1, 7)])
def test_a_young_gallery_blends_in_its_own_photos_and_says_why_nothing_was_compared(gallery, cats, shots, adjusted_on):
    populate(gallery, cats, shots)
    run = run_now(gallery)
    live = gallery.models.live()
    assert (run.status, run.result.winner, live.id, live.calibration.cats) == ("done", "whitening", 2, adjusted_on)
    assert f"the gallery has {cats} and" in str(run.result.reason)
    assert (ask(gallery, photo(10, shot=9)).verdict, ask(gallery, photo(999)).verdict != "match") == ("match", True)


def test_a_backbone_with_no_starter_keeps_no_head_until_recipes_can_be_compared(tmp_path):
    gallery = Gallery(tmp_path, DrawnVision(), OTHER)
    populate(gallery, 2)
    run = run_now(gallery)
    answer = ask(gallery, photo(10, shot=9))
    assert (run.status, run.result.went_live, gallery.models.live().head) == ("done", False, None)
    assert (answer.verdict, answer.candidates[0].probability, answer.new_probability) == ("unsure", None, None)


def test_a_head_forced_live_on_two_cats_never_says_match(gallery):
    populate(gallery, 2, 2)
    assert run_now(gallery, Retrain(recipe=Recipe(steps=5), force=True)).result.went_live
    answer = ask(gallery, photo(10, shot=9))
    assert (answer.verdict, names(answer)[0]) == ("unsure", "Cat 1")


def test_a_run_goes_live_with_its_judge_and_can_be_rolled_back_and_repeated(gallery):
    cats = populate(gallery)
    untrained = ask(gallery, photo(10, shot=9))
    run = run_now(gallery, QUICK)
    trained = ask(gallery, photo(10, shot=9))
    assert {standing.name for standing in run.result.standings} == {"none", "starter", "whitening", "triplet steps=5"}
    assert (trained.model_id, trained.verdict, gallery.models.live().calibration.cats) == (2, "match", 8)
    assert evaluate(gallery) == run.result.report
    assert not run_now(gallery, QUICK).result.went_live

    background.roll_back(gallery, 1, OPERATOR)
    assert ask(gallery, photo(10, shot=9)) == untrained
    gallery.curation.delete(cats[0], OPERATOR)
    again = run_now(gallery, Retrain(recipe=QUICK.recipe, repeat=run.id)).result
    assert (again.report, again.held_out_cats) == (run.result.report, run.result.held_out_cats)
    assert gallery.models.live().id == 1


def test_a_wrong_label_stays_a_suspect_after_a_head_has_learnt_it(gallery):
    cats = populate(gallery)
    planted = ids_of(gallery, cats[0])[:1]
    gallery.labelling.name(planted, cats[3], OPERATOR)
    run_now(gallery, Retrain(recipe=WHITENING, force=True))
    assert [suspect.sighting.id for suspect in gallery.review.suspects()] == planted


def test_an_option_that_the_recipe_ignores_is_refused_before_a_run_begins(gallery):
    with pytest.raises(NabiError, match="margin has no effect on arcface"):
        run_now(gallery, Retrain(recipe=Recipe.of(loss="arcface", margin=0.9)))
    assert Runs(gallery.folder).all() == []


def test_an_automatic_run_tries_triplets_only_after_a_new_correction(gallery):
    cats = populate(gallery)
    gallery.change_settings(retrain_after=1)
    assert background.due(gallery).recipe == WHITENING
    gallery.labelling.name(ids_of(gallery, cats[0])[:1], cats[1], OPERATOR)
    assert background.due(gallery).recipe == Recipe()
    run_now(gallery, QUICK)
    enrol(gallery, "One more", 99)
    assert background.due(gallery).recipe == WHITENING


def test_self_supervised_pairs_teach_from_single_and_unnamed_photos(gallery):
    enrol(gallery, "Single", 1, (0,))
    send(gallery, photo(2))
    assert run_now(gallery, Retrain(recipe=Recipe(steps=3), force=True)).status == "failed"
    assert gallery.record.value("SELECT count(*) FROM features") == 2
    assert run_now(gallery, Retrain(recipe=Recipe(self_supervised=True, steps=3), force=True)).result.went_live
    assert gallery.record.value("SELECT count(*) FROM features") == 2 + 4


def test_labels_changed_during_a_run_are_kept_and_count_toward_the_next(gallery):
    cats = populate(gallery)
    moved = ids_of(gallery, cats[0])[:1]
    gallery.change_settings(retrain_after=1)
    assert run_now(gallery, QUICK, lambda _: gallery.labelling.name(moved, cats[1], OPERATOR)).result.went_live
    assert gallery.sightings.get(moved)[0].cat_id == cats[1]
    assert background.due(gallery).kind == Kind.TRAIN


def test_new_labels_make_a_run_due_or_at_least_a_fresh_judge(gallery):
    populate(gallery, 6)
    assert background.due(gallery) is None
    enrol(gallery, "One more", 99)
    assert background.due(gallery) == Retrain(recipe=WHITENING)
    gallery.change_settings(retrain_after=0)
    run_now(gallery, background.due(gallery))
    live = gallery.models.live()
    assert (live.id, live.head, live.calibration.cats, background.due(gallery)) == (1, None, 7, None)


@pytest.mark.parametrize("ending", ["cancelled", "interrupted"])
def test_a_background_run_shows_progress_and_ends_without_touching_the_model(gallery, ending):
    populate(gallery)
    run = background.start(gallery, ENDLESS)
    process = psutil.Process(run.process[0])
    try:
        assert wait_for(lambda: Runs(gallery.folder).latest().pulse.curves).loss
        assert process.nice() == 19
        with pytest.raises(NabiError, match="still going"):
            background.start(gallery, QUICK)
        if ending == "cancelled":
            background.cancel(gallery, OPERATOR)
        else:
            process.kill()
        wait_for(lambda: Runs(gallery.folder).latest().status == ending)
    finally:
        psutil.wait_procs([process], 10)
    assert gallery.models.live().id == 1
    assert run_now(gallery, QUICK).status == "done"


def test_a_change_of_backbone_resumes_keeps_labels_and_rolls_back(gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    populate(gallery)
    before, described, real = contents(gallery), [], gallery.vision.describe_batch

    def describe(backbone, *rest):
        described.append(backbone.name)
        if len(described) == 10:
            Runs(gallery.folder).cancel()
        return real(backbone, *rest)

    monkeypatch.setattr(gallery.vision, "describe_batch", describe)
    switch = Retrain(recipe=WHITENING, force=True, backbone="other")
    assert run_now(gallery, switch).status == "cancelled"
    assert ask(gallery, photo(10, shot=9)).model_id == 1
    assert run_now(gallery, switch).result.went_live
    assert described.count("other") == 24
    assert (gallery.models.live().backbone, gallery.models.live().calibration.cats) == (OTHER, 8)
    assert contents(gallery) == before
    answer = ask(gallery, photo(10, shot=9))
    assert (names(answer)[0], answer.verdict) == ("Cat 1", "unsure")

    enrol(gallery, "Late", 500)
    run_now(gallery, RollBack(model_id=1))
    assert (names(ask(gallery, photo(500, shot=9)))[0], gallery.check().problems) == ("Late", [])


@pytest.mark.parametrize("role", [Role.VOLUNTEER, Role.CURATOR])
def test_only_an_admin_starts_repeats_cancels_or_rolls_back_a_run(gallery, person, role):
    populate(gallery)
    first = run_now(gallery, Retrain(recipe=WHITENING, person_id=person("Ada", Role.ADMIN).id))
    someone = person("Mina", role)
    for attempt in (
        lambda: run_now(gallery, Retrain(person_id=someone.id)),
        lambda: background.start(gallery, Retrain(person_id=someone.id)),
        lambda: background.again(gallery, first.id, someone, force=True),
        lambda: background.cancel(gallery, someone),
        lambda: background.roll_back(gallery, 1, someone),
    ):
        with pytest.raises(NotAllowed):
            attempt()
    runs = Runs(gallery.folder)
    assert ([run.id for run in runs.all()], runs.cancelled(), gallery.models.live().id) == ([first.id], False, 2)


def test_a_damaged_head_is_named_and_a_retrain_mends_it(gallery, opened):
    populate(gallery)
    run_now(gallery, QUICK)
    next(gallery.folder.glob("heads/*")).write_bytes(b"rot")
    with pytest.raises(NabiError, match="damaged; retrain"):
        ask(opened(), photo(10))
    assert "damaged" in str(gallery.check().problems[0])
    run_now(gallery, QUICK)
    assert names(ask(opened(), photo(10, shot=9)))[0] == "Cat 1"


def test_a_lost_photo_does_not_stop_a_self_supervised_run_and_cut_labels_are_named(gallery):
    populate(gallery)
    gallery.photos.path(gallery.sightings.all()[0].photo).unlink()
    run = run_now(gallery, Retrain(recipe=Recipe(self_supervised=True, steps=3)))
    assert run.status == "done"
    Runs(gallery.folder).labels_path(run.result.labels).write_bytes(b"cut")
    assert "labels is damaged" in str(run_now(gallery, Retrain(repeat=run.id)).result.reason)
