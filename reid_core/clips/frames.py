"""Looking through a clip for frames that show a cat, with the finder alone."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from reid_core.clips.limits import DamagedClip
from reid_core.images.box import Box
from reid_core.images.quality import BLURRED_DETAIL, fine_detail, grey_square

if TYPE_CHECKING:
    from reid_core.clips.decoding import Clip

ENOUGH_FRAMES = 3
FIRST_SECONDS = 3  # the first round looks at one frame in each stretch of this length
CLOSER_PARTS = 3  # the second cuts a stretch into so many
SKETCH_SIDE = 8


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    image: Image.Image
    found: list[Box]
    sharpness: float = 0  # of the main cat: fine detail, as a share of contrast
    sketch: np.ndarray | None = None  # its colours, (SKETCH_SIDE, SKETCH_SIDE, 3)

    def distance(self, other: "Frame") -> float:
        """How different the main cats look, in grey levels."""
        if self.sketch is None or other.sketch is None:
            return 0
        return float(np.abs(self.sketch - other.sketch).mean())


def frames_with_cats(clip: "Clip", find: Callable[[Image.Image], list[Box]]) -> list[Frame]:
    """In order. A clip with no cat gives one frame, in which none was found."""
    with_cat: dict[int, Frame] = {}
    empty: list[Frame] = []

    def look(stretches: Sequence[np.ndarray]) -> None:
        pictures = clip.sharpest(stretches)
        with ThreadPoolExecutor(1) as pool:  # the next frame is decoded while the finder looks at this one
            coming = pool.submit(next, pictures, None)
            while picture := coming.result():
                coming = pool.submit(next, pictures, None)
                number, image = picture
                if found := find(image):
                    with_cat[number] = frame_with_cat(number, image, found)
                elif not empty:
                    empty.append(Frame(number, image, []))

    stretches = clip.stretches(max(ENOUGH_FRAMES, math.ceil(clip.seconds / FIRST_SECONDS)))
    look(stretches)
    if sum(frame.sharpness >= BLURRED_DETAIL for frame in with_cat.values()) < ENOUGH_FRAMES:
        look(_closer(stretches, list(with_cat)))
    if not with_cat and not empty:
        raise DamagedClip
    return [with_cat[number] for number in sorted(with_cat)] or empty


def frame_between(clip: "Clip", find: Callable[[Image.Image], list[Box]], first: Frame, last: Frame) -> Frame | None:
    """None if there is no such frame, or it shows no cat."""
    for number, image in clip.sharpest(clip.between(first.number, last.number)):
        if found := find(image):
            return frame_with_cat(number, image, found)
    return None


def _closer(stretches: Sequence[np.ndarray], seen: list[int]) -> list[np.ndarray]:
    """Shorter stretches around the frames in which a cat was seen, or everywhere if it was seen in none."""
    parts = [part for stretch in stretches for part in np.array_split(stretch, CLOSER_PARTS) if len(part)]
    if not seen:
        return parts
    hits = [place for place, part in enumerate(parts) if np.isin(part, seen).any()]
    return [part for place, part in enumerate(parts) if 0 < min(abs(place - hit) for hit in hits) < CLOSER_PARTS]


def frame_with_cat(number: int, image: Image.Image, found: list[Box]) -> Frame:
    grey = grey_square(image, found[0])
    sketch = image.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX, found[0].pixels(*image.size), 2)
    contrast = max(float(grey.std()), 1 / 255)
    return Frame(number, image, found, fine_detail(grey) / contrast, np.asarray(sketch, np.float32))
