"""The judge: how likely each listed cat is, and how likely a new one.

It answers two questions. If the cat is known, which is it? That is a softmax, linear in each cat's signals. And is it
known at all? `reid_core.matching.calibration` adjusts both to a gallery.
"""

from dataclasses import dataclass

import numpy as np

from reid_core.findings import Findings
from reid_core.matching.ranking import Signal
from reid_core.matching.verdict import Rule

USUAL_NEW_RATE = 0.2  # the share of visits that are by a new cat, until a group has a history
CATS_A_FALSE_MATCH = 3  # the rule of three: it takes 3N strangers to show that fewer than 1 in N pass
LOOK_ALIKE_SHARPNESS = 30  # past a known cat's typical cosine, look-alikes grow 20 times rarer with each 0.1
Numbers = float | np.ndarray


def log_odds(probability: Numbers) -> np.ndarray:
    return np.log(probability) - np.log1p(-probability)


def log_probability(odds: Numbers) -> np.ndarray:
    """From log odds."""
    return -np.logaddexp(0, -odds)


@dataclass(frozen=True)
class Odds:
    """Probabilities. The cats that are not listed have the rest."""

    cats: np.ndarray  # of the listed ones
    new: float

    def at_most(self, limit: float) -> "Odds":
        """The cats keep their proportions."""
        return Odds(self.cats * limit / max(self.cats.max(), limit), self.new)


@dataclass(frozen=True)
class Judge:
    weights: tuple[float, ...]  # one for each `Signal`
    sharpness: float  # multiplies the weighed signals where known cats are compared with each other
    visit_sharpness: float  # the same, for several photos
    middle: float  # half of the strangers have a higher likeness
    level: float  # how much that likeness speaks for a known cat, in log odds
    slope: float  # and how much each further unit of likeness does
    look_alikes: float  # the share of new cats that resemble a known one
    typical_cosine: float  # half of a known cat's photos score higher, and few look-alikes do
    low_cosine: float  # most photos of a known cat score higher
    match: dict[float, float]  # the least probability of a match, by the share of strangers that reach it; empty: never

    def odds(self, findings: Findings, new_rate: float = USUAL_NEW_RATE) -> Odds:
        sharpness = self.visit_sharpness if findings.photos > 1 else self.sharpness
        logits = sharpness * (findings.signals @ self.weights) + findings.log_priors
        shares = np.exp(logits - np.logaddexp.reduce(logits))
        known = float(np.exp(log_probability(self.for_known(*self.likeness(findings)) - log_odds(new_rate))))
        return Odds(known * shares[:-1], 1 - known)

    def likeness(self, findings: Findings) -> tuple[float, float]:
        """How like the known cats a question is, all of them taken together: by every signal, and as a cosine."""
        logits = findings.signals @ self.weights + findings.log_priors
        likeness = np.logaddexp.reduce(logits)
        return float(likeness), float(np.exp(logits - likeness) @ findings.signals[:, Signal.SCORE])

    def for_known(self, likeness: Numbers, cosine: Numbers) -> np.ndarray:
        """The log of how many times more often a known cat gives these figures than a new one does.

        Most new cats are ordinary strangers. The others are look-alikes, which a small gallery has not met yet:
        they score as the lower half of a known cat's own photos do.
        """
        stranger = np.log1p(-self.look_alikes) - self.level - self.slope * (likeness - self.middle)
        in_lower_half = log_probability(LOOK_ALIKE_SHARPNESS * (self.typical_cosine - cosine))
        return -np.logaddexp(stranger, np.log(2 * self.look_alikes) + in_lower_half)


@dataclass(frozen=True)
class Calibration:
    """A model's judge, and what it rests on."""

    judge: Judge | None = None  # None where nothing supports one
    starter: str | None = None  # the edition of the starter that it was made with
    cats: int = 0  # in the gallery when a run adjusted it; 0 if none has
    tried: int = 0  # of those, how many were asked about

    def one_in(self, rule: Rule) -> int | None:
        """N, where 1 stranger in N reaches `match`; None unless about 3N cats bear that out."""
        odds = round(1 / rule.stranger_rate)
        return odds if rule.fixed is None and self.tried >= CATS_A_FALSE_MATCH * odds else None
