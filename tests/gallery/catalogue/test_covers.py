import pytest
from PIL import ImageFilter

from gallery.store.roles import OPERATOR
from tests.support.drawn import draw, saved
from tests.support.galleries import send


@pytest.fixture
def photos_of_tom(gallery):
    """A blurred one, a sharp one and a small one, in that order."""
    pictures = [draw(1, shot=shot) for shot in range(3)]
    pictures[0] = pictures[0].filter(ImageFilter.GaussianBlur(3))
    pictures[2] = pictures[2].reduce(3)
    ids = [send(gallery, saved(picture, quality=95))[0] for picture in pictures]
    gallery.labelling.name_new(ids, "Tom", OPERATOR)
    return ids


def cover(gallery):
    return gallery.cats.named("Tom")[0].cover


def test_the_sharp_and_large_photo_is_the_cover_until_a_curator_chooses(gallery, photos_of_tom):
    blurred, sharp, _ = photos_of_tom
    assert cover(gallery) == sharp
    gallery.curation.set_cover(blurred, OPERATOR)
    assert cover(gallery) == blurred
    gallery.labelling.remove([blurred], OPERATOR)
    assert cover(gallery) == sharp


def test_an_earlier_formats_photos_are_rated_later_and_a_lost_one_stops_nothing(gallery, photos_of_tom):
    blurred, sharp, small = photos_of_tom
    gallery.record.run("DELETE FROM clarities")
    gallery.photos.delete({gallery.sightings.get([small])[0].photo})
    assert cover(gallery) == blurred
    gallery.older_photos.rate_some()
    assert cover(gallery) == sharp
