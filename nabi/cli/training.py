"""`nabi train`, `evaluate`, `runs` and `settings`."""

import sys
from dataclasses import asdict, replace
from typing import Annotated, Any

import typer

from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR
from nabi.cli.options import single_options, with_options
from nabi.cli.terminal import DEFAULT_DATA, Data, Json, open_gallery, plain, print_json, progress_bar, warn
from nabi.model_status import model_status
from nabi.run_words import tried
from nabi.texts import ENGLISH
from reid_core.errors import NabiError
from reid_core.matching.metrics import Estimate
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import REGISTRY
from trainer import retraining
from trainer.evaluation.results import Report, Standing
from trainer.execution import run_now
from trainer.experiment import chosen_backbone
from trainer.jobs import background
from trainer.jobs.effects import Effect, effect_of
from trainer.orders import Fitting, Job, Retrain, RollBack
from trainer.recipe import Recipe
from trainer.recommending import conclusion
from trainer.runs import Run, Runs, Status

LABEL_WIDTH = 44


@with_options(single_options(Recipe(), Recipe.model_fields))
def train(
    json: Json = False,
    data: Data = DEFAULT_DATA,
    force: Annotated[bool, typer.Option("--force", help="Go live without winning the comparison.")] = False,
    backbone: Annotated[
        str | None,
        typer.Option(
            help=f"Switch, if it does better, to {', '.join(REGISTRY)}, a timm name, a folder, an ONNX file or A+B."
        ),
    ] = None,
    repeat: Annotated[
        int | None, typer.Option(metavar="RUN", help="Repeat a run on its own labels; nothing goes live.")
    ] = None,
    **options: Any,
) -> None:
    gallery = open_gallery(data, create=True)
    order: Job = Retrain(recipe=Recipe.of(**options), force=force, backbone=backbone)
    if repeat is not None:
        earlier = Runs(gallery.folder).get(repeat).order
        if not isinstance(earlier, Fitting):
            raise NabiError("Only a training run can be repeated.")
        order = replace(earlier, repeat=repeat, person_id=None)
    elif backbone:
        warn(f"The licence of {backbone}: {chosen_backbone(backbone, gallery.models.live().backbone).licence}.")
    run = run_or_exit(gallery, order)
    result = run.result
    if json:
        print_json(run)
        return
    print_conclusion(run)
    _print_standings(result.standings)
    if result.report:
        _print_report(result.report)
    else:
        print("Nothing was compared, and there is no report.")
    if result.reason:
        print(result.reason)
    if result.winner and not result.switch_lost:
        print(f"Recipe: {ENGLISH.recipe(result.winner)}.")
    if result.unnamed_visits:
        print(f"Unnamed visits that it learnt from: {result.unnamed_visits}.")
    if result.model_id:
        _print_status(gallery, gallery.settings.rule)
    print_effect(gallery, run)


def evaluate(
    json: Json = False,
    threshold: Annotated[float | None, typer.Option(help="See what one fixed cosine threshold would do.")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    gallery = open_gallery(data)
    settings = gallery.settings if threshold is None else replace(gallery.settings, fixed_threshold=threshold)
    with progress_bar() as show:
        report = retraining.evaluate(gallery, settings.rule, lambda stage, share, _: show(stage, share, None))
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
        overtaken = run_or_exit(gallery, RollBack(model_id=roll_back)).result.reason
        if overtaken:
            sys.exit(str(overtaken))
    if json:
        print_json({"live_model": gallery.models.live().id, "runs": registry.all()})
        return
    for run in registry.all():
        done = f"{tried(ENGLISH, run)}; {_put_live(gallery, run)}"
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


def print_conclusion(run: Run) -> None:
    if sentence := conclusion(run):
        print(plain(sentence), flush=True)


def run_with_progress(gallery: Gallery, order: Job) -> Run:
    with progress_bar() as show:
        return run_now(gallery, order, lambda pulse: show(pulse.stage, pulse.share, pulse.seconds_left))


def run_or_exit(gallery: Gallery, order: Job) -> Run:
    run = run_with_progress(gallery, order)
    if run.status != Status.DONE:
        sys.exit(plain(run.result.reason or f"The run was {run.status}."))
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
        figures = f"Rank-1 {percent(standing.rank1):24} Rank-5 {percent(standing.rank5):24}"
        print(f"Reciprocal rank {standing.gain.value:+.3f}  {figures} {standing.name}")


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
