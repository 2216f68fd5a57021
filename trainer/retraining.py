"""Fit, compare, calibrate, go live."""

from dataclasses import dataclass

import numpy as np

from gallery.gallery import Gallery
from gallery.recognition.models import Model
from gallery.store.files import sha256
from gallery.store.side_files import is_intact
from reid_core.errors import NabiError
from reid_core.matching.head import Head
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.judge import Calibration
from reid_core.matching.starter import edition_of, first_calibration
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import Backbone, is_superseded
from trainer.dataset import Dataset, also_learnt_by, load_dataset, seen_by
from trainer.evaluation.comparison import baseline_of, beats_live, choose, standings, untrained
from trainer.evaluation.folds import FEWEST_CATS, can_compare, too_few_to_compare
from trainer.evaluation.judged import Judged
from trainer.evaluation.results import Report, Result, StoredError
from trainer.fitting import Fitter, fit
from trainer.heads.augmenting import load_views
from trainer.heads.unnamed_visits import teaching_sightings
from trainer.jobs.progress import Stage, Watcher, unwatched
from trainer.jobs.work import Work
from trainer.orders import Calibrate, Fitting, PutLive, RollBack
from trainer.recipe import NO_HEAD, STARTER, WHITENING, Recipe
from trainer.report import calibrated, held_out_trials, make_report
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


def roll_back(work: Work, order: RollBack) -> None:
    gallery = work.gallery
    before, model = gallery.models.live(), gallery.models.get(order.model_id)
    gallery.features.complete(model.backbone, work.show_features)
    work.watch(Stage.FEATURES, 1, None)  # the last moment to cancel
    with gallery.record.transaction():
        if _was_overtaken(work):
            return
        gallery.models.activate(model.id, order.given_by(gallery.people))
    _note_live(work.run.result, model.id, before)


def _was_overtaken(work: Work) -> bool:
    """Whether a model was put live since the order was given. If so, the result says it."""
    if work.gallery.models.last_switch() == work.last_switch:
        return False
    work.run.result.reason = StoredError.of(NabiError("Another model was put live during this run, and it stays."))
    return True


def _note_live(result: Result, model_id: int, before: Model) -> None:
    result.model_id = model_id
    result.went_live = model_id != before.id


class Retraining:
    """One run. It touches the live model only in its last step."""

    def __init__(self, work: Work, order: Fitting) -> None:
        self.work = work
        self.order = order
        self.gallery = work.gallery
        self.models = work.gallery.models
        self.runs = work.runs
        self.result = work.run.result
        self.watch = work.watch
        self.before = self.models.live()
        self.was_held = self.models.is_held()
        self.by = order.given_by(work.gallery.people)
        self.keeps_head = isinstance(order, Calibrate)
        self.steps = order.steps if isinstance(order, PutLive) else None
        self.split_seed = order.split_seed if isinstance(order, PutLive) else order.recipe.seed

    def carry_out(self) -> None:
        material = self._material()
        if not can_compare(material.data):
            self._go_on_uncompared(material)
        elif self.keeps_head:
            head = self.models.head_of(self.before)
            self._calibrate(self._study(material), material.backbone, material.live_recipe, head)
        else:
            self._train(self._study(material), material)

    def _material(self) -> Material:
        repeat = self.order.repeat
        backbone, with_unnamed = self._earlier_labels(repeat) if repeat else self._current_labels()
        self.result.backbone = backbone
        self.result.labels = self.runs.keep_labels(with_unnamed.labels())  # so that this run can be repeated
        data = with_unnamed.named()
        if self._must_beat_live(backbone):
            data = also_learnt_by(self.gallery, data, self.before.backbone)
        live_recipe = untrained(data)
        live_head = None
        if backbone.fingerprint == self.before.backbone.fingerprint:
            live_recipe = Recipe.of(**self.before.recipe)
            live_head = self._live_head()
        views = None
        if len(data) and (self.order.recipe.self_supervised or live_recipe.self_supervised):
            views = load_views(self.gallery, backbone, data, self.work.show_features)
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
        backbone = self.order.backbone_beside(self.before.backbone)
        if self.order.backbone:
            self.gallery.vision.load(backbone)  # fail now, and not at the first upload, if it cannot be had
        self.gallery.features.complete(backbone, self.work.show_features)
        with self.gallery.record.transaction(write=False):
            return backbone, load_dataset(self.gallery, backbone, teaching_sightings(self.gallery, backbone))

    def _study(self, material: Material) -> Study:
        folds = self.order.recipe.folds
        study = Study(
            material.data, folds, self.split_seed, views=material.views, live=material.live_recipe, watch=self.watch
        )
        self.result.held_out_cats = [np.unique(material.data.cats[fold.held_out]).tolist() for fold in study.folds]
        return study

    def _go_on_uncompared(self, material: Material) -> None:
        """Too few cats were seen twice to compare recipes or to write a report."""
        self.result.reason = StoredError.of(too_few_to_compare(material.data))
        if material.data.learnt and self._must_beat_live(material.backbone):
            self.result.switch_lost = True  # the gallery is not young: the cats that could tell were trained on
            return
        if self.order.force:
            recipe, head = self.order.recipe, material.fitter().fit(self.order.recipe, self.steps)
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
        return self.keeps_head or (has_won and material.data.starter is None)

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
        head = material.fitter().fit(winner, self.steps or study.outcome(winner).steps)
        if self._must_beat_live(material.backbone):
            self._compare_with_live(study, material.backbone, winner)
        self._calibrate(study, material.backbone, winner, head)

    def _must_beat_live(self, backbone: Backbone) -> bool:
        """Any other backbone must, except the present edition of the live one's own weights."""
        live = self.before.backbone
        is_upgrade = is_superseded(live) and (backbone.name, backbone.revision) == (live.name, live.revision)
        return backbone.fingerprint != live.fingerprint and not (is_upgrade or self.order.force or self.order.repeat)

    def _compare_with_live(self, study: Study, backbone: Backbone, winner: Recipe) -> None:
        live = self.before.backbone
        recipe = Recipe.of(**self.before.recipe)
        data = seen_by(self.gallery, study.data, live, self.work.show_features)
        views = load_views(self.gallery, live, data, self.work.show_features) if recipe.self_supervised else None
        holder = Study(data, study.folds, views=views, live=recipe, watch=self.watch)
        self.result.baseline = baseline_of(holder, self.before)
        self.result.switch_gain = study.gain(winner, recipe, holder)
        if not beats_live(study, winner, holder, self.gallery.settings.rule):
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
        self.gallery.features.complete(backbone, self.work.show_features)  # of what was uploaded during the run
        self.watch(Stage.REPORTING, 1, None)  # the last moment to cancel
        with self.gallery.record.transaction():
            if _was_overtaken(self.work):
                return
            if self._is_already_live(backbone, stored_head, recipe):
                model_id = self.before.id
                self.models.recalibrate(model_id, calibration)
            else:
                model_id = self.models.add(
                    backbone, stored_head, recipe.model_dump(mode="json"), calibration, self.work.run.id
                )
                self.models.activate(model_id, self.by)
            self.models.hold(self.was_held if self.keeps_head else self.order.force)
        _note_live(self.result, model_id, self.before)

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
