"""The cat finder: two linear probes on DINOv2's patch tokens, fitted by benchmarks/fit_finder/__main__.py.

The first marks the patches that look like a cat. The second looks at each connected blob as a whole,
and turns down dogs and toys. `Parting` then says whether a blob is two cats.
"""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file
from scipy import ndimage

from reid_core.images.box import DECIMALS, WHOLE, Box
from reid_core.networks.parting import HEAD_FILE, Parting

PROBE_FILE = Path(__file__).with_name("finder.safetensors")
FINENESS = 4  # the map is enlarged, so that edges fall between patches
MARGIN = 0.06  # of the box's size, for ear tips and whiskers
ZOOM = 0.5  # the side of a close-up, as a share of the photo's
LARGEST_IN_CLOSE_UP = 0.5  # of its area
SMALLEST_MASS = 1  # one patch with a logit of 1
SMALLEST_SHARE = 0.12  # of the main cat's blob; less is a paw or a tail that shows past an obstacle


@dataclass(frozen=True)
class Blob:
    box: Box
    token: np.ndarray  # (D,): the weighted mean of its patches
    mass: float  # the sum of its patches' logits
    logits: np.ndarray  # the enlarged map, with 0 outside the blob


def _logits(tokens: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """A probe is D weights and a bias. Above 0 means cat."""
    return tokens @ probe[:-1] + probe[-1]


def _box_of(edges: np.ndarray) -> Box:
    return Box(*edges.round(DECIMALS).tolist())


def _with_margin(edges: np.ndarray) -> np.ndarray:
    """Edges are (left, top, right, bottom)."""
    margin = MARGIN * (edges[2:] - edges[:2])
    return (edges + np.concatenate([-margin, margin])).clip(0, 1)


def _by_patch(enlarged: np.ndarray) -> np.ndarray:
    side = len(enlarged) // FINENESS
    return enlarged.reshape(side, FINENESS, side, FINENESS).mean((1, 3)).ravel()


def blobs(tokens: np.ndarray, patch_probe: np.ndarray) -> list[Blob]:
    """From (patches, D) tokens of a square grid, the largest first."""
    side = math.isqrt(len(tokens))
    logits = _logits(tokens, patch_probe).reshape(side, side).astype(np.float32)
    smooth = np.asarray(Image.fromarray(logits).resize((side * FINENESS,) * 2, Image.Resampling.BILINEAR))
    return _blobs_in(smooth, tokens)


def _blobs_in(smooth: np.ndarray, tokens: np.ndarray) -> list[Blob]:
    labels, _ = ndimage.label(smooth > 0)
    found = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        inside = np.where(labels == label, smooth, 0)
        patch_weights = _by_patch(inside)
        mass = patch_weights.sum()
        if mass > SMALLEST_MASS:
            edges = np.array([columns.start, rows.start, columns.stop, rows.stop]) / len(smooth)
            found.append(Blob(_box_of(_with_margin(edges)), patch_weights @ tokens / mass, float(mass), inside))
    return sorted(found, key=lambda blob: -blob.mass)


@dataclass(frozen=True)
class Finder:
    patch_probe: np.ndarray
    blob_probe: np.ndarray
    parting: Parting | None = None  # without it, cats that touch share a box

    @classmethod
    def load(cls) -> "Finder":
        return cls(**load_file(PROBE_FILE), parting=Parting(**load_file(HEAD_FILE)))

    def find(self, tokens_in: Callable[[Box], np.ndarray]) -> list[Box]:
        """A cat far away fills a patch or two. Where none is seen, the likeliest spot gets one closer look."""
        tokens = tokens_in(WHOLE)
        return self.boxes(tokens) or self._look_closer(tokens, tokens_in)

    def boxes(self, tokens: np.ndarray) -> list[Box]:
        """A box for each cat, the main one first."""
        cats = [blob for blob in blobs(tokens, self.patch_probe) if _logits(blob.token, self.blob_probe) > 0]
        cats = sorted((cat for blob in cats for cat in self._parted(blob, tokens)), key=lambda cat: -cat.mass)
        return [cat.box for cat in cats if cat.mass >= SMALLEST_SHARE * cats[0].mass]

    def _parted(self, blob: Blob, tokens: np.ndarray) -> list[Blob]:
        is_cat = (_by_patch(blob.logits) > 0) & (_logits(tokens, self.patch_probe) > 0)
        is_first = self.parting.first_cat(tokens, is_cat) if self.parting else None
        if is_first is None:
            return [blob]
        of_first = is_first.reshape(math.isqrt(len(tokens)), -1).repeat(FINENESS, 0).repeat(FINENESS, 1)
        parts = [_blobs_in(blob.logits * own, tokens) for own in (of_first, ~of_first)]
        return [pieces[0] for pieces in parts] if all(parts) else [blob]

    def _look_closer(self, tokens: np.ndarray, tokens_in: Callable[[Box], np.ndarray]) -> list[Box]:
        side = math.isqrt(len(tokens))
        likeliest = (tokens @ self.patch_probe[:-1]).argmax()
        row, column = divmod(likeliest, side)
        centre = (np.array([column, row]) + 0.5) / side
        left, top = (centre - ZOOM / 2).clip(0, 1 - ZOOM)

        def in_photo(in_close_up: Box) -> Box:
            return _box_of(np.array([left, top, left, top]) + ZOOM * np.array(astuple(in_close_up)))

        found = self.boxes(tokens_in(in_photo(WHOLE)))
        # What fills the close-up is a piece of something larger, which was already turned down as a whole.
        return [in_photo(box) for box in found if box.area < LARGEST_IN_CLOSE_UP]
