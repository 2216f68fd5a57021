"""`nabi experiment`, `compare-backbones` and `put-live`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gallery.gallery import Gallery
from gallery.store.files import write_whole
from nabi.cli.terminal import DEFAULT_DATA, Data, Json, open_gallery, plain, print_json, progress_bar, warn
from nabi.cli.training import percent, print_effect, run_or_exit, signed, with_recipe_options
from reid_core.errors import NabiError
from reid_core.matching.head_kinds import HeadKind
from trainer.evaluation.results import Row
from trainer.execution import run_experiment
from trainer.experiment import LIVE_BACKBONE, Experiment, seed_of
from trainer.exports.latex_table import table_latex
from trainer.promoting import Promotion, promoting_order, promotion_of
from trainer.recipe import Loss, Miner, Recipe
from trainer.recommending import Recommendation, recommendation
from trainer.row_table import cells_of, scores_csv, table_csv
from trainer.runs import Kind, Run, Runs, Status
from trainer.split_tables import read_split

LISTED_OPTIONS = ("loss", "head", "miner", "seed")
LATEX_SUFFIX = ".tex"


def _several(of: str) -> Any:
    return typer.Option(metavar="A,B", help=f"With commas between: {of}.")


@with_recipe_options(without=LISTED_OPTIONS)
def experiment(
    loss: Annotated[list[str] | None, _several(", ".join(Loss))] = None,
    head: Annotated[list[str] | None, _several(", ".join(HeadKind))] = None,
    miner: Annotated[list[str] | None, _several(", ".join(Miner))] = None,
    backbone: Annotated[list[str] | None, _several(f"{LIVE_BACKBONE}, or any that `train` takes")] = None,
    seed: Annotated[list[str] | None, _several("seeds of the fitting")] = None,
    split: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A table of train, gallery and query photos.")
    ] = None,
    split_seed: Annotated[int, typer.Option(help="For the folds that all rows share.")] = 0,
    table: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the table: CSV, or LaTeX for .tex.")] = None,
    scores: Annotated[Path | None, typer.Option(dir_okay=False, help="Save each query's scores as CSV.")] = None,
    show: Annotated[int | None, typer.Option(metavar="RUN", help="Show or save an earlier one; run nothing.")] = None,
    json: Json = False,
    data: Data = DEFAULT_DATA,
    **options: Any,
) -> None:
    plan = Experiment(
        Recipe.of(**options),
        losses=_words(loss),
        heads=_words(head),
        miners=_words(miner),
        backbones=_words(backbone),
        seeds=_words(seed),
        split_seed=split_seed,
    )
    for path in filter(None, (table, scores)):
        if not path.parent.is_dir():  # said now, and not after the work
            raise NabiError("There is no folder {folder} to save in.", folder=path.parent)
    gallery = open_gallery(data)
    if show is not None:
        run = Runs(gallery.folder).get(show)
        if run.order.kind != Kind.EXPERIMENT:
            raise NabiError("Run {run} is not an experiment.", run=show)
        _print_split(run.order.experiment or plan)
    else:
        plan = replace(plan, split=read_split(gallery, split)) if split else plan
        _print_split(plan)
        run = _run(gallery, plan)
    _print_rows(run, json=json)
    _save(gallery, run, table, scores)
    _end(run)


def compare_backbones(
    backbones: Annotated[list[str], typer.Argument(help="Any that `train --backbone` takes.")],
    json: Json = False,
    data: Data = DEFAULT_DATA,
) -> None:
    plan = Experiment.of_backbones(_words(backbones))
    run = _run(open_gallery(data), plan)
    _print_rows(run, json=json)
    _end(run)


def put_live(
    run: Annotated[int, typer.Argument(help="The experiment's run.")],
    row: Annotated[int, typer.Argument(help="Its row.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    gallery = open_gallery(data)
    promotion = promotion_of(gallery, run, row)
    print(*map(plain, _changes(promotion)), sep="\n", flush=True)
    if dry_run:
        return
    done = run_or_exit(gallery, promoting_order(gallery, run, row))
    if done.result.model_id is None:
        sys.exit(str(done.result.reason))
    print_effect(gallery, done)
    if done.result.went_live:
        print(f"To go back: nabi runs --roll-back {promotion.live.id}")


def _words(lists: list[str] | None) -> tuple[Any, ...]:
    """`Experiment` checks each word, and gives it its type."""
    return tuple(word.strip() for text in lists or [] for word in text.split(",") if word.strip())


def _run(gallery: Gallery, plan: Experiment) -> Run:
    with progress_bar() as show:
        return run_experiment(gallery, plan, lambda pulse: show(pulse.stage, pulse.share))


def _print_split(plan: Experiment) -> None:
    if split := plan.split:
        warn(f"{split.name}: {split.train} to train on, {split.gallery} in the gallery, and {split.query} queries.")
        for remark in split.remarks:
            warn(remark)


def _print_rows(run: Run, *, json: bool) -> None:
    advice = recommendation(run)
    for row in run.result.rows:
        if json:
            recommended = {"recommended": row == advice.row} if advice else {}
            print_json({"run": run.id} | cells_of(row) | recommended)
        else:
            print(*map(plain, _row_lines(row)), sep="\n")
    if json or not run.result.rows:
        return
    if advice:
        print(plain(_advice(advice)))
    print(f"This experiment put nothing live. To use a row: nabi put-live {run.id} ROW")


def _row_lines(row: Row) -> Iterator[str]:
    report = row.report
    seed = "" if seed_of(row.recipe) is None else f", seed {row.seed},"
    speed = "" if row.photo_milliseconds is None else f", {row.photo_milliseconds:.0f} ms a photo"
    sample = f"{report.rank1.queries} queries of {report.rank1.cats} cats; " if report.rank1 else ""
    yield f"{row.number:2}  {row.recipe.name}{seed} on {row.backbone.name} ({row.backbone.licence}{speed})"
    yield (
        f"    Rank-1 {percent(report.rank1)}  Rank-5 {percent(report.rank5)}  "
        f"mAP {percent(report.mean_average_precision)}"
    )
    yield f"    {sample}gain over the live model {signed(row.gain)}; {row.seconds:.1f} s, {row.peak_megabytes} MB"


def _advice(advice: Recommendation) -> str:
    name, other = advice.row.backbone.name, advice.best_other
    if advice.is_switch:
        return f"Recommended: {name}, row {advice.row.number}. It gains {signed(advice.row.backbone_gain)}."
    if other is None:
        return f"Recommended: stay with {name}. No other backbone was measured."
    return (
        f"Recommended: stay with {name}. No other is clearly better; "
        f"the nearest, {other.backbone.name}, gains {signed(other.backbone_gain)}."
    )


def _save(gallery: Gallery, run: Run, table: Path | None, scores: Path | None) -> None:
    rows = run.result.rows
    if table and rows:
        write_whole(table, table_latex(rows).encode() if table.suffix.lower() == LATEX_SUFFIX else table_csv(rows))
    if scores and rows:
        runs = Runs(gallery.folder)
        names = {cat.id: cat.label for cat in gallery.cats.search().cats}
        write_whole(scores, scores_csv({row.number: runs.scores(row) for row in rows}, names))


def _end(run: Run) -> None:
    """The status is 1 unless every row that was asked for is there."""
    result = run.result
    for failure in result.failures:
        tried = f"{failure.recipe} on {failure.backbone}" if failure.recipe else failure.backbone
        warn(f"No row for {tried}: {failure.reason}")
    if run.status != Status.DONE and result.reason not in [failure.reason for failure in result.failures]:
        sys.exit(plain(result.reason or f"Run {run.id} is {run.status}, with {len(result.rows)} rows."))
    if result.failures:
        raise typer.Exit(1)


def _changes(promotion: Promotion) -> Iterator[str]:
    row, live, baseline = promotion.row, promotion.live, promotion.baseline
    yield f"Row {row.number} of run {promotion.run_id} takes the place of model {live.id}."
    backbone = f"{row.backbone.name}, whose licence is {row.backbone.licence}"
    yield (
        f"Backbone: from {live.backbone.name} to {backbone}."
        if promotion.switches_backbone
        else (f"Backbone: still {backbone}.")
    )
    yield f"Recipe: from {promotion.live_recipe.name} to {row.recipe.name}, seed {row.seed}, fitted on all named cats."
    if promotion.features_to_compute:
        seconds = "" if promotion.feature_seconds is None else f", in about {promotion.feature_seconds:.0f} s"
        yield f"Features to compute: {promotion.features_to_compute} sightings{seconds}."
    yield f"Rank-1: {percent(row.report.rank1).strip()}."
    if baseline:
        which = "The live model" if promotion.baseline_is_live else f"Model {baseline.model_id}, which was live then,"
        yield f"{which} had {percent(baseline.rank1).strip()} on the same split; the row gains {signed(row.gain)}."
    yield "Automatic retraining will then only adjust its judge, until an admin retrains."
