"""The weights of the judge's signals: a softmax over each trial's listed cats and "new", by maximum likelihood."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reid_core.matching.calibration import as_met, padded
from reid_core.matching.judge import USUAL_NEW_RATE, log_odds
from reid_core.matching.ranking import Signal
from reid_core.matching.trials import Trial

STIFFNESS = 2e-4  # the precision of a normal prior around 0


def fit_weights(by_set: list[list[Trial]]) -> tuple[float, ...]:
    """Each set has an offset of its own: clear photos score higher, which is no business of a weight."""
    trials = [trial for own in by_set for trial in own]
    markers = np.repeat(np.eye(len(by_set)), [len(own) for own in by_set], axis=0)
    signals = padded([trial.findings.signals for trial in trials], 0)
    inputs = np.concatenate([signals, np.repeat(markers[:, None], signals.shape[1], axis=1)], axis=2)
    # The last row is "new", whose inputs are zero.
    inputs = np.pad(inputs, ((0, 0), (0, 1), (0, 0)))
    log_priors = padded([trial.findings.log_priors for trial in trials], -np.inf)
    log_priors = np.column_stack([log_priors, np.full(len(trials), log_odds(USUAL_NEW_RATE))])
    answers = (np.arange(len(trials)), [trial.place if trial.known else -1 for trial in trials])
    counts = np.concatenate([as_met(own) / len(by_set) for own in by_set])
    stiffness = np.repeat([STIFFNESS, 0], [len(Signal), len(by_set)])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(inputs @ weights + log_priors, axis=1)
        errors = np.exp(log_probabilities)
        errors[answers] -= 1
        loss = stiffness @ weights**2 / 2 - counts @ log_probabilities[answers]
        return loss, stiffness * weights + np.einsum("t,tr,trf->f", counts, errors, inputs, optimize=True)

    fitted = minimize(loss_and_gradient, np.zeros(len(stiffness)), jac=True, method="BFGS").x
    return tuple(fitted[: len(Signal)].tolist())
