"""The three verdicts, the ways of asking for one, and what an admin may choose about them."""

from dataclasses import dataclass
from enum import StrEnum

STRANGER_RATES = (0.001, 0.01, 0.05, 0.1)  # an admin's choices for the share of strangers that reach `match`
DEFAULT_RATE = 0.01


class Verdict(StrEnum):
    MATCH = "match"
    UNSURE = "unsure"
    UNKNOWN = "unknown"


class Mode(StrEnum):
    """Several photos, or one colony, change the answers, so a report counts each way of asking by itself."""

    PHOTO = "photo"
    VISIT = "visit"
    PHOTO_IN_COLONY = "photo_in_colony"
    VISIT_IN_COLONY = "visit_in_colony"

    @property
    def is_visit(self) -> bool:
        return self in (Mode.VISIT, Mode.VISIT_IN_COLONY)

    @classmethod
    def of(cls, photos: int, in_colony: bool) -> "Mode":
        if photos > 1:
            return cls.VISIT_IN_COLONY if in_colony else cls.VISIT
        return cls.PHOTO_IN_COLONY if in_colony else cls.PHOTO


@dataclass(frozen=True)
class Rule:
    """What an admin chose: a share of strangers, or one fixed cosine in place of the judge's verdicts."""

    stranger_rate: float = DEFAULT_RATE
    fixed: float | None = None
