from dataclasses import replace
from functools import partial
from itertools import islice

import pytest

from benchmarks.replay.corrections import METHODS, by_recipe, corrections_table, held_out_visits, moments_of
from benchmarks.replay.tables import calibration_gap, figures, growth_table, recent_cats_table
from benchmarks.replay.volunteer import Replay, visits_in_turn
from gallery.gallery import Gallery
from tests.support.drawn import TINY, DrawnVision
from tests.support.galleries import enrol, populate
from trainer.dataset import load_dataset
from trainer.recipe import WHITENING
from trainer.runs import Runs

CATS, SHOTS = 8, 4


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    source = Gallery(tmp_path_factory.mktemp("source"), DrawnVision(), TINY)
    populate(source, CATS, SHOTS)
    replay = Replay(source, tmp_path_factory.mktemp("replay"))
    return replay.gallery, list(replay.questions(seed=0))


def test_a_replay_meets_each_cat_as_new_once_and_names_every_photo(replayed):
    gallery, questions = replayed
    assert questions[0].shown == []
    assert sorted(one.cat for one in questions if one.is_new) == sorted({one.cat for one in questions})
    assert [len(gallery.sightings.of_cat(one.cat)) for one in questions if one.is_new] == [SHOTS] * CATS


def test_a_replay_retrains_when_the_server_would(replayed):
    gallery, questions = replayed
    due_after = gallery.settings.retrain_after
    assert len(Runs(gallery.folder).all(10)) == 1
    assert [one.recipe for one in questions] == ["starter"] * due_after + ["whitening"] * (CATS * SHOTS - due_after)
    assert questions[due_after - 1].recent_cats
    assert not questions[due_after].recent_cats


def test_drawn_cats_are_all_recognised_and_no_stranger_is_matched(replayed):
    _, questions = replayed
    found = figures(questions)
    assert (found["New cats"], found["Top-1"], found["Strangers matched"]) == (100 / SHOTS, 100, 0)
    assert [row[1] for row in growth_table(questions)[1:]] == ["11", "11", "10", "32"]
    asked_after_the_run = sum(not one.is_new for one in questions[20:])
    assert sum(int(row[1]) for row in recent_cats_table(questions)[1:]) == asked_after_the_run


def test_the_calibration_gap_is_how_far_probabilities_are_from_the_truth(replayed):
    right = next(one for one in replayed[1] if not one.is_new)
    first = replace(right.answer.candidates[0], probability=0.9)
    right = replace(right, answer=replace(right.answer, candidates=[first]))
    assert calibration_gap([right, replace(right, cat=0)]) == pytest.approx(40)


def test_dated_visits_are_sent_in_the_order_of_their_times(gallery):
    for name, coat, day in (("Late", 10, "2024-05-03"), ("Early", 20, "2024-05-01"), ("Middle", 30, "2024-05-02")):
        enrol(gallery, name, coat, [0], taken_at=f"{day}T10:00:00")
    assert [visit[0].cat for visit in visits_in_turn(gallery, seed=0)] == ["Early", "Middle", "Late"]


def test_tuning_is_judged_on_later_photos_and_whitening_gains_nothing_over_itself(replayed):
    gallery, questions = replayed
    (moment,) = moments_of(questions, load_dataset(gallery), every=1)
    assert moment.enrolled.ids.max() < moment.asked.ids.min()
    table = corrections_table([moment], {**METHODS, "again": partial(by_recipe, WHITENING)})
    assert [row[0] for row in table[3:]] == [*METHODS, "again"]
    assert set(table[-1][1:]) - {""} == {"+0.0 (+0.0, +0.0)"}


def test_every_visit_is_held_out_once_and_never_learnt_from_meanwhile(replayed):
    gallery, questions = replayed
    data = load_dataset(gallery)
    moments = list(held_out_visits(questions, data))
    assert sorted(one for moment in moments for one in moment.asked.ids) == sorted(data.ids)
    assert all(set(moment.asked.visits).isdisjoint(moment.enrolled.visits) for moment in moments)


def test_visits_that_lie_unnamed_teach_before_the_first_question_and_are_counted_apart(gallery, tmp_path):
    for cat in range(20):
        enrol(gallery, f"Cat {cat}", 10 * cat + 10, visit="first")
    replay = Replay(gallery, tmp_path / "replay")
    questions = list(islice(replay.questions(unnamed_every=2), 4))
    assert [(one.recipe, one.lay_unnamed) for one in questions] == [("whitening", True), ("whitening", False)] * 2
    assert replay.gallery.sightings.count_pending() == 16
    assert [row[:2] for row in growth_table(questions)[-2:]] == [["lay unnamed", "2"], ["sent later", "2"]]
