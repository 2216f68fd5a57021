"""Fit, compare, calibrate, go live."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from gallery.gallery import Gallery
from gallery.store.files import sha256
from gallery.store.side_files import is_intact
from reid_core.errors import NabiError
from reid_core.matching.head import Head
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.judge import Calibration
from reid_core.matching.starter import edition_of, first_calibration
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import Backbone, is_superseded
from trainer.dataset import Dataset, load_dataset, seen_by
from trainer.evaluation.comparison import baseline_of, choose, matches_fewer, standings, untrained
from trainer.evaluation.folds import FEWEST_CATS, can_compare, too_few_to_compare
from trainer.evaluation.judged import Judged
from trainer.evaluation.results import Report, Result, StoredError
from trainer.fitting import Fitter, fit
from trainer.heads.augmenting import load_views
from trainer.heads.unnamed_visits import teaching_sightings
from trainer.jobs.progress import Stage, Watcher, unwatched
from trainer.recipe import NO_HEAD, STARTER, WHITENING, Recipe
from trainer.report import calibrated, held_out_trials, make_report
from trainer.runs import Kind, Run, Runs, ordered_backbone
from trainer.study import Study


def evaluate(gallery: Gallery, rule: Rule | None = None, watch: Watcher = unwatched) -> Report:
    """The live model's report. Its head has seen every cat, so its recipe is fitted again on folds."""
    model = gallery.models.live()
    recipe = Recipe.of(**model.recipe)
    data = load_dataset(gallery, model.backbone)
    if not can_compare(data):
        raise too_few_to_compare(data)
    views = load_views(gallery, model.backbone, data) if recipe.self_supervised else None
    study = Study(data, recipe.folds, recipe.seed, views=views, watch=watch)
    outcome = study.outcome(recipe)
    judged = Judged(held_out_trials(study, outcome), model.calibration, rule or gallery.settings.rule)
    return make_report(study, outcome, gallery.models.head_of(model), judged)


@dataclass(frozen=True)
class Material:
    """What a run learns from."""

    backbone: Backbone
    data: Dataset
    with_unnamed: Dataset  # the same and, in a young gallery, its unnamed visits
    views: Dataset | None
    live_recipe: Recipe  # on a change of backbone, what a new gallery starts with
    live_head: Head | None  # None on a change of backbone, or if its file is damaged

    def fitter(self) -> Fitter:
        return Fitter(self.data, self.views, self.live_head)


class Retraining:
    """One run. It fills in `result` as it goes, and touches the live model only in its last step."""

    def __init__(
        self, gallery: Gallery, runs: Runs, run: Run, result: Result, watch: Watcher, last_switch: int
    ) -> None:
        """`last_switch` is what `Models.last_switch` gave when the run was ordered."""
        self.gallery = gallery
        self.models = gallery.models
        self.runs = runs
        self.run = run
        self.order = run.order
        self.result = result
        self.watch = watch
        self.before = gallery.models.live()
        self.was_held = gallery.models.is_held()
        self.last_switch = last_switch
        self.by = run.order.given_by(gallery.people)

    def carry_out(self) -> None:
        if self.order.kind == Kind.ROLLBACK:
            self._roll_back()
            return
        material = self._material()
        if not can_compare(material.data):
            self._go_on_uncompared(material)
            return
        study = self._study(material)
        if self.order.kind == Kind.SWEEP:
            self.result.standings = standings(study, [WHITENING, *self._grid()])
        elif self.order.kind == Kind.CALIBRATE:
            self._calibrate(study, material.backbone, material.live_recipe, self.models.head_of(self.before))
        else:
            self._train(study, material)

    def _roll_back(self) -> None:
        model = self.models.get(self.order.model_id or 0)
        self._complete_features(model.backbone)
        self.watch(Stage.FEATURES, 1, None)  # the last moment to cancel
        with self.gallery.record.transaction():
            if self._was_overtaken():
                return
            self.models.activate(model.id, self.by)
        self._note_live(model.id)

    def _material(self) -> Material:
        repeat = self.order.repeat
        backbone, with_unnamed = self._earlier_labels(repeat) if repeat else self._current_labels()
        self.result.backbone = backbone
        self.result.labels = self.runs.keep_labels(with_unnamed.labels())  # so that this run can be repeated
        data = with_unnamed.named()
        live_recipe = untrained(data)
        live_head = None
        if backbone.fingerprint == self.before.backbone.fingerprint:
            live_recipe = Recipe.of(**self.before.recipe)
            live_head = self._live_head()
        views = None
        if len(data) and (self.order.recipe.self_supervised or live_recipe.self_supervised):
            views = load_views(self.gallery, backbone, data, self._show_features)
        return Material(backbone, data, with_unnamed, views, live_recipe, live_head)

    def _earlier_labels(self, run_id: int) -> tuple[Backbone, Dataset]:
        earlier = self.runs.get(run_id).result
        if not (earlier.labels and earlier.backbone and (earlier.model_id or earlier.switch_lost)):
            raise NabiError("That run did not get far enough to be repeated.")
        labels = self.runs.labels_path(earlier.labels)
        if not labels.is_file() or not is_intact(labels):
            raise NabiError("That run cannot be repeated, because the file of its labels is damaged.")
        return earlier.backbone, Dataset.from_labels(labels.read_bytes(), self.gallery, earlier.backbone)

    def _current_labels(self) -> tuple[Backbone, Dataset]:
        self.watch(Stage.FEATURES, 0, None)
        backbone = ordered_backbone(self.order, self.models)
        if self.order.backbone or self.order.model_id or self.order.source:
            self.gallery.vision.load(backbone)  # fail now, and not at the first upload, if it cannot be had
        self._complete_features(backbone)
        with self.gallery.record.transaction(write=False):
            return backbone, load_dataset(self.gallery, backbone, teaching_sightings(self.gallery, backbone))

    def _study(self, material: Material) -> Study:
        recipe = self.order.recipe
        seed = self.order.source.split_seed if self.order.source else recipe.seed
        study = Study(
            material.data, recipe.folds, seed, views=material.views, live=material.live_recipe, watch=self.watch
        )
        self.result.held_out_cats = [np.unique(material.data.cats[fold.held_out]).tolist() for fold in study.folds]
        return study

    def _go_on_uncompared(self, material: Material) -> None:
        """Too few cats were seen twice to compare recipes or to write a report."""
        too_few = too_few_to_compare(material.data)
        if self.order.kind == Kind.SWEEP:
            raise too_few
        self.result.reason = StoredError.of(too_few)
        if self.order.force:
            recipe, head = self.order.recipe, material.fitter().fit(self.order.recipe, self._ordered_steps())
        elif material.live_head is not None and self._must_keep_live(material):
            recipe, head = material.live_recipe, material.live_head
        else:
            data = material.with_unnamed
            recipe = WHITENING if data.starter and len(data) else untrained(data)
            head = fit(data, recipe)
            self.result.unnamed_visits = data.unnamed_visits
        self.result.winner = recipe.name
        self._go_live(material.backbone, head, recipe, self._calibration_without_report(material, recipe, head))

    def _must_keep_live(self, material: Material) -> bool:
        """With no starter to lean on, a retrain keeps a head that won a comparison when the gallery had more cats."""
        has_won = self.before.calibration.cats > 0 and not self.was_held
        return self.order.kind == Kind.CALIBRATE or (has_won and material.data.starter is None)

    def _calibration_without_report(self, material: Material, recipe: Recipe, head: Head) -> Calibration:
        """A starter's judge knows what the usual whitening's cosines are worth, and nothing of any other head's."""
        starter = material.data.starter
        if starter and recipe.name in (STARTER.name, WHITENING.name):
            if material.data.cat_count < FEWEST_CATS:
                return first_calibration(starter)
            return calibrated(self._study(material), recipe, self.gallery.settings.rule).calibration
        if head is material.live_head and not self.before.is_outdated:
            return self.before.calibration
        return Calibration(None, edition_of(starter))

    def _train(self, study: Study, material: Material) -> None:
        candidate = self.order.recipe
        self.result.standings = standings(
            study, [NO_HEAD, untrained(study.data), WHITENING, material.live_recipe, candidate]
        )
        winner = candidate
        if not self.order.force:
            winner = choose(study, candidate, material.live_recipe, self.gallery.settings.rule)
        self.watch(Stage.FITTING, 0, None)
        head = material.fitter().fit(winner, self._ordered_steps() or study.outcome(winner).steps)
        if self._must_beat_live(material.backbone):
            self._compare_with_live(study, material.backbone, winner)
        self._calibrate(study, material.backbone, winner, head)

    def _ordered_steps(self) -> int | None:
        return self.order.source.steps if self.order.source else None

    def _must_beat_live(self, backbone: Backbone) -> bool:
        """Any other backbone must, except the present edition of the live one's own weights."""
        live = self.before.backbone
        is_upgrade = is_superseded(live) and (backbone.name, backbone.revision) == (live.name, live.revision)
        return backbone.fingerprint != live.fingerprint and not (is_upgrade or self.order.force or self.order.repeat)

    def _compare_with_live(self, study: Study, backbone: Backbone, winner: Recipe) -> None:
        """As any candidate: on the same folds, it must rank clearly better and not match clearly fewer known cats.

        It must also rank clearly better than the live backbone retrained, or any backbone would beat an old head.
        """
        live = self.before.backbone
        recipe = Recipe.of(**self.before.recipe)
        data = seen_by(self.gallery, study.data, live, self._show_features)
        views = load_views(self.gallery, live, data, self._show_features) if recipe.self_supervised else None
        holder = Study(data, study.folds, views=views, watch=self.watch)
        gain = study.gain_over(winner, holder.outcome(recipe).unseen_ranks)
        self.result.baseline = baseline_of(holder, self.before)
        self.result.switch_gain = gain
        rule = self.gallery.settings.rule
        over_retrained = study.gain_over(winner, holder.outcome(WHITENING).unseen_ranks)
        ranks_better = min(gain.low, over_retrained.low) > 0
        if not ranks_better or matches_fewer(calibrated(study, winner, rule), calibrated(holder, recipe, rule)):
            self.result.switch_lost = True
            self.result.reason = StoredError.of(
                NabiError(
                    "{other} did not do clearly better than {live} does or would after retraining, "
                    "so the live model stays. Force the run to switch anyway.",
                    other=backbone.name,
                    live=live.name,
                )
            )

    def _calibrate(self, study: Study, backbone: Backbone, recipe: Recipe, head: Head) -> None:
        """Adjust the judge, write the report, and go live."""
        judged = calibrated(study, recipe, self.gallery.settings.rule)
        self.result.winner = recipe.name
        self.result.report = make_report(study, study.outcome(recipe), head, judged)
        self._go_live(backbone, head, recipe, judged.calibration)

    def _go_live(self, backbone: Backbone, head: Head, recipe: Recipe, calibration: Calibration) -> None:
        if self.order.repeat or self.result.switch_lost:
            return
        stored_head = Head() if recipe.head == HeadKind.STARTER else head  # a starter's comes with Nabi
        self._complete_features(backbone)  # of what was uploaded during the run
        self.watch(Stage.REPORTING, 1, None)  # the last moment to cancel
        with self.gallery.record.transaction():
            if self._was_overtaken():
                return
            if self._is_already_live(backbone, stored_head, recipe):
                model_id = self.before.id
                self.models.recalibrate(model_id, calibration)
            else:
                model_id = self.models.add(
                    backbone, stored_head, recipe.model_dump(mode="json"), calibration, self.run.id
                )
                self.models.activate(model_id, self.by)
            self.models.hold(self.was_held if self.order.kind == Kind.CALIBRATE else self.order.force)
        self._note_live(model_id)

    def _was_overtaken(self) -> bool:
        """Whether a model was put live since the order was given. If so, the result says it."""
        if self.models.last_switch() == self.last_switch:
            return False
        self.result.reason = StoredError.of(NabiError("Another model was put live during this run, and it stays."))
        return True

    def _note_live(self, model_id: int) -> None:
        self.result.model_id = model_id
        self.result.went_live = model_id != self.before.id

    def _is_already_live(self, backbone: Backbone, head: Head, recipe: Recipe) -> bool:
        same_backbone = backbone == self.before.backbone  # the same weights at a new path need a new model
        head_sha = sha256(head.to_bytes()) if head.is_fitted else None
        same_head = head_sha == self.before.head and recipe.head == self.before.recipe["head"]
        return same_backbone and same_head and self._live_head() is not None

    def _live_head(self) -> Head | None:
        """None if its file is damaged: retraining is how an admin mends that."""
        try:
            return self.models.head_of(self.before)
        except NabiError:
            return None

    def _grid(self) -> list[Recipe]:
        """The ordered recipe with every combination of the sweep's values."""
        grid = self.order.grid
        combinations = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        return [self.order.recipe.but(**options) for options in combinations]

    def _complete_features(self, backbone: Backbone) -> None:
        self.gallery.features.complete(backbone, self._show_features)

    def _show_features(self, done: int, total: int) -> None:
        self.watch(Stage.FEATURES, done / total, None)
