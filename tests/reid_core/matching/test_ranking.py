import numpy as np
import pytest

from reid_core.findings import Collection, Roster, Search
from reid_core.matching.head import Head, unit
from reid_core.matching.metrics import estimate, score_pairs, true_accept_rate
from reid_core.matching.ranking import rank_cats
from reid_core.matching.starter import NO_REFERENCES
from reid_core.matching.trials import Identities, ranks, run_trials
from reid_core.matching.verdict import Mode


def identities(cats, visits, colonies):
    return Identities(cats, visits, colonies, gone=np.zeros(len(cats), bool), cat_found=np.ones(len(cats), bool))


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
    ids, homes = np.array(sorted(colonies.items())).T
    roster = Roster(ids, homes, np.zeros(len(ids), bool), np.ones(len(ids)))
    cats = np.array([cat if cat in colonies else 0 for cat in (7, 5, 3)])
    vectors, query = np.eye(3, dtype=np.float32), unit(np.array([[3, 2, 1]], np.float32))
    search = Search(query, query @ vectors, cats, Collection(vectors.__getitem__, NO_REFERENCES, roster))
    assert search.ranking(colony=2).cats.tolist() == searched


def test_a_visits_score_lies_between_the_mean_and_the_best_of_its_photos():
    assert 0.5 < rank_cats(np.array([[0.2], [0.8]], np.float32), np.array([1])).scores[0] < 0.8


def test_a_query_never_meets_its_own_visit_nor_a_stranger_its_own_cat():
    # Each visit's photos are identical, and unlike every other visit's.
    who = identities(np.repeat([1, 2, 3], 4), np.repeat(np.arange(6), 2), np.ones(12, int))
    found = list(run_trials(np.eye(6, dtype=np.float32)[who.visits], who, [[0, 1], [4, 5]], NO_REFERENCES))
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
