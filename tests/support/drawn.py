"""Drawn photos, and a tiny embedder behind the real interface. A cat is a patch of coloured squares on grey."""

import io
from functools import cache

import numpy as np
from PIL import ExifTags, Image
from scipy import ndimage

from reid_core.images.box import Box
from reid_core.matching.head import Head
from reid_core.matching.judge import Judge
from reid_core.matching.starter import Experience, Starter
from reid_core.matching.verdict import STRANGER_RATES
from reid_core.networks.backbones import Backbone
from reid_core.networks.engines import Engine
from reid_core.vision import Vision

TINY = Backbone("tiny", "tests/tiny", "1", 16, "MIT")
OTHER = Backbone("other", "tests/other", "1", 32, "MIT")
WIDTH, HEIGHT = 480, 320
TINY_FEATURES = 48
# It weighs the cosine alone: about 0.6 is as likely a new cat as not, and a match takes about 0.8.
TINY_JUDGE = Judge(
    weights=(20, 0, 0, 0, 0),
    sharpness=1,
    visit_sharpness=1,
    middle=4,
    level=-9,
    slope=1,
    look_alikes=0.001,
    typical_cosine=0.7,
    low_cosine=0.6,
    match=dict.fromkeys(STRANGER_RATES, 0.98),
)
# Its head changes nothing, so that a test can reason about cosines.
TINY_STARTER = Starter(
    Experience(
        centre=np.zeros(TINY_FEATURES),
        emphasis=np.ones(TINY_FEATURES),
        spread=np.eye(TINY_FEATURES) / 1000,
        references=np.empty((0, TINY_FEATURES)),
    ),
    Head(np.eye(TINY_FEATURES), np.zeros(TINY_FEATURES)),
    TINY_JUDGE,
)


def draw(*coats, shot=0, noise=8):
    """A photo of the cats with these coat numbers, side by side. Each `shot` has its own background and light."""
    chance = np.random.default_rng([shot, *coats])
    grey = chance.integers(70, 190, (16, 24, 1)).repeat(20, 0).repeat(20, 1).repeat(3, 2)
    for place, coat in enumerate(coats):
        squares = np.random.default_rng(coat).integers(20, 120, (4, 4, 3))
        squares[np.arange(4)[:, None], np.arange(4), np.random.default_rng(coat + 1).integers(0, 3, (4, 4))] = 225
        squares = squares + chance.normal(0, noise, squares.shape)
        grey[64:224, 32 + 240 * place : 192 + 240 * place] = squares.repeat(40, 0).repeat(40, 1)
    return Image.fromarray(grey.clip(0, 255).astype(np.uint8))


def saved(image, kind="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def turned(image, orientation):
    """A JPEG as a camera held that way would write it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    undo = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
    undo |= {7: "TRANSVERSE", 8: "ROTATE_270"}
    stored = image.transpose(Image.Transpose[undo[orientation]]) if orientation in undo else image
    return saved(stored, exif=exif, quality=95)


@cache
def photo(*coats, shot=0, noise=8):
    return saved(draw(*coats, shot=shot, noise=noise), quality=95)


class DrawnVision(Vision):
    def find(self, image):
        bands = [np.asarray(band) for band in image.split()]
        coloured = np.maximum.reduce(bands) - np.minimum.reduce(bands) > 50
        labels, _ = ndimage.label(ndimage.binary_opening(coloured, iterations=3))
        height, width = labels.shape
        return [
            Box(*np.round([x.start / width, y.start / height, x.stop / width, y.stop / height], 4).tolist())
            for y, x in sorted(ndimage.find_objects(labels), key=lambda found: found[1].start)
            if x.stop - x.start > 60
        ]

    def _engine(self, backbone):
        cells = backbone.size // 4

        def run(pixels):
            squares = pixels.reshape(-1, 3, cells, 4, cells, 4).mean((3, 5))
            return (squares - squares.mean((2, 3), keepdims=True)).reshape(len(pixels), -1)

        return Engine(run)

    def _as_onnx(self, backbone):
        from tests.support.networks import tiny_network

        return tiny_network(backbone.size)
