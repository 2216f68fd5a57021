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

_shots = count(time.time_ns() // 10**9 % 40_000)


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
    image, shot = _scene(width).copy(), next(_shots)
    image.paste((shot % 36 * 7, shot // 36 % 36 * 7, shot // 1296 % 36 * 7), (0, 0, 64, 64))
    return encode(image)


def tell(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)
