"""The report counts the verdicts that volunteers get."""

import gzip
import json
from dataclasses import replace

import pytest

from gallery.store.roles import OPERATOR
from reid_core.matching.starter import NO_REFERENCES
from reid_core.matching.trials import run_trials
from reid_core.matching.verdict import Mode
from tests.support.drawn import draw, photo, saved
from tests.support.galleries import enrol, ids_of, populate, send
from trainer.dataset import Dataset, load_dataset
from trainer.evaluation.judged import Judged
from trainer.retraining import evaluate


def name_visit(gallery, cat, *photos):
    ids = send(gallery, *photos)
    gallery.labelling.name(ids, cat, OPERATOR)
    return ids


def name_unfound(gallery, monkeypatch, cat, *photos):
    """A visit in whose last photo the finder sees no cat."""
    find = gallery.vision.find
    with monkeypatch.context() as patch:
        patch.setattr(gallery.vision, "find", lambda image: find(image) if image.width > image.height else [])
        return name_visit(gallery, cat, *photos)


def close_up(coat, shot):
    return saved(draw(coat, shot=shot).crop((32, 64, 192, 224)), quality=95)


def compare(gallery, ids, colony=""):
    """Whether the numbers alone allow a match, the trial's verdict and the volunteer's, for one named visit."""
    model, rule, data = gallery.models.live(), gallery.settings.rule, load_dataset(gallery)
    rows = [data.ids.tolist().index(sighting_id) for sighting_id in ids]
    trials = run_trials(gallery.models.head_of(model)(data.features), data.who, [rows], NO_REFERENCES)
    (trial,) = [
        trial for trial in trials if trial.known and trial.rows == rows and trial.findings.in_colony == bool(colony)
    ]
    judge = model.calibration.judge
    gallery.models.recalibrate(model.id, replace(model.calibration, cats=4))  # so that the faults teach it nothing
    return (
        judge.odds(trial.findings).cats.max() >= judge.match[rule.stranger_rate],
        Judged([trial], model.calibration, rule).decision(trial).verdict,
        gallery.identify.of_sightings(gallery.sightings.get(ids), colony).verdict,
    )


@pytest.fixture
def cat(gallery):
    populate(gallery, 3)
    return enrol(gallery, "Park cat", 1, colony="Park")


@pytest.mark.parametrize("colony", ["", "Park"])
def test_a_plain_match_is_one_for_the_trial_and_for_the_volunteer(gallery, cat, colony):
    assert compare(gallery, name_visit(gallery, cat, photo(1, shot=5)), colony) == (True, "match", "match")


def test_neither_matches_a_dead_cat(gallery, cat):
    dead = enrol(gallery, "Dead", 2, status="dead")
    assert compare(gallery, ids_of(gallery, dead)[:1]) == (True, "unsure", "unsure")


def test_neither_matches_a_visit_that_shows_two_cats(gallery, cat):
    ids = name_visit(gallery, cat, photo(1, shot=5), photo(1, shot=6), photo(999))
    assert compare(gallery, ids) == (True, "unsure", "unsure")


def test_neither_calls_a_cat_of_another_colony_unknown(gallery, cat):
    enrol(gallery, "Dock cat", 2, colony="Dock")
    _, of_trial, of_volunteer = compare(gallery, name_visit(gallery, cat, photo(2, shot=5)), "Park")
    assert "unknown" not in (of_trial, of_volunteer)


def test_neither_matches_a_photo_in_which_no_cat_was_found(gallery, cat, monkeypatch):
    ids = name_unfound(gallery, monkeypatch, cat, close_up(1, shot=5))
    assert compare(gallery, ids) == (True, "unsure", "unsure")


def test_neither_holds_a_frame_without_a_cat_against_its_visit(gallery, cat, monkeypatch):
    ids = name_unfound(gallery, monkeypatch, cat, photo(1, shot=5), close_up(999, shot=6))
    assert compare(gallery, ids)[1:] == ("match", "match")


def test_the_reports_rate_of_right_matches_leaves_out_cats_that_are_gone(gallery):
    populate(gallery, 6)
    for coat in (1, 2):
        enrol(gallery, f"Adopted {coat}", coat, range(3), status="adopted")
    rates = evaluate(gallery).verdicts[Mode.PHOTO]
    assert (rates.rank1.value, rates.right_match.value) == (1, 6 / 8)


def test_a_repeated_run_looks_up_what_its_labels_file_does_not_hold(gallery, cat, monkeypatch):
    dead = enrol(gallery, "Dead", 2, status="dead")
    unfound = name_unfound(gallery, monkeypatch, cat, close_up(1, shot=5))
    labels = load_dataset(gallery).labels()
    stored = ["ids", "cats", "visits", "colonies", "not_cats", "brightness", "crops"]
    assert list(json.loads(gzip.decompress(labels))) == stored
    again = Dataset.from_labels(labels, gallery, gallery.models.live().backbone)
    assert (set(again.cats[again.gone]), again.ids[~again.cat_found].tolist()) == ({dead}, unfound)
