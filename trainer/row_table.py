"""An experiment's rows as one table, and their per-query scores as another. Page and command both save these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields

from gallery.tables.csv_files import write_table
from reid_core.matching.metrics import Estimate
from reid_core.matching.verdict import Mode
from trainer.evaluation.results import QUOTED_FALSE_ACCEPT_RATES, RANKING_FIGURES, Answer, QueryScore, Row, VerdictRates

Cell = str | int | float | None
SHORT_NAMES = {"mean_average_precision": "map"}
ESTIMATE_PARTS = ("low", "high", "queries", "cats")
SCORE_COLUMNS = (
    *("row", "query", "cat_id", "cat", "fold", "rank", "average_precision"),
    *("best_cat_id", "best_cat", "cosine", "probability", "verdict"),
    *("stranger_best_cat_id", "stranger_best_cat", "stranger_cosine", "stranger_probability", "stranger_verdict"),
)


def metrics_of(row: Row) -> dict[str, Estimate | None]:
    """Every metric by its column's name. All rows have the same names, with None where nothing was measured."""
    report = row.report
    metrics = {SHORT_NAMES.get(name, name): getattr(report, name) for name in RANKING_FIGURES}
    for rate in QUOTED_FALSE_ACCEPT_RATES:
        metrics[f"tar_at_far_{rate:g}"] = report.true_accepts.get(rate)
    metrics |= {"gain": row.gain, "backbone_gain": row.backbone_gain}
    for mode in Mode:
        rates = report.verdicts.get(mode)
        for verdict_rate in fields(VerdictRates):
            metrics[f"{mode}_{verdict_rate.name}"] = getattr(rates, verdict_rate.name) if rates else None
    return metrics


def cells_of(row: Row) -> dict[str, Cell]:
    """One line of the table. The recipe's options come last, so that the line says all that was tried."""
    cells: dict[str, Cell] = {
        "row": row.number,
        "recipe": row.recipe.name,
        "backbone": row.backbone.name,
        "licence": row.backbone.licence,
        "seed": row.seed,
        "seconds": row.seconds,
        "peak_megabytes": row.peak_megabytes,
        "photo_milliseconds": row.photo_milliseconds,
        "gallery_cats": row.report.cats,
        "gallery_sightings": row.report.sightings,
    }
    for name, figure in metrics_of(row).items():
        cells[name] = figure.value if figure else None
        cells |= {f"{name}_{part}": getattr(figure, part) if figure else None for part in ESTIMATE_PARTS}
    cells["stopped_at_step"] = row.steps
    options = row.recipe.model_dump(mode="json", exclude={"seed"})
    return cells | options | {name: None for name in ("loss", "miner") if not row.recipe.uses(name)}


def table_csv(rows: Sequence[Row]) -> bytes:
    """Shares run from 0 to 1, and a cell is empty where nothing was measured."""
    lines = [cells_of(row) for row in rows]
    return write_table(list(lines[0]) if lines else [], [line.values() for line in lines])


def scores_csv(scores: Mapping[int, Iterable[QueryScore]], names: Mapping[int, str]) -> bytes:
    """`scores` are by the row's number, and `names` by the cat's id. A query is a sighting's id."""
    return write_table(SCORE_COLUMNS, _score_lines(scores, names))


def _score_lines(scores: Mapping[int, Iterable[QueryScore]], names: Mapping[int, str]) -> Iterator[list[Cell]]:
    for number, queries in scores.items():
        for query in queries:
            asked: list[Cell] = [number, query.sighting, query.cat, names.get(query.cat), query.fold]
            answers = _answer_cells(query.known, names) + _answer_cells(query.stranger, names)
            yield [*asked, query.rank, query.average_precision, *answers]


def _answer_cells(answer: Answer | None, names: Mapping[int, str]) -> list[Cell]:
    if answer is None:
        return [None] * 5
    return [answer.cat, names.get(answer.cat), answer.cosine, answer.probability, answer.verdict]
