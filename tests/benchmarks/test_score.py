import json
import shlex
from pathlib import Path

import pytest

from benchmarks.photo_sets.scoring import (
    COLUMNS,
    FOLDS,
    calibration_error,
    figures_of,
    read_table,
    split,
    write_fold,
    write_table,
)
from benchmarks.score import main
from tests.support.galleries import write_folder
from tests.support.servers import TINY_COMMAND

CATS = [["a1", "a2", "a3"], ["b1", "b2", "b3"], ["c1"]]


def answer(truth, names, verdict="uncertain", probability=0.5, known=True):
    candidates = [{"name": name, "probability": probability} for name in names]
    return {"truth": truth, "known": known, "verdict": verdict, "candidates": candidates}


@pytest.fixture
def drawn_set(tmp_path):
    folder = write_folder(tmp_path / "set", {"Mimi": 10, "Nori": 20, "Popo": 30}, shots=3)
    rows = [
        {"file": f"{cat}/{shot}.jpg", "cat": cat, "colony": "Gate", "visit": f"{cat}-{min(shot, 1)}"}
        for cat in ("Mimi", "Nori", "Popo")
        for shot in range(3)
    ]
    write_table(folder / "photos.csv", rows, COLUMNS)
    return folder


def test_each_cat_is_a_stranger_once_and_is_otherwise_asked_about_by_one_visit():
    assert [split(CATS, fold) for fold in range(FOLDS)] == [
        (["b1", "b2", "c1"], ["a1", "a2", "b3"]),
        (["a3", "a1", "c1"], ["a2", "b1", "b2"]),
        (["a1", "a2", "b3", "b1"], ["a3", "b2", "c1"]),
    ]


def test_shots_enrol_so_many_visits_and_ask_about_five_more_at_most():
    cat = list(range(10))
    assert [split([cat], fold, shots=3) for fold in range(FOLDS)] == [
        ([], [0, 1, 2, 3, 4]),
        ([3, 4, 5], [6, 7, 8, 9, 0]),
        ([6, 7, 8], [9, 0, 1, 2, 3]),
    ]


def test_no_question_names_its_cat(drawn_set, tmp_path):
    fold = write_fold(drawn_set, 0, 0, tmp_path)
    for table in fold.questions.values():
        rows = read_table(table)
        assert len(rows) == 6
        assert not any(cat in str(rows) for cat in ("Mimi", "Nori", "Popo"))


def test_the_calibration_error_weighs_strangers_as_one_in_five_and_lets_gaps_cancel_within_a_band():
    known = [
        answer("A", "A", probability=1.0),
        answer("A", "A", probability=0.8),
        answer("A", "B", probability=0.9),
        answer("A", "A", probability=0.3),
    ]
    strangers = [answer("X", "A", probability=0.25), answer("X", "A", probability=0.5)]
    # A known cat weighs 20 points, and a stranger 10.
    top_band = 20 * (0 - 0.2 + 0.9)
    middle_band = 10 * 0.5
    low_band = 20 * (0.3 - 1) + 10 * 0.25
    assert calibration_error(known, strangers) == pytest.approx(top_band + middle_band - low_band) == 30.5


def test_answers_without_probabilities_have_no_calibration_error():
    assert calibration_error([answer("A", "A", probability=None)], []) is None


def test_ranks_and_verdicts_are_counted_apart_for_known_cats_and_strangers():
    known = [answer("A", "AB", "match"), answer("A", "BA", "match"), answer("A", "BCDEFA", "unknown"), answer("A", "A")]
    strangers = [answer("X", "A", verdict, known=False) for verdict in ("match", *["unknown"] * 3, "uncertain")]
    assert figures_of(known + strangers) == {
        "known_count": 4,
        "stranger_count": 5,
        "top1": 50,
        "top5": 75,
        "right_match": 25,
        "wrong_match": 25,
        "known_called_unknown": 25,
        "stranger_matched": 20,
        "stranger_called_unknown": 60,
        "calibration_error": 10,
    }


def test_the_command_is_scored_from_outside_and_its_answers_are_saved(drawn_set, tmp_path, capsys):
    program = tmp_path / "nabi"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(TINY_COMMAND)} "$@"\n')
    program.chmod(0o755)
    main([str(drawn_set), "--nabi", str(program), "--no-train", "--answers", str(tmp_path / "answers.json")])

    figures = json.loads(capsys.readouterr().out.splitlines()[-1])
    counts = {way: (of_way["known_count"], of_way["stranger_count"]) for way, of_way in figures.items()}
    assert counts == {"photo": (9, 9), "visit": (6, 6)}
    assert (figures["photo"]["top1"], figures["photo"]["stranger_matched"]) == (100, 0)
    saved = json.loads((tmp_path / "answers.json").read_text())["visit"]
    assert [Path(one["files"][0]).parent.name for one in saved] == [one["truth"] for one in saved]


def test_a_folder_without_a_table_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(tmp_path)])
    assert "holds no photos.csv" in capsys.readouterr().err
