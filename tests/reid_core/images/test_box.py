import pytest

from reid_core.errors import NabiError
from reid_core.images.box import WHOLE, Box


def test_two_boxes_are_around_the_same_cat_when_they_share_half_of_their_union():
    assert WHOLE.same_cat_as(Box(0, 0, 0.5, 1))
    assert not WHOLE.same_cat_as(Box(0, 0, 0.49, 1))


@pytest.mark.parametrize("text", ["", "1 2 3", "10 20 300 400", "0.5 0 0.4 1", "nan 0 1 1", "0 0 1 inf"])
def test_a_box_that_is_not_one_is_refused(text):
    with pytest.raises(NabiError, match="four numbers"):
        Box.parse(text)
