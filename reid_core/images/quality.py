"""Whether a sighting is too small, dark or blurred to be judged well, and how well it shows its cat."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from PIL import Image
from scipy import ndimage

from reid_core.images.box import WHOLE, Box

SIDE = 224  # the box is resized to this square first, so that the limits below hold for any size of photo
SMALL_PIXELS = 100  # of the box's longer side
DARK_MEAN = 0.13  # grey levels run from 0 to 1
DARK_HIGHLIGHTS = 1.5 * DARK_MEAN
HIGHLIGHT_QUANTILE = 0.9
BLURRED_DETAIL = 0.04  # fine detail, as a share of contrast
LARGE_PIXELS = 800  # of the box's shorter side; a larger cat looks no better on a screen
MIDDLE = Box(0.2, 0.2, 0.8, 0.8)


class Flaw(StrEnum):
    SMALL = "small"
    DARK = "dark"
    BLURRED = "blurred"


@dataclass(frozen=True)
class Quality:
    brightness: float  # the box's mean, from 0 to 1
    flaw: Flaw | None  # the first that applies


def grey_square(image: Image.Image, box: Box) -> np.ndarray:
    square = image.resize((SIDE, SIDE), Image.Resampling.BOX, box.pixels(*image.size), reducing_gap=1.0)
    return np.asarray(square.convert("L"), np.float32) / 255


def _edges(grey: np.ndarray) -> np.ndarray:
    """Smoothing first keeps a sensor's grain from counting as detail."""
    return ndimage.laplace(ndimage.gaussian_filter(grey, sigma=1))


def fine_detail(grey: np.ndarray) -> float:
    return float(_edges(grey).std())


def assess(image: Image.Image, box: Box) -> Quality:
    grey = grey_square(image, box)
    left, top, right, bottom = box.pixels(*image.size)
    longer_side = max(right - left, bottom - top)
    return Quality(round(float(grey.mean()), 3), _flaw(grey, longer_side))


def clarity(crop: Image.Image, box: Box, photo_size: tuple[int, int]) -> float:
    """Sharpness times size, to rank one cat's photos by. `crop` shows the box. It is 0 where no cat was found."""
    if box == WHOLE:
        return 0
    left, top, right, bottom = box.pixels(*photo_size)
    size = min(right - left, bottom - top, LARGE_PIXELS) / LARGE_PIXELS
    # Gravel in the corners is not the cat's detail, and the root keeps a striped back from always beating a face.
    return math.sqrt(np.abs(_edges(grey_square(crop, MIDDLE))).mean()) * size


def _flaw(grey: np.ndarray, longer_side: float) -> Flaw | None:
    if longer_side < SMALL_PIXELS:
        return Flaw.SMALL
    # A black cat in good light has a low mean too, but its coat has highlights.
    if grey.mean() < DARK_MEAN and np.quantile(grey, HIGHLIGHT_QUANTILE) < DARK_HIGHLIGHTS:
        return Flaw.DARK
    if fine_detail(grey) < BLURRED_DETAIL * grey.std():
        return Flaw.BLURRED
    return None
