"""Putting an experiment's row live: what that would change, and the order that does it."""

from dataclasses import dataclass

from gallery.gallery import Gallery
from gallery.recognition.models import Model
from gallery.store.roles import OPERATOR, Person
from trainer.evaluation.results import Baseline, Row
from trainer.orders import PutLive
from trainer.recipe import Recipe
from trainer.runs import Runs


@dataclass(frozen=True)
class Promotion:
    """What would change. `row` has the new backbone with its licence, the recipe, the figures and the paired gain."""

    run_id: int
    row: Row
    live: Model
    live_recipe: Recipe
    baseline: Baseline | None  # the figures of the model that was live during the experiment, on the same split
    features_to_compute: int  # sightings
    was_held: bool  # afterwards it always is: automatic runs only adjust the judge, until an admin retrains

    @property
    def switches_backbone(self) -> bool:
        return self.row.backbone.fingerprint != self.live.backbone.fingerprint

    @property
    def baseline_is_live(self) -> bool:
        return self.baseline is not None and self.baseline.model_id == self.live.id

    @property
    def feature_seconds(self) -> float | None:
        """About how long the features will take. The live model answers meanwhile."""
        each = self.row.photo_milliseconds
        return None if each is None else self.features_to_compute * each / 1000


def promotion_of(gallery: Gallery, run_id: int, number: int) -> Promotion:
    run = Runs(gallery.folder).get(run_id)
    row = run.row(number)
    live = gallery.models.live()
    return Promotion(
        run_id=run_id,
        row=row,
        live=live,
        live_recipe=Recipe.of(**live.recipe),
        baseline=run.result.baseline,
        features_to_compute=len(gallery.features.missing(row.backbone)),
        was_held=gallery.models.is_held(),
    )


def promoting_order(gallery: Gallery, run_id: int, number: int, by: Person = OPERATOR) -> PutLive:
    run = Runs(gallery.folder).get(run_id)
    row = run.row(number)
    return PutLive(
        recipe=row.recipe,
        backbone=row.backbone,
        run_id=run_id,
        row=number,
        steps=row.steps,
        split_seed=run.experiment.split_seed if run.experiment else 0,
        person_id=by.id,
    )
