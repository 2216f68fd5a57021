"""What the report's views are given, and how they write figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from nabi.web.texts import Texts
from reid_core.matching.metrics import Estimate
from trainer.evaluation.results import Curves, Report, Standing

NOT_MEASURED = "–"


@dataclass(frozen=True)
class Shown:
    """A run or a row. The label is plain text."""

    label: str
    report: Report | None
    curves: Curves | None = None
    standings: Sequence[Standing] = ()


def interval(figure: Estimate) -> str:
    return f"{100 * figure.low:.1f}–{figure.high:.1%}"


def in_words(t: Texts, figure: Estimate | float | None) -> str:
    """A share with its interval and sample size, as far as the run kept them."""
    if figure is None:
        return NOT_MEASURED
    if not isinstance(figure, Estimate):
        return f"{figure:.1%}"
    text = f"{figure.value:.1%} ({interval(figure)})"
    if figure.queries is None:
        return text
    return f"{text}\n{t('insight.queries', n=figure.queries)}, {t('insight.cats', n=figure.cats)}"
