"""How long work tells its caller what it is doing."""

from collections.abc import Callable
from enum import StrEnum

import psutil

from trainer.evaluation.results import Curves

MEGABYTE = 2**20


class Cancelled(Exception):
    """Raised by a watcher, to stop the work."""


class Stage(StrEnum):
    """While recipes are being compared, the stage is not one of these but the recipe's name."""

    STARTING = "starting"
    FEATURES = "features"
    FITTING = "fitting"
    TUNING = "tuning"
    CALIBRATING = "calibrating"
    REPORTING = "reporting"


Watcher = Callable[[str, float, Curves | None], None]  # the stage, how far it is from 0 to 1, and the curves so far


def unwatched(stage: str, share: float, curves: Curves | None) -> None:
    """The watcher of callers who want none."""


def megabytes_in_use() -> int:
    return psutil.Process().memory_info().rss // MEGABYTE
