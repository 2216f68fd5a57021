import io

from PIL import Image

from gallery.store.photos import View, render
from reid_core.images.box import Box


def test_the_view_for_comparing_shows_what_lies_around_the_box_as_far_as_the_photo_goes():
    jpeg = render(Image.new("RGB", (1000, 1000)), Box(0.2, 0, 0.6, 0.4), View.AROUND)
    assert Image.open(io.BytesIO(jpeg)).size == (520, 460)
