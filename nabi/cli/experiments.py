"""`nabi experiment`, its two short forms `sweep` and `compare-backbones`, and `put-live`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gallery.gallery import Gallery
from gallery.store.files import write_whole
from nabi.cli.options import listed_options, single_options, with_options, words
from nabi.cli.terminal import DEFAULT_DATA, Data, Json, open_gallery, plain, print_json, warn
from nabi.cli.training import percent, print_conclusion, print_effect, run_or_exit, run_with_progress, signed
from nabi.run_words import describe_split
from nabi.texts import ENGLISH
from reid_core.errors import NabiError
from trainer.evaluation.own_splits import split_by_cats
from trainer.evaluation.results import Row
from trainer.experiment import LIVE_BACKBONE, Experiment, OwnSplit, candidates_beside
from trainer.exports.latex_table import table_latex
from trainer.exports.paper_table import paper_files
from trainer.orders import RunExperiment
from trainer.promoting import Promotion, promoting_order, promotion_of
from trainer.recipe import WHITENING, Recipe
from trainer.recommending import best_first, recommendation
from trainer.row_table import cells_of, scores_csv, table_csv
from trainer.runs import Run, Runs, Status
from trainer.split_tables import read_split

SWITCHES = [name for name, field in Recipe.model_fields.items() if field.annotation is bool]
LISTED = [name for name in Recipe.model_fields if name not in SWITCHES]
SWEPT = {"learning_rate": ("0.0003", "0.001"), "weight_decay": ("0.01", "10")}
SWEPT_MARGINS = ("0.1", "0.2", "0.4")
MARGINS = ("margin", "arc_margin_radians", "contrastive_margin")
LATEX_SUFFIX = ".tex"
SplitTable = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A table of train, validation, gallery and query photos."),
]
Unseen = Annotated[int | None, typer.Option(metavar="CATS", help="Or one split by cat, which tests so many cats.")]
ByPhoto = Annotated[bool, typer.Option("--by-photo", help="In that split, each photo counts as a visit of its own.")]
SplitSeed = Annotated[int, typer.Option(min=0, help="Deals the cats into the split.")]
every_option = with_options(listed_options(LISTED), single_options(Recipe(), SWITCHES))


@every_option
def experiment(
    backbone: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help=f"{LIVE_BACKBONE}, or any that `train` takes.")
    ] = None,
    both: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Switches to try both on and off.")] = None,
    split: SplitTable = None,
    unseen: Unseen = None,
    by_photo: ByPhoto = False,
    split_seed: SplitSeed = 0,
    all_queries: Annotated[bool, typer.Option("--all-queries", help="Ask about every photo, not a sample.")] = False,
    table: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the table: CSV, or LaTeX for .tex.")] = None,
    scores: Annotated[Path | None, typer.Option(dir_okay=False, help="Save each query's scores as CSV.")] = None,
    paper: Annotated[
        Path | None, typer.Option(file_okay=False, metavar="DIR", help="Save a paper's table and its protocol.")
    ] = None,
    show: Annotated[int | None, typer.Option(metavar="RUN", help="Show or save an earlier one; run nothing.")] = None,
    json: Json = False,
    data: Data = DEFAULT_DATA,
    **options: Any,
) -> None:
    recipe, lists = _recipe_and_lists(options)
    lists |= {name.replace("-", "_"): (False, True) for name in words(both)}
    plan = Experiment(recipe, lists=lists, backbones=words(backbone), split_seed=split_seed, all_queries=all_queries)
    for path in filter(None, (table, scores, paper)):
        if not path.parent.is_dir():  # said now, and not after the work
            raise NabiError("There is no folder {folder} to save in.", folder=path.parent)
    gallery = open_gallery(data)
    if show is None:
        run = _run(gallery, replace(plan, split=own_split(gallery, split, unseen, split_seed, by_photo=by_photo)))
    else:
        run = Runs(gallery.folder).get(show)
        if run.experiment is None:
            raise NabiError("Run {run} is not an experiment.", run=show)
        _print_split(run.experiment.split)
    _print_rows(run, run.result.rows, json=json)
    _save(gallery, run, table, scores, paper)
    _end(run)


@every_option
def sweep(json: Json = False, data: Data = DEFAULT_DATA, **options: Any) -> None:
    recipe, lists = _recipe_and_lists(options)
    methods = Experiment(recipe, lists=lists).recipes()
    margins = lists.pop("margin", None)
    # Each loss has a margin of its own. Where none has one, the plain option is refused if it was given.
    own_margins = dict.fromkeys(next(filter(method.uses, MARGINS), "") for method in methods)
    for name in [name for name in own_margins if name] or ["margin"] * bool(margins):
        lists[name] = (*lists.get(name, ()), *(margins or ())) or SWEPT_MARGINS
    plan = Experiment(recipe, lists=SWEPT | lists, also=(WHITENING,))
    run = _run(open_gallery(data), plan)
    _print_rows(run, best_first(run.result.rows), json=json)
    _end(run)


def compare_backbones(
    backbones: Annotated[
        list[str] | None, typer.Argument(help="Any that `train --backbone` takes; by default, Nabi's candidates.")
    ] = None,
    json: Json = False,
    data: Data = DEFAULT_DATA,
) -> None:
    gallery = open_gallery(data)
    if backbones:
        plan = Experiment.of_backbones(words(backbones))
    else:
        live = gallery.models.live().backbone
        plan = Experiment.for_a_better_model(live)
        for candidate in candidates_beside(live):
            warn(f"{candidate.name} comes from {candidate.repo}. Its licence: {candidate.licence}.")
    run = _run(gallery, plan)
    _print_rows(run, run.result.rows, json=json)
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


def own_split(
    gallery: Gallery, table: Path | None, unseen: int | None, seed: int, *, by_photo: bool
) -> OwnSplit | None:
    if table and unseen is None:
        split = read_split(gallery, table, by_photo=by_photo)
    elif unseen is not None and not table:
        split = split_by_cats(gallery, unseen, seed, by_photo=by_photo)
    elif table or by_photo:
        raise NabiError("Give one of --split and --unseen.")
    else:
        return None
    _print_split(split)
    return split


def _recipe_and_lists(options: dict[str, Any]) -> tuple[Recipe, dict[str, Any]]:
    """`Experiment` checks each word of the lists, and gives it its type."""
    recipe = Recipe.of(**{name: options[name] for name in SWITCHES})
    return recipe, {name: words(options[name]) for name in LISTED if words(options[name])}


def _run(gallery: Gallery, plan: Experiment) -> Run:
    return run_with_progress(gallery, RunExperiment(experiment=plan))


def _print_split(split: OwnSplit | None) -> None:
    for sentence in describe_split(ENGLISH, split) if split else []:
        warn(sentence)


def _print_rows(run: Run, rows: list[Row], *, json: bool) -> None:
    advice = recommendation(run)
    if json:
        for row in rows:
            print_json({"run": run.id} | cells_of(row) | ({"recommended": row == advice.row} if advice else {}))
    elif rows:
        print_conclusion(run)
        print(*(plain(line) for row in rows for line in _row_lines(row)), sep="\n")
        if advice:
            name = advice.row.backbone.name
            choice = f"{name}, row {advice.row.number}" if advice.is_switch else f"stay with {name}"
            print(plain(f"Recommended: {choice}."))
        print(f"This experiment put nothing live. To use a row: nabi put-live {run.id} ROW")


def _row_lines(row: Row) -> Iterator[str]:
    report = row.report
    seed = f", seed {row.seed}," if row.recipe.uses("seed") else ""
    speed = "" if row.photo_milliseconds is None else f", {row.photo_milliseconds:.0f} ms a photo"
    sample = f"{report.rank1.queries} queries of {report.rank1.cats} cats; " if report.rank1 else ""
    yield f"{row.number:2}  {row.recipe.name}{seed} on {row.backbone.name} ({row.backbone.licence}{speed})"
    yield (
        f"    Rank-1 {percent(report.rank1)}  Rank-5 {percent(report.rank5)}  "
        f"mAP {percent(report.mean_average_precision)}"
    )
    cost = f"{row.seconds:.1f} s, {row.peak_megabytes} MB"
    yield f"    {sample}reciprocal rank against the live model {signed(row.gain)}; {cost}"


def _save(gallery: Gallery, run: Run, table: Path | None, scores: Path | None, paper: Path | None) -> None:
    rows = run.result.rows
    if table and rows:
        write_whole(table, table_latex(rows).encode() if table.suffix.lower() == LATEX_SUFFIX else table_csv(rows))
    if scores and rows:
        runs = Runs(gallery.folder)
        names = {cat.id: cat.label for cat in gallery.cats.search().cats}
        write_whole(scores, scores_csv({row.number: runs.scores(row) for row in rows}, names))
    if paper and rows:
        paper.mkdir(exist_ok=True)
        for name, content in paper_files(run).items():
            write_whole(paper / name, content)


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
