"""Fitting a softmax over each trial's listed cats and "new", by maximum likelihood."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reid_core.matching.judge import USUAL_NEW_RATE
from reid_core.matching.trials import Trial


def by_cat(trials: Sequence[Trial]) -> np.ndarray:
    """Weights that add up to 1, under which each cat counts once, however many photos it has."""
    counts = Counter(trial.cat for trial in trials)
    return np.array([1 / counts[trial.cat] / len(counts) for trial in trials])


def as_met(trials: Sequence[Trial]) -> np.ndarray:
    """Weights by cat, under which strangers are as common as new cats usually are."""
    weights = np.zeros(len(trials))
    for known, share in ((True, 1 - USUAL_NEW_RATE), (False, USUAL_NEW_RATE)):
        places = [place for place, trial in enumerate(trials) if trial.known == known]
        weights[places] = share * by_cat([trials[place] for place in places])
    return weights


def fit_softmax(
    trials: Sequence[Trial], inputs: Sequence[np.ndarray], weights: np.ndarray, start: np.ndarray, stiffness: np.ndarray
) -> np.ndarray:
    """The coefficients (F) of `inputs`, which has (S + 1, F) numbers for each trial: a row for each of its priors.

    Each coefficient is drawn toward its `start`, as by a normal prior whose precision is its `stiffness`.
    """
    # Rows that a trial lacks stay impossible. The last row is "new", whose inputs are zero.
    rows = 1 + max(map(len, inputs))
    design = np.zeros((len(trials), rows, len(start)))
    log_priors = np.full((len(trials), rows), -np.inf)
    log_priors[:, -1] = np.log(USUAL_NEW_RATE / (1 - USUAL_NEW_RATE))
    for place, (trial, numbers) in enumerate(zip(trials, inputs, strict=True)):
        design[place, : len(numbers)] = numbers
        log_priors[place, : len(numbers)] = trial.findings.log_priors
    answers = (np.arange(len(trials)), [_answer(trial) for trial in trials])

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(design @ coefficients + log_priors, axis=1)
        errors = np.exp(log_probabilities)
        errors[answers] -= 1
        pull = stiffness * (coefficients - start)
        loss = pull @ (coefficients - start) / 2 - weights @ log_probabilities[answers]
        return loss, pull + np.einsum("t,tr,trf->f", weights, errors, design, optimize=True)

    return minimize(loss_and_gradient, start, jac=True, method="BFGS").x


def _answer(trial: Trial) -> int:
    """The row of the trial's cat; else that of the cats that are not listed; for a stranger, the last."""
    listed = trial.findings.cats.tolist()
    if not trial.known:
        return -1
    return listed.index(trial.cat) if trial.cat in listed else len(listed)
