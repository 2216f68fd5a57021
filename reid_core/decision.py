"""The second step to a verdict: from findings and thresholds to what a volunteer is told, and a report counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from reid_core.findings import Findings
from reid_core.quality import Flaw
from reid_core.verdict import STRANGER_RATES, Calibration, Mode, Rule, Verdict, near_tie

# A photo this far below the `unknown` threshold hardly shows the cat that the rest of its visit shows.
STRAY_MARGIN = 0.15
# Photos this far below it with each other seem to show two cats. Chosen on the `street`, `campus` and `pets` photos.
UNLIKE_MARGIN = 0.2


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
class Decision:
    verdict: Verdict
    advice: list[Advice]
    show_outsider: bool  # a cat of another colony fits well enough to be shown


def decide(findings: Findings, calibration: Calibration, rule: Rule, *, several_colonies: bool = False) -> Decision:
    """The thresholds' verdict, or `unsure` where something else speaks against it.

    `several_colonies` changes only the advice: naming a colony helps only where there are several.
    """
    mode = Mode.of(findings.photos, findings.in_colony)
    verdict = calibration.judge(findings.evidence, mode, rule, findings.gallery_cats)
    show_outsider = _judge_outsider(findings, calibration, rule) != Verdict.UNKNOWN

    # If a cat of another colony is likely, `unknown` would get a wanderer enrolled twice.
    laxest_rule = replace(rule, stranger_rate=max(STRANGER_RATES))
    if _judge_outsider(findings, calibration, laxest_rule) == Verdict.MATCH:
        verdict = Verdict.UNSURE

    mixed = _advice_if_unlike(findings.weakest_link, calibration)
    if verdict == Verdict.UNKNOWN:
        return Decision(Verdict.UNKNOWN, mixed, show_outsider)
    if mixed or _has_stray(findings, calibration):
        return Decision(Verdict.UNSURE, [Advice.MIXED], show_outsider)
    if verdict == Verdict.UNSURE:
        return Decision(Verdict.UNSURE, _what_would_settle(findings, show_outsider, several_colonies), show_outsider)
    if findings.gone:
        return Decision(Verdict.UNSURE, [Advice.GONE], show_outsider)
    if not findings.cat_found:  # `advice_on_photos` says why
        return Decision(Verdict.UNSURE, [], show_outsider)
    return Decision(Verdict.MATCH, [], show_outsider)


def decide_with_no_cats(weakest_link: float | None, calibration: Calibration) -> Decision:
    return Decision(Verdict.UNKNOWN, _advice_if_unlike(weakest_link, calibration), show_outsider=False)


def while_catching_up(decision: Decision) -> Decision:
    """Some named photos could not be searched, and the right cat may be among them."""
    return replace(decision, verdict=Verdict.UNSURE, advice=[Advice.CATCHING_UP, *decision.advice])


def advice_on_photos(flaws: Sequence[Flaw | None], *, cat_found: bool) -> list[Advice]:
    """What is wrong with a visit's photos, whatever the verdict. One good photo is enough."""
    advice = []
    if not cat_found:
        advice.append(Advice.NO_CAT)
    if all(flaws):
        advice.append(Advice(str(flaws[0])))
    return advice


def _judge_outsider(findings: Findings, calibration: Calibration, rule: Rule) -> Verdict:
    """The verdict on the better cat of another colony, as if no colony had been named; `unknown` if there is none."""
    if findings.outsider is None:
        return Verdict.UNKNOWN
    return calibration.judge(findings.outsider, Mode.of(findings.photos, in_colony=False), rule, findings.gallery_cats)


def _advice_if_unlike(weakest_link: float | None, calibration: Calibration) -> list[Advice]:
    bar = calibration.unknown_threshold(Mode.PHOTO) - UNLIKE_MARGIN
    return [Advice.MIXED] if weakest_link is not None and weakest_link < bar else []


def _has_stray(findings: Findings, calibration: Calibration) -> bool:
    """Whether one photo of a visit seems not to show the cat that came first."""
    return findings.photos > 1 and findings.weakest_score < calibration.unknown_threshold(Mode.PHOTO) - STRAY_MARGIN


def _what_would_settle(findings: Findings, show_outsider: bool, several_colonies: bool) -> list[Advice]:
    advice = []
    # A cat that trails an outsider has a negative lead, which is no tie.
    if near_tie(findings.evidence) and not show_outsider:
        advice.append(Advice.TIE)
    advice.append(Advice.ANOTHER_PHOTO)
    if several_colonies and not findings.in_colony:
        advice.append(Advice.COLONY)
    return advice
