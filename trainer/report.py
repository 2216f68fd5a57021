"""The open-set report: what a recipe does on cats that it was not fitted on."""

from dataclasses import dataclass

import numpy as np
from sklearn.manifold import TSNE

from reid_core.head import Head
from reid_core.metrics import estimate, score_pairs, true_accept_rate
from reid_core.trials import Trial, ranks, run_trials
from reid_core.verdict import Calibration, Mode, Rule, Verdict
from trainer.dataset import Dataset
from trainer.results import Histogram, Point, Report, VerdictRates
from trainer.study import Outcome, Study

BINS = 30
MAP_CATS = 10
MAP_PHOTOS = 15


def held_out_trials(study: Study, outcome: Outcome) -> list[Trial]:
    trials: list[Trial] = []
    for number, (fold, vectors) in enumerate(study.embeddings(outcome.heads)):
        study.watch("calibrating", number / len(study.folds), None)
        trials += run_trials(vectors, study.data.who, fold.visits)
    return trials


@dataclass(frozen=True)
class Judged:
    """A model's trials, with the thresholds that judge them."""

    trials: list[Trial]
    calibration: Calibration
    rule: Rule

    def rates(self, mode: Mode, cats: int) -> VerdictRates | None:
        trials = [trial for trial in self.trials if trial.mode == mode]
        if not trials:
            return None
        verdicts = np.array([self.calibration.judge(trial.evidence, mode, self.rule, cats) for trial in trials])
        rank, who = np.array([trial.rank or 0 for trial in trials]), np.array([trial.cat for trial in trials])
        match, unknown, known = verdicts == Verdict.MATCH, verdicts == Verdict.UNKNOWN, rank > 0
        return VerdictRates(
            rank1=estimate((rank == 1)[known], who[known]),
            right_match=estimate((match & (rank == 1))[known], who[known]),
            known_called_unknown=estimate(unknown[known], who[known]),
            strangers_not_matched=estimate(~match[~known], who[~known]),
            strangers_called_unknown=estimate(unknown[~known], who[~known]),
        )

    def histogram(self, of_strength: bool, cats: int) -> Histogram:
        trials = [trial for trial in self.trials if trial.mode == Mode.PHOTO]
        by_distinctness = of_strength and self.calibration.by_distinctness and self.rule.fixed is None
        values = np.array([t.evidence.distinctness if by_distinctness else t.evidence.score for t in trials])
        known, edges = np.array([bool(trial.rank) for trial in trials]), np.histogram_bin_edges(values, BINS)
        threshold = self.calibration.unknown_threshold(Mode.PHOTO)
        if of_strength:
            threshold = self.calibration.match_threshold(Mode.PHOTO, self.rule.stranger_rate, cats)
        threshold = self.rule.fixed or threshold
        counts = [np.histogram(values[side], edges)[0].tolist() for side in (known, ~known)]
        return Histogram(edges.round(3).tolist(), counts[0], counts[1], threshold if abs(threshold) < 2 else None)


def make_report(study: Study, outcome: Outcome, head: Head, judged: Judged) -> Report:
    """`head` is the one fitted on all cats. It gives the closed-set figure and the map, and nothing else."""
    data, found = study.data, outcome.ranks
    study.watch("reporting", 0, None)
    pairs = [score_pairs(vectors, data.who, fold.queries) for fold, vectors in study.embeddings(outcome.heads)]
    genuine, impostor = np.concatenate([p.genuine for p in pairs]), np.concatenate([p.impostor for p in pairs])
    dark = data.brightness[study.queries] <= np.quantile(data.brightness, 1 / 3)
    cats, asked = len(np.unique(data.cats)), found[np.isfinite(found)]
    return Report(
        recipe=outcome.recipe.name,
        cats=cats,
        sightings=len(data),
        queries=len(asked),
        rank1=study.within(found, 1),
        rank5=study.within(found, 5),
        mean_average_precision=estimate(np.concatenate([p.precision for p in pairs]), data.cats[study.queries]),
        closed_set_rank1=study.within(ranks(head(data.features), data.who, study.queries), 1),
        dark_rank1=study.within(np.where(dark, found, np.nan), 1),
        bright_rank1=study.within(np.where(dark, np.nan, found), 1),
        tar_at_far={rate: true_accept_rate(genuine, impostor, rate) for rate in (0.001, 0.01)},
        roc=[(round(far, 5), true_accept_rate(genuine, impostor, far)) for far in np.logspace(-3, 0, 19).tolist()],
        rank_curve=[round(float((asked <= rank).mean()), 4) for rank in range(1, 11)],
        verdicts={mode: rates for mode in Mode if (rates := judged.rates(mode, cats))},
        scores=judged.histogram(False, cats),
        strengths=judged.histogram(True, cats),
        map_before=_map(data, Head()),
        map_after=_map(data, head),
    )


def _map(data: Dataset, head: Head) -> list[Point]:
    cats, counts = np.unique(data.cats, return_counts=True)
    chosen = cats[np.argsort(-counts, kind="stable")[:MAP_CATS]]
    shown = data.take(np.concatenate([np.flatnonzero(data.cats == cat)[:MAP_PHOTOS] for cat in chosen]))
    layout = TSNE(perplexity=min(15, (len(shown) - 1) / 3), max_iter=400, method="exact", init="random", random_state=0)
    places = layout.fit_transform(head(shown.features))
    places = ((places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)).tolist()
    return [Point(round(x, 3), round(y, 3), cat) for (x, y), cat in zip(places, shown.cats.tolist(), strict=True)]
