"""The judge: how likely each listed cat is, and how likely a new one.

It is a softmax over the cats and "new", linear in each cat's signals.
`trainer.evaluation.calibration` adjusts it to a gallery.
"""

from dataclasses import dataclass

import numpy as np

from reid_core.findings import Findings
from reid_core.matching.verdict import Mode, Rule

USUAL_NEW_RATE = 0.2  # the share of visits that are by a new cat, until a group has a history
CATS_A_FALSE_MATCH = 3  # the rule of three: it takes 3N strangers to show that fewer than 1 in N pass


@dataclass(frozen=True)
class Odds:
    """Log probabilities, up to a constant: of S listed cats, of all other known cats, and of a new cat."""

    logits: np.ndarray
    searched: int  # the first so many are not outsiders

    @property
    def order(self) -> list[int]:
        """The places of the cats that were searched, the likeliest first."""
        return np.argsort(-self.logits[: self.searched], kind="stable").tolist()

    @property
    def probabilities(self) -> np.ndarray:
        """Of the listed cats."""
        return self._all()[:-2]

    @property
    def new_probability(self) -> float:
        return float(self._all()[-1])

    def log_odds(self, place: int) -> float:
        """For one outcome against all others. It tells apart what a probability would round to 1."""
        return float(self.logits[place] - np.logaddexp.reduce(np.delete(self.logits, place)))

    def _all(self) -> np.ndarray:
        return np.exp(self.logits - np.logaddexp.reduce(self.logits))


@dataclass(frozen=True)
class Bars:
    """The judge's numbers for one way of asking. Bars are in log odds."""

    offset: float  # added to every known cat's logit
    match: dict[float, float]  # by the share of strangers that pass, at the usual rate of new cats; empty means never
    new: float  # 0 is "more likely than not"; higher where that would call many known cats new
    sharpness: float = 1  # multiplies the weighed signals


@dataclass(frozen=True)
class Judge:
    weights: tuple[float, ...]  # one for each `Signal`
    modes: dict[Mode, Bars]
    look_alike: dict[float, float]  # by the share of strangers: the cosine that an unseen look-alike may reach
    low_cosine: float  # most photos of a known cat score higher

    def odds(self, findings: Findings, new_rate: float = USUAL_NEW_RATE) -> Odds:
        bars = self.modes[findings.mode]
        known = bars.sharpness * (findings.signals @ self.weights) + bars.offset + findings.log_priors
        return Odds(np.append(known + np.log(1 - new_rate), np.log(new_rate)), findings.searched)

    def is_beyond_strangers(self, findings: Findings, place: int, rate: float) -> bool:
        """Whether no more than this share of strangers would come as close to a cat.

        How often the group meets a new cat has no part in that.
        """
        bar = self.modes[findings.mode].match.get(rate)
        if bar is None:
            return False
        return bool(self.odds(findings).log_odds(place) >= bar and findings.scores[place] >= self.look_alike[rate])


@dataclass(frozen=True)
class Calibration:
    """A model's judge, and what it rests on."""

    judge: Judge | None = None  # None where nothing supports one
    starter: str | None = None  # the edition of the starter that it was made with
    cats: int = 0  # in the gallery when it was adjusted; 0 if it never was
    tried: int = 0  # of those, how many were asked about

    def one_in(self, rule: Rule) -> int | None:
        """N, where 1 stranger in N reaches `match`; None unless about 3N cats bear that out."""
        odds = round(1 / rule.stranger_rate)
        return odds if rule.fixed is None and self.tried >= CATS_A_FALSE_MATCH * odds else None
