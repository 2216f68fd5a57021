"""The open-set report: what a recipe does on cats that it was not fitted on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.manifold import TSNE

from reid_core.decision import LEAST_FOR_MATCH, Decision, decide
from reid_core.head import Head
from reid_core.judge import Calibration
from reid_core.metrics import estimate, rounded, score_pairs, true_accept_rate
from reid_core.starter import references_of
from reid_core.trials import Trial, ranks, run_trials
from reid_core.verdict import Mode, Rule, Verdict
from trainer.calibration import calibrate
from trainer.dataset import Dataset
from trainer.progress import Stage
from trainer.recipe import Recipe
from trainer.results import Histogram, Point, Report, VerdictRates
from trainer.study import Outcome, Study

BINS = 30
DARK_SHARE = 1 / 3
QUOTED_FALSE_ACCEPT_RATES = (0.001, 0.01)
ROC_FALSE_ACCEPT_RATES = np.logspace(-3, 0, 19).tolist()  # six to a factor of ten
CURVE_RANKS = range(1, 11)
MAP_CATS = 10  # those with the most photos
MAP_PHOTOS = 15  # of each
MAP_STEPS = 400


def held_out_trials(study: Study, outcome: Outcome) -> list[Trial]:
    trials: list[Trial] = []
    for number, (fold, vectors) in enumerate(study.embeddings(outcome.heads)):
        study.watch(Stage.CALIBRATING, number / len(study.folds), None)
        references = references_of(study.data.starter, outcome.heads[number])
        trials += run_trials(vectors, study.data.who, fold.visits, references)
    return trials


@dataclass(frozen=True)
class Judged:
    """A model's trials, with its judge."""

    trials: list[Trial]
    calibration: Calibration
    rule: Rule

    def decision(self, trial: Trial) -> Decision:
        """What a volunteer who asked the trial's question would be told."""
        return decide(trial.findings, self.calibration.judge, self.rule)

    def is_right_match(self, trial: Trial) -> bool:
        return _is_right_match(self.decision(trial), trial)

    def known_photos(self) -> list[Trial]:
        return [trial for trial in self._asked_in(Mode.PHOTO) if trial.known]

    def rates(self, mode: Mode) -> VerdictRates | None:
        trials = self._asked_in(mode)
        if not trials:
            return None
        cats = np.array([trial.cat for trial in trials])
        known = np.array([trial.known for trial in trials])
        stranger = ~known
        decisions = [self.decision(trial) for trial in trials]
        ranked_first = np.array([decision.suggestions[0].cat for decision in decisions]) == cats
        verdicts = np.array([decision.verdict for decision in decisions])
        match = verdicts == Verdict.MATCH
        right_match = np.array(list(map(_is_right_match, decisions, trials)))
        unknown = verdicts == Verdict.UNKNOWN
        return VerdictRates(
            rank1=estimate(ranked_first[known], cats[known]),
            right_match=estimate(right_match[known], cats[known]),
            known_called_unknown=estimate(unknown[known], cats[known]),
            strangers_not_matched=estimate(~match[stranger], cats[stranger]),
            strangers_called_unknown=estimate(unknown[stranger], cats[stranger]),
        )

    def scores(self) -> Histogram:
        """Single photos' best cosines, with the fixed threshold or else the least cosine of a match."""
        values = [trial.evidence.score for trial in self._asked_in(Mode.PHOTO)]
        judge = self.calibration.judge
        return self._histogram(
            values, self.rule.fixed or (judge.look_alike[self.rule.stranger_rate] if judge else None)
        )

    def strengths(self) -> Histogram:
        """The first cat's probability, with the bar for `match`. Where no judge decides, the cosines again."""
        judge = self.calibration.judge
        if judge is None or self.rule.fixed is not None:
            return self.scores()
        values = [self.decision(trial).suggestions[0].probability or 0 for trial in self._asked_in(Mode.PHOTO)]
        bar = judge.modes[Mode.PHOTO].match.get(self.rule.stranger_rate)
        return self._histogram(values, None if bar is None else max(float(expit(bar)), LEAST_FOR_MATCH))

    def _asked_in(self, mode: Mode) -> list[Trial]:
        return [trial for trial in self.trials if trial.mode == mode]

    def _histogram(self, values: list[float], threshold: float | None) -> Histogram:
        """`values` has one number for each trial of a single photo."""
        known = np.array([trial.known for trial in self._asked_in(Mode.PHOTO)])
        numbers = np.array(values)
        edges = np.histogram_bin_edges(numbers, BINS)
        return Histogram(
            edges=edges.round(3).tolist(),
            known=np.histogram(numbers[known], edges)[0].tolist(),
            strangers=np.histogram(numbers[~known], edges)[0].tolist(),
            threshold=threshold,
        )


def _is_right_match(decision: Decision, trial: Trial) -> bool:
    return decision.suggestions[0].cat == trial.cat and decision.verdict == Verdict.MATCH


def calibrated(study: Study, recipe: Recipe, rule: Rule) -> Judged:
    """A recipe's trials, with the judge that they give."""
    trials = held_out_trials(study, study.outcome(recipe))
    return Judged(trials, calibrate(trials, study.data.starter, study.data.cat_count), rule)


def make_report(study: Study, outcome: Outcome, head: Head, judged: Judged) -> Report:
    """`head` is the one fitted on all cats. It gives the closed-set figure and the map, and nothing else."""
    study.watch(Stage.REPORTING, 0, None)
    data = study.data
    by_fold = [score_pairs(vectors, data.who, fold.queries) for fold, vectors in study.embeddings(outcome.heads)]
    genuine = np.concatenate([pairs.genuine for pairs in by_fold])
    impostor = np.concatenate([pairs.impostor for pairs in by_fold])
    precision = np.concatenate([pairs.precision for pairs in by_fold])
    dark = data.brightness[study.queries] <= np.quantile(data.brightness, DARK_SHARE)
    measured_ranks = outcome.ranks[np.isfinite(outcome.ranks)]
    rates = {mode: judged.rates(mode) for mode in Mode}
    return Report(
        recipe=outcome.recipe.name,
        cats=data.cat_count,
        sightings=len(data),
        queries=len(measured_ranks),
        rank1=study.within(outcome.ranks, 1),
        rank5=study.within(outcome.ranks, 5),
        mean_average_precision=estimate(precision, data.cats[study.queries]),
        closed_set_rank1=study.within(ranks(head(data.features), data.who, study.queries), 1),
        dark_rank1=study.within(np.where(dark, outcome.ranks, np.nan), 1),
        bright_rank1=study.within(np.where(dark, np.nan, outcome.ranks), 1),
        tar_at_far={rate: true_accept_rate(genuine, impostor, rate) for rate in QUOTED_FALSE_ACCEPT_RATES},
        roc=[(round(rate, 5), true_accept_rate(genuine, impostor, rate)) for rate in ROC_FALSE_ACCEPT_RATES],
        rank_curve=[rounded((measured_ranks <= rank).mean()) for rank in CURVE_RANKS],
        verdicts={mode: of_mode for mode, of_mode in rates.items() if of_mode},
        scores=judged.scores(),
        strengths=judged.strengths(),
        map_before=_map(data, Head()),
        map_after=_map(data, head),
    )


def _map(data: Dataset, head: Head) -> list[Point]:
    """A t-SNE layout of the most photographed cats, in the unit square."""
    cats, counts = np.unique(data.cats, return_counts=True)
    chosen = cats[np.argsort(-counts, kind="stable")[:MAP_CATS]]
    shown = data.take(np.concatenate([np.flatnonzero(data.cats == cat)[:MAP_PHOTOS] for cat in chosen]))
    # The perplexity is about one cat's photos, and t-SNE needs three times as many points as that.
    perplexity = min(MAP_PHOTOS, (len(shown) - 1) / 3)
    layout = TSNE(perplexity=perplexity, max_iter=MAP_STEPS, method="exact", init="random", random_state=0)
    places = layout.fit_transform(head(shown.features))
    places = (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
    points = zip(places.tolist(), shown.cats.tolist(), strict=True)
    return [Point(round(x, 3), round(y, 3), cat) for (x, y), cat in points]
