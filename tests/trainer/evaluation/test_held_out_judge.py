"""A judge that is adjusted on held-out cats keeps its word on other cats."""

from dataclasses import replace

import numpy as np
import pytest

from reid_core.matching.calibration import as_met, calibrate
from reid_core.matching.verdict import Rule, Verdict
from tests.support.datasets import dataset
from trainer.evaluation.judged import Judged
from trainer.recipe import WHITENING
from trainer.report import held_out_trials
from trainer.study import Study


def trials_on(cats, seed=0, size=20):
    """With so few directions, cats are hard to tell apart."""
    study = Study(dataset(cats, photos=1, size=size, seed=seed))
    return held_out_trials(study, study.outcome(WHITENING))


@pytest.fixture(scope="module")
def unseen():
    return [trial for seed in (1, 2, 3) for trial in trials_on(100, seed)]


@pytest.fixture(scope="module")
def calibration():
    return calibrate(trials_on(100), None, 100)


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.1])
def test_about_the_chosen_share_of_strangers_is_matched_at_most(calibration, unseen, rate):
    judged = Judged(unseen, calibration, Rule(rate))
    verdicts = [judged.decision(trial).verdict for trial in unseen if not trial.known]
    assert verdicts.count(Verdict.MATCH) / len(verdicts) < 2 * rate
    assert np.mean([judged.is_right_match(trial) for trial in unseen if trial.known]) > 2 * rate


def test_the_first_cat_is_right_about_as_often_as_its_probability_says(calibration, unseen):
    firsts = [Judged(unseen, calibration, Rule()).decision(trial).suggestions[0] for trial in unseen]
    said = np.array([first.probability for first in firsts])
    right = np.array([first.cat == trial.cat for first, trial in zip(firsts, unseen, strict=True)])
    gaps = np.bincount((said * 5).astype(int), as_met(unseen) * (said - right))
    assert np.abs(gaps).sum() < 0.07


def test_few_known_cats_are_called_new(calibration, unseen):
    verdicts = [Judged(unseen, calibration, Rule()).decision(trial).verdict for trial in unseen if trial.known]
    assert verdicts.count(Verdict.UNKNOWN) / len(verdicts) < 0.06


def test_a_backbone_with_no_starter_gets_probabilities_before_it_may_match():
    few, many = (calibrate(trials_on(cats, size=32), None, cats).judge for cats in (10, 40))
    assert [bool(judge.match) for judge in (few, many)] == [False, True]


def test_a_backbone_with_no_starter_gets_no_judge_from_strangers_alone():
    assert calibrate([trial for trial in trials_on(40) if not trial.known], None, 40).judge is None


def test_labels_that_say_nothing_do_not_turn_the_ranking_round():
    data = dataset(30, photos=1)
    study = Study(replace(data, features=np.random.default_rng(0).permutation(data.features)))
    judge = calibrate(held_out_trials(study, study.outcome(WHITENING)), None, 30).judge
    assert min(judge.sharpness, judge.visit_sharpness, judge.slope) > 0


def test_a_weak_likeness_says_more_where_cats_are_easy_to_tell_apart():
    hard, easy = (calibrate(trials_on(40, size=size), None, 40).judge for size in (12, 64))
    assert easy.for_known(easy.middle, 0) < hard.for_known(hard.middle, 0) - 1
