"""What training a backbone gains: `python -m benchmarks.tuning CSV... [--backbone NAME] [--blocks N] [--epochs N]`.

Each set is left out in turn: the backbone is tuned on the others, and then describes it. Drawn cats come last.
"""

import colorsys
import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from PIL import Image, ImageDraw

from benchmarks.photo_sets.galleries import imported
from reid_core.networks.backbones import Backbone
from reid_core.networks.lookup import find_backbone
from trainer.dataset import Dataset, load_dataset
from trainer.recipe import NO_HEAD, WHITENING, Recipe
from trainer.study import Study
from trainer.tuning.job import small_crop
from trainer.tuning.plan import Tuning, deal_cats
from trainer.tuning.training import Training

Picture = Callable[[str], Image.Image]
APART = 1_000_000  # between the numbers of two sets' cats, and of their visits
DRAWN_SIDE = 128
GOLDEN = 0.618  # steps of this share of a turn keep any number of hues well apart


def drawn_cats(cats: range, shots: int = 8) -> Dataset:
    """Their labels. `drawn` gives their pictures."""
    own = np.repeat(cats, shots)
    ids = np.arange(len(own))
    crops = np.array([f"{cat} {shot}" for cat, shot in zip(own, ids, strict=True)], object)
    none = np.zeros(len(own), int)
    return Dataset(np.empty((len(own), 0)), ids, own, ids, none, none, none, crops, none.astype(bool), none == 0)


def drawn(crop: str) -> Image.Image:
    """Blotches that are new in every photo, and one small spot whose colour alone tells the cat."""
    cat, shot = map(int, crop.split())
    chance = np.random.default_rng([cat, shot])
    blotches = chance.integers(-70, 70, (4, 4, 1)) + chance.integers(70, 185) + chance.integers(-20, 20, 3)
    image = Image.fromarray(blotches.clip(0, 255).astype(np.uint8)).resize((DRAWN_SIDE,) * 2, Image.Resampling.NEAREST)
    colour = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(cat * GOLDEN % 1, 1, 1))
    ImageDraw.Draw(image).circle(list(chance.uniform(0.35, 0.65, 2) * DRAWN_SIDE), DRAWN_SIDE / 12, colour)
    return image


def before_and_after(
    backbone: Backbone, tuning: Tuning, taught: Dataset, tested: Dataset, picture: Picture
) -> tuple[Study, Study]:
    """The tested cats under the frozen backbone, and under the tuned one. Neither has a starter."""
    training = Training(backbone, tuning, deal_cats(taught, tuning.recipe.seed, spares=False), picture)

    def study() -> Study:
        return Study(replace(tested, features=training.features(tested, _quietly), starter=None))

    frozen = study()
    training.begin(None, _quietly)
    for _ in training.steps(_quietly):
        pass
    training.trunk.load_state_dict(training.best_weights())
    return frozen, study()


def _quietly(share: float) -> None:
    """No progress is shown."""


def table_lines(backbone: Backbone, tuning: Tuning, sets: dict[str, Dataset], picture: Picture) -> Iterator[str]:
    yield "| Tested on | No head | With whitening | Gain with whitening |"
    yield "|---|---|---|---|"
    numbered = {
        name: replace(data, cats=data.cats + place * APART, visits=data.visits + place * APART)
        for place, (name, data) in enumerate(sets.items())
    }
    trials = [
        (name, reduce(Dataset.joined, (other for other in numbered.values() if other is not data)), data, picture)
        for name, data in numbered.items()
    ]
    trials.append(("drawn", drawn_cats(range(1, 31)), drawn_cats(range(101, 121)), drawn))
    for name, taught, tested, pictures in trials:
        frozen, tuned = before_and_after(backbone, tuning, taught, tested, pictures)
        cells = [" → ".join(_rank1(one, recipe) for one in (frozen, tuned)) for recipe in (NO_HEAD, WHITENING)]
        gain = tuned.gain(WHITENING, WHITENING, frozen)
        yield f"| `{name}` | {' | '.join(cells)} | {gain.value:+.3f} ({gain.low:+.3f}, {gain.high:+.3f}) |"


def _rank1(study: Study, recipe: Recipe) -> str:
    figure = study.within(study.outcome(recipe).ranks, 1)
    return f"{100 * figure.value:.1f}" if figure else ""


def main(tables: list[Path], backbone: str = "fast", blocks: str = "2", epochs: int = 10) -> None:
    base = find_backbone(backbone)
    with TemporaryDirectory() as scratch:
        galleries = {table.parent.name: imported(table, Path(scratch, table.parent.name), base) for table in tables}
        sets = {name: load_dataset(gallery).without_features() for name, gallery in galleries.items()}
        crops = {
            crop: cache(partial(small_crop, galleries[name], base, crop)) for name in sets for crop in sets[name].crops
        }
        for line in table_lines(
            base, Tuning.of(blocks=blocks, epochs=epochs), sets, lambda crop: Image.open(io.BytesIO(crops[crop]()))
        ):
            print(line, flush=True)


if __name__ == "__main__":
    typer.run(main)
