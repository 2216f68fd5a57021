"""What volunteers would have been told, had they asked the questions of a model's trials."""

from dataclasses import dataclass, field

import numpy as np

from reid_core.decision import Decision, decide
from reid_core.matching.judge import Calibration
from reid_core.matching.metrics import estimate, rounded
from reid_core.matching.trials import Trial
from reid_core.matching.verdict import Mode, Rule, Verdict
from trainer.evaluation.results import Answer, Histogram, VerdictRates

BINS = 30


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
        """Single photos' best cosines, with the fixed threshold if there is one."""
        values = [trial.evidence.score for trial in self._asked_in(Mode.PHOTO)]
        return self._histogram(values, self.rule.fixed)

    def strengths(self) -> Histogram:
        """The first cat's probability, with the bar for `match`. Where no judge decides, the cosines again."""
        judge = self.calibration.judge
        if judge is None or self.rule.fixed is not None:
            return self.scores()
        values = [self.decision(trial).suggestions[0].probability or 0 for trial in self._asked_in(Mode.PHOTO)]
        return self._histogram(values, judge.match.get(self.rule.stranger_rate))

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
