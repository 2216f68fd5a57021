"""The second step to a verdict: from findings and a judge to what a volunteer is told, and a report counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from reid_core.findings import Findings
from reid_core.images.quality import Flaw
from reid_core.matching.judge import USUAL_NEW_RATE, Judge, Odds, log_odds, log_probability
from reid_core.matching.verdict import Rule, Verdict

CLEARLY_NEW = 0.6  # the least probability of `unknown`
SURELY_NEW = 0.9  # and the most that it takes
MOST_IN_DOUBT = 0.6  # the highest probability of a cat where a doubt holds; no match is that low
LEAST_FOR_OUTSIDER = 0.05  # a cat of another colony is pointed out from this probability
TIE_SHARE = 0.5  # the second cat ties if it is this probable, as a share of the first
NEAR_TIE = 0.02  # where cosines decide, a smaller lead over the next cat is a tie
# A photo this far below the judge's low cosine hardly shows the cat that the rest of its visit shows.
STRAY_MARGIN = 0.15
# Photos whose cosine is under this share of it seem to show two cats. Chosen on the public photo sets.
UNLIKE_SHARE = 1 / 3


class Advice(StrEnum):
    """Why an answer is not a match, or what would settle it."""

    NO_CAT = "no_cat"
    SMALL = "small"
    DARK = "dark"
    BLURRED = "blurred"
    TIE = "tie"
    GONE = "gone"
    MIXED = "mixed"
    ANOTHER_PHOTO = "another_photo"
    COLONY = "colony"
    CATCHING_UP = "catching_up"


@dataclass(frozen=True)
class Suggestion:
    cat: int
    score: float
    probability: float | None


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    advice: list[Advice]
    suggestions: list[Suggestion]  # the likeliest first, of any colony
    outsider: int | None  # the cat among them that is of another colony and fits better
    new_probability: float | None


def decide(
    findings: Findings,
    judge: Judge | None,
    rule: Rule,
    *,
    new_rate: float = USUAL_NEW_RATE,
    several_colonies: bool = False,
) -> Decision:
    """`several_colonies` changes only the advice: naming a colony helps only where there are several."""
    odds = judge.odds(findings, new_rate) if judge else None
    by_odds = odds if rule.fixed is None else None
    order = np.argsort(-by_odds.cats, kind="stable").tolist() if by_odds else _by_cosine(findings, rule.fixed)
    doubt = _doubt(findings, order[0], judge)
    if odds and doubt is not None:
        odds = odds.at_most(MOST_IN_DOUBT)
    if judge and odds and by_odds:
        verdict = _verdict_of(odds, judge.match.get(rule.stranger_rate), new_rate)
        is_tie = len(order) > 1 and odds.cats[order[1]] >= TIE_SHARE * odds.cats[order[0]]
    else:
        verdict, is_tie = _verdict_of_cosines(findings, order[0], rule.fixed, is_doubted=doubt is not None)

    advice: list[Advice] = []
    if verdict == Verdict.UNKNOWN:
        advice = _advice_if_unlike(findings.weakest_link, judge)
    elif doubt is not None:
        advice = doubt
    elif verdict == Verdict.UNSURE:
        advice = _what_would_settle(is_tie=is_tie, colony_would_help=several_colonies and not findings.in_colony)
    probabilities = odds.cats.tolist() if odds else [None] * len(findings.cats)
    listed = list(map(Suggestion, findings.cats.tolist(), findings.scores.tolist(), probabilities))
    outsider = _better_outsider(findings, order, by_odds)
    return Decision(
        verdict=verdict,
        advice=advice,
        suggestions=[listed[place] for place in order],
        outsider=None if outsider is None else listed[outsider].cat,
        new_probability=odds.new if odds else None,
    )


def decide_with_no_cats(weakest_link: float | None, judge: Judge | None) -> Decision:
    return Decision(Verdict.UNKNOWN, _advice_if_unlike(weakest_link, judge), [], None, new_probability=1)


def while_catching_up(decision: Decision) -> Decision:
    """Some named photos could not be searched. The right cat may be among them, so no probability holds."""
    return Decision(
        verdict=Verdict.UNSURE,
        advice=[Advice.CATCHING_UP, *decision.advice],
        suggestions=[replace(suggestion, probability=None) for suggestion in decision.suggestions],
        outsider=decision.outsider,
        new_probability=None,
    )


def advice_on_photos(flaws: Sequence[Flaw | None], *, cat_found: bool) -> list[Advice]:
    """What is wrong with a visit's photos, whatever the verdict. One good photo is enough."""
    advice = []
    if not cat_found:
        advice.append(Advice.NO_CAT)
    if all(flaws):
        advice.append(Advice(str(flaws[0])))
    return advice


def least_for_unknown(new_rate: float) -> float:
    """Where most visits are by new cats, that alone makes "new" likely. The photo must still speak for it."""
    more_than_usual = max(0, log_odds(new_rate) - log_odds(USUAL_NEW_RATE))
    return min(float(np.exp(log_probability(log_odds(CLEARLY_NEW) + more_than_usual))), SURELY_NEW)


def _verdict_of(odds: Odds, least_for_match: float | None, new_rate: float) -> Verdict:
    if odds.new >= least_for_unknown(new_rate):
        return Verdict.UNKNOWN
    return Verdict.MATCH if least_for_match and odds.cats.max() >= least_for_match else Verdict.UNSURE


def _by_cosine(findings: Findings, threshold: float | None) -> list[int]:
    """A cosine knows nothing of colonies, so a cat of another is listed only if it is the best, and good enough."""
    best = int(findings.scores.argmax())
    is_listed = best >= findings.searched and (threshold is None or findings.scores[best] >= threshold)
    return [best] * bool(is_listed) + list(range(findings.searched))


def _verdict_of_cosines(
    findings: Findings, first: int, threshold: float | None, *, is_doubted: bool
) -> tuple[Verdict, bool]:
    """And whether two cats tie. With no threshold either, nothing says what a cosine is worth."""
    gap = findings.evidence(first).gap
    is_tie = gap is not None and gap < NEAR_TIE
    if threshold is not None and findings.scores.max() < threshold:
        return Verdict.UNKNOWN, is_tie
    is_sure = threshold is not None and first < findings.searched and not (is_tie or is_doubted)
    return Verdict.MATCH if is_sure else Verdict.UNSURE, is_tie


def _better_outsider(findings: Findings, order: list[int], odds: Odds | None) -> int | None:
    """The place of the likeliest cat of another colony, if it scores higher than the colony's own likeliest."""
    insider = next(place for place in order if place < findings.searched)
    outsider = next((place for place in order if place >= findings.searched), None)
    if outsider is None or (odds and odds.cats[outsider] < LEAST_FOR_OUTSIDER):
        return None
    return outsider if findings.scores[outsider] > findings.scores[insider] else None


def _doubt(findings: Findings, first: int, judge: Judge | None) -> list[Advice] | None:
    """The advice, where something that the judge does not weigh speaks against the first cat."""
    if _advice_if_unlike(findings.weakest_link, judge) or _has_stray(findings, first, judge):
        return [Advice.MIXED]
    if findings.gone[first]:
        return [Advice.GONE]
    return None if findings.cat_found else []  # `advice_on_photos` says why


def _advice_if_unlike(weakest_link: float | None, judge: Judge | None) -> list[Advice]:
    if judge is None or weakest_link is None:
        return []
    return [Advice.MIXED] if weakest_link < UNLIKE_SHARE * judge.low_cosine else []


def _has_stray(findings: Findings, first: int, judge: Judge | None) -> bool:
    """Whether one photo of a visit seems not to show the cat that came first."""
    if judge is None or findings.photos < 2:
        return False
    return bool(findings.weakest_scores[first] < judge.low_cosine - STRAY_MARGIN)


def _what_would_settle(*, is_tie: bool, colony_would_help: bool) -> list[Advice]:
    advice = [Advice.TIE] if is_tie else []
    advice.append(Advice.ANOTHER_PHOTO)
    if colony_would_help:
        advice.append(Advice.COLONY)
    return advice
