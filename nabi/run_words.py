"""What a run tried, on which split, and what follows from a tuning. The bench and the command both say this."""

from nabi.texts import Texts
from trainer.experiment import OwnSplit
from trainer.orders import Calibrate, PutLive, RollBack, RunExperiment, Tune
from trainer.runs import Run


def tried(t: Texts, run: Run) -> str:
    order, result = run.order, run.result
    if isinstance(order, RunExperiment):
        recipes = dict.fromkeys(t.recipe(recipe.name) for recipe in order.experiment.recipes())
        backbones = dict.fromkeys(row.backbone.name for row in result.rows) or order.experiment.backbones
        return " · ".join(filter(None, [", ".join(recipes), ", ".join(backbones)]))
    if isinstance(order, RollBack):
        return f"{t('Model')} {order.model_id}"
    if isinstance(order, Calibrate):
        return t("the judge")
    backbone = result.backbone or order.backbone or ""
    words = [
        order.tuning.method if isinstance(order, Tune) else t.recipe(order.recipe.name),
        backbone if isinstance(backbone, str) else backbone.name,
        t("row {row} of run {run}", row=order.row, run=order.run_id) if isinstance(order, PutLive) else "",
    ]
    return " · ".join(filter(None, words))


def after_tuning(t: Texts, run: Run) -> list[str]:
    """Empty unless the run has written a backbone."""
    tuned = run.result.tuned
    if not (isinstance(run.order, Tune) and tuned and tuned.best_epoch):
        return []
    return [
        t("The backbone is in {folder}. A backup does not hold it, so keep a copy.", folder=run.order.folder),
        t(
            "The validation cats chose that epoch, which flatters it. "
            "Only the cats that it never saw can compare it with the live model: {n}.",
            n=tuned.unseen_cats,
        ),
    ]


def describe_split(t: Texts, split: OwnSplit) -> list[str]:
    size = t(
        "{name}: {train} train, {validation} validation, {gallery} gallery and {query} query photos.",
        name=split.name,
        train=split.train,
        validation=split.validation,
        gallery=split.gallery,
        query=split.query,
    )
    return [size, *map(t.say, split.remarks)]
