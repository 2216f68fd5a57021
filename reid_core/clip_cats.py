"""Choosing a few different views from a clip's frames, and telling its cats apart.

The backbone costs four times what the finder does, so only the chosen frames get to it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reid_core.box import WHOLE, Box
from reid_core.clip_search import ENOUGH_FRAMES, Frame
from reid_core.judge import Judge

MOST_VIEWS = 4  # of one cat
MOST_FRAMES_DESCRIBED = 8
FRAMES_TO_A_VIEW = 3  # a long clip has more frames described, since more cats may pass through it
MOST_CATS_A_FRAME = 3
SAME_VIEW = 3  # grey levels between two frames' sketches
BLURRED_SHARE = 0.5  # of the sharpness of the cat's best frame
# Frames of one clip are more alike than photos of two days. In three real clips each view's best link was 0.47 or
# more, and none to another cat passed 0.40, where the judge's low cosine was 0.35.
LINK_SHARE = 1.2
LOW_COSINE_WITH_NO_JUDGE = 0.5


@dataclass(frozen=True, eq=False)
class CatView:
    frame: Frame
    box: Box
    features: np.ndarray


def cats_in(
    frames: Sequence[Frame],
    describe: Callable[[Frame, Box], np.ndarray],
    head: Callable[[np.ndarray], np.ndarray],
    judge: Judge | None,
) -> list[list[CatView]]:
    """The views to keep of each cat. The main cat, which is seen longest, comes first."""

    def views_in(chosen: Sequence[Frame]) -> list[CatView]:
        boxes = [(frame, box) for frame in chosen for box in frame.found[:MOST_CATS_A_FRAME] or [WHOLE]]
        return [CatView(frame, box, describe(frame, box)) for frame, box in boxes]

    low_cosine = judge.low_cosine if judge else LOW_COSINE_WITH_NO_JUDGE
    different = _most_different(frames)
    at_first = max(ENOUGH_FRAMES, len(frames) // FRAMES_TO_A_VIEW)
    views = views_in(different[:at_first])
    cats = _linked(views, head, low_cosine)
    if len(cats) > 1:  # the frames between may show one cat turning round
        views += views_in(different[at_first:])
        cats = _linked(views, head, low_cosine)
    cats.sort(key=lambda cat: (-_frames_led(cat, views, frames), min(view.frame.number for view in cat)))
    return [_best(cat) for cat in cats]


def _most_different(frames: Sequence[Frame]) -> list[Frame]:
    """The frame with most cats, and then each time the sharp one that is least like all before it."""
    chosen = [max(frames, key=lambda frame: (len(frame.found), frame.sharpness))]
    while len(chosen) < MOST_FRAMES_DESCRIBED:
        novelty = {frame: min(map(frame.distance, chosen)) for frame in frames}
        worth = {frame: gap * frame.sharpness**2 for frame, gap in novelty.items() if gap > SAME_VIEW}
        if not worth:
            break
        chosen.append(max(worth, key=worth.__getitem__))
    return chosen


def _linked(views: list[CatView], head: Callable[[np.ndarray], np.ndarray], low_cosine: float) -> list[list[CatView]]:
    """Join the most alike first, but never two boxes of one frame."""
    embeddings = head(np.stack([view.features for view in views]))
    cosines = embeddings @ embeddings.T
    numbers = np.array([view.frame.number for view in views])
    labels = np.arange(len(views))
    for one, other in sorted(combinations(range(len(views)), 2), key=lambda pair: -cosines[pair]):
        seen_together = np.isin(numbers[labels == labels[one]], numbers[labels == labels[other]]).any()
        if cosines[one, other] >= LINK_SHARE * low_cosine and not seen_together:
            labels[labels == labels[other]] = labels[one]
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    in_company = np.concatenate([group if len(group) > 1 else group[:0] for group in groups])

    def is_doubtful(group: np.ndarray) -> bool:
        """A lone view that is neither like another cat's nor unlike them is not worth a visit."""
        is_alone = len(group) == 1 and len(views[group[0]].frame.found) == 1
        return bool(is_alone and cosines[group[0], in_company].max(initial=-1) >= low_cosine)

    return [[views[place] for place in group] for group in groups if not is_doubtful(group)]


def _frames_led(cat: list[CatView], views: list[CatView], frames: Sequence[Frame]) -> int:
    """In how many frames this is the main cat. One that was not described counts like the most alike that was."""
    leading = [view for view in views if [view.box] == view.frame.found[:1]]
    return sum(min(leading, key=lambda view: frame.distance(view.frame), default=None) in cat for frame in frames)


def _best(cat: list[CatView]) -> list[CatView]:
    least = BLURRED_SHARE * max(view.frame.sharpness for view in cat)
    return [view for view in cat if view.frame.sharpness >= least][:MOST_VIEWS]
