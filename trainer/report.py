"""The open-set report: what a recipe does on cats that it was not fitted on."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from reid_core.decision import LEAST_FOR_MATCH, Decision, decide
from reid_core.matching.head import Head
from reid_core.matching.judge import Calibration
from reid_core.matching.metrics import Pairs, estimate, rounded, score_pairs, true_accept_estimate, true_accept_rate
from reid_core.matching.starter import references_of
from reid_core.matching.trials import Trial, ranks, run_trials
from reid_core.matching.verdict import Mode, Rule, Verdict
from trainer.calibration import calibrate
from trainer.embedding_map import embedding_map
from trainer.mistakes import Mistakes, reliability
from trainer.progress import Stage
from trainer.recipe import Recipe
from trainer.results import QUOTED_FALSE_ACCEPT_RATES, Answer, Histogram, QueryScore, Report, VerdictRates
from trainer.study import Outcome, Study

BINS = 30
DARK_SHARE = 1 / 3
ROC_FALSE_ACCEPT_RATES = np.logspace(-3, 0, 19).tolist()  # six to a factor of ten
CURVE_RANKS = range(1, 11)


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
    _decisions: dict[int, tuple[Trial, Decision]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def decision(self, trial: Trial) -> Decision:
        """What a volunteer who asked the trial's question would be told. A report asks about each several times."""
        if id(trial) not in self._decisions:  # the trial is kept too, so that its id cannot pass to another
            self._decisions[id(trial)] = trial, decide(trial.findings, self.calibration.judge, self.rule)
        return self._decisions[id(trial)][1]

    def is_right_match(self, trial: Trial) -> bool:
        return _is_right_match(self.decision(trial), trial)

    def known_photos(self) -> list[Trial]:
        return [trial for trial in self._asked_in(Mode.PHOTO) if trial.known]

    def answers(self) -> dict[tuple[int, bool], Answer]:
        """For single photos in the whole gallery, by the photo's row and whether its cat was known."""
        answers = {}
        for trial in self._asked_in(Mode.PHOTO):
            decision = self.decision(trial)
            first = decision.suggestions[0]
            probability = None if first.probability is None else rounded(first.probability)
            answers[trial.rows[0], trial.known] = Answer(first.cat, rounded(first.score), probability, decision.verdict)
        return answers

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
    outcome = study.outcome(recipe)
    if rule not in outcome.judged:
        trials = held_out_trials(study, outcome)
        outcome.judged[rule] = Judged(trials, calibrate(trials, study.data.starter, study.data.cat_count), rule)
    return outcome.judged[rule]


def make_report(study: Study, outcome: Outcome, head: Head | None, judged: Judged) -> Report:
    """`head` is the one fitted on all cats. It gives the closed-set figure, and nothing else."""
    return report_with_scores(study, outcome, head, judged)[0]


def report_with_scores(
    study: Study, outcome: Outcome, head: Head | None, judged: Judged
) -> tuple[Report, list[QueryScore]]:
    """The report, and the scores of each query behind it. Those are too many to keep in the registry."""
    study.watch(Stage.REPORTING, 0, None)
    data = study.data
    pairs = Pairs.joined(
        [score_pairs(vectors, data.who, fold.queries) for fold, vectors in study.embeddings(outcome.heads)]
    )
    scores = _query_scores(study, outcome, judged, pairs)
    mistakes = Mistakes(study, outcome, scores)
    dark = data.brightness[study.queries] <= np.quantile(data.brightness, DARK_SHARE)
    measured_ranks = outcome.ranks[np.isfinite(outcome.ranks)]
    rates = {mode: judged.rates(mode) for mode in Mode}
    true_accepts = {rate: true_accept_estimate(pairs, rate) for rate in QUOTED_FALSE_ACCEPT_RATES}
    closed_set = None if head is None else study.within(ranks(head(data.features), data.who, study.queries), 1)
    report = Report(
        recipe=outcome.recipe.name,
        cats=data.cat_count,
        sightings=len(data),
        queries=len(measured_ranks),
        rank1=study.within(outcome.ranks, 1),
        rank5=study.within(outcome.ranks, 5),
        mean_average_precision=estimate(pairs.precision, data.cats[study.queries]),
        closed_set_rank1=closed_set,
        dark_rank1=study.within(np.where(dark, outcome.ranks, np.nan), 1),
        bright_rank1=study.within(np.where(dark, np.nan, outcome.ranks), 1),
        tar_at_far={rate: accepted.value for rate, accepted in true_accepts.items() if accepted},
        true_accepts=true_accepts,
        roc=[
            (round(rate, 5), true_accept_rate(pairs.genuine, pairs.impostor, rate)) for rate in ROC_FALSE_ACCEPT_RATES
        ],
        rank_curve=[rounded((measured_ranks <= rank).mean()) for rank in CURVE_RANKS],
        verdicts={mode: of_mode for mode, of_mode in rates.items() if of_mode},
        scores=judged.scores(),
        strengths=judged.strengths(),
        map_before=embedding_map(study, [Head()] * len(study.folds)),
        map_after=embedding_map(study, outcome.heads),
        confusions=mistakes.confusions(),
        false_matches=mistakes.false_matches(),
        reliability=reliability(scores),
    )
    return report, scores


def _query_scores(study: Study, outcome: Outcome, judged: Judged, pairs: Pairs) -> list[QueryScore]:
    answers = judged.answers()
    folds = [number for number, fold in enumerate(study.folds, 1) for _ in fold.queries]
    return [
        QueryScore(
            sighting=int(study.data.ids[row]),
            cat=int(study.data.cats[row]),
            fold=fold,
            rank=None if np.isnan(rank) else int(rank),
            average_precision=None if np.isnan(precision) else rounded(precision),
            known=answers.get((row, True)),
            stranger=answers.get((row, False)),
        )
        for row, fold, rank, precision in zip(study.queries, folds, outcome.ranks, pairs.precision, strict=True)
    ]
