"""Figures and their intervals, against scikit-learn and against resampling done the slow way."""

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import average_precision_score, roc_curve

from reid_core.matching.metrics import estimate, score_pairs, true_accept_estimate
from reid_core.matching.trials import Identities

CATS, PHOTOS = 30, 6


@pytest.fixture(scope="module")
def photos():
    """Some cats are far easier than others, so resampling photos would give too narrow an interval."""
    chance = np.random.default_rng(1)
    cats = np.repeat(np.arange(1, CATS + 1), PHOTOS)
    noise = chance.uniform(0.3, 2, CATS + 1)[cats, None]
    vectors = chance.normal(size=(CATS + 1, 16))[cats] + noise * chance.normal(size=(len(cats), 16))
    nothing = np.zeros(len(cats), int)
    who = Identities(cats, np.arange(len(cats)) // 2, nothing, nothing, nothing)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), who


def tar_by_scikit_learn(vectors, who, rows, rate):
    compared = who.visits[rows, None] != who.visits
    same = who.cats[rows, None] == who.cats
    false_accepts, true_accepts, _ = roc_curve(
        same[compared], (vectors[rows] @ vectors.T)[compared], drop_intermediate=False
    )
    return true_accepts[false_accepts <= rate].max()


def test_an_estimate_counts_only_the_queries_and_cats_that_were_measured():
    figure = estimate([1, 0, np.nan, 1, np.nan], [7, 7, 7, 8, 9])
    assert (figure.value, figure.queries, figure.cats) == (0.6667, 3, 2)


def test_a_weighed_estimate_is_the_weighed_mean():
    assert estimate([1, 0, np.nan], [1, 2, 3], np.array([3, 1, 5])).value == 0.75


def test_average_precision_and_its_interval_agree_with_scikit_learn_and_scipy(photos):
    vectors, who = photos
    expected = []
    for row, vector in enumerate(vectors):
        others = who.visits != who.visits[row]
        expected.append(average_precision_score(who.cats[others] == who.cats[row], vectors[others] @ vector))
    by_cat = np.reshape(expected, (CATS, PHOTOS)).mean(1)
    interval = bootstrap([by_cat], np.mean, method="percentile", rng=0).confidence_interval

    precision = score_pairs(vectors, who, range(len(vectors))).precision
    figure = estimate(precision, who.cats)
    assert precision == pytest.approx(expected)
    assert (figure.low, figure.high) == pytest.approx(interval, abs=0.015)


@pytest.mark.parametrize("rate", [0.001, 0.01])
def test_the_true_accept_rate_and_its_interval_agree_with_resampling_whole_cats(photos, rate):
    vectors, who = photos
    rows = np.arange(len(vectors))
    draws = np.random.default_rng(5).integers(CATS, size=(300, CATS))
    resampled = [tar_by_scikit_learn(vectors, who, rows.reshape(CATS, PHOTOS)[draw].ravel(), rate) for draw in draws]

    figure = true_accept_estimate(score_pairs(vectors, who, rows), rate)
    assert figure.value == pytest.approx(tar_by_scikit_learn(vectors, who, rows, rate), abs=1e-4)
    assert (figure.low, figure.high) == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.025)
    assert (figure.queries, figure.cats) == (CATS * PHOTOS, CATS)


def test_cats_that_were_seen_once_give_no_true_accept_rate(photos):
    vectors, who = photos
    once = np.arange(0, len(vectors), PHOTOS)
    assert true_accept_estimate(score_pairs(vectors[once], who.take(once), range(CATS)), 0.01) is None
