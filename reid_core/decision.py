"""The second step to a verdict: from findings and a judge to what a volunteer is told, and a report counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from reid_core.findings import Findings
from reid_core.images.quality import Flaw
from reid_core.matching.judge import USUAL_NEW_RATE, Judge, Odds
from reid_core.matching.verdict import Rule, Verdict

LEAST_FOR_MATCH = 2 / 3  # a less probable cat is no match, however rarely strangers reach it
LEAST_FOR_OUTSIDER = 0.05  # a cat of another colony is shown from this probability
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
    suggestions: list[Suggestion]  # the likeliest first
    outsider: Suggestion | None  # a cat of another colony that fits well enough to be shown
    new_probability: float | None


@dataclass(frozen=True)
class _Reading:
    """What the numbers alone say. Places are those in the findings."""

    order: list[int]
    outsider: int | None
    verdict: Verdict
    tie: bool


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
    if judge and odds and rule.fixed is None:
        reading = _read_odds(findings, judge, odds, rule.stranger_rate)
    else:
        reading = _read_cosines(findings, rule.fixed)
    verdict, advice = _with_doubts(reading, findings, judge, several_colonies)
    probabilities = odds.probabilities.tolist() if odds else [None] * len(findings.cats)
    listed = list(map(Suggestion, findings.cats.tolist(), findings.scores.tolist(), probabilities))
    return Decision(
        verdict=verdict,
        advice=advice,
        suggestions=[listed[place] for place in reading.order],
        outsider=None if reading.outsider is None else listed[reading.outsider],
        new_probability=odds.new_probability if odds else None,
    )


def decide_with_no_cats(weakest_link: float | None, judge: Judge | None) -> Decision:
    return Decision(Verdict.UNKNOWN, _advice_if_unlike(weakest_link, judge), [], None, new_probability=1)


def while_catching_up(decision: Decision) -> Decision:
    """Some named photos could not be searched. The right cat may be among them, so no probability holds."""
    return Decision(
        verdict=Verdict.UNSURE,
        advice=[Advice.CATCHING_UP, *decision.advice],
        suggestions=[replace(suggestion, probability=None) for suggestion in decision.suggestions],
        outsider=replace(decision.outsider, probability=None) if decision.outsider else None,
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


def _read_odds(findings: Findings, judge: Judge, odds: Odds, rate: float) -> _Reading:
    order = odds.order
    first = order[0]
    probabilities = odds.probabilities
    outsider = _better_outsider(findings, first)
    if outsider is not None and probabilities[outsider] < LEAST_FOR_OUTSIDER:
        outsider = None
    verdict = Verdict.UNSURE
    if odds.log_odds(-1) > judge.modes[findings.mode].new:
        verdict = Verdict.UNKNOWN
    elif probabilities[first] >= LEAST_FOR_MATCH and judge.is_beyond_strangers(findings, first, rate):
        verdict = Verdict.MATCH
    tie = len(order) > 1 and probabilities[order[1]] >= TIE_SHARE * probabilities[first]
    return _Reading(order, outsider, verdict, tie)


def _read_cosines(findings: Findings, threshold: float | None) -> _Reading:
    """With no threshold either, nothing says what a cosine is worth, and the answer is always `unsure`."""
    outsider = _better_outsider(findings, 0)
    if outsider is not None and threshold is not None and findings.scores[outsider] < threshold:
        outsider = None
    gap = findings.evidence(0).gap
    tie = gap is not None and gap < NEAR_TIE
    verdict = Verdict.UNSURE
    if threshold is not None and findings.scores.max() < threshold:
        verdict = Verdict.UNKNOWN
    elif threshold is not None and not tie:
        verdict = Verdict.MATCH
    # A cat that trails an outsider has a negative lead, which is no tie.
    return _Reading(list(range(findings.searched)), outsider, verdict, tie and outsider is None)


def _better_outsider(findings: Findings, first: int) -> int | None:
    """The place of the best cat of another colony, if it scores higher than the cat that comes first."""
    place = findings.searched
    return place if place < len(findings.cats) and findings.scores[place] > findings.scores[first] else None


def _with_doubts(
    reading: _Reading, findings: Findings, judge: Judge | None, several_colonies: bool
) -> tuple[Verdict, list[Advice]]:
    """The reading's verdict, or `unsure` where something else speaks against it."""
    first = reading.order[0]
    mixed = _advice_if_unlike(findings.weakest_link, judge)
    if reading.verdict == Verdict.UNKNOWN:
        return Verdict.UNKNOWN, mixed
    if mixed or _has_stray(findings, first, judge):
        return Verdict.UNSURE, [Advice.MIXED]
    if reading.verdict == Verdict.UNSURE or reading.outsider is not None:
        return Verdict.UNSURE, _what_would_settle(reading, several_colonies and not findings.in_colony)
    if findings.gone[first]:
        return Verdict.UNSURE, [Advice.GONE]
    if not findings.cat_found:  # `advice_on_photos` says why
        return Verdict.UNSURE, []
    return Verdict.MATCH, []


def _advice_if_unlike(weakest_link: float | None, judge: Judge | None) -> list[Advice]:
    if judge is None or weakest_link is None:
        return []
    return [Advice.MIXED] if weakest_link < UNLIKE_SHARE * judge.low_cosine else []


def _has_stray(findings: Findings, first: int, judge: Judge | None) -> bool:
    """Whether one photo of a visit seems not to show the cat that came first."""
    if judge is None or findings.photos < 2:
        return False
    return bool(findings.weakest_scores[first] < judge.low_cosine - STRAY_MARGIN)


def _what_would_settle(reading: _Reading, colony_would_help: bool) -> list[Advice]:
    advice = [Advice.TIE] if reading.tie else []
    advice.append(Advice.ANOTHER_PHOTO)
    if colony_would_help:
        advice.append(Advice.COLONY)
    return advice
