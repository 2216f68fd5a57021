"""A rectangle in an upright photo."""

import re
from contextlib import suppress
from dataclasses import astuple, dataclass

from reid_core.errors import NabiError

DECIMALS = 4  # of each edge, as it is stored
SMALLEST_SIDE = 0.01
SAME_CAT_OVERLAP = 0.5  # the usual bar in object detection


@dataclass(frozen=True)
class Box:
    """Edges as shares of the photo's width and height, so that a box survives resizing."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def parse(cls, text: str) -> "Box":
        """Read what `str(box)` writes; commas, semicolons and brackets are fine too."""
        with suppress(ValueError):
            words = re.split(r"[\s,;]+", text.strip(" ()[]"))
            left, top, right, bottom = (round(float(word), DECIMALS) for word in words)
            inside = all(0 <= edge <= 1 for edge in (left, top, right, bottom))
            if inside and min(right - left, bottom - top) >= SMALLEST_SIDE:
                return cls(left, top, right, bottom)
        raise NabiError("The box “{text}” is not four numbers from 0 to 1: left top right bottom.", text=text)

    def __str__(self) -> str:
        return " ".join(f"{round(edge, DECIMALS):g}" for edge in astuple(self))

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.bottom - self.top)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        ).area
        return shared / (self.area + other.area - shared)

    def same_cat_as(self, other: "Box") -> bool:
        """Whether two boxes in one photo are around the same cat."""
        return self.overlap(other) >= SAME_CAT_OVERLAP

    def widened(self, share: float) -> "Box":
        """With this share of its size added on each side, as far as the photo goes."""
        across, down = share * (self.right - self.left), share * (self.bottom - self.top)
        return Box(
            max(0, self.left - across), max(0, self.top - down), min(1, self.right + across), min(1, self.bottom + down)
        )

    def pixels(self, width: int, height: int) -> tuple[float, float, float, float]:
        return self.left * width, self.top * height, self.right * width, self.bottom * height


WHOLE = Box(0, 0, 1, 1)
