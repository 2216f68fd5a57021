"""Self-supervised pairs: two augmented views of each photo, computed only when a recipe asks for them."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image, ImageEnhance

from gallery.gallery import Gallery
from gallery.recognition.features import Progress, quietly
from gallery.store.photos import PhotoLost
from reid_core.images.box import WHOLE, Box
from reid_core.networks.backbones import Backbone
from trainer.dataset import Dataset, split_crop

VIEWS = 2
MOST_TILT_DEGREES = 15
MOST_TRIMMED = 0.18  # from each edge, as a share of the box
LIGHT_FACTORS = (0.7, 1.3)  # the range for brightness, contrast and saturation


def augment(image: Image.Image, box: Box, chance: random.Random) -> Image.Image:
    """Another framing, tilt and light. Never a mirror image, which is another cat's coat."""
    tilt = chance.uniform(-MOST_TILT_DEGREES, MOST_TILT_DEGREES)
    part = image.crop(box.pixels(*image.size)).rotate(tilt, Image.Resampling.BILINEAR)
    left, top, right, bottom = (chance.uniform(0, MOST_TRIMMED) for _ in range(4))
    part = part.crop(Box(left, top, 1 - right, 1 - bottom).pixels(*part.size))
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        part = enhancer(part).enhance(chance.uniform(*LIGHT_FACTORS))
    return part


def load_views(gallery: Gallery, backbone: Backbone, data: Dataset, progress: Progress = quietly) -> Dataset:
    """Views of the named sightings under their cat, and of each pending one under a negative number of its own."""
    originals = replace(data, in_gallery=None).joined(_pending(gallery, data))
    rows = []
    vectors = []
    for row, crop in enumerate(originals.crops):
        progress(row, len(originals))
        with suppress(PhotoLost):  # `nabi check` names it
            vectors += [_view_features(gallery, backbone, crop, view) for view in range(VIEWS)]
            rows.append(row)
    views = originals.take(np.repeat(np.array(rows, int), VIEWS))
    return replace(views, features=np.array(vectors), not_cats=np.zeros(len(views), int))


def _pending(gallery: Gallery, named: Dataset) -> Dataset:
    """Each pending sighting as a cat and a visit of its own. Its features are zeros, since only its views are used."""
    pending = [sighting for sighting in gallery.sightings.all() if sighting.cat_id is None]
    ids = np.array([sighting.id for sighting in pending], int)
    zeros = np.zeros(len(pending), int)
    return Dataset(
        features=np.zeros((len(pending), named.features.shape[1]), named.features.dtype),
        ids=ids,
        cats=-ids,
        visits=-ids,
        colonies=zeros,
        not_cats=zeros,
        brightness=zeros,
        crops=np.array([f"{sighting.photo} {sighting.box}" for sighting in pending], object),
        gone=np.zeros(len(pending), bool),
        cat_found=np.ones(len(pending), bool),
    )


def _view_features(gallery: Gallery, backbone: Backbone, crop: str, view: int) -> np.ndarray:
    """Computed once, and stored under a fingerprint of their own so that they never enter the index."""
    photo, box = split_crop(crop)
    stored_under = replace(backbone, revision=f"{backbone.revision} view {view}")
    vector = gallery.features.get(photo, box, stored_under)
    if vector is None:
        image = augment(gallery.photos.image(photo), box, random.Random(f"{crop} {view}"))
        vector = gallery.vision.describe(backbone, image, WHOLE)
        gallery.features.put(photo, box, stored_under, vector)
    return vector
