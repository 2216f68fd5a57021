"""Plant 10 duplicate cats and 10 wrong labels, and count them in their queues: `python -m benchmarks.queues CSV...`.

The head is fitted after the planting, on the faulty labels, as it would be in a neglected gallery.
"""

import random
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.photo_sets.galleries import imported
from gallery.catalogue.visits.occasions import occasions_of
from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR
from trainer.execution import run_now
from trainer.orders import Retrain
from trainer.recipe import WHITENING

PLANTED = 10
SEEDS = 5


@dataclass(frozen=True)
class Found:
    """How many of the planted faults are in their queue."""

    duplicates: int
    wrong_labels: int


def plant_twins(gallery: Gallery, chance: random.Random) -> dict[int, int]:
    """Give half of some cats' visits to a new cat. Returns each twin's original, by id."""
    visits = {cat.id: occasions_of(gallery.sightings.of_cat(cat.id)) for cat in gallery.cats.search().cats}
    seen_twice = [cat_id for cat_id, own in visits.items() if len(own) > 1]
    originals = {}
    for cat_id in chance.sample(seen_twice, PLANTED):
        half = chance.sample(visits[cat_id], len(visits[cat_id]) // 2)
        name = f"Twin of {cat_id}"
        gallery.labelling.name_new([sighting.id for visit in half for sighting in visit], name, OPERATOR)
        originals[gallery.cats.named(name)[0].id] = cat_id
    return originals


def plant_and_count(gallery: Gallery, chance: random.Random) -> Found:
    real_cats = [cat.id for cat in gallery.cats.search().cats]
    originals = plant_twins(gallery, chance)
    mislabelled = set()
    for sighting in chance.sample(gallery.sightings.all(), PLANTED):
        true_cat = originals.get(sighting.cat_id or 0, sighting.cat_id)
        others = [cat_id for cat_id in real_cats if cat_id != true_cat]
        gallery.labelling.name([sighting.id], chance.choice(others), OPERATOR)
        mislabelled.add(sighting.id)
    run_now(gallery, Retrain(recipe=WHITENING))
    twins = {frozenset(pair) for pair in originals.items()}
    queued_pairs = {frozenset([pair.cat.id, pair.other.id]) for pair in gallery.review.duplicates().pairs}
    suspected = {suspect.sighting.id for suspect in gallery.review.suspects()}
    return Found(len(twins & queued_pairs), len(mislabelled & suspected))


def main() -> None:
    for table in map(Path, sys.argv[1:]):
        results = []
        with TemporaryDirectory() as scratch:
            clean = imported(table, Path(scratch, "clean"))
            untrained = clean.review.duplicates().total
            trained = Gallery(shutil.copytree(clean.folder, Path(scratch, "trained")))
            run_now(trained, Retrain(recipe=WHITENING))
            offered = trained.review.duplicates().total
            print(f"{table.parent.name}, with nothing planted: {offered} pairs offered, or {untrained} before any run")
            for seed in range(SEEDS):
                copy = Gallery(shutil.copytree(clean.folder, Path(scratch, str(seed))))
                results.append(plant_and_count(copy, random.Random(seed)))
        duplicates = tuple(found.duplicates for found in results)
        labels = tuple(found.wrong_labels for found in results)
        print(f"{table.parent.name}: duplicates {duplicates}, wrong labels {labels}, of {PLANTED} in the first 20")


if __name__ == "__main__":
    main()
