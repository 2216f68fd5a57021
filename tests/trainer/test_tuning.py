"""Training a backbone, on a network that is small enough to train here."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from benchmarks.tuning import before_and_after, drawn, drawn_cats
from gallery.recognition.learnt import learnt_cats
from gallery.store.roles import OPERATOR
from reid_core.networks.lookup import find_backbone
from tests.support.drawn import TINY
from tests.support.galleries import populate
from tests.support.networks import small_timm_folder
from trainer.evaluation.own_splits import split_by_cats
from trainer.execution import run_experiment, run_now
from trainer.experiment import Experiment
from trainer.exports.model_files import export_model
from trainer.orders import Retrain, Tune
from trainer.recipe import NO_HEAD, WHITENING
from trainer.recommending import conclusion
from trainer.runs import Runs
from trainer.tuning.plan import USUAL_RECIPE, Tuning, deal_cats
from trainer.tuning.training import Training

QUICK = Tuning(blocks=1, epochs=2, recipe=USUAL_RECIPE.but(batch_size=16, learning_rate=0.001))


@pytest.fixture
def base(tmp_path):
    return small_timm_folder(tmp_path / "base")


@pytest.fixture
def order(base, tmp_path):
    return Tune(folder=str(tmp_path / "tuned"), tuning=QUICK, backbone=str(base))


def weights_in(folder):
    return load_file(f"{folder}/model.safetensors")


@pytest.mark.slow
def test_it_learns_a_mark_that_the_frozen_network_misses(base):
    tuning = Tuning(blocks="all", epochs=12, patience=12, recipe=QUICK.recipe.but(loss="triplet", miner="all"))
    studies = before_and_after(
        find_backbone(str(base)), tuning, drawn_cats(range(1, 25)), drawn_cats(range(41, 49)), drawn
    )
    frozen, tuned = (study.within(study.outcome(NO_HEAD).ranks, 1).value for study in studies)
    assert frozen < 0.3
    assert tuned > 0.6


def test_only_the_last_blocks_change_and_an_estimate_writes_nothing(gallery, base, order, tmp_path):
    populate(gallery)
    estimate = run_now(gallery, replace(order, only_estimate=True))
    assert ("will take up to about" in conclusion(estimate), (tmp_path / "tuned").exists()) == (True, False)

    run = run_now(gallery, order)
    before, after = weights_in(base), weights_in(order.folder)
    changed = {
        name.split(".")[1] for name in before if name.startswith("blocks") and (before[name] != after[name]).any()
    }
    assert (changed, len(run.result.tuned.precisions), gallery.models.live().id) == ({"5"}, 3, 1)
    assert sorted(path.name for path in (tmp_path / "tuned").iterdir()) == ["config.json", "model.safetensors"]
    assert "already holds a backbone" in str(run_now(gallery, order).result.reason)


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_a_stopped_training_goes_on_to_the_same_weights(gallery, order, tmp_path, monkeypatch, ending):
    """A failure stands in for a kill: neither leaves time to write a checkpoint."""
    cats = populate(gallery)
    whole = run_now(gallery, replace(order, folder=str(tmp_path / "whole")))
    steps, real = [], Training._step

    def step(training, *batch):
        steps.append(training.course.step)
        if len(steps) == 3 and ending == "failed":
            raise MemoryError
        if len(steps) == 3:
            Runs(gallery.folder).cancel()
        return real(training, *batch)

    monkeypatch.setattr(Training, "_step", step)
    assert run_now(gallery, order).status == ending
    other = replace(order, tuning=QUICK.but(blocks=2))
    assert "with other options" in str(run_now(gallery, other).result.reason)
    gallery.curation.merge(cats[0], cats[1], OPERATOR)
    assert run_now(gallery, order).result.tuned.precisions == whole.result.tuned.precisions
    assert steps == ([0, 1, 2, 3] if ending == "cancelled" else [0, 1, 2, 2, 3])
    for name, weight in weights_in(tmp_path / "whole").items():
        np.testing.assert_allclose(weights_in(order.folder)[name], weight, atol=1e-6)


def test_no_figure_or_judge_takes_a_learnt_cat_for_unseen(gallery, opened, order, tmp_path):
    cats = set(populate(gallery, 16, 2))
    assert run_now(gallery, order).result.tuned.unseen_cats == 6
    tuned = find_backbone(order.folder)
    unseen = cats - learnt_cats(gallery.record, tuned)

    run = run_experiment(gallery, Experiment.of_backbones([order.folder]))
    assert [{query.cat for query in Runs(gallery.folder).scores(row)} for row in run.result.rows] == [unseen] * 2
    run_now(gallery, Retrain(recipe=WHITENING, backbone=order.folder, force=True))
    assert (gallery.models.live().backbone, gallery.models.live().calibration.tried) == (tuned, 6)

    export_model(gallery, tmp_path / "exported")
    assert cats - learnt_cats(gallery.record, find_backbone(str(tmp_path / "exported"))) == unseen

    lost = unseen.pop()
    gallery.curation.merge(min(cats - unseen - {lost}), lost, OPERATOR)
    assert "that it has not learnt from" in str(run_now(gallery, Retrain(recipe=WHITENING)).result.reason)
    elsewhere = opened("elsewhere")
    populate(elsewhere, 16, 2)
    assert len(learnt_cats(elsewhere.record, tuned)) == 10


def test_a_backbone_that_has_learnt_nearly_every_cat_does_not_go_live_uncompared(gallery, order):
    populate(gallery)
    run_now(gallery, order)
    assert run_now(gallery, Retrain(recipe=WHITENING, backbone=order.folder)).result.switch_lost
    assert gallery.models.live().backbone == TINY


def test_a_split_gives_rows_only_to_a_backbone_that_never_saw_its_tested_cats(gallery, order):
    populate(gallery)
    own, other = split_by_cats(gallery, 2), split_by_cats(gallery, 4, seed=1)
    assert run_now(gallery, replace(order, split=own)).result.tuned.cats == 4
    plan = Experiment(heads=["none"], backbones=[order.folder])
    assert run_experiment(gallery, replace(plan, split=own)).result.rows[0].report.rank1.cats == 2
    assert "has learnt from" in str(run_experiment(gallery, replace(plan, split=other)).result.reason)


def test_a_full_gpu_first_recomputes_and_then_takes_fewer_photos(base, monkeypatch):
    training = Training(find_backbone(str(base)), QUICK, deal_cats(drawn_cats(range(1, 9)), 0), drawn)
    training.begin(None, lambda _: None)
    real = training._forward

    def forward(pixels):
        if len(pixels) > 8:
            raise torch.OutOfMemoryError
        return real(pixels)

    monkeypatch.setattr(training, "_forward", forward)
    next(training.steps(lambda _: None))
    assert (training.trunk.grad_checkpointing, training.at_once, training.course.step) == (True, 8, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"tuning": QUICK.but(blocks=99)}, "train from 1 to"), ({"backbone": "live+fast"}, "cannot be trained")],
)
def test_what_cannot_be_trained_is_named(gallery, order, change, cause):
    populate(gallery)
    assert cause in str(run_now(gallery, replace(order, **change)).result.reason)
