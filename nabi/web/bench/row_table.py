"""An experiment's rows, as the page's table. The CSV has more columns, and the Reports tab shows those."""

from nabi.web.bench.shown import NOT_MEASURED, in_words
from nabi.web.texts import Texts
from reid_core.matching.metrics import Estimate
from trainer.results import QUOTED_FALSE_ACCEPT_RATES, Row
from trainer.runs import Run


def row_columns(t: Texts) -> dict[str, int]:
    """Each heading, with its width in pixels."""
    figures = [t("figure.rank1"), t("figure.rank5"), t("figure.mean_average_precision")]
    figures += [f"TAR @ FAR {100 * rate:g}%" for rate in QUOTED_FALSE_ACCEPT_RATES]
    tried = {t("bench.row"): 70, t("training.recipe"): 140, t("training.backbone"): 150, t("option.seed"): 75}
    return tried | dict.fromkeys([*figures, t("bench.gain"), t("bench.cost")], 195)


def row_cells(t: Texts, run: Run, row: Row) -> list[str]:
    report = row.report
    backbone = [row.backbone.name, row.backbone.licence]
    if row.photo_milliseconds is not None:
        backbone.append(t("bench.speed", milliseconds=row.photo_milliseconds))
    return [
        f"{run.id}.{row.number}",
        t.recipe(row.recipe.name),
        " · ".join(backbone),
        str(row.seed),
        *(in_words(t, figure) for figure in (report.rank1, report.rank5, report.mean_average_precision)),
        *(in_words(t, report.true_accept(rate)) for rate in QUOTED_FALSE_ACCEPT_RATES),
        _gain(row.gain),
        t("training.cost", seconds=row.seconds, memory=row.peak_megabytes),
    ]


def _gain(gain: Estimate | None) -> str:
    return f"{gain.value:+.3f} ({gain.low:+.3f} … {gain.high:+.3f})" if gain else NOT_MEASURED
