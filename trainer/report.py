"""The open-set report: what a recipe does on cats that it was not fitted on."""

import numpy as np

from reid_core.matching.calibration import calibrate
from reid_core.matching.head import Head
from reid_core.matching.metrics import Pairs, estimate, rounded, score_pairs, true_accept_estimate, true_accept_rate
from reid_core.matching.starter import references_of
from reid_core.matching.trials import Trial, ranks, run_trials
from reid_core.matching.verdict import Mode, Rule
from trainer.evaluation.embedding_map import embedding_map
from trainer.evaluation.judged import Judged
from trainer.evaluation.mistakes import Mistakes, reliability
from trainer.evaluation.results import QUOTED_FALSE_ACCEPT_RATES, QueryScore, Report
from trainer.jobs.progress import Stage
from trainer.recipe import Recipe
from trainer.study import RecipeResult, Study

DARK_SHARE = 1 / 3
ROC_FALSE_ACCEPT_RATES = np.logspace(-3, 0, 19).tolist()  # six to a factor of ten
CURVE_RANKS = range(1, 11)


def held_out_trials(study: Study, outcome: RecipeResult) -> list[Trial]:
    trials: list[Trial] = []
    for number, (fold, vectors) in enumerate(study.embeddings(outcome.heads)):
        study.watch(Stage.CALIBRATING, number / len(study.folds), None)
        references = references_of(study.data.starter, outcome.heads[number])
        trials += run_trials(vectors, study.data.who, fold.visits, references)
    return trials


def calibrated(study: Study, recipe: Recipe, rule: Rule) -> Judged:
    """A recipe's trials, with the judge that they give."""
    outcome = study.outcome(recipe)
    if rule not in outcome.judged:
        trials = held_out_trials(study, outcome)
        if study.chooser is study:
            calibration = calibrate(trials, study.data.starter, study.data.cat_count)
        else:
            calibration = calibrated(study.chooser, recipe, rule).calibration
        outcome.judged[rule] = Judged(trials, calibration, rule)
    return outcome.judged[rule]


def make_report(study: Study, outcome: RecipeResult, head: Head | None, judged: Judged) -> Report:
    """`head` is the one fitted on all cats. It gives the closed-set figure, and nothing else."""
    return report_with_scores(study, outcome, head, judged)[0]


def report_with_scores(
    study: Study, outcome: RecipeResult, head: Head | None, judged: Judged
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


def _query_scores(study: Study, outcome: RecipeResult, judged: Judged, pairs: Pairs) -> list[QueryScore]:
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
