"""Whether a sighting is too small, dark or blurred to be judged well."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from reid_core.box import Box

SMALL_PIXELS = 100
DARK = 0.13
BLURRED = 0.04  # fine detail, as a share of contrast; smoothing first keeps a sensor's grain from counting
SIDE = 224


@dataclass(frozen=True)
class Quality:
    brightness: float  # the box's mean, from 0 to 1
    flaw: str | None  # "small", "dark" or "blurred"


def assess(image: Image.Image, box: Box) -> Quality:
    left, top, right, bottom = edges = box.pixels(*image.size)
    grey = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX, edges, 1.0).convert("L"), np.float32) / 255
    flaws = {
        "small": max(right - left, bottom - top) < SMALL_PIXELS,
        "dark": np.quantile(grey, 0.9) < DARK * 1.5 and grey.mean() < DARK,  # a black cat in good light has highlights
        "blurred": ndimage.laplace(ndimage.gaussian_filter(grey, 1)).std() < BLURRED * grey.std(),
    }
    return Quality(round(float(grey.mean()), 3), next((flaw for flaw, found in flaws.items() if found), None))
