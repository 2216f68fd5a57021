"""Thresholds from trials on held-out cats.

A small gallery lacks its own cats' look-alikes, so it cannot calibrate itself. Each threshold starts at a
cautious prior and moves toward the gallery's own value as cats, the independent trials, are added.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reid_core.trials import Trial
from reid_core.verdict import CATS_A_FALSE_MATCH, PRIOR_CATS, STRANGER_RATES, Calibration, Mode, Prior, Thresholds

# The prior of a model with a head, chosen on the `street` and `pets` photos. Shares are of a known cat's median score.
HEAD_MATCH_BASE = 0.25
HEAD_MATCH_SHARE = 0.47
HEAD_UNKNOWN_SHARE_OF_PHOTO = 0.645
HEAD_UNKNOWN_SHARE_OF_VISIT = 0.83
HEAD_STEP = 0.14

UNMEASURED_STEP = 0.03  # for a backbone with no prior; the same as DINOv2's
KNOWN_MISSED = 0.1  # the share of known cats that may be called `unknown`
UNKNOWN_PRIOR_CATS = 30  # the number of cats at which the gallery's own value counts for half
CATS_WITHOUT_PRIOR = 30  # a backbone with no measured prior says `match` from this many cats


def head_prior(typical: float, mode: Mode) -> Prior:
    """A head changes the cosine scale, so its prior is stated against a known cat's typical score.

    Where photos are clear, known cats score high, and so do look-alikes.
    """
    several = mode in (Mode.VISIT, Mode.VISIT_IN_COLONY)
    unknown_share = HEAD_UNKNOWN_SHARE_OF_VISIT if several else HEAD_UNKNOWN_SHARE_OF_PHOTO
    return Prior(match=HEAD_MATCH_BASE + HEAD_MATCH_SHARE * typical, unknown=unknown_share * typical, step=HEAD_STEP)


def calibrate(trials: Sequence[Trial], prior: Prior | None, *, has_head: bool, cats: int) -> Calibration:
    """`prior` is the backbone's own, for its features with no head."""
    known_photos = [trial for trial in trials if trial.known and trial.mode == Mode.PHOTO]
    typical = _quantile(known_photos, [trial.evidence.score for trial in known_photos], 0.5)
    tried = _count_cats(trials)
    calibration = Calibration(by_distinctness=has_head, step=_step(prior, has_head), cats=cats, tried=tried)
    measured = prior is not None
    modes = {}
    for mode in Mode:
        own = _trials_for(mode, trials)
        start = head_prior(typical, mode) if has_head else prior
        strangers = [trial for trial in own if not trial.known]
        known = [trial for trial in own if trial.known]
        match = {}
        if measured or tried >= CATS_WITHOUT_PRIOR:
            match = {rate: _match_threshold(strangers, rate, start, calibration, measured) for rate in STRANGER_RATES}
        modes[mode] = Thresholds(match, _unknown_threshold(known, start))
    return replace(calibration, modes=modes)


def _step(prior: Prior | None, has_head: bool) -> float:
    if has_head:
        return HEAD_STEP
    return prior.step if prior else UNMEASURED_STEP


def _trials_for(mode: Mode, trials: Sequence[Trial]) -> list[Trial]:
    """A way of asking that fewer than half of the cats were tried in borrows the trials of single photos."""
    own = [trial for trial in trials if trial.mode == mode]
    if _count_cats(own) < _count_cats(trials) / 2:
        return [trial for trial in trials if trial.mode == Mode.PHOTO]
    return own


def _match_threshold(
    strangers: Sequence[Trial], rate: float, prior: Prior | None, calibration: Calibration, measured: bool
) -> float:
    """`measured` says whether the backbone is one on which the priors were chosen."""
    strengths = [calibration.strength(trial.evidence) for trial in strangers]
    seen = _quantile(strangers, strengths, 1 - rate)
    if prior is None:
        # Raise the bar by a step for each factor of ten by which the cats are too few to show this rate.
        shortfall = CATS_A_FALSE_MATCH / rate / calibration.tried
        return seen + calibration.step * max(0, math.log10(shortfall))
    start = prior.match_at(rate) + calibration.step * math.log10(max(1, calibration.cats / PRIOR_CATS))
    blended = _blend(start, seen, strangers, half_at=max(PRIOR_CATS, 1 / rate))
    # No prior may let through more than twice the chosen share of the gallery's own strangers.
    floor = _quantile(strangers, strengths, 1 - 2 * rate) if measured else seen
    return max(blended, floor)


def _unknown_threshold(known: Sequence[Trial], prior: Prior | None) -> float | None:
    if not known:
        return prior.unknown if prior else None
    seen = _quantile(known, [trial.evidence.score for trial in known], KNOWN_MISSED)
    if prior is None:
        return seen
    return _blend(prior.unknown, seen, known, half_at=UNKNOWN_PRIOR_CATS)


def _count_cats(trials: Sequence[Trial]) -> int:
    return len({trial.cat for trial in trials})


def _quantile(trials: Sequence[Trial], values: Sequence[float], share: float) -> float:
    """Each cat counts once, however many photos it has."""
    counts = Counter(trial.cat for trial in trials)
    weights = [1 / counts[trial.cat] for trial in trials]
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def _blend(prior: float, own: float, trials: Sequence[Trial], half_at: float) -> float:
    """Move from the prior toward the gallery's own value: halfway when the trials have `half_at` cats."""
    cats = _count_cats(trials)
    return prior + (own - prior) * cats / (cats + half_at)
