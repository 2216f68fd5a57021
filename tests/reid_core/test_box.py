from reid_core.box import WHOLE, Box


def test_two_boxes_are_around_the_same_cat_when_they_share_half_of_their_union():
    assert WHOLE.same_cat_as(Box(0, 0, 0.5, 1))
    assert not WHOLE.same_cat_as(Box(0, 0, 0.49, 1))
