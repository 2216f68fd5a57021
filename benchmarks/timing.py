"""Clocks, and photos to time with."""

import statistics
import time
from collections.abc import Callable
from functools import cache
from itertools import count

import numpy as np
from PIL import Image
from skimage import data

from gallery.store.photos import encode

SHADES = 36  # for each of red, green and blue in a photo's mark
SHADE_STEP = 7  # far enough apart to survive JPEG
# Starts from the clock, so that a gallery kept from an earlier run has not seen these photos.
_shots = count(int(time.time()) % 40_000)


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    """The median."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - start))
    return statistics.median(taken)


@cache
def _scene(width: int) -> Image.Image:
    pixels = np.asarray(Image.fromarray(data.chelsea()).resize((width, width * 3 // 4), Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).normal(0, 4, (*pixels.shape[:2], 1))
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def new_photo(width: int = 4032) -> bytes:
    """scikit-image's CC0 cat with a sensor's grain: 12 megapixels and about 3 MB, and never the same twice."""
    image = _scene(width).copy()
    shot = next(_shots)
    # Mark a corner with a colour whose red, green and blue are the digits of the shot's number.
    colour = tuple(shot // SHADES**digit % SHADES * SHADE_STEP for digit in range(3))
    image.paste(colour, (0, 0, 64, 64))
    return encode(image)


def print_row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)
