"""An experiment's table and scores, as a spreadsheet and as LaTeX read them."""

import io
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest

from reid_core.matching.metrics import Estimate
from tests.support.mistakes import TWINS, compare_two_losses, populate_with_twins
from trainer.exports.latex_table import escaped, table_latex
from trainer.row_table import metrics_of, scores_csv, table_csv
from trainer.runs import Runs

AWKWARD = "=[a]_b & 100% #1 $x^2$ {~} \\input{y} <|>"


@pytest.fixture
def rows(gallery):
    populate_with_twins(gallery)
    return compare_two_losses(gallery).result.rows


def awkward(row):
    backbone = replace(row.backbone, name=AWKWARD, licence="[see] *this*\n\nfile")
    return replace(row, backbone=backbone, gain=Estimate(-0.25, -0.5, 0.0, 20, 9))


def test_the_csv_has_every_metric_as_numbers_and_a_formula_as_text(rows):
    table = pd.read_csv(io.BytesIO(table_csv([awkward(rows[0]), rows[1]])))
    assert table["loss"].tolist() == ["triplet", "arcface"]
    assert table["backbone"][0] == "'" + AWKWARD
    assert table.loc[0, ["gain", "gain_low"]].tolist() == [-0.25, -0.5]
    measured = {name: figure for name, figure in metrics_of(rows[1]).items() if figure}
    assert {"rank1", "rank5", "map", "tar_at_far_0.001", "photo_right_match"} <= set(measured)
    for name, figure in measured.items():
        cells = table.loc[1, [name, f"{name}_low", f"{name}_high", f"{name}_queries", f"{name}_cats"]]
        assert cells.tolist() == [figure.value, figure.low, figure.high, figure.queries, figure.cats]


def test_the_scores_give_the_tables_figures_again(gallery, rows):
    scores = {row.number: Runs(gallery.folder).scores(row) for row in rows}
    names = {cat.id: cat.label for name in TWINS for cat in gallery.cats.named(name)}
    table = pd.read_csv(io.BytesIO(scores_csv(scores, names)))
    assert set(table["cat"].dropna()) == {TWINS[0], "'" + TWINS[1]}
    for row in rows:
        own, rates = table[table["row"] == row.number], row.report.verdicts["photo"]
        right_match = (own["best_cat_id"] == own["cat_id"]) & (own["verdict"] == "match")
        again = [own["rank"] == 1, own["average_precision"], right_match, own["stranger_verdict"] != "match"]
        figures = [row.report.rank1, row.report.mean_average_precision, rates.right_match, rates.strangers_not_matched]
        assert [column.mean() for column in again] == pytest.approx([figure.value for figure in figures], abs=2e-4)


def test_latex_gets_text_as_text():
    assert escaped("a_b & 5% \\x{y}\n\n[z]") == r"a\_b \& 5\% \textbackslash{}x\{y\} {[}z{]}"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_table_compiles_with_no_package(rows, tmp_path):
    (tmp_path / "table.tex").write_text(table_latex([awkward(rows[0]), rows[1]]))
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
