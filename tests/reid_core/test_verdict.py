import numpy as np
import pytest

from reid_core.calibration import calibrate
from reid_core.findings import Findings, Roster, Search
from reid_core.head import Head, unit
from reid_core.matching import Evidence, rank_cats, weigh
from reid_core.metrics import estimate, score_pairs, true_accept_rate
from reid_core.trials import Identities, Trial, ranks, run_trials
from reid_core.verdict import Calibration, Mode, Prior, Rule

PRIOR = Prior(0.9, 0.6, 0.02)


def verdict(calibration, score, gap=0.3, rule=None, cats=10):
    return calibration.judge(Evidence(score, gap, score), Mode.PHOTO, rule or Rule(), cats)


def identities(cats, visits, colonies):
    return Identities(cats, visits, colonies, gone=np.zeros(len(cats), bool), cat_found=np.ones(len(cats), bool))


def trial(cat, rank, evidence):
    findings = Findings(cat, evidence, False, evidence.score, None, 1, cat_found=True, in_colony=False, gallery_cats=2)
    return Trial([0], cat, Mode.PHOTO, rank, evidence, findings)


def trials(cats, stranger_scores):
    known = [trial(cat, 1, Evidence(0.8, 0.3, 0.8)) for cat in range(cats)]
    scores = np.linspace(*stranger_scores, cats)
    return known + [trial(cat, None, Evidence(s, 0.1, s)) for cat, s in enumerate(scores)]


def threshold(calibration, rate=0.01):
    return calibration.modes[Mode.PHOTO].match[rate]


def test_a_photo_scores_each_cat_by_its_best_cosine_and_skips_unnamed_rows():
    ranking = rank_cats(np.array([[0.2, 0.9, 0.5, 0.99, 0.98]], np.float32), np.array([7, 7, 3, 0, -1]))
    assert ranking.cats.tolist() == [7, 3]
    assert ranking.scores == pytest.approx([0.9, 0.5])


@pytest.mark.parametrize(
    ("colonies", "searched"),
    [
        ({7: 1, 3: 2}, [3]),
        ({7: 1, 3: 2, 5: 0}, [5, 3]),
        ({7: 1, 3: 1, 5: 0}, [7, 5, 3]),
        ({7: 1, 3: 1, 99: 2}, [7, 3]),
    ],
    ids=["its own cats", "and those of no colony", "all if it has no cat", "all if its cats have no photo"],
)
def test_which_cats_are_searched_for_a_colony(colonies, searched):
    roster = Roster(np.array(list(colonies)), np.array(list(colonies.values())), np.zeros(len(colonies), bool))
    cats = np.array([cat if cat in colonies else 0 for cat in (7, 5, 3)])
    vectors, query = np.eye(3, dtype=np.float32), unit(np.array([[3, 2, 1]], np.float32))
    search = Search(query, query @ vectors, cats, vectors.__getitem__, roster)
    assert search.ranking(colony=2).cats.tolist() == searched


def test_a_visits_score_lies_between_the_mean_and_the_best_of_its_photos():
    assert 0.5 < rank_cats(np.array([[0.2], [0.8]], np.float32), np.array([1])).scores[0] < 0.8


def test_likeness_that_other_cats_share_counts_for_less():
    def distinctness(other_cat):
        vectors, query, cats = (
            unit(np.array([[1, 0.3, 0, 0], other_cat])),
            unit(np.array([[1, 0, 0.3, 0]])),
            np.array([1, 2]),
        )
        cosines = query @ vectors.T
        return weigh(1, rank_cats(cosines, cats), query, cosines, cats, vectors.__getitem__).distinctness

    assert distinctness([1, 0, 0, 0.4]) < distinctness([0, 0, 0, 1]) - 0.3


def test_the_three_verdicts_and_a_near_tie():
    calibration = Calibration.uncalibrated(PRIOR)
    assert [verdict(calibration, score) for score in (0.95, 0.7, 0.5)] == ["match", "unsure", "unknown"]
    assert verdict(calibration, 0.95, gap=0.005) == "unsure"


def test_the_bar_rises_as_the_gallery_outgrows_its_calibration():
    calibration = Calibration.uncalibrated(PRIOR)
    assert [verdict(calibration, 0.91, cats=cats) for cats in (50, 500)] == ["match", "unsure"]


def test_a_fixed_threshold_replaces_the_measured_ones():
    assert [verdict(Calibration(), score, rule=Rule(fixed=0.65)) for score in (0.66, 0.64)] == ["match", "unknown"]


def test_a_backbone_without_a_prior_never_matches_before_it_is_calibrated():
    few, many = (calibrate(trials(cats, (0.3, 0.5)), None, has_head=False, cats=cats) for cats in (10, 60))
    assert [verdict(c, 0.999) for c in (Calibration.uncalibrated(None), few, many)] == ["unsure", "unsure", "match"]


def test_a_small_gallery_stays_near_the_prior_and_a_large_one_trusts_itself():
    small, large = (calibrate(trials(cats, (0.3, 0.5)), PRIOR, has_head=False, cats=cats) for cats in (10, 2000))
    assert threshold(small) > 0.85
    assert threshold(large) == pytest.approx(0.52, abs=0.02)
    assert threshold(large, 0.001) > threshold(large) > threshold(large, 0.1)


def test_a_prior_that_is_too_lax_for_the_gallery_is_overruled():
    assert threshold(calibrate(trials(20, (0.9, 0.99)), PRIOR, has_head=False, cats=20)) >= 0.99


def test_odds_are_told_only_with_three_times_as_many_cats():
    odds = [calibrate(trials(n, (0.3, 0.5)), PRIOR, has_head=True, cats=n).one_in(Rule()) for n in (299, 300)]
    assert odds == [None, 100]


def test_a_query_never_meets_its_own_visit_nor_a_stranger_its_own_cat():
    # Each visit's photos are identical, and unlike every other visit's.
    who = identities(np.repeat([1, 2, 3], 4), np.repeat(np.arange(6), 2), np.ones(12, int))
    found = list(run_trials(np.eye(6, dtype=np.float32)[who.visits], who, [[0, 1], [4, 5]]))
    assert {trial.mode for trial in found} == set(Mode)
    assert {trial.evidence.score for trial in found} == {0}


def test_ranks_and_average_precision_match_a_worked_example():
    angles = np.radians([0, 10, 20, 30, 40, 1])
    who = identities(np.array([1, 2, 1, 3, 1, 1]), np.array([0, 1, 2, 3, 4, 0]), np.zeros(6))
    vectors = np.stack([np.cos(angles), np.sin(angles)], 1)
    np.testing.assert_array_equal(ranks(vectors, who, [0, 1]), [2, np.nan])
    assert score_pairs(vectors, who, [0]).precision == pytest.approx([(1 / 2 + 2 / 4) / 2])
    assert true_accept_rate(np.array([0.5, 0.995]), np.linspace(0, 1, 101), 0.01) == 0.5


def test_intervals_count_cats_and_not_photos():
    hits = np.repeat([0, 1] * 2, 50)
    by_cat, by_photo = estimate(hits, np.repeat(np.arange(4), 50)), estimate(hits, np.arange(200))
    assert by_cat.high - by_cat.low > 4 * (by_photo.high - by_photo.low)


def test_a_head_survives_saving():
    head = Head(*(np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in ((4, 3), 3, 3)))
    np.testing.assert_array_equal(Head.from_bytes(head.to_bytes())(np.eye(4)), head(np.eye(4)))
