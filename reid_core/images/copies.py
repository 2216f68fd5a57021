"""Whether two images are one photograph. A doubt counts as no: a missed copy is easy to remove, a lost photo is not."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.fft import dctn

LIKENESS_SIDE = 64  # of the grey thumbnail that is hashed
LIKENESS_WAVES = 16  # the lowest 16 by 16 frequencies give the 256 bits

SKETCH_SIDE = 256  # well below a chat app's copy, so that its compression averages out
SMALLEST_COPY = 200  # pixels on the longer side; less shows too little to tell
SHAPE_TOLERANCE = 1.5  # pixels of the smaller image, for rounding
SMOOTHING = 1.5  # pixels of the sketch
COLOUR_WEIGHT = 0.4  # JPEG keeps colour much less exactly than brightness
LARGEST_CHANGE = 4.0  # grey levels of 255; copies of real photos reached 3.2
GRAIN_SIDE = 256
JPEG_BLOCK = 16
QUALITIES = range(40, 99)
SAME_GRAIN = 0.3  # grey levels, as a root mean square
ALREADY_LOST = 0.4  # this and the next are shares of the difference between the two images
LOSS_TOLERANCE = 0.08  # a wider one finds more copies, but takes more frames with faint grain for copies too


def likeness(image: Image.Image) -> bytes:
    """A 256-bit perceptual hash, which a resized or re-encoded copy keeps almost whole."""
    thumbnail = image.resize((LIKENESS_SIDE, LIKENESS_SIDE), Image.Resampling.BOX, reducing_gap=4)
    grey = np.asarray(thumbnail.convert("L"), np.float32)
    waves = dctn(grey)[:LIKENESS_WAVES, :LIKENESS_WAVES]
    return np.packbits(waves > np.median(waves)).tobytes()


def same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    (width, height), (large_width, large_height) = sorted([one, other], key=max)
    scale = max(width, height) / max(large_width, large_height)
    off = max(abs(large_width * scale - width), abs(large_height * scale - height))
    return max(width, height) >= SMALLEST_COPY and off <= SHAPE_TOLERANCE


def sketch(image: Image.Image) -> np.ndarray:
    """Brightness and colour in a small square: (SKETCH_SIDE, SKETCH_SIDE, 3) bytes."""
    small = image.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR)
    return np.asarray(small.convert("YCbCr"))


def largest_change(one: np.ndarray, other: np.ndarray) -> float:
    """Between two sketches. It is the worst spot and not the mean, since between two frames only an ear may move."""
    difference = ndimage.gaussian_filter(one.astype(np.float32) - other, SMOOTHING, axes=(0, 1))
    return float((np.abs(difference).max((0, 1)) * [1, COLOUR_WEIGHT, COLOUR_WEIGHT]).max())


def same_grain(one: Image.Image, other: Image.Image) -> bool:
    """For images of one size: whether JPEG compression of either explains how the other differs from it.

    Two frames of a still scene differ only in the sensor's grain, which no compression of one can reproduce.
    """
    first, second = _middle(one), _middle(other)
    apart = _distance(first, second)
    if apart <= SAME_GRAIN:
        return True
    for quality in QUALITIES:
        # The copy has already lost what this quality takes away, and the original loses just what parts the two.
        of_copy, of_original = sorted(_loss(image, quality) for image in (first, second))
        if of_copy <= ALREADY_LOST * apart and abs(of_original - apart) <= LOSS_TOLERANCE * apart:
            return True
    return False


def _middle(image: Image.Image) -> Image.Image:
    """The brightness of a central square that starts on JPEG's grid."""
    left, top = (max(0, side - GRAIN_SIDE) // 2 // JPEG_BLOCK * JPEG_BLOCK for side in image.size)
    right, bottom = min(image.width, left + GRAIN_SIDE), min(image.height, top + GRAIN_SIDE)
    return image.crop((left, top, right, bottom)).convert("L")


def _loss(image: Image.Image, quality: int) -> float:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return _distance(image, Image.open(buffer))


def _distance(one: Image.Image, other: Image.Image) -> float:
    return float(np.sqrt(np.mean((np.asarray(one, np.float32) - np.asarray(other)) ** 2)))
