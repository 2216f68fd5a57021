"""Adjusting the judge to a gallery, from trials on its cats.

Every cat can be asked about as a stranger, so strangers show how high this gallery's likenesses lie. Cats that were
seen twice show the rest. Each of those counts as one observation, against the starter's figures.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from reid_core.matching.judge import USUAL_NEW_RATE, Calibration, Judge, log_odds, log_probability
from reid_core.matching.ranking import Signal
from reid_core.matching.starter import Starter, edition_of, starter_of
from reid_core.matching.trials import Trial
from reid_core.matching.verdict import STRANGER_RATES, Mode
from reid_core.networks.backbones import DEFAULT, REGISTRY

FEWEST_REVISITED = 4  # cats that were seen twice, to measure anything without a starter
CATS_WITHOUT_STARTER = 30  # a backbone with no starter says `match` from this many cats
STARTER_CATS = 3  # in a figure that is a quantile, the starter counts as this many
STIFFNESS = 0.5  # in a figure that is fitted, the precision of a normal prior around the starter's
LOW_SHARE = 0.1  # of known cats' photos score below the low cosine
BEYOND_LOOK_ALIKES = 0.7  # the highest typical cosine; no two cats of the public sets come near it
SOFTEST = 0.1  # the least sharpness and slope, so that labels that say nothing cannot turn the answer round
AIM = 0.5  # of the stranger rate: about twice as many unseen cats pass a bar as a gallery's own suggest
LEAST_FOR_MATCH = 2 / 3  # a less probable cat is no match, however rarely strangers reach it


def calibrate(trials: Sequence[Trial], starter: Starter | None, cats: int) -> Calibration:
    """Whitened cosines are much alike between backbones, so one with no starter borrows the default's weights."""
    lender = starter or starter_of(REGISTRY[DEFAULT])
    tried = count_cats(trials)
    judge = None
    if lender and (starter or count_cats(known_of(trials)) >= FEWEST_REVISITED):
        judge = adjusted(lender.judge, trials, STARTER_CATS if starter else 0)
    if judge and not starter and tried < CATS_WITHOUT_STARTER:
        judge = replace(judge, match={})
    return Calibration(judge, edition_of(starter), cats, tried)


def adjusted(start: Judge, trials: Sequence[Trial], start_cats: int = STARTER_CATS) -> Judge:
    """Some of the trials must be of strangers."""
    photos = [trial for trial in trials if trial.mode == Mode.PHOTO]
    strangers, known = strangers_of(photos), known_of(photos)

    def blended(own: float, of: Sequence[Trial], usual: float) -> float:
        return float(np.average([own, usual], weights=[count_cats(of), start_cats]))

    middle = quantile([start.likeness(trial.findings)[0] for trial in strangers], by_cat(strangers), 0.5)
    judge = replace(start, middle=blended(middle, strangers, start.middle))
    if not known:
        return judge
    typical, low = (quantile(own_scores(known), by_cat(known), share) for share in (0.5, LOW_SHARE))
    judge = replace(
        judge,
        typical_cosine=min(blended(typical, known, start.typical_cosine), BEYOND_LOOK_ALIKES),
        low_cosine=blended(low, known, start.low_cosine),
    )
    judge = _with_slope(_with_sharpness(judge, known_of(trials)), trials)
    bars = {
        rate: expit(blended(float(log_odds(bar)), known, float(log_odds(start.match[rate]))))
        for rate, bar in _match_bars(judge, trials).items()
    }
    return replace(judge, match={rate: _within_limits(bar, rate) for rate, bar in bars.items()})


def _with_sharpness(judge: Judge, known: Sequence[Trial]) -> Judge:
    """How fast one known cat's share grows against the others', for a photo and for a visit."""
    weighed = padded([trial.findings.signals @ judge.weights for trial in known], 0)
    log_priors = padded([trial.findings.log_priors for trial in known], -np.inf)
    is_visit = np.array([[trial.mode.is_visit] for trial in known])
    answers = (np.arange(len(known)), [trial.place for trial in known])
    observations = count_cats(known) * by_cat(known)

    def log_likelihood(of_photo: float, more_of_visit: float) -> float:
        logits = (of_photo + more_of_visit * is_visit) * weighed + log_priors
        return observations @ log_softmax(logits, axis=1)[answers]

    of_photo, more_of_visit = _likeliest(log_likelihood, judge.sharpness, judge.visit_sharpness - judge.sharpness)
    return replace(judge, sharpness=max(of_photo, SOFTEST), visit_sharpness=max(of_photo + more_of_visit, SOFTEST))


def _with_slope(judge: Judge, trials: Sequence[Trial]) -> Judge:
    """How much a likeness says about whether the cat is known: little for phones outdoors, and much for pets."""
    likenesses, cosines = np.array([judge.likeness(trial.findings) for trial in trials]).T
    signs = np.array([1 if trial.known else -1 for trial in trials])
    observations = count_cats(known_of(trials)) * as_met(trials)

    def judge_with(level: float, slope: float, odds_of_look_alike: float) -> Judge:
        return replace(judge, level=level, slope=max(slope, SOFTEST), look_alikes=float(expit(odds_of_look_alike)))

    def log_likelihood(*figures: float) -> float:
        for_known = judge_with(*figures).for_known(likenesses, cosines)
        return observations @ log_probability(signs * (for_known - log_odds(USUAL_NEW_RATE)))

    return judge_with(*_likeliest(log_likelihood, judge.level, judge.slope, float(log_odds(judge.look_alikes))))


def _likeliest(log_likelihood: Callable[..., float], *start: float) -> list[float]:
    def loss(figures: np.ndarray) -> float:
        return STIFFNESS / 2 * np.square(figures - start).sum() - log_likelihood(*figures)

    return minimize(loss, start, method="BFGS").x.tolist()


def _match_bars(judge: Judge, trials: Sequence[Trial]) -> dict[float, float]:
    """The probability that each share of strangers reaches, where a question counts as far as it may be of one.

    That is steadier than counting the very few strangers that came closest.
    """
    odds = [judge.odds(trial.findings) for trial in trials]
    firsts = np.array([one.cats.max() for one in odds])
    weights = as_met(trials) * [one.new for one in odds]
    return {rate: _within_limits(quantile(firsts, weights, 1 - AIM * rate), rate) for rate in STRANGER_RATES}


def _within_limits(bar: float, rate: float) -> float:
    """At the default rate, 98% is always a match: "not sure" above such a figure would contradict it."""
    return float(np.clip(bar, LEAST_FOR_MATCH, 1 - rate / AIM))


def padded(rows: Sequence[np.ndarray], filler: float) -> np.ndarray:
    """One array of rows that differ in length."""
    table = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), filler, float)
    for place, row in enumerate(rows):
        table[place, : len(row)] = row
    return table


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


def own_scores(known: Sequence[Trial]) -> list[float]:
    """A cat that was not even listed counts as scoring what the last listed one did."""
    return [float(trial.findings.signals[trial.place, Signal.SCORE]) for trial in known]


def known_of(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.known]


def strangers_of(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if not trial.known]


def count_cats(trials: Sequence[Trial]) -> int:
    return len({trial.cat for trial in trials})


def quantile(values: Sequence[float] | np.ndarray, weights: np.ndarray, share: float) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
