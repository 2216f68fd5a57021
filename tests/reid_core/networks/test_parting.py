"""Two cats that touch get a box each, and one cat keeps its own."""

import numpy as np
import pytest

from reid_core.networks.finder import Finder
from reid_core.networks.parting import Parting, positions

SIDE = 13
# A token here is (is it cat, the way down to its cat's centre, the way right), and the head passes that way on.
PASS_ON = Parting(np.eye(5, 2, -1), np.full(2, 10), np.eye(2), np.full(2, -10))
FINDER = Finder(np.array([10, 0, 0, -5]), np.array([0, 0, 0, 1]), PASS_ON)


def tokens_of(*cats):
    """Each cat is a range of columns, across the middle rows."""
    places = positions(SIDE**2).reshape(SIDE, SIDE, 2)
    tokens = np.zeros((SIDE, SIDE, 3))
    for start, stop in cats:
        own = np.s_[4:9, start:stop]
        tokens[own] = np.dstack([np.ones((5, stop - start)), places[own].mean((0, 1)) - places[own]])
    return tokens.reshape(-1, 3)


def test_two_cats_that_touch_get_a_box_each_and_the_larger_comes_first():
    larger, smaller = FINDER.boxes(tokens_of((1, 5), (5, 12)))
    assert (smaller.left, smaller.right) == pytest.approx((1 / SIDE, 5 / SIDE), abs=0.04)
    assert (larger.left, larger.right) == pytest.approx((5 / SIDE, 12 / SIDE), abs=0.04)


@pytest.mark.parametrize("cats", [[(1, 12)], [(1, 2), (2, 12)]], ids=["one long cat", "a sliver beside it"])
def test_one_cat_keeps_its_box(cats):
    (box,) = FINDER.boxes(tokens_of(*cats))
    assert (box.left, box.right) == pytest.approx((1 / SIDE, 12 / SIDE), abs=0.06)
