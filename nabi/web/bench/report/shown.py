"""What the report's views are given, and how they write figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from nabi.texts import Texts
from reid_core.matching.metrics import Estimate
from trainer.evaluation.results import Curves, Report, Standing
from trainer.recommending import NOT_MEASURED


@dataclass(frozen=True)
class Shown:
    """A run or a row. The label is plain text."""

    label: str
    report: Report | None
    curves: Curves | None = None
    standings: Sequence[Standing] = ()
    curves_label: str | None = None  # where the recipe that was trained is not the one in the report


def interval(figure: Estimate) -> str:
    return f"{100 * figure.low:.1f}–{figure.high:.1%}"


def in_words(t: Texts, figure: Estimate | None) -> str:
    """A share with its interval and sample size."""
    if figure is None:
        return NOT_MEASURED
    sizes = (
        f"\n{t('{n} query', '{n} queries', n=figure.queries)}, {t('{n} cat', '{n} cats', n=figure.cats)}"
        if figure.queries
        else ""
    )
    return f"{figure.value:.1%} ({interval(figure)}){sizes}"
