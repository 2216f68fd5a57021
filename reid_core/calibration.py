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
from reid_core.verdict import PRIOR_CATS, STRANGER_RATES, Calibration, Mode, Prior, Thresholds

HEAD_STEP = 0.14
UNMEASURED_STEP = 0.03
KNOWN_MISSED = 0.1
UNKNOWN_PRIOR_CATS = 30  # the number of cats at which the gallery's own value counts for half
CATS_WITHOUT_PRIOR = 30  # a backbone with no measured prior says `match` from this many cats


def head_prior(typical: float, mode: Mode) -> Prior:
    """A head changes the cosine scale, so its prior is stated against a known cat's typical score.

    Where photos are clear, known cats score high, and so do look-alikes.
    """
    several = mode in (Mode.VISIT, Mode.VISIT_IN_COLONY)
    return Prior(match=0.25 + 0.47 * typical, unknown=(0.83 if several else 0.645) * typical, step=HEAD_STEP)


def calibrate(trials: Sequence[Trial], prior: Prior | None, *, has_head: bool, cats: int) -> Calibration:
    """`prior` is the backbone's own, for its features with no head."""
    measured = prior is not None
    photos = [t for t in trials if t.rank and t.mode == Mode.PHOTO]
    typical = _quantile(photos, [t.evidence.score for t in photos], 0.5)
    step = HEAD_STEP if has_head else prior.step if prior else UNMEASURED_STEP
    calibration = Calibration(by_distinctness=has_head, step=step, cats=cats)
    tried = len({trial.cat for trial in trials})
    modes = {}
    for mode in Mode:
        # A way of asking that the gallery has hardly seen borrows the trials of single photos.
        own = [t for t in trials if t.mode == mode]
        if len({t.cat for t in own}) < tried / 2:
            own = [t for t in trials if t.mode == Mode.PHOTO]
        strangers, known = [t for t in own if not t.rank], [t for t in own if t.rank]
        prior, match = head_prior(typical, mode) if has_head else prior, {}
        strengths = [calibration.strength(t.evidence) for t in strangers]
        for rate in STRANGER_RATES if measured or tried >= CATS_WITHOUT_PRIOR else ():
            seen, twice = (_quantile(strangers, strengths, 1 - share) for share in (rate, 2 * rate))
            if prior is None:
                match[rate] = seen + step * max(0, math.log10(3 / rate / tried))
            else:
                start = prior.match_at(rate) + step * math.log10(max(1, cats / PRIOR_CATS))
                blended = _blend(start, seen, strangers, max(PRIOR_CATS, 1 / rate))
                # No prior may let through more than twice the chosen share of the gallery's own strangers.
                match[rate] = max(blended, twice if measured else seen)
        unknown = prior.unknown if prior else None
        if known:
            seen = _quantile(known, [t.evidence.score for t in known], KNOWN_MISSED)
            unknown = seen if unknown is None else _blend(unknown, seen, known, UNKNOWN_PRIOR_CATS)
        modes[mode] = Thresholds(match, unknown)
    return replace(calibration, modes=modes, tried=tried)


def _quantile(trials: Sequence[Trial], values: Sequence[float], share: float) -> float:
    """Each cat counts once, however many photos it has."""
    counts = Counter(trial.cat for trial in trials)
    return float(np.quantile(values, share, weights=[1 / counts[t.cat] for t in trials], method="inverted_cdf"))


def _blend(prior: float, own: float, trials: Sequence[Trial], half_at: float) -> float:
    cats = len({trial.cat for trial in trials})
    return prior + (own - prior) * cats / (cats + half_at)
