"""Adjusting the judge to a gallery, from trials on its held-out cats.

Every cat can be asked about as a stranger, so strangers set the judge's level. Cats that were seen twice then correct
that level, and how sharp the judge is.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reid_core.matching.judge import USUAL_NEW_RATE, Bars, Calibration, Judge
from reid_core.matching.starter import Starter, edition_of, starter_of
from reid_core.matching.trials import Trial
from reid_core.matching.verdict import STRANGER_RATES, Mode
from reid_core.networks.backbones import DEFAULT, REGISTRY
from trainer.evaluation.folds import FEWEST_REVISITED
from trainer.evaluation.softmax import as_met, by_cat, fit_softmax

STRANGERS_CALLED_NEW = 0.35  # the share that sets the judge's level, until known cats correct it
KNOWN_CALLED_NEW = 0.04  # the largest share that may be
LOW_SHARE = 0.1  # of known cats' photos score below the low cosine
STARTER_CATS = 1  # in a figure that known cats give, the starter counts as this many
CATS_WITHOUT_STARTER = 30  # a backbone with no starter says `match` from this many cats
BEYOND_LOOK_ALIKES = 0.85  # no two cats of the public sets come near this cosine
STIFFNESS = (0.3, 1, 3)  # the precision of the priors on the sharpness, on what a visit adds to it, and on the level
SOFTEST = 0.1  # the least sharpness, so that labels that say nothing cannot turn the ranking round
EVEN_LEVEL = np.log(USUAL_NEW_RATE / (1 - USUAL_NEW_RATE))  # here "new" is as likely as not


def calibrate(trials: Sequence[Trial], starter: Starter | None, cats: int) -> Calibration:
    """Whitened cosines are much alike between backbones, so one with no starter borrows the default's weights."""
    lender = starter or starter_of(REGISTRY[DEFAULT])
    tried = count_cats(trials)
    judge = None
    if lender and (starter or count_cats(known_of(trials)) >= FEWEST_REVISITED):
        judge = adjusted(trials, np.array(lender.judge.weights), starter.judge if starter else None)
    if judge and not starter and tried < CATS_WITHOUT_STARTER:
        judge = replace(judge, modes={mode: replace(bars, match={}) for mode, bars in judge.modes.items()})
    return Calibration(judge, edition_of(starter), cats, tried)


def adjusted(trials: Sequence[Trial], weights: np.ndarray, start: Judge | None) -> Judge:
    """With no `start`, some of the trials must be of known cats."""
    by_mode = {mode: trials_for(mode, trials) for mode in Mode}
    anchors = {mode: _anchor(strangers_of(own), weights) for mode, own in by_mode.items()}
    known = known_of(by_mode[Mode.PHOTO])
    judge = Judge(
        weights=tuple(weights.tolist()),
        modes=_scales(trials, weights, anchors),
        look_alike={rate: _look_alike(known, count_cats(trials), rate, start) for rate in STRANGER_RATES},
        low_cosine=_known_quantile(known, own_scores(known), LOW_SHARE, start.low_cosine if start else None),
    )
    modes = {
        mode: replace(
            bars,
            match=match_bars(by_mode[mode], judge),
            new=new_bar(known_of(by_mode[mode]), judge, start.modes[mode].new if start else None),
        )
        for mode, bars in judge.modes.items()
    }
    return replace(judge, modes=modes)


def match_bars(trials: Sequence[Trial], judge: Judge) -> dict[float, float]:
    """Halfway between the bar that these strangers show, and the one that the probabilities of all trials imply.

    The first rests on the very few strangers that came closest. The second is steady, and trusts the judge.
    """
    odds = [judge.odds(trial.findings) for trial in trials]
    strengths = np.array([one.log_odds(one.order[0]) for one in odds])
    is_stranger = np.array([not trial.known for trial in trials])
    shares = 1 - np.array(STRANGER_RATES)
    seen = implied = quantile(strengths[is_stranger], by_cat(strangers_of(trials)), shares)
    if not is_stranger.all():
        implied = quantile(strengths, as_met(trials) * [one.new_probability for one in odds], shares)
    return dict(zip(STRANGER_RATES, ((seen + implied) / 2).tolist(), strict=True))


def new_bar(known: Sequence[Trial], judge: Judge, start: float | None = None) -> float:
    odds_of_new = [judge.odds(trial.findings).log_odds(-1) for trial in known]
    return max(0, _known_quantile(known, odds_of_new, 1 - KNOWN_CALLED_NEW, start))


def trials_for(mode: Mode, trials: Sequence[Trial]) -> list[Trial]:
    """A way of asking that fewer than half of the cats were tried in borrows the trials of single photos."""
    own = [trial for trial in trials if trial.mode == mode]
    if count_cats(strangers_of(own)) < count_cats(trials) / 2:
        return [trial for trial in trials if trial.mode == Mode.PHOTO]
    return own


def own_scores(known: Sequence[Trial]) -> list[float]:
    """A cat that was not even listed counts as scoring the least of those that were."""
    scores = []
    for trial in known:
        findings = trial.findings
        scores.append(float(findings.scores[findings.cats == trial.cat].max(initial=findings.scores.min())))
    return scores


def known_of(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.known]


def strangers_of(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if not trial.known]


def count_cats(trials: Sequence[Trial]) -> int:
    return len({trial.cat for trial in trials})


def quantile(values: Sequence[float] | np.ndarray, weights: np.ndarray, shares: float | np.ndarray) -> np.ndarray:
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))


def _anchor(strangers: Sequence[Trial], weights: np.ndarray) -> float:
    """The evidence for "some known cat" that a set share of the strangers stay below."""
    evidence = [np.logaddexp.reduce(one.findings.signals @ weights + one.findings.log_priors) for one in strangers]
    return float(quantile(evidence, by_cat(strangers), STRANGERS_CALLED_NEW))


def _scales(trials: Sequence[Trial], weights: np.ndarray, anchors: dict[Mode, float]) -> dict[Mode, Bars]:
    """Each mode's sharpness and offset, with no bars yet. Each cat that was seen twice counts as one observation."""
    inputs = []
    for trial in trials:
        evidence = trial.findings.signals @ weights - anchors[trial.mode]
        inputs.append(np.column_stack([evidence, evidence * trial.mode.is_visit, np.ones(len(evidence))]))
    observations = count_cats(known_of(trials)) * as_met(trials)
    start = np.array([1, 0, EVEN_LEVEL])
    of_photo, of_visit, level = fit_softmax(trials, inputs, observations, start, np.array(STIFFNESS)).tolist()
    sharpness = {mode: max(of_photo + of_visit * mode.is_visit, SOFTEST) for mode in Mode}
    return {mode: Bars(level - sharpness[mode] * anchors[mode], {}, 0, sharpness[mode]) for mode in Mode}


def _look_alike(known: Sequence[Trial], cats: int, rate: float, start: Judge | None) -> float:
    """A small gallery lacks its own cats' look-alikes, and those can score as a known cat typically does.

    So a match must score higher than up to half of the known cats. The share falls as the gallery gains enough
    strangers of its own to show the rate.
    """
    share = 0.5 / (1 + cats * rate)
    cosine = _known_quantile(known, own_scores(known), share, start.look_alike[rate] if start else None)
    return min(cosine, BEYOND_LOOK_ALIKES)


def _known_quantile(known: Sequence[Trial], values: Sequence[float], share: float, start: float | None) -> float:
    """Drawn a little toward the starter's figure, which stands alone where no cat was seen twice."""
    if not known:
        return start or 0
    own = float(quantile(values, by_cat(known), share))
    if start is None:
        return own
    cats = count_cats(known)
    return (cats * own + STARTER_CATS * start) / (cats + STARTER_CATS)
