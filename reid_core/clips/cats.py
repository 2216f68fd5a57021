"""Choosing a few different views from a clip's frames, and telling its cats apart.

The backbone costs four times what the finder does, so only the chosen frames get to it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from reid_core.clips.frames import ENOUGH_FRAMES, Frame
from reid_core.images.box import WHOLE, Box
from reid_core.matching.judge import Judge

MOST_VIEWS = 4  # of one cat
MOST_FRAMES_DESCRIBED = 8
FRAMES_TO_A_VIEW = 3  # a long clip has more frames described, since more cats may pass through it
MOST_BRIDGES = 5
MOST_CATS_A_FRAME = 3
FILLS_THE_FRAME = 0.85  # of its area
SAME_VIEW = 3  # grey levels between two frames' sketches
BLURRED_SHARE = 0.5  # of the sharpness of the cat's best frame
# Frames of one clip are more alike than photos of two days. In three real clips views half a second apart had 0.47
# or more, and two cats at most 0.40, where the judge's low cosine was 0.35.
LINK_SHARE = 1.2
LOW_COSINE_WITH_NO_JUDGE = 0.5

Embed = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class CatView:
    frame: Frame
    box: Box
    features: np.ndarray

    @property
    def is_too_close(self) -> bool:
        return self.box.area > FILLS_THE_FRAME


def cats_in(
    frames: Sequence[Frame],
    between: Callable[[Frame, Frame], Frame | None],
    describe: Callable[[Frame, Box], np.ndarray],
    head: Embed,
    judge: Judge | None,
) -> list[list[CatView]]:
    """The views to keep of each cat. The main cat, which is seen longest, comes first."""

    def views_in(chosen: Sequence[Frame]) -> list[CatView]:
        boxes = [(frame, box) for frame in chosen for box in frame.found[:MOST_CATS_A_FRAME] or [WHOLE]]
        return [CatView(frame, box, describe(frame, box)) for frame, box in boxes]

    low_cosine = judge.low_cosine if judge else LOW_COSINE_WITH_NO_JUDGE
    wanted = min(MOST_FRAMES_DESCRIBED, max(ENOUGH_FRAMES, len(frames) // FRAMES_TO_A_VIEW))
    views = views_in(_most_different(frames, wanted))
    cats = _linked(views, head, low_cosine)
    # A cat that turns round or walks up to the lens looks like another, until the frames between are seen.
    tried: set[tuple[Frame, Frame]] = set()
    while len(tried) < MOST_BRIDGES and (gap := next((one for one in _gaps(cats) if one not in tried), None)):
        tried.add(gap)
        if middle := between(*gap):
            views += views_in([middle])
            cats = _linked(views, head, low_cosine)
    cats = [cat for cat in cats if not _is_doubtful(cat, cats, head, low_cosine)]
    cats.sort(key=lambda cat: (-_frames_led(cat, views, frames), min(view.frame.number for view in cat)))
    return [_best(cat) for cat in cats]


def _most_different(frames: Sequence[Frame], most: int) -> list[Frame]:
    """The frame with most cats, and then each time the sharp one that is least like all before it."""
    chosen = [max(frames, key=lambda frame: (len(frame.found), frame.sharpness))]
    while len(chosen) < most:
        novelty = {frame: min(map(frame.distance, chosen)) for frame in frames}
        worth = {frame: gap * frame.sharpness**2 for frame, gap in novelty.items() if gap > SAME_VIEW}
        if not worth:
            break
        chosen.append(max(worth, key=worth.__getitem__))
    return chosen


def _linked(views: list[CatView], head: Embed, low_cosine: float) -> list[list[CatView]]:
    """Join the most alike first, but never two boxes of one frame."""
    embeddings = head(np.stack([view.features for view in views]))
    cosines = embeddings @ embeddings.T
    numbers = np.array([view.frame.number for view in views])
    labels = np.arange(len(views))
    for one, other in sorted(combinations(range(len(views)), 2), key=lambda pair: -cosines[pair]):
        seen_together = np.isin(numbers[labels == labels[one]], numbers[labels == labels[other]]).any()
        if cosines[one, other] >= LINK_SHARE * low_cosine and not seen_together:
            labels[labels == labels[other]] = labels[one]
    return [[views[place] for place in np.flatnonzero(labels == label)] for label in np.unique(labels)]


def _gaps(cats: list[list[CatView]]) -> list[tuple[Frame, Frame]]:
    """The frames that follow each other, and have no cat in common."""
    shown: dict[Frame, set[int]] = defaultdict(set)
    for place, cat in enumerate(cats):
        for view in cat:
            shown[view.frame].add(place)
    in_order = sorted(shown, key=lambda frame: frame.number)
    return [(first, last) for first, last in pairwise(in_order) if shown[first].isdisjoint(shown[last])]


def _is_doubtful(cat: list[CatView], cats: list[list[CatView]], head: Embed, low_cosine: float) -> bool:
    """A lone view is not worth a visit if it is rather like a cat that was seen more often, or shows only fur."""
    others = [view for other in cats if len(other) > 1 for view in other]
    if len(cat) > 1 or len(cat[0].frame.found) > 1 or not others:
        return False
    embeddings = head(np.stack([view.features for view in [*cat, *others]]))
    return cat[0].is_too_close or bool((embeddings[1:] @ embeddings[0]).max() >= low_cosine)


def _frames_led(cat: list[CatView], views: list[CatView], frames: Sequence[Frame]) -> int:
    """In how many frames this is the main cat. One that was not described counts like the most alike that was."""
    leading = [view for view in views if [view.box] == view.frame.found[:1]]
    return sum(min(leading, key=lambda view: frame.distance(view.frame), default=None) in cat for frame in frames)


def _best(cat: list[CatView]) -> list[CatView]:
    least = BLURRED_SHARE * max(view.frame.sharpness for view in cat)
    sharp = [view for view in cat if view.frame.sharpness >= least]
    kept = [view for view in sharp if not view.is_too_close] or sharp
    frames = _most_different([view.frame for view in kept], MOST_VIEWS)
    return sorted((view for view in kept if view.frame in frames), key=lambda view: frames.index(view.frame))
