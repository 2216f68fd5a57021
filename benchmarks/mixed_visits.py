"""How often a visit's photos are called unlike: `python -m benchmarks.mixed_visits CSV...`.

A head never saw the cats that it is asked about. Where each photo is its own visit, one cat's photos stand in for one.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.photo_sets.galleries import imported
from reid_core.decision import Advice, decide_with_no_cats
from reid_core.findings import weakest_link
from reid_core.matching.verdict import Rule
from trainer.dataset import Dataset, load_dataset
from trainer.recipe import STARTER, WHITENING, Recipe
from trainer.report import calibrated
from trainer.study import Study

DRAWS_A_VISIT = 4
PAIRS_A_FOLD = 300
REAL_VISITS_SHARE = 0.75  # a set with more visits than this for each photo has no real ones


def shares_doubted(data: Dataset, recipe: Recipe) -> tuple[float, float]:
    """Of visits with two or three photos: those of one cat, and those of two cats of one colony."""
    chance = np.random.default_rng(0)
    study = Study(data)
    judge = calibrated(study, recipe, Rule()).calibration.judge
    has_real_visits = len(np.unique(data.visits)) < REAL_VISITS_SHARE * len(data)
    groups = data.visits if has_real_visits else data.cats

    def draw(visit: np.ndarray, fewest: int) -> np.ndarray:
        return chance.permutation(visit)[: chance.integers(fewest, fewest + 2)]

    def is_doubted(embeddings: np.ndarray) -> bool:
        return Advice.MIXED in decide_with_no_cats(weakest_link(embeddings), judge).advice

    one_cat, two_cats = [], []
    for fold, vectors in study.embeddings(study.outcome(recipe).heads):
        rows = fold.held_out[data.cat_found[fold.held_out]]
        visits = [rows[groups[rows] == group] for group in np.unique(groups[rows])]
        one_cat += [is_doubted(vectors[draw(visit, 2)]) for visit in visits * DRAWS_A_VISIT if len(visit) > 1]
        for _ in range(PAIRS_A_FOLD):
            one, other = (visits[place] for place in chance.choice(len(visits), 2, replace=False))
            if data.cats[one[0]] != data.cats[other[0]] and data.colonies[one[0]] == data.colonies[other[0]]:
                two_cats.append(is_doubted(vectors[[*draw(one, 1), chance.choice(other)]]))
    return float(np.mean(one_cat)), float(np.mean(two_cats))


def main() -> None:
    for table in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            data = load_dataset(imported(table, Path(scratch, "gallery")))
        for recipe in (WHITENING, STARTER):
            one_cat, two_cats = shares_doubted(data, recipe)
            print(f"{table.parent.name}, {recipe.name}: {one_cat:.0%} of one cat doubted, {two_cats:.0%} of two caught")


if __name__ == "__main__":
    main()
