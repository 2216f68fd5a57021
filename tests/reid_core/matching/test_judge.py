"""From cosines to probabilities, and from those to a verdict."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reid_core.decision import decide, least_for_unknown
from reid_core.findings import NO_COLONY, Collection, Roster, Search
from reid_core.matching.judge import Calibration
from reid_core.matching.starter import NO_REFERENCES, starter_of
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import TINY_JUDGE

USUAL = Rule()


def findings(*cosines, cats=None, colonies=None, colony=NO_COLONY, references=NO_REFERENCES):
    """One photo's question to stored photos that have these cosines with it, and nothing else in common."""
    cosines = np.array(cosines, np.float32)
    vectors = np.column_stack([cosines, np.diag(np.sqrt(1 - cosines**2))])
    query = np.eye(1, vectors.shape[1], dtype=np.float32)
    cats = np.array(cats or range(1, len(cosines) + 1))
    ids = np.unique(cats)
    roster = Roster(ids, np.array(colonies or [NO_COLONY] * len(ids)), np.zeros(len(ids), bool), np.ones(len(ids)))
    search = Search(query, cosines[None], cats, Collection(vectors.__getitem__, references, roster))
    return search.findings(colony, cat_found=True)


def shipped_judge():
    return starter_of(REGISTRY["standard"]).judge


@pytest.mark.parametrize(
    ("cosines", "verdict", "first_advice"),
    [
        ((0.95, 0.3), "match", []),
        ((0.75, 0.3), "unsure", ["another_photo"]),
        ((0.4, 0.3), "unknown", []),
        ((0.95, 0.94), "unsure", ["tie"]),
    ],
)
def test_the_three_verdicts_and_a_tie(cosines, verdict, first_advice):
    decision = decide(findings(*cosines), TINY_JUDGE, USUAL)
    assert (decision.verdict, decision.advice[:1]) == (verdict, first_advice)


@given(st.lists(st.floats(-0.5, 1), min_size=1, max_size=30), st.floats(0.01, 0.95))
def test_probabilities_are_in_order_add_up_and_bear_the_verdict_out(cosines, new_rate):
    decision = decide(findings(*cosines), shipped_judge(), USUAL, new_rate=new_rate)
    probabilities = [suggestion.probability for suggestion in decision.suggestions]
    total = sum(probabilities) + decision.new_probability
    assert probabilities == sorted(probabilities, reverse=True)
    assert total == pytest.approx(1) if len(cosines) == len(probabilities) else total < 1
    assert (decision.verdict == "unknown") == (decision.new_probability >= least_for_unknown(new_rate))
    assert (decision.verdict == "match") == (probabilities[0] >= shipped_judge().match[USUAL.stranger_rate])


def test_many_new_cats_make_a_new_one_likelier_but_the_photo_must_speak_for_it():
    usual, young = (decide(findings(0.65), TINY_JUDGE, USUAL, new_rate=rate) for rate in (0.2, 0.7))
    assert usual.new_probability < 0.5 < young.new_probability
    assert usual.verdict == young.verdict == "unsure"


def test_a_likeness_that_a_look_alike_could_reach_is_never_nearly_certain():
    judge = replace(TINY_JUDGE, look_alikes=0.25, typical_cosine=0.9)
    below, above = (decide(findings(cosine), judge, USUAL) for cosine in (0.85, 1))
    assert (below.verdict, above.verdict) == ("unsure", "match")
    assert below.suggestions[0].probability < 0.92


@pytest.mark.parametrize("doubt", [{"gone": np.array([True])}, {"cat_found": False}, {"weakest_link": 0}])
def test_a_doubt_shows_in_the_probability_and_not_only_in_the_verdict(doubt):
    decision = decide(replace(findings(0.99), **doubt), TINY_JUDGE, USUAL)
    assert (decision.verdict, decision.suggestions[0].probability) == ("unsure", pytest.approx(0.6))


def test_a_cat_of_another_colony_is_ranked_with_the_rest():
    decision = decide(findings(0.3, 0.99, colonies=[1, 2], colony=1), TINY_JUDGE, USUAL)
    assert ([one.cat for one in decision.suggestions], decision.outsider) == ([2, 1], 2)


def test_one_photo_as_close_as_the_best_of_many_comes_first():
    decision = decide(findings(0.61, *[0.4] * 9, 0.6, cats=[1] * 10 + [2]), shipped_judge(), USUAL)
    assert [(one.cat, round(one.score, 2)) for one in decision.suggestions] == [(2, 0.6), (1, 0.61)]


def test_likeness_that_cats_of_other_galleries_share_counts_for_less():
    def probability(references):
        return decide(findings(0.7, references=references), shipped_judge(), USUAL).suggestions[0].probability

    same_coat = np.tile(np.float32([0.9, 0.3]), (10, 1))
    assert probability(same_coat) < 0.5 < probability(NO_REFERENCES)


def test_a_cat_of_the_named_colony_is_likelier_than_its_twin_elsewhere():
    anywhere, in_colony = (
        decide(findings(0.95, 0.95, colonies=[1, 2], colony=colony), TINY_JUDGE, USUAL) for colony in (NO_COLONY, 2)
    )
    assert (anywhere.verdict, round(anywhere.suggestions[0].probability, 1)) == ("unsure", 0.5)
    assert (in_colony.suggestions[0].cat, round(in_colony.suggestions[0].probability, 2)) == (2, 0.97)


@pytest.mark.parametrize("judge", [None, TINY_JUDGE])
def test_a_fixed_threshold_decides_by_the_cosine_alone(judge):
    verdicts = [
        decide(findings(*pair), judge, Rule(fixed=0.65)).verdict for pair in ((0.66, 0), (0.64, 0), (0.7, 0.69))
    ]
    assert verdicts == ["match", "unknown", "unsure"]


def test_with_no_judge_there_is_no_probability_and_no_firm_verdict():
    decisions = [decide(findings(cosine), None, USUAL) for cosine in (0.999, 0)]
    assert {(one.verdict, one.suggestions[0].probability, one.new_probability) for one in decisions} == {
        ("unsure", None, None)
    }


def test_odds_are_told_only_with_three_times_as_many_cats():
    assert [Calibration(tried=cats).one_in(USUAL) for cats in (299, 300)] == [None, 100]


def test_a_starter_serves_its_weights_at_any_size_and_no_other_weights():
    standard = REGISTRY["standard"]
    assert starter_of(replace(standard, size=294)) is starter_of(standard) is not None
    assert starter_of(replace(standard, revision="other")) is None
