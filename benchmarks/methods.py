"""Compare every head and loss on held-out cats, in one Markdown table: `python -m benchmarks.methods CSV...`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.photo_sets.galleries import imported
from gallery.gallery import Gallery
from trainer.execution import run_experiment, run_now
from trainer.experiment import Experiment
from trainer.orders import Retrain
from trainer.recipe import NO_HEAD, STARTER, WHITENING, Loss, Miner, Recipe

RECIPES = [
    NO_HEAD,
    STARTER,
    WHITENING,
    *(Recipe(miner=miner) for miner in Miner),
    Recipe(squared=True),
    Recipe(margin=0.5),
    *(Recipe(loss=loss) for loss in Loss if loss != Loss.TRIPLET),
    Recipe(loss=Loss.CENTER, center_weight=0),
    *(Recipe.of(loss=loss, start="random") for loss in (Loss.TRIPLET, Loss.SUBCENTER_ARCFACE)),
]


def column(gallery: Gallery) -> dict[str, str]:
    run_now(gallery, Retrain(recipe=WHITENING, force=True))  # each row's gain is over the live model
    result = run_experiment(gallery, Experiment(RECIPES[0], also=tuple(RECIPES))).result
    if fault := result.reason or next((failure.reason for failure in result.failures), None):
        sys.exit(str(fault))
    cells = {}
    for row in result.rows:
        within = " / ".join(f"{100 * share.value:.1f}" for share in (row.report.rank1, row.report.rank5) if share)
        gain = f"{row.gain.value:+.3f} ({row.gain.low:+.3f}, {row.gain.high:+.3f})" if row.gain else ""
        cells[row.recipe.name] = f"{within} | {gain}"
    return cells


def main() -> None:
    tables = [Path(word) for word in sys.argv[1:]]
    with TemporaryDirectory() as scratch:
        columns = [column(imported(table, Path(scratch, str(number)))) for number, table in enumerate(tables)]
    print("| Recipe |", *(f"`{table.parent.name}` Rank-1 / 5 | Gain |" for table in tables))
    print("|---" * (1 + 2 * len(tables)) + "|")
    for recipe in RECIPES:
        print(f"| {recipe.name} |", *(f"{figures[recipe.name]} |" for figures in columns))


if __name__ == "__main__":
    main()
