"""Carries out an experiment: every combination on one view of the labels and one split. No model is touched."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import numpy as np

from gallery.recognition.learnt import learnt_cats, trained_cats
from gallery.store.error_messages import explain
from reid_core.errors import NabiError
from reid_core.matching.metrics import rounded
from reid_core.networks.backbones import Backbone
from trainer.dataset import Dataset, also_learnt_by, describable, load_dataset, photo_milliseconds, seen_by
from trainer.evaluation.comparison import baseline_of, beats_live, untrained
from trainer.evaluation.folds import Fold, can_compare, split, too_few_to_compare
from trainer.evaluation.own_splits import apply_split, refuse_learnt
from trainer.evaluation.results import Curves, Failure, Row, StoredError
from trainer.experiment import LIVE_BACKBONE, Experiment, chosen_backbone
from trainer.heads.augmenting import load_views
from trainer.jobs.progress import Cancelled, Stage, megabytes_in_use
from trainer.jobs.work import Work
from trainer.recipe import WHITENING, Recipe
from trainer.report import calibrated, report_with_scores
from trainer.study import Study


class Experimenting:
    """It saves `run` after each row, so that the rows outlive whatever ends it."""

    def __init__(self, work: Work, experiment: Experiment) -> None:
        self.gallery = gallery = work.gallery
        self.runs = work.runs
        self.run = work.run
        self.result = work.run.result
        self.experiment = experiment
        self.recipes = experiment.recipes()
        self.live = gallery.models.live()
        self.live_recipe = Recipe.of(**self.live.recipe)
        self.rule = gallery.settings.rule
        self._outer_watch = work.watch
        self._peak_megabytes = 0
        self._holder: Study | None = None  # the live backbone's, once the live recipe has been measured in it
        self._on_live_backbone: dict[Recipe, np.ndarray] = {}  # each query's reciprocal rank

    def carry_out(self) -> None:
        self._watch(Stage.FEATURES, 0, None)
        backbones = self._backbones()
        data, folds = self._snapshot(backbones)
        if any(recipe.uses("loss") for recipe in self.recipes):
            import_module("trainer.heads.projection")  # so that torch's start does not count in the first row's time
        others = [backbone for backbone in backbones if not self._is_live(backbone)]
        self._try_live_backbone(data, folds, has_rows=len(others) < len(backbones))
        for backbone in others:
            with self._costing_only(backbone.name):
                self._try_other_backbone(backbone, data, folds)
        if not self.result.rows:
            first = self.result.failures[0].reason
            raise NabiError(first.sentence, **first.values)

    def _backbones(self) -> list[Backbone]:
        """Pinned, and each once, however it was spelt."""
        found: dict[str, Backbone] = {}
        for choice in self.experiment.backbones or [LIVE_BACKBONE]:
            with self._costing_only(choice):
                backbone = chosen_backbone(choice, self.live.backbone)
                found.setdefault(backbone.fingerprint, backbone)
        return list(found.values())

    def _is_live(self, backbone: Backbone) -> bool:
        return backbone.fingerprint == self.live.backbone.fingerprint

    def _snapshot(self, backbones: list[Backbone]) -> tuple[Dataset, list[Fold]]:
        """The labels are read once, with the live backbone's features, and split once."""
        experiment = self.experiment
        self.gallery.features.complete(self.live.backbone, self._show_features, named=True)
        data = describable(self.gallery, load_dataset(self.gallery, self.live.backbone), backbones)
        if experiment.split:
            data, folds = apply_split(data, experiment.split, self.runs)
        else:
            data = also_learnt_by(self.gallery, data, *backbones)
            if not can_compare(data):
                raise too_few_to_compare(data)
            count = self.recipes[0].folds
            folds = split(data, count, experiment.split_seed, all_queries=experiment.all_queries)
        self.result.labels = self.runs.keep_labels(data.labels())
        self.result.held_out_cats = [np.unique(data.cats[fold.held_out]).tolist() for fold in folds]
        return data, folds

    def _try_live_backbone(self, data: Dataset, folds: list[Fold], *, has_rows: bool) -> None:
        """The live model's recipe is measured even where it is no row, since each row's gain is over it."""
        backbone = self.live.backbone
        recipes = self.recipes if has_rows else []
        with self._costing_only(backbone.name) if has_rows else suppress(NabiError):
            study = self._study(backbone, data, folds, self.live_recipe, [*recipes, self.live_recipe])
            with suppress(NabiError):  # a researcher's split may hold too little to fit that recipe on
                self.result.baseline = baseline_of(study, self.live)
                self._holder = study
            if has_rows:
                self._add_rows(study, backbone)

    def _try_other_backbone(self, backbone: Backbone, labels: Dataset, folds: list[Fold]) -> None:
        data = seen_by(self.gallery, labels, backbone, self._show_features)
        # As in a retrain, `start=live` has no live head to go on from under another backbone.
        self._add_rows(self._study(backbone, data, folds, untrained(data), self.recipes), backbone)

    def _study(self, backbone: Backbone, data: Dataset, folds: list[Fold], live: Recipe, tried: list[Recipe]) -> Study:
        record = self.gallery.record
        if self.experiment.split:
            refuse_learnt(backbone, learnt_cats(record, backbone), trained_cats(record, backbone), data, folds[0])
        views = None
        if any(recipe.self_supervised for recipe in tried):
            views = load_views(self.gallery, backbone, data, self._show_features)
        return Study(data, folds, views=views, live=live, watch=self._watch)

    def _add_rows(self, study: Study, backbone: Backbone) -> None:
        milliseconds = photo_milliseconds(self.gallery, study.data, backbone)
        for recipe in self.recipes:
            with self._costing_only(backbone.name, recipe.name):
                self._add_row(study, backbone, recipe, milliseconds)
            if study is not self._holder or recipe.name not in (self.live_recipe.name, WHITENING.name):
                study.forget(recipe)

    def _add_row(self, study: Study, backbone: Backbone, recipe: Recipe, milliseconds: float | None) -> None:
        self._peak_megabytes = 0
        outcome = study.outcome(recipe)
        started = time.monotonic()
        judged = calibrated(study, recipe, self.rule)
        self._watch(Stage.FITTING, 0, None)
        # A researcher's split says what may be trained on, so it has no closed-set figure.
        head = None if self.experiment.split else study.fit_on_all(recipe)
        report, scores = report_with_scores(study, outcome, head, judged)
        holder, reciprocal_ranks = self._holder, study.reciprocal_ranks(recipe)
        same_recipe = self._on_live_backbone.get(recipe)
        if self._is_live(backbone):
            self._on_live_backbone[recipe] = reciprocal_ranks
        row = Row(
            number=len(self.result.rows) + 1,
            recipe=recipe,
            backbone=backbone,
            seed=recipe.seed,
            seconds=round(outcome.seconds + time.monotonic() - started, 2),
            peak_megabytes=max(self._peak_megabytes, megabytes_in_use()),
            photo_milliseconds=milliseconds,
            curves=outcome.curves,
            report=report,
            steps=outcome.steps,
            gain=study.gain(recipe, self.live_recipe, holder) if holder else None,
            backbone_gain=None if same_recipe is None else study.gain_over(recipe, same_recipe),
            reciprocal_rank=rounded(np.nanmean(reciprocal_ranks)),
            beats_live=beats_live(study, recipe, holder, self.rule) if holder else None,
        )
        self.runs.add_row(self.run, row, scores)

    @contextmanager
    def _costing_only(self, backbone: str, recipe: str | None = None) -> Iterator[None]:
        """What goes wrong inside is noted with its cause, and the experiment goes on."""
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:
            self.result.failures.append(Failure(backbone, recipe, StoredError.of(explain(error))))
            self.runs.save(self.run)

    def _watch(self, stage: str, share: float, curves: Curves | None) -> None:
        self._peak_megabytes = max(self._peak_megabytes, megabytes_in_use())
        self._outer_watch(stage, share, curves)

    def _show_features(self, done: int, total: int) -> None:
        self._watch(Stage.FEATURES, done / total, None)
