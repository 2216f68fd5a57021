"""`nabi train`, `evaluate`, `sweep`, `runs` and `settings`."""

import inspect
import sys
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from inspect import Parameter
from typing import Annotated, Any

import typer

from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR
from nabi.cli.terminal import DEFAULT_DATA, Data, Json, open_gallery, plain, print_json, progress_bar, warn
from nabi.model_status import model_status
from nabi.texts import ENGLISH
from reid_core.matching.metrics import Estimate
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import REGISTRY
from reid_core.networks.lookup import find_backbone
from trainer import retraining
from trainer.evaluation.results import Report, Standing
from trainer.execution import run_now
from trainer.jobs import background
from trainer.jobs.effects import Effect, effect_of
from trainer.recipe import SWEEP, Recipe, parse_grid
from trainer.runs import Kind, Order, Run, Runs, Status

LABEL_WIDTH = 44
Command = Callable[..., None]


def with_recipe_options(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command one option for each field of Recipe, in place of its `**options`."""

    def decorate(command: Command) -> Command:
        *parameters, _options = inspect.signature(command).parameters.values()
        for name, field in Recipe.model_fields.items():
            if name in without:
                continue
            option = typer.Option(field.default, help=field.description)
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=field.annotation))
            command.__annotations__[name] = field.annotation
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


@with_recipe_options()
def train(
    json: Json = False,
    data: Data = DEFAULT_DATA,
    force: Annotated[bool, typer.Option("--force", help="Go live without winning the comparison.")] = False,
    backbone: Annotated[
        str | None,
        typer.Option(
            help=f"Switch, if it does better, to {', '.join(REGISTRY)}, a timm name, a folder or an ONNX file."
        ),
    ] = None,
    repeat: Annotated[
        int | None, typer.Option(metavar="RUN", help="Repeat a run on its own labels; nothing goes live.")
    ] = None,
    **options: Any,
) -> None:
    gallery = open_gallery(data, create=True)
    order = Order(Kind.TRAIN, Recipe.of(**options), force, backbone)
    if repeat is not None:
        order = replace(Runs(gallery.folder).get(repeat).order, repeat=repeat, person_id=None)
    elif backbone:
        warn(f"The licence of {backbone}: {find_backbone(backbone).licence}.")
    run = _run(gallery, order, json=json)
    result = run.result
    if json:
        return
    if result.report:
        _print_report(result.report)
    else:
        print("Nothing was compared, and there is no report.")
    if result.baseline:
        live = result.baseline
        print(f"The live model, {live.recipe} on {live.backbone.name}: Rank-1 {percent(live.rank1).strip()}")
        print(f"The gain over it: {signed(result.switch_gain)}")
    if result.reason:
        print(result.reason)
    if result.winner and not result.switch_lost:
        print(f"Recipe: {ENGLISH.recipe(result.winner)}.")
    if result.unnamed_visits:
        print(f"Unnamed visits that it learnt from: {result.unnamed_visits}.")
    if result.model_id:
        _print_status(gallery, gallery.settings.rule)
    print_effect(gallery, run)


@with_recipe_options(without=SWEEP)
def sweep(
    json: Json = False,
    data: Data = DEFAULT_DATA,
    learning_rate: Annotated[str, typer.Option(help="Values to try, with commas between.")] = SWEEP["learning_rate"],
    weight_decay: str = SWEEP["weight_decay"],
    margin: str = SWEEP["margin"],
    **options: Any,
) -> None:
    grid = parse_grid({"learning_rate": learning_rate, "weight_decay": weight_decay, "margin": margin})
    _run(open_gallery(data), Order(Kind.SWEEP, Recipe.of(**options), grid=grid), json=json)


def evaluate(
    json: Json = False,
    threshold: Annotated[float | None, typer.Option(help="See what one fixed cosine threshold would do.")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    gallery = open_gallery(data)
    settings = gallery.settings if threshold is None else replace(gallery.settings, fixed_threshold=threshold)
    with progress_bar() as show:
        report = retraining.evaluate(gallery, settings.rule, lambda stage, share, _: show(stage, share))
    if json:
        print_json(report)
    else:
        _print_report(report)
        _print_status(gallery, settings.rule)


def runs(
    json: Json = False,
    roll_back: Annotated[int | None, typer.Option(metavar="MODEL", help="Put this model live again.")] = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop the run that is going.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    gallery = open_gallery(data)
    registry = Runs(gallery.folder)
    if cancel:
        warn("The run was asked to stop." if background.cancel(gallery, OPERATOR) else "No run is going.")
    if roll_back is not None:
        overtaken = _run(gallery, Order(Kind.ROLLBACK, model_id=roll_back), json=False).result.reason
        if overtaken:
            sys.exit(str(overtaken))
    if json:
        print_json({"live_model": gallery.models.live().id, "runs": registry.all()})
        return
    for run in registry.all():
        done = "; ".join(filter(None, (_tried(run), _put_live(gallery, run))))
        print(plain(f"{run.id:4}  {run.started_at}  {run.order.kind:10} {run.status:11} {done}"))
    _say_if_held(gallery)
    print(f"Model {gallery.models.live().id} is live.")


def settings(
    stranger_rate: Annotated[float | None, typer.Option(help="0.001, 0.01, 0.05 or 0.1.")] = None,
    fixed_threshold: Annotated[float | None, typer.Option(help="One cosine for all verdicts; 0 turns it off.")] = None,
    retrain_after: Annotated[int | None, typer.Option(help="New labels that start a run; 0 turns it off.")] = None,
    time_zone: Annotated[str | None, typer.Option(help="Where the group is, such as Asia/Seoul.")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    gallery = open_gallery(data)
    changes: dict[str, object] = {}
    if stranger_rate is not None:
        changes["stranger_rate"] = stranger_rate
    if retrain_after is not None:
        changes["retrain_after"] = retrain_after
    if fixed_threshold is not None:
        changes["fixed_threshold"] = fixed_threshold or None
    if time_zone is not None:
        changes["time_zone"] = time_zone or None
    if changes:
        gallery.change_settings(OPERATOR, **changes)
    print_json(asdict(gallery.settings))


def _tried(run: Run) -> str:
    order, result = run.order, run.result
    if order.experiment:
        recipes = dict.fromkeys(recipe.name for recipe in order.experiment.recipes())
        backbones = dict.fromkeys(row.backbone.name for row in result.rows)
        where = f" on {', '.join(backbones)}" if backbones else ""
        return f"tried {', '.join(recipes)}{where}: {len(result.rows)} rows"
    if order.kind not in (Kind.TRAIN, Kind.SWEEP):
        return ""
    backbone = result.backbone.name if result.backbone else order.backbone
    source = f", row {order.source.number} of run {order.source.run_id}" if order.source else ""
    return f"tried {order.recipe.name}" + (f" on {backbone}" if backbone else "") + source


def _put_live(gallery: Gallery, run: Run) -> str:
    done = effect_of(run, gallery.models)
    if done.model_id is None:
        return "nothing went live"
    model = gallery.models.get(done.model_id)
    verb = "was kept" if done.effect in (Effect.KEPT, Effect.WAS_KEPT) else "went live"
    return f"model {model.id} {verb}: {Recipe.of(**model.recipe).name} on {model.backbone.name}"


def print_effect(gallery: Gallery, run: Run) -> None:
    _say_if_held(gallery)
    done = effect_of(run, gallery.models)
    print(ENGLISH.label(done.effect, model=done.model_id, live=done.live_id))


def run_or_exit(gallery: Gallery, order: Order) -> Run:
    with progress_bar() as show:
        run = run_now(gallery, order, lambda pulse: show(pulse.stage, pulse.share))
    if run.status != Status.DONE:
        sys.exit(str(run.result.reason or f"The run was {run.status}."))
    return run


def _run(gallery: Gallery, order: Order, *, json: bool) -> Run:
    run = run_or_exit(gallery, order)
    if json:
        print_json(run)
    else:
        _print_standings(run.result.standings)
    return run


def _print_status(gallery: Gallery, rule: Rule) -> None:
    print(*model_status(ENGLISH, gallery.models.live(), rule), sep="\n")


def _say_if_held(gallery: Gallery) -> None:
    if gallery.models.is_held():
        print("An admin chose the live model. Until an admin retrains, automatic runs only adjust its judge.")


def percent(estimate: Estimate | None) -> str:
    return f"{estimate.value:6.1%} ({estimate.low:.0%} to {estimate.high:.0%})" if estimate else "not measured"


def signed(gain: Estimate | None) -> str:
    return f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})" if gain else "not measured"


def _print_standings(standings: list[Standing]) -> None:
    for standing in standings:
        print(f"Rank-1 {percent(standing.rank1):24} Rank-5 {percent(standing.rank5):24} {standing.name}")


def _print_report(report: Report) -> None:
    print(f"{report.recipe}, on cats it was not fitted on ({report.queries} queries, {report.cats} cats):")
    figures = {
        "Rank-1": report.rank1,
        "Rank-5": report.rank5,
        "mAP": report.mean_average_precision,
        "Rank-1, closed set": report.closed_set_rank1,
        "Rank-1, dark photos": report.dark_rank1,
        "Rank-1, bright photos": report.bright_rank1,
    }
    for mode, rates in report.verdicts.items():
        for name, rate in vars(rates).items():
            label = f"{mode}: {name}".replace("_", " ")
            figures[label] = rate
    for name, figure in figures.items():
        print(f"  {name:{LABEL_WIDTH}} {percent(figure)}")
    for far, tar in report.tar_at_far.items():
        name = f"TAR at FAR {far:.1%}"
        print(f"  {name:{LABEL_WIDTH}} {tar:6.1%}")
