"""Clocks, and photos to time with."""

import statistics
import time
from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image, ImageChops
from skimage import data

from gallery.store.photos import encode

SHADE_PATCHES = (12, 16)  # rows and columns
SHADE_LEVELS = 32  # of 255, lighter or darker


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
    scene = _scene(width)
    # Each photo has its own patches of light and shade, so that none counts as a copy of another.
    shades = np.random.default_rng().integers(0, 2 * SHADE_LEVELS, SHADE_PATCHES, np.uint8)
    light = Image.fromarray(shades).resize(scene.size, Image.Resampling.BILINEAR).convert("RGB")
    return encode(ImageChops.add(scene, light, offset=-SHADE_LEVELS))


def busy_photo() -> bytes:
    """The same cat on scikit-image's CC0 gravel, which is as hard to compress as a photo gets."""
    cat = _scene(2000)
    gravel = Image.fromarray(np.tile(data.gravel(), (6, 8))).convert("RGB").crop((0, 0, 4032, 3024))
    gravel.paste(cat, (1016, 762))
    return encode(gravel)


def print_row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)
