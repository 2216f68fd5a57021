"""The three verdicts, and the thresholds between them."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from reid_core.matching import Evidence

STRANGER_RATES = (0.001, 0.01, 0.05, 0.1)  # an admin's choices for the share of strangers that reach `match`
DEFAULT_RATE = 0.01
PRIOR_CATS = 50  # the size of gallery that the priors were measured on
NEAR_TIE = 0.02  # a smaller lead over the next cat is never a match
CATS_A_FALSE_MATCH = 3  # the rule of three: it takes 3N strangers to show that fewer than 1 in N pass
LOWEST_COSINE = -1.0


class Verdict(StrEnum):
    MATCH = "match"
    UNSURE = "unsure"
    UNKNOWN = "unknown"


class Mode(StrEnum):
    """Several photos, or one colony, change the scores, so each way of asking has its own thresholds."""

    PHOTO = "photo"
    VISIT = "visit"
    PHOTO_IN_COLONY = "photo_in_colony"
    VISIT_IN_COLONY = "visit_in_colony"

    @classmethod
    def of(cls, photos: int, in_colony: bool) -> "Mode":
        if photos > 1:
            return cls.VISIT_IN_COLONY if in_colony else cls.VISIT
        return cls.PHOTO_IN_COLONY if in_colony else cls.PHOTO


@dataclass(frozen=True)
class Prior:
    """Cautious thresholds from other galleries. `step` is what makes strangers pass ten times more rarely."""

    match: float  # for 1 stranger in 100
    unknown: float
    step: float

    def match_at(self, rate: float) -> float:
        return self.match + self.step * math.log10(DEFAULT_RATE / rate)


@dataclass(frozen=True)
class Thresholds:
    match: dict[float, float]  # by the share of strangers that pass; empty means never
    unknown: float | None


@dataclass(frozen=True)
class Rule:
    """What an admin chose: a share of strangers, or one fixed cosine in place of all thresholds."""

    stranger_rate: float = DEFAULT_RATE
    fixed: float | None = None


@dataclass(frozen=True)
class Calibration:
    """`match` is set on distinctness for a model with a head, else on the cosine. `unknown` is always a cosine."""

    modes: dict[Mode, Thresholds] = field(default_factory=dict)
    by_distinctness: bool = False
    step: float = 0.0
    cats: int = 0  # in the gallery when it was measured; 0 for a prior alone
    tried: int = 0  # of those, how many were asked about

    @classmethod
    def uncalibrated(cls, prior: Prior | None) -> "Calibration":
        if prior is None:
            return cls()
        thresholds = Thresholds({rate: prior.match_at(rate) for rate in STRANGER_RATES}, prior.unknown)
        return cls(dict.fromkeys(Mode, thresholds), step=prior.step)

    def strength(self, evidence: Evidence) -> float:
        return evidence.distinctness if self.by_distinctness else evidence.score

    def match_threshold(self, mode: Mode, rate: float, cats: int) -> float:
        """Ten times the cats give a stranger ten times the chances, so the bar rises until the next calibration."""
        measured = self.modes[mode].match.get(rate, math.inf) if mode in self.modes else math.inf
        return measured + self.step * math.log10(max(1, cats / (self.cats or PRIOR_CATS)))

    def unknown_threshold(self, mode: Mode) -> float:
        threshold = self.modes[mode].unknown if mode in self.modes else None
        return LOWEST_COSINE if threshold is None else threshold

    def judge(self, evidence: Evidence, mode: Mode, rule: Rule, cats: int) -> Verdict:
        """What the thresholds alone say. `reid_core.decision.decide` has the last word."""
        if rule.fixed is not None:
            unknown = evidence.score < rule.fixed
            strong = True
        else:
            unknown = evidence.score < self.unknown_threshold(mode)
            strong = self.strength(evidence) >= self.match_threshold(mode, rule.stranger_rate, cats)
        if unknown:
            return Verdict.UNKNOWN
        return Verdict.MATCH if strong and not near_tie(evidence) else Verdict.UNSURE

    def one_in(self, rule: Rule) -> int | None:
        """N, where 1 stranger in N reaches `match`; None unless about 3N cats bear that out."""
        odds = round(1 / rule.stranger_rate)
        return odds if rule.fixed is None and self.tried >= CATS_A_FALSE_MATCH * odds else None


def near_tie(evidence: Evidence) -> bool:
    return evidence.gap is not None and evidence.gap < NEAR_TIE
