"""The cat finder: two linear probes on DINOv2's patch tokens, fitted by benchmarks/fit_finder.py.

The first marks the patches that look like a cat. The second looks at each connected blob as a whole,
and turns down dogs and toys.
"""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file
from scipy import ndimage

from reid_core.box import WHOLE, Box

PROBE_FILE = Path(__file__).with_name("finder.safetensors")
FINENESS = 4  # the map is enlarged, so that edges fall between patches
MARGIN = 0.06  # of the box's size, for ear tips and whiskers
ZOOM = 0.5
SMALLEST_SHARE = 0.12  # of the main cat's blob; less is a paw or a tail that shows past an obstacle


@dataclass(frozen=True)
class Blob:
    box: Box
    token: np.ndarray  # (D,): the weighted mean of its patches
    mass: float


def blobs(tokens: np.ndarray, patch_probe: np.ndarray) -> list[Blob]:
    """From (patches, D) tokens of a square grid, the largest first. A probe is D weights and a bias."""
    side = math.isqrt(len(tokens))
    fine = side * FINENESS
    logits = (tokens @ patch_probe[:-1] + patch_probe[-1]).reshape(side, side).astype(np.float32)
    smooth = np.asarray(Image.fromarray(logits).resize((fine, fine), Image.Resampling.BILINEAR))
    labels, _ = ndimage.label(smooth > 0)
    found = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        weights = np.where(labels == label, smooth, 0).reshape(side, FINENESS, side, FINENESS).mean((1, 3)).ravel()
        edges = np.array([columns.start, rows.start, columns.stop, rows.stop]) / fine
        margin = MARGIN * (edges[2:] - edges[:2])
        box = Box(*(edges + np.concatenate([-margin, margin])).clip(0, 1).round(4).tolist())
        found.append(Blob(box, weights @ tokens / weights.sum(), float(weights.sum())))
    return sorted((blob for blob in found if blob.mass > 1), key=lambda blob: -blob.mass)


@dataclass(frozen=True)
class Finder:
    patch_probe: np.ndarray
    blob_probe: np.ndarray

    @classmethod
    def load(cls) -> "Finder":
        return cls(**load_file(PROBE_FILE))

    def find(self, tokens_in: Callable[[Box], np.ndarray]) -> list[Box]:
        """A cat far away fills a patch or two. Where none is seen, the likeliest spot gets one closer look."""
        tokens = tokens_in(WHOLE)
        if boxes := self.boxes(tokens):
            return boxes
        side = math.isqrt(len(tokens))
        spot = np.array(divmod((tokens @ self.patch_probe[:-1]).argmax(), side))[::-1]
        corner = np.tile(((spot + 0.5) / side - ZOOM / 2).clip(0, 1 - ZOOM), 2)

        def placed(box: Box) -> Box:
            return Box(*(corner + ZOOM * np.array(astuple(box))).round(4).tolist())

        # What fills the close-up is a piece of something larger, which was already turned down as a whole.
        return [placed(box) for box in self.boxes(tokens_in(placed(WHOLE))) if box.area < 0.5]

    def boxes(self, tokens: np.ndarray) -> list[Box]:
        """A box for each cat, the main one first. Cats that touch share a box."""
        cats = [b for b in blobs(tokens, self.patch_probe) if b.token @ self.blob_probe[:-1] + self.blob_probe[-1] > 0]
        return [cat.box for cat in cats if cat.mass >= SMALLEST_SHARE * cats[0].mass]
