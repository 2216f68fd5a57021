"""Self-supervised pairs: two augmented views of each photo, computed only when a recipe asks for them."""

import random
from dataclasses import replace

import numpy as np
from PIL import Image, ImageEnhance

from gallery.gallery import Gallery
from gallery.recognition.features import Progress, quietly
from reid_core.backbones import Backbone
from reid_core.box import WHOLE, Box
from trainer.dataset import Dataset, split_crop

VIEWS = 2


def augment(image: Image.Image, box: Box, chance: random.Random) -> Image.Image:
    """Another framing, tilt and light. Never a mirror image, which is another cat's coat."""
    part = image.crop(box.pixels(*image.size)).rotate(chance.uniform(-15, 15), Image.Resampling.BILINEAR)
    left, top, right, bottom = (chance.uniform(0, 0.18) for _ in range(4))
    part = part.crop(Box(left, top, 1 - right, 1 - bottom).pixels(*part.size))
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        part = enhancer(part).enhance(chance.uniform(0.7, 1.3))
    return part


def load_views(gallery: Gallery, backbone: Backbone, data: Dataset, progress: Progress = quietly) -> Dataset:
    """Views of the named sightings under their cat, and of each pending one under a negative number of its own."""
    pending = [s for s in gallery.sightings.all() if s.cat_id is None]
    own, nothing = -np.array([s.id for s in pending], int), np.zeros(len(pending), int)
    crops = np.array([f"{s.photo} {s.box}" for s in pending], object)
    every = data.joined(Dataset(data.features[nothing], -own, own, own, nothing, nothing, nothing, crops))
    vectors = []
    for done, crop in enumerate(every.crops):
        progress(done, len(every))
        photo, box = split_crop(crop)
        for view in range(VIEWS):
            shelf = replace(backbone, revision=f"{backbone.revision} view {view}")  # its own fingerprint
            if (vector := gallery.features.get(photo, box, shelf)) is None:
                image = augment(gallery.photos.image(photo), box, random.Random(f"{crop} {view}"))
                gallery.features.put(photo, box, shelf, vector := gallery.vision.describe(backbone, image, WHOLE))
            vectors.append(vector)
    views = every.take(np.repeat(np.arange(len(every)), VIEWS))
    return replace(views, features=np.array(vectors), not_cats=np.zeros(len(views), int))
