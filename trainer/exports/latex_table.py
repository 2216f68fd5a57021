"""An experiment's rows as a LaTeX table that needs no package."""

from collections.abc import Sequence

from reid_core.matching.metrics import Estimate
from trainer.evaluation.results import Row
from trainer.row_table import metrics_of

# A page holds no more than these. The CSV has the rest.
METRICS = {
    "rank1": "Rank-1",
    "rank5": "Rank-5",
    "map": "mAP",
    "tar_at_far_0.001": "TAR at\nFAR 0.1%",
    "tar_at_far_0.01": "TAR at\nFAR 1%",
}
ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line's end, it would be read as that command's option
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
    }
)
OPENING = r"""% Each metric is in per cent, above its 95% interval (resampled by cat) and its queries / cats.
\begingroup\footnotesize\setlength{\tabcolsep}{3pt}
\begin{tabular}{rllr*{5}{c}rr}
\hline"""
CLOSING = r"""\hline
\end{tabular}
\endgroup
"""


def table_latex(rows: Sequence[Row]) -> str:
    headings = ["Row", "Recipe", "Backbone", "Seed", *METRICS.values(), "Time\n(s)", "Memory\n(MB)"]
    heading = table_line([_stacked(text.splitlines()) for text in headings])
    return "\n".join([OPENING, heading, r"\hline", *map(_row_line, rows), CLOSING])


def escaped(text: str) -> str:
    return " ".join(text.split()).translate(ESCAPES)


def _row_line(row: Row) -> str:
    metrics = metrics_of(row)
    return table_line(
        [
            str(row.number),
            _stacked(row.recipe.name.split(), "l"),
            _stacked([row.backbone.name, row.backbone.licence], "l"),
            str(row.seed),
            *(_figure(metrics[name]) for name in METRICS),
            f"{row.seconds:.1f}",
            str(row.peak_megabytes),
        ]
    )


def _figure(figure: Estimate | None) -> str:
    if figure is None:
        return "--"
    interval = f"{100 * figure.low:.1f}--{100 * figure.high:.1f}"
    return _stacked([f"{100 * figure.value:.1f}", interval, f"{figure.queries} / {figure.cats}"])


def _stacked(lines: Sequence[str], alignment: str = "c") -> str:
    if len(lines) == 1:
        return escaped(lines[0])
    return r"\begin{tabular}[t]{@{}" + alignment + "@{}}" + r"\\".join(map(escaped, lines)) + r"\end{tabular}"


def table_line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
