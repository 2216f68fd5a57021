"""A rectangle in an upright photo."""

import re
from dataclasses import astuple, dataclass

from reid_core.errors import NabiError

SMALLEST_SIDE = 0.01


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
        try:
            left, top, right, bottom = (round(float(n), 4) for n in re.split(r"[\s,;]+", text.strip(" ()[]")))
            if min(left, top) >= 0 and max(right, bottom) <= 1 and right - left >= SMALLEST_SIDE <= bottom - top:
                return cls(left, top, right, bottom)
        except ValueError:
            pass
        raise NabiError("The box “{text}” is not four numbers from 0 to 1: left top right bottom.", text=text)

    def __str__(self) -> str:
        return " ".join(f"{round(edge, 4):g}" for edge in astuple(self))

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

    def pixels(self, width: int, height: int) -> tuple[float, float, float, float]:
        return self.left * width, self.top * height, self.right * width, self.bottom * height


WHOLE = Box(0, 0, 1, 1)
