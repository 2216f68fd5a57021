"""Plant 10 duplicate cats and 10 wrong labels, and count them in their queues: `python -m benchmarks.queues CSV...`.

The head is fitted after the planting, on the faulty labels, as it would be in a gallery that has rotted.
"""

import random
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.methods import imported
from gallery.catalogue.visits import visits_of
from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR
from trainer.execution import run_now
from trainer.recipe import WHITENING
from trainer.runs import Order

PLANTED = 10
SEEDS = 5


def plant_and_count(gallery: Gallery, chance: random.Random) -> tuple[int, int]:
    visits = {cat.id: visits_of(gallery.sightings.of_cat(cat.id)) for cat in gallery.cats.search().cats}
    twins, origin = set(), {}
    for cat_id in chance.sample([cat_id for cat_id, own in visits.items() if len(own) > 1], PLANTED):
        half = chance.sample(visits[cat_id], len(visits[cat_id]) // 2)
        gallery.labelling.name_new([s.id for visit in half for s in visit], name := f"Twin of {cat_id}", OPERATOR)
        twins.add(frozenset([cat_id, gallery.cats.find(name)]))
        origin[gallery.cats.find(name)] = cat_id
    wrong = chance.sample(gallery.sightings.all(), PLANTED)
    for sighting in wrong:
        others = [cat_id for cat_id in visits if cat_id != origin.get(sighting.cat_id, sighting.cat_id)]
        gallery.labelling.name([sighting.id], chance.choice(others), OPERATOR)
    run_now(gallery, Order(recipe=WHITENING))
    pairs = {frozenset([pair.cat.id, pair.other.id]) for pair in gallery.review.duplicates()}
    return len(twins & pairs), len({s.id for s in wrong} & {found.sighting.id for found in gallery.review.suspects()})


def main() -> None:
    for table in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            original = imported(table, Path(scratch, "clean"))
            copies = (Gallery(shutil.copytree(original.folder, Path(scratch, str(seed)))) for seed in range(SEEDS))
            duplicates, labels = zip(*(plant_and_count(g, random.Random(n)) for n, g in enumerate(copies)), strict=True)
        print(f"{table.parent.name}: duplicates {duplicates}, wrong labels {labels}, of {PLANTED} in the first 20")


if __name__ == "__main__":
    main()
