"""An experiment as a paper gives it: one line for each method, over its seeds, and a paragraph on the protocol."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean, stdev

from gallery.tables.csv_files import write_table
from reid_core.errors import NabiError
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.starter import starter_of
from reid_core.networks.backbones import Backbone
from trainer.evaluation.results import Row
from trainer.experiment import Experiment
from trainer.exports.latex_table import escaped, table_line
from trainer.row_table import metrics_of
from trainer.runs import Run, Status

METRICS = {"rank1": "Rank-1", "rank5": "Rank-5", "map": "mAP", "tar_at_far_0.01": "TAR at FAR 1%"}
HEADINGS = ("Backbone", "Method", "Seeds", *METRICS.values())


def paper_files(run: Run) -> dict[str, bytes]:
    """By their names."""
    lines, paragraph = paper_lines(run), protocol(run)
    return {
        "table.csv": write_table(HEADINGS, lines),
        "table.tex": _latex(lines, paragraph).encode(),
        "protocol.txt": f"{paragraph}\n".encode(),
    }


def paper_lines(run: Run) -> list[list[str]]:
    """Each has the cells of HEADINGS."""
    by_method: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in run.result.rows:
        by_method[row.backbone.fingerprint, row.recipe.name].append(row)
    return [
        [rows[0].backbone.name, _method(rows[0]), str(len(rows)), *(_over_seeds(rows, name) for name in METRICS)]
        for rows in by_method.values()
    ]


def protocol(run: Run) -> str:
    if not run.experiment or not run.result.rows:
        raise NabiError("Run {run} has no rows.", run=run.id)
    rows = run.result.rows
    backbones = {part.fingerprint: part for row in rows for part in row.backbone.networks}
    sentences = [
        *_split_sentences(run, run.experiment),
        f"Backbones: {'; '.join(map(_described, backbones.values()))}.",
        "Photos are compared by cosine. Rank-k counts cats, each by its most similar photo, and mAP counts photos.",
        "Figures are in per cent, as the mean ± the sample standard deviation over the seeds of the head's training. "
        "Seeds change neither the split nor a backbone, and a method that takes no training steps has one result.",
    ]
    if started := [row.backbone.name for row in rows if starter_of(row.backbone) and row.recipe.head != HeadKind.NONE]:
        sentences.append(
            f"On {', '.join(dict.fromkeys(started))}, a whitening also draws on statistics of cats from public "
            "sets, which Nabi ships, and a trained head starts from that whitening unless it says otherwise."
        )
    if run.result.failures or run.status != Status.DONE:
        sentences.append("Some of the combinations that were asked for are missing.")
    return " ".join(sentences)


def _split_sentences(run: Run, experiment: Experiment) -> Iterator[str]:
    report, split = run.result.rows[0].report, experiment.split
    asked = f"{report.queries} queries of {report.rank1.cats if report.rank1 else 0} cats"
    yield f"The data are {report.sightings} photos of {report.cats} cats."
    if split is None:
        dealt = sum(map(len, run.result.held_out_cats))
        yield (
            f"Of those, {dealt} cats were dealt into {len(run.result.held_out_cats)} folds "
            f"(seed {experiment.split_seed}). Each fold was tested with a head that was fitted on other cats, and "
            "stopped at the step that the other folds chose."
        )
        if dealt < report.cats:
            yield "The rest, which a backbone had learnt, were never tested."
        yield f"{'All' if experiment.all_queries else 'A sample of'} {asked} were ranked among all cats."
    else:
        yield f"The split ({split.name}) has {split.train} photos to train on, and {split.gallery} in the gallery."
        yield f"All {asked} were ranked among that gallery alone."
        if split.validation:
            yield f"Another {split.validation} photos chose where training stopped; the queries chose nothing."
        else:
            yield "There was no validation part, so a head's training took all of its steps."
        yield from map(str, split.remarks)
    if split and split.by_photo:
        yield "A query may be matched with a photo from the same sitting."
    else:
        yield "No query was compared with a photo of its own visit."


def _described(backbone: Backbone) -> str:
    origin = f"tuned on none of the tested cats, from {backbone.tuning}" if backbone.is_tuned else "frozen"
    return f"{backbone.name} ({', '.join(filter(None, [backbone.repo, f'{backbone.size} px', origin]))})"


def _method(row: Row) -> str:
    return "no head" if row.recipe.head == HeadKind.NONE else row.recipe.name


def _over_seeds(rows: Sequence[Row], metric: str) -> str:
    values = [100 * figure.value for row in rows if (figure := metrics_of(row)[metric])]
    if len(values) > 1:
        return f"{mean(values):.1f} ± {stdev(values):.1f}"
    return f"{values[0]:.1f}" if values else ""


def _latex(lines: Sequence[Sequence[str]], paragraph: str) -> str:
    heading, *body = (table_line([escaped(cell) or "--" for cell in line]) for line in (HEADINGS, *lines))
    opening = r"\begin{tabular}{llr" + "c" * len(METRICS) + "}"
    parts = [opening, r"\hline", heading, r"\hline", *body, r"\hline", r"\end{tabular}", "", escaped(paragraph), ""]
    return "\n".join(parts)
