"""A model from an earlier release keeps answering, and is brought up to date unasked."""

from dataclasses import replace

import pytest

from gallery.store.history.changes import mark
from gallery.store.roles import OPERATOR
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import TINY, photo
from tests.support.galleries import ask, populate
from trainer.execution import run_now
from trainer.jobs import background
from trainer.orders import Kind, Retrain
from trainer.recipe import WHITENING, Recipe
from trainer.runs import Runs, Status

THRESHOLDS = '{"modes": {"photo": {"match": {"0.01": 0.7}, "unknown": 0.5}}, "step": 0.14, "cats": 8, "tried": 8}'


def as_an_earlier_release_left_it(gallery, order):
    populate(gallery)
    run_now(gallery, order)
    gallery.record.run("UPDATE models SET calibration = ?", THRESHOLDS)


def test_an_old_whitening_answers_with_probabilities_until_one_run_replaces_its_thresholds(gallery):
    as_an_earlier_release_left_it(gallery, Retrain(recipe=WHITENING))
    meanwhile = ask(gallery, photo(10, shot=9))
    assert (meanwhile.verdict, meanwhile.candidates[0].probability > 0.9) == ("match", True)
    run_now(gallery, background.due(gallery))
    assert (gallery.models.live().calibration.cats, background.due(gallery)) == (8, None)


def test_a_model_that_an_admin_chose_stays_and_gets_a_judge(gallery):
    as_an_earlier_release_left_it(gallery, Retrain(recipe=Recipe.of(start="random", steps=5), force=True))
    assert ask(gallery, photo(10, shot=9)).candidates[0].probability is None
    assert run_now(gallery, background.due(gallery)).order.kind == Kind.CALIBRATE
    answer = ask(gallery, photo(10, shot=9))
    assert (answer.model_id, answer.candidates[0].probability > 0.5, background.due(gallery)) == (2, True, None)


def test_a_cancelled_upgrade_is_not_started_again(gallery):
    as_an_earlier_release_left_it(gallery, Retrain(recipe=WHITENING))
    run_now(gallery, background.due(gallery), lambda _: Runs(gallery.folder).cancel())
    assert background.due(gallery) is None


def test_an_interrupted_upgrade_is_tried_three_times(gallery):
    as_an_earlier_release_left_it(gallery, Retrain(recipe=WHITENING))
    runs = Runs(gallery.folder)
    for run_id in (2, 3, 4):
        assert background.due(gallery) == Retrain(recipe=WHITENING)
        runs.save(replace(runs.begun(run_id, Retrain(), mark(gallery.record)), status=Status.INTERRUPTED))
    assert background.due(gallery) is None


@pytest.mark.parametrize("rolled_back", [False, True])
def test_a_backbone_moves_to_its_present_edition_unless_an_admin_went_back(gallery, monkeypatch, rolled_back):
    populate(gallery, 5)
    monkeypatch.setitem(REGISTRY, "tiny", replace(TINY, std=(0.3, 0.3, 0.3)))
    run_now(gallery, background.due(gallery))
    assert gallery.models.live().backbone == REGISTRY["tiny"]
    if rolled_back:
        gallery.models.activate(1, OPERATOR)
    assert (background.due(gallery), ask(gallery, photo(10, shot=9)).verdict) == (None, "match")
