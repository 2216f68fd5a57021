"""Training: retrain, follow a run, read its report, compare, and roll back."""

from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.model_status import model_status
from reid_core.backbone_lookup import find_backbone
from reid_core.backbones import DEFAULT, REGISTRY
from reid_core.starter import starter_of
from reid_core.verdict import DEFAULT_RATE, STRANGER_RATES
from trainer import jobs
from trainer.calibration import CATS_WITHOUT_STARTER
from trainer.effects import effect_of
from trainer.recipe import SWEEP, Recipe, parse_grid
from trainer.runs import Kind, Order, Runs

RUNS_SHOWN = 30
MOST_RUNS_COMPARED = 4


def _recipe(call: Call) -> Recipe:
    """A field that was left empty keeps its default."""
    options = {name: text for name, text in call.fields.items() if name in Recipe.model_fields and text}
    return Recipe.of(**options)


@page(Permission.TRAIN)
def training(call: Call) -> Reply:
    gallery = call.gallery
    live = gallery.models.live()
    runs = Runs(gallery.folder).all(RUNS_SHOWN)
    return call.screen(
        "training",
        live=live,
        status=model_status(call.texts, live, gallery.settings.rule),
        held=gallery.models.is_held(),
        latest_effect=effect_of(runs[0], gallery.models) if runs else None,
        models=[(model, Recipe.of(**model.recipe).name) for model in gallery.models.all()],
        uptake=gallery.models.uptake(),
        runs=runs,
        most_runs=RUNS_SHOWN,
        settings=gallery.settings,
        rates=STRANGER_RATES,
        options=Recipe.model_fields,
        sweep=SWEEP,
        backbones=REGISTRY,
        newer=live.backbone.name == DEFAULT and live.backbone.fingerprint != REGISTRY[DEFAULT].fingerprint,
    )


@page(Permission.TRAIN)
def report(call: Call, run: list[int]) -> Reply:
    """One run, or several side by side."""
    runs = [Runs(call.gallery.folder).get(run_id) for run_id in run[:MOST_RUNS_COMPARED]]
    reports = [compared.result.report for compared in runs if compared.result.report]
    on_map = {point.cat for report in reports for point in report.map_after}
    effects = {shown.id: effect_of(shown, call.gallery.models) for shown in runs}
    return call.screen("report", runs=runs, ticked=len(run), effects=effects, cats=call.gallery.cats.by_id(on_map))


@action(Permission.TRAIN, slow=True)
def retrain(call: Call, force: bool = False, backbone: str | None = None) -> Reply:
    jobs.retrain(call.gallery, _recipe(call), call.person, force=force, backbone=backbone)
    return call.notice("started")


@action(Permission.TRAIN, slow=True)
def sweep(call: Call) -> Reply:
    grid = parse_grid({name: call.fields.get(f"sweep_{name}", "") for name in SWEEP})
    jobs.start(call.gallery, Order(Kind.SWEEP, _recipe(call), grid=grid, person_id=call.person.id))
    return call.notice("started")


@action(Permission.TRAIN, slow=True)
def run_again(call: Call, run: int, force: bool = False) -> Reply:
    jobs.again(call.gallery, run, call.person, force=force)
    return call.notice("started")


@action(Permission.TRAIN, slow=True)
def cancel_run(call: Call, run: int) -> Reply:
    if jobs.cancel(call.gallery, call.person, run):
        return call.notice("cancelling")
    return call.notice("run_ended", run=run)


@action(Permission.TRAIN, slow=True)
def roll_back(call: Call, model: int) -> Reply:
    run = jobs.roll_back(call.gallery, model, call.person)
    if run is None:
        return call.notice("live", model=model)
    return call.notice("started")


@action(Permission.TRAIN, slow=True)
def show_licence(call: Call, backbone: str) -> Reply:
    chosen = REGISTRY.get(backbone) or find_backbone(backbone)
    return call.screen(
        "licence",
        choice=backbone,
        backbone=chosen,
        has_starter=starter_of(chosen) is not None,
        cats_for_match=CATS_WITHOUT_STARTER,
    )


@action(Permission.TRAIN)
def save_settings(
    call: Call, stranger_rate: float = DEFAULT_RATE, retrain_after: int = 0, fixed_threshold: float | None = None
) -> Reply:
    """The page sends only the fields that the person changed."""
    values = {"stranger_rate": stranger_rate, "retrain_after": retrain_after, "fixed_threshold": fixed_threshold}
    changes = {name: value for name, value in values.items() if name in call.form}
    if not changes:
        return call.notice("same_settings")
    call.gallery.change_settings(call.person, **changes)
    return call.notice("saved")
