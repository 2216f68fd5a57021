import threading

import numpy as np
import pytest

from reid_core.images.box import WHOLE
from reid_core.networks.engines import Engine
from tests.support.drawn import OTHER, draw, photo
from tests.support.galleries import populate, send


@pytest.fixture
def batches(gallery, monkeypatch):
    """Nine sightings and an engine that takes four at once. The list gets the size of each batch that it runs."""
    populate(gallery, cats=3)
    sizes, real = [], gallery.vision._engine

    def engine(backbone):
        def run(pixels):
            sizes.append(len(pixels))
            return real(backbone)(pixels)

        return Engine(run, batch_size=4)

    monkeypatch.setattr(gallery.vision, "_engine", engine)
    return sizes


def check_against_single_ones(gallery, sightings):
    for sighting in sightings:
        single = gallery.vision.describe(OTHER, gallery.photos.image(sighting.photo), sighting.box)
        assert np.array_equal(gallery.features.get(sighting.photo, sighting.box, OTHER), single)


def test_features_from_batches_equal_single_ones(gallery, batches):
    gallery.features.complete(OTHER)
    assert batches == [4, 4, 1]
    check_against_single_ones(gallery, gallery.sightings.all())


def test_a_second_call_goes_on_after_the_last_whole_batch(gallery, batches):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gallery.features.complete(OTHER, interrupt)
    assert len(gallery.features.missing(OTHER)) == 5
    gallery.features.complete(OTHER)
    assert (batches, gallery.features.missing(OTHER)) == ([4, 4, 1], [])


def test_lost_photos_are_skipped_and_shift_no_features(gallery, batches):
    gone, damaged, *whole = gallery.sightings.all()
    gallery.photos.path(gone.photo).unlink()
    gallery.photos.path(damaged.photo).write_bytes(b"noise")
    gallery.features.complete(OTHER)
    assert {sha for sha, _ in gallery.features.missing(OTHER)} == {gone.photo, damaged.photo}
    check_against_single_ones(gallery, whole)


def test_unnamed_sightings_can_be_left_for_later(gallery, batches):
    (unnamed,) = gallery.sightings.get(send(gallery, photo(500)))
    gallery.features.complete(OTHER, named=True)
    assert gallery.features.missing(OTHER) == [(unnamed.photo, str(unnamed.box))]


def test_a_waiting_volunteer_goes_before_the_next_batch(gallery, batches):
    first_is_done, volunteer_waits = threading.Event(), threading.Event()

    def progress(done, total):
        if done == 4:
            first_is_done.set()
            volunteer_waits.wait()

    worker = threading.Thread(target=gallery.features.complete, args=(OTHER, progress))
    worker.start()
    first_is_done.wait()
    with gallery.vision.foreground():
        volunteer_waits.set()
        for _ in range(20):
            gallery.vision.describe(OTHER, draw(1), WHOLE)
    worker.join()
    assert batches == [4, *[1] * 20, 4, 1]


def test_photos_are_decoded_while_the_network_runs(gallery, monkeypatch):
    populate(gallery, cats=1, shots=2)
    network_runs, decoding_ends = threading.Event(), threading.Event()
    second = gallery.features.missing(OTHER)[1][0]
    real_image, real_describe = gallery.photos.image, gallery.vision.describe_batch

    def image(sha):
        if sha == second:
            assert network_runs.wait(60)
            decoding_ends.set()
        return real_image(sha)

    def describe(backbone, pixels):
        network_runs.set()
        assert decoding_ends.wait(60)
        return real_describe(backbone, pixels)

    monkeypatch.setattr(gallery.photos, "image", image)
    monkeypatch.setattr(gallery.vision, "describe_batch", describe)
    gallery.features.complete(OTHER)
    assert gallery.features.missing(OTHER) == []
