"""Fit, compare, calibrate, go live."""

from itertools import product

import numpy as np

from gallery.gallery import Gallery
from gallery.recognition.features import Progress
from gallery.store.files import sha256, write_whole
from gallery.store.roles import OPERATOR
from reid_core.backbone_lookup import find_backbone
from reid_core.backbones import Backbone
from reid_core.calibration import calibrate
from reid_core.errors import NabiError
from reid_core.head import Head
from reid_core.verdict import Calibration, Rule
from trainer.dataset import Dataset, load_dataset
from trainer.fitting import Fitter
from trainer.recipe import NO_HEAD, WHITENING, HeadKind, Recipe
from trainer.report import Judged, held_out_trials, make_report
from trainer.results import Report, Result, Standing, StoredError
from trainer.runs import Kind, Run, Runs
from trainer.splits import TooLittleData
from trainer.study import Study, Watcher, unwatched
from trainer.views import load_views


def choose(study: Study, candidate: Recipe, live: Recipe) -> Recipe:
    """Whitening and the live recipe win unless clearly worse; anything else must be clearly better."""
    winner = NO_HEAD
    for trusted in (WHITENING, live, candidate):
        if trusted.head == HeadKind.WHITENING or (trusted is live and live.head == HeadKind.PROJECTION):
            winner = trusted if study.gain(trusted, winner).high >= 0 else winner
    return candidate if study.gain(candidate, winner).low > 0 else winner


def standings(study: Study, recipes: list[Recipe]) -> list[Standing]:
    """The best first."""
    table = []
    for recipe in {recipe.name: recipe for recipe in recipes}.values():
        found = study.outcome(recipe).ranks
        options = recipe.model_dump(mode="json")
        table.append(
            Standing(
                recipe.name, options, study.within(found, 1), study.within(found, 5), study.gain(recipe, WHITENING)
            )
        )
    return sorted(table, key=lambda standing: -standing.gain.value)


def evaluate(gallery: Gallery, rule: Rule | None = None, watch: Watcher = unwatched) -> Report:
    """The live model's report. Its head has seen every cat, so its recipe is fitted again on folds."""
    model = gallery.models.live()
    recipe, data = Recipe.of_model(model.recipe), load_dataset(gallery, model.backbone)
    views = load_views(gallery, model.backbone, data) if recipe.self_supervised else None
    study = Study(data, recipe.folds, recipe.seed, views=views, watch=watch)
    outcome = study.outcome(recipe)
    judged = Judged(held_out_trials(study, outcome), model.calibration, rule or gallery.settings.rule)
    return make_report(study, outcome, gallery.models.head_of(model), judged)


class Retraining:
    """One run. It fills in `result` as it goes, and touches the live model only in its last step."""

    def __init__(self, gallery: Gallery, run: Run, result: Result, watch: Watcher) -> None:
        self.gallery, self.run, self.order, self.result, self.watch = gallery, run, run.order, result, watch
        self.runs = Runs(gallery.folder)
        self.before = gallery.models.live()
        self.by = gallery.people.get(self.order.person_id) if self.order.person_id else OPERATOR

    def carry_out(self) -> None:
        order, models = self.order, self.gallery.models
        if order.kind == Kind.ROLLBACK:
            model = models.get(order.model_id or 0)
            self.gallery.features.complete(model.backbone, self._progress("features"))
            models.activate(model.id, self.by)
            self.result.went_live, self.result.model_id = True, model.id
            return
        backbone, data = self._labels()
        self.switching = backbone.fingerprint != self.before.backbone.fingerprint
        live = NO_HEAD if self.switching else Recipe.of_model(self.before.recipe)
        wants_views = len(data) and (order.recipe.self_supervised or live.self_supervised)
        views = load_views(self.gallery, backbone, data, self._progress("features")) if wants_views else None
        fitter = Fitter(data, views, None if self.switching else self._live_head())
        try:
            study = Study(data, order.recipe.folds, order.recipe.seed, views=views, live=live, watch=self.watch)
        except TooLittleData as error:
            if order.kind == Kind.SWEEP:
                raise
            self.result.reason = StoredError.of(error)
            if order.force:  # a head that nothing could measure gets no thresholds, so it never says `match`
                self._go_live(backbone, fitter.fit(order.recipe), order.recipe, Calibration())
            elif self.switching or fitter.live is None:
                self._go_live(backbone, Head(), NO_HEAD, Calibration.uncalibrated(backbone.prior))
            return
        self.result.held_out_cats = [np.unique(data.cats[fold.held_out]).tolist() for fold in study.folds]
        if order.kind == Kind.SWEEP:
            self.result.standings = standings(study, [WHITENING, *self._grid()])
        else:
            self._fit_and_calibrate(study, fitter, backbone, live)

    def _fit_and_calibrate(self, study: Study, fitter: Fitter, backbone: Backbone, live: Recipe) -> None:
        order = self.order
        if order.kind == Kind.CALIBRATE:
            winner, head = live, self.gallery.models.head_of(self.before)
        else:
            self.result.standings = standings(study, [NO_HEAD, WHITENING, live, order.recipe])
            winner = order.recipe if order.force else choose(study, order.recipe, live)
            self.watch("fitting", 0, None)
            head = fitter.fit(winner, study.outcome(winner).steps)
        outcome = study.outcome(winner)
        trials, cats = held_out_trials(study, outcome), len(np.unique(study.data.cats))
        calibration = calibrate(trials, backbone.prior, has_head=head.weight is not None, cats=cats)
        self.result.winner = winner.name
        self.result.report = make_report(study, outcome, head, Judged(trials, calibration, self.gallery.settings.rule))
        self._go_live(backbone, head, winner, calibration)

    def _go_live(self, backbone: Backbone, head: Head, recipe: Recipe, calibration: Calibration) -> None:
        if self.order.repeat:
            return
        self.gallery.features.complete(backbone, self._progress("features"))  # what was uploaded meanwhile
        self.watch("reporting", 1, None)  # the last moment to cancel
        models = self.gallery.models
        with self.gallery.record.transaction():
            if models.live().id != self.before.id:
                self.result.reason = StoredError.of(
                    NabiError("Another model was put live during this run, and it stays.")
                )
                return
            sha = None if head.weight is None else sha256(head.to_bytes())
            if not self.switching and sha == self.before.head and self._live_head():
                models.recalibrate(model_id := self.before.id, calibration)
            else:
                model_id = models.add(backbone, head, recipe.model_dump(mode="json"), calibration, self.run.id)
                models.activate(model_id, self.by)
        self.result.model_id, self.result.went_live = model_id, model_id != self.before.id

    def _labels(self) -> tuple[Backbone, Dataset]:
        if self.order.repeat:
            earlier = self.runs.get(self.order.repeat).result
            if not earlier.labels or not earlier.model_id:
                raise NabiError("That run did not get far enough to be repeated.")
            backbone = self.gallery.models.get(earlier.model_id).backbone
            data = Dataset.from_labels(self.runs.labels_path(earlier.labels).read_bytes(), self.gallery, backbone)
        else:
            self.watch("features", 0, None)
            backbone = find_backbone(self.order.backbone) if self.order.backbone else self.before.backbone
            if self.order.backbone:
                self.gallery.vision.load(backbone)  # fail now, and not at the first upload, if it cannot be had
            self.gallery.features.complete(backbone, self._progress("features"))
            data = load_dataset(self.gallery, backbone)
        labels = data.labels()
        self.result.labels = sha256(labels)
        write_whole(self.runs.labels_path(self.result.labels), labels)
        return backbone, data

    def _live_head(self) -> Head | None:
        """None if its file is damaged: retraining is how an admin mends that."""
        try:
            return self.gallery.models.head_of(self.before)
        except NabiError:
            return None

    def _grid(self) -> list[Recipe]:
        grid = self.order.grid
        return [self.order.recipe.but(**dict(zip(grid, values, strict=True))) for values in product(*grid.values())]

    def _progress(self, stage: str) -> Progress:
        return lambda done, total: self.watch(stage, done / total, None)
