"""Sorting photos into visits, on made-up embeddings."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reid_core.matching.head import unit
from reid_core.matching.visit_sorting import Photos, sort_into_visits

DAY = 86_400


def sorted_out(cats, seconds, noise=1.0, visits=None, pictures=None):
    """The groups of rows. With a noise of 1, one cat's photos have a cosine of 0.5, and two cats' of 0."""
    chance = np.random.default_rng(0)
    coats = unit(chance.standard_normal((max(cats) + 1, 256)))
    embeddings = unit(coats[cats] + noise * unit(chance.standard_normal((len(cats), 256))))
    rows = np.arange(len(cats))
    photos = Photos(embeddings, np.array(seconds, float), np.array(visits or rows), np.array(pictures or rows))
    labels = sort_into_visits(photos)
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def threes(count):
    return [[3 * group, 3 * group + 1, 3 * group + 2] for group in range(count)]


def test_where_likeness_says_little_time_makes_the_visits():
    cats = np.repeat(np.arange(20), 3)
    assert sorted_out(cats, 7 + 3600 * cats + 15 * np.tile([0, 1, 2], 20), noise=4) == threes(20)


def test_where_likeness_says_much_it_parts_cats_of_one_minute():
    cats = np.repeat(np.arange(20), 3)
    assert sorted_out(cats, 7 + 60 * cats + DAY * (cats // 5) + 5 * np.tile([0, 1, 2], 20)) == threes(20)


def test_one_cat_on_two_days_makes_two_visits():
    assert sorted_out([0, 0, 0, 0], [7, 12, DAY + 7, DAY + 12]) == [[0, 1], [2, 3]]


def test_a_stopped_clock_a_bare_date_and_no_clock_all_leave_it_to_likeness_and_order():
    cats = np.repeat(np.arange(12), 3)
    for time in (12_345, 3 * DAY, np.nan):
        assert sorted_out(cats, [time] * 36) == threes(12)


def test_two_boxes_in_one_picture_are_never_one_visit():
    assert sorted_out([0, 0], [7, 7], pictures=[5, 5]) == [[0], [1]]


@given(st.lists(st.tuples(st.integers(0, 3), st.none() | st.integers(1, 4000), st.integers(0, 6)), min_size=1))
def test_every_photo_is_in_one_group_and_what_was_together_stays_so(photos):
    cats, seconds, visits = map(list, zip(*photos, strict=True))
    groups = sorted_out(cats, seconds, visits=visits)
    assert sorted(row for group in groups for row in group) == list(range(len(photos)))
    assert sum(len({visits[row] for row in group}) for group in groups) == len(set(visits))
