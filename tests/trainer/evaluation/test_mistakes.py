"""Per-query scores, mistakes and the map rest on heads that never saw the cat."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from reid_core.matching.verdict import Verdict
from tests.support.mistakes import populate_with_twins
from trainer.dataset import load_dataset
from trainer.evaluation.embedding_map import embedding_map
from trainer.evaluation.mistakes import reliability
from trainer.evaluation.results import Answer, QueryScore
from trainer.recipe import WHITENING
from trainer.report import calibrated, report_with_scores
from trainer.study import Study


@pytest.fixture
def twins(gallery):
    return populate_with_twins(gallery)


@pytest.fixture
def study(gallery, twins):
    return Study(load_dataset(gallery), folds=3)


@pytest.fixture
def reported(gallery, study):
    judged = calibrated(study, WHITENING, gallery.settings.rule)
    return report_with_scores(study, study.outcome(WHITENING), None, judged)


def held_out_cosines(study, sighting):
    """The sighting's fold, and its cosine with every sighting under that fold's head."""
    row = study.data.ids.tolist().index(sighting)
    (number,) = [number for number, fold in enumerate(study.folds) if row not in fold.train]
    vectors = study.outcome(WHITENING).heads[number](study.data.features)
    return number + 1, np.where(study.data.visits == study.data.visits[row], -np.inf, vectors @ vectors[row])


def test_each_querys_fold_and_rank_can_be_worked_out_again(study, reported):
    report, scores = reported
    cats = study.data.cats
    for query in scores:
        fold, cosines = held_out_cosines(study, query.sighting)
        order = list(dict.fromkeys(cats[np.argsort(-cosines)]))
        assert (query.fold, query.rank) == (fold, 1 + order.index(query.cat))
        assert query.stranger.cat != query.cat
    assert report.rank1.value == pytest.approx(np.mean([query.rank == 1 for query in scores]), abs=1e-4)
    assert (report.rank1.queries, report.rank1.cats) == (len(scores), 9)


def test_a_cat_that_was_entered_twice_is_the_worst_confusion(twins, reported):
    report, scores = reported
    wrong = Counter(frozenset((query.cat, query.known.cat)) for query in scores if query.known.cat != query.cat)
    worst = report.confusions[0]
    assert {worst.worst.cat, worst.worst.answer.cat} == set(twins)
    assert (worst.times, worst.queries) == (wrong[frozenset(twins)], 8)


def test_a_false_match_shows_the_wrong_cats_closest_photo(study, reported):
    mistakes = reported[0].false_matches
    assert {mistake.as_stranger for mistake in mistakes} == {True, False}
    for mistake in mistakes:
        _, cosines = held_out_cosines(study, mistake.sighting)
        of_wrong_cat = np.where(study.data.cats == mistake.answer.cat, cosines, -np.inf)
        assert mistake.answer.cat != mistake.cat
        assert mistake.closest_sighting == study.data.ids[of_wrong_cat.argmax()]


def test_the_map_names_its_photos_and_ignores_heads_that_saw_their_cats(study):
    heads = study.outcome(WHITENING).heads
    points = embedding_map(study, heads)
    assert {(point.sighting, point.cat) for point in points} == set(zip(study.data.ids, study.data.cats, strict=True))

    study.folds = study.folds[:1]
    on_map = {point.cat for point in embedding_map(study, heads[:1])}
    assert on_map == set(study.data.cats[study.folds[0].held_out])


def asked(cat, known, stranger):
    """`known` and `stranger` are the cat that came first, and its probability."""
    answers = [Answer(first, 0.5, probability, Verdict.UNSURE) for first, probability in (known, stranger)]
    return QueryScore(cat, cat, 1, 1, 1.0, *answers)


def test_stated_chances_weigh_a_stranger_as_a_quarter_of_a_known_cat():
    unlikely, likely = reliability([asked(1, (1, 1.0), (2, 0.9)), asked(2, (2, 0.9), (1, 0.05))])
    assert (unlikely.low, unlikely.stated, unlikely.right.value, unlikely.right.queries) == (0, 0.05, 0, 1)
    assert (likely.low, likely.right.queries, likely.right.cats) == (0.9, 3, 2)
    assert (likely.stated, likely.right.value) == pytest.approx(((4 + 0.9 + 3.6) / 9, 8 / 9), abs=1e-4)


def test_answers_without_probabilities_state_no_chance():
    assert reliability([replace(asked(1, (1, None), (2, None)), known=None)]) == []
