"""Carries out an experiment: every combination on one view of the labels and one split. No model is touched."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import numpy as np

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone, is_superseded
from reid_core.networks.lookup import find_backbone
from trainer.dataset import Dataset, describable, load_dataset, photo_milliseconds, seen_by
from trainer.evaluation.comparison import baseline_of, untrained
from trainer.evaluation.folds import Fold, can_compare, split, too_few_to_compare
from trainer.evaluation.own_splits import apply_split
from trainer.evaluation.results import Curves, Failure, Row, StoredError
from trainer.experiment import LIVE_BACKBONE, Experiment, loss_of
from trainer.heads.augmenting import load_views
from trainer.jobs.progress import Cancelled, Stage, Watcher, megabytes_in_use
from trainer.recipe import Recipe
from trainer.report import calibrated, report_with_scores
from trainer.runs import Run, Runs
from trainer.study import Study


class Experimenting:
    """It saves `run` after each row, so that the rows outlive whatever ends it."""

    def __init__(self, gallery: Gallery, runs: Runs, run: Run, experiment: Experiment, watch: Watcher) -> None:
        self.gallery = gallery
        self.runs = runs
        self.run = run
        self.result = run.result
        self.experiment = experiment
        self.recipes = experiment.recipes()
        self.live = gallery.models.live()
        self.live_recipe = Recipe.of(**self.live.recipe)
        self.rule = gallery.settings.rule
        self._outer_watch = watch
        self._peak_megabytes = 0
        # Each query's rank among held-out cats: under the live model's recipe, and under each on the live backbone.
        self._live_ranks: np.ndarray | None = None
        self._live_backbone_ranks: dict[Recipe, np.ndarray] = {}

    def carry_out(self) -> None:
        if self.run.order.repeat:
            raise NabiError("Only a training run can be repeated; start the experiment again.")
        self._watch(Stage.FEATURES, 0, None)
        backbones = self._backbones()
        data, folds = self._snapshot(backbones)
        if any(map(loss_of, self.recipes)):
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
                backbone = self._find(choice)
                found.setdefault(backbone.fingerprint, backbone)
        return list(found.values())

    def _find(self, choice: str) -> Backbone:
        live = self.live.backbone
        is_live = choice == LIVE_BACKBONE or (choice == live.name and not is_superseded(live))
        return live if is_live else find_backbone(choice)

    def _is_live(self, backbone: Backbone) -> bool:
        return backbone.fingerprint == self.live.backbone.fingerprint

    def _snapshot(self, backbones: list[Backbone]) -> tuple[Dataset, list[Fold]]:
        """The labels are read once, with the live backbone's features, and split once."""
        experiment = self.experiment
        self.gallery.features.complete(self.live.backbone, self._show_features, named=True)
        data = describable(self.gallery, load_dataset(self.gallery, self.live.backbone), backbones)
        if experiment.split:
            data, folds = apply_split(data, experiment.split, self.runs)
        elif can_compare(data):
            folds = split(data, experiment.recipe.folds, experiment.split_seed)
        else:
            raise too_few_to_compare(data)
        self.result.labels = self.runs.keep_labels(data.labels())
        self.result.held_out_cats = [np.unique(data.cats[fold.held_out]).tolist() for fold in folds]
        return data, folds

    def _try_live_backbone(self, data: Dataset, folds: list[Fold], *, has_rows: bool) -> None:
        """The live model's recipe is measured even where it is no row, since each row's gain is over it."""
        recipes = self.recipes if has_rows else []
        with self._costing_only(self.live.backbone.name):
            study = self._study(self.live.backbone, data, folds, self.live_recipe, [*recipes, self.live_recipe])
            with suppress(NabiError):  # a researcher's split may hold too little to fit that recipe on
                self._live_ranks = study.outcome(self.live_recipe).unseen_ranks
                self.result.baseline = baseline_of(study, self.live)
            if has_rows:
                self._add_rows(study, self.live.backbone)

    def _try_other_backbone(self, backbone: Backbone, labels: Dataset, folds: list[Fold]) -> None:
        data = seen_by(self.gallery, labels, backbone, self._show_features)
        # As in a retrain, `start=live` has no live head to go on from under another backbone.
        self._add_rows(self._study(backbone, data, folds, untrained(data), self.recipes), backbone)

    def _study(self, backbone: Backbone, data: Dataset, folds: list[Fold], live: Recipe, tried: list[Recipe]) -> Study:
        views = None
        if any(recipe.self_supervised for recipe in tried):
            views = load_views(self.gallery, backbone, data, self._show_features)
        return Study(data, folds, views=views, live=live, watch=self._watch)

    def _add_rows(self, study: Study, backbone: Backbone) -> None:
        milliseconds = photo_milliseconds(self.gallery, study.data, backbone)
        for recipe in self.recipes:
            with self._costing_only(backbone.name, recipe.name):
                self._add_row(study, backbone, recipe, milliseconds)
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
        same_recipe_ranks = self._live_backbone_ranks.get(recipe)
        if self._is_live(backbone):
            self._live_backbone_ranks[recipe] = outcome.unseen_ranks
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
            gain=None if self._live_ranks is None else study.gain_over(recipe, self._live_ranks),
            backbone_gain=None if same_recipe_ranks is None else study.gain_over(recipe, same_recipe_ranks),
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
