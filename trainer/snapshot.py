"""One view of the labels, under several backbones."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gallery.gallery import Gallery
from gallery.recognition.features import STORED, Progress
from reid_core.errors import NabiError
from reid_core.matching.starter import starter_of
from reid_core.networks.backbones import Backbone
from trainer.dataset import Dataset, split_crop

TIMED_PHOTOS = 4  # the first also loads the network


def describable(gallery: Gallery, data: Dataset, backbones: list[Backbone]) -> Dataset:
    """Without the sightings whose photo is lost before one of the backbones has seen it."""
    unseen = {photo for backbone in backbones for photo, _ in gallery.features.missing(backbone, named=True)}
    photos = [split_crop(crop)[0] for crop in data.crops]
    lost = {photo for photo in unseen.intersection(photos) if not gallery.photos.is_intact(photo)}
    return data.take(np.array([photo not in lost for photo in photos])) if lost else data


def seen_by(gallery: Gallery, data: Dataset, backbone: Backbone, progress: Progress) -> Dataset:
    """The same rows and labels with this backbone's features, whatever has become of the sightings since."""
    gallery.features.complete(backbone, progress, named=True)
    features = np.array([gallery.features.ensure(*split_crop(crop), backbone) for crop in data.crops], STORED)
    return replace(data, features=features, starter=starter_of(backbone))


def photo_milliseconds(gallery: Gallery, data: Dataset, backbone: Backbone) -> float | None:
    """The backbone's time for one crop. The least of a few counts, since other work can only add to it.

    None if the network or the photos cannot be had: stored features are enough for everything else.
    """
    taken = []
    with suppress(NabiError):
        for photo, box in map(split_crop, data.crops[:TIMED_PHOTOS]):
            image = gallery.photos.image(photo)
            started = time.perf_counter()
            gallery.vision.describe(backbone, image, box)
            taken.append(time.perf_counter() - started)
    return round(1000 * min(taken), 1) if taken else None
