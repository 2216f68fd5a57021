"""What the cat finder is fitted and checked on: photos with boxes model-labelled by DETR, and mosaics of them."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from reid_core.images.box import Box
from reid_core.images.decoding import decode
from reid_core.networks.backbones import FINDER
from reid_core.networks.engines import load_engine

FOLDS = 3
CELL_PIXELS = 256  # of one photo in a mosaic
CLOSE_UP_MARGIN = 0.1  # of the photo's width
GRIDS_A_FOLD = 50  # mosaics of four photos
ROWS_A_FOLD = 30  # mosaics of two photos
PAIRS_A_FOLD = 20  # mosaics of two cats, for checking only


class Kind(StrEnum):
    STREET = "street"
    PETS = "pets"
    TWO_CATS = "two_cats"
    PHONE = "phone"
    NO_CAT = "no_cat"
    MOSAIC = "mosaic"
    TWO_APART = "two apart"


PHOTO_SETS = (Kind.STREET, Kind.PETS, Kind.TWO_CATS, Kind.PHONE, Kind.NO_CAT)
Labels = dict[str, list[list[float]]]  # each cat's edges, by the photo's path


@dataclass(frozen=True)
class Example:
    kind: Kind
    fold: int
    image: Image.Image
    boxes: list[Box] | None  # None where DETR was not asked, or was unsure
    tokens_in: Callable[[Box], np.ndarray]


@cache
def finder_engine() -> Callable[[np.ndarray], np.ndarray]:
    return load_engine(FINDER)


def example_of(kind: Kind, fold: int, image: Image.Image, boxes: list[Box] | None) -> Example:
    @cache
    def tokens_in(part: Box) -> np.ndarray:
        return finder_engine()(FINDER.preprocess(image, part))[0]

    return Example(kind, fold, image.resize((CELL_PIXELS, CELL_PIXELS)), boxes, tokens_in)


def detr_boxes(root: Path, files: dict[Kind, list[Path]]) -> Labels:
    from transformers import pipeline

    detect: Any = pipeline("object-detection", "facebook/detr-resnet-50")
    detect.image_processor.size = {"shortest_edge": 560, "longest_edge": 560}
    labels = {}
    for path in files[Kind.STREET][::2] + files[Kind.PETS][::3] + files[Kind.TWO_CATS] + files[Kind.PHONE]:
        image = decode(path.read_bytes()).image
        cats = [list(found["box"].values()) for found in detect(image, threshold=0.9) if found["label"] == "cat"]
        labels[path.relative_to(root).as_posix()] = (np.reshape(cats, (-1, 4)) / (image.size * 2)).tolist()
    return labels


def photo_examples(root: Path, files: dict[Kind, list[Path]], labels: Labels) -> list[Example]:
    """All the photos of one cat or object go to the same fold."""
    examples = []
    for kind, paths in files.items():
        subjects = sorted({subject_of(kind, path) for path in paths})
        for path in paths:
            fold = subjects.index(subject_of(kind, path)) % FOLDS
            found = [Box(*edges) for edges in labels.get(path.relative_to(root).as_posix(), [])]
            boxes = found or None
            if kind == Kind.NO_CAT:
                boxes = []
            examples.append(example_of(kind, fold, decode(path.read_bytes()).image, boxes))
    return examples


def subject_of(kind: Kind, path: Path) -> str:
    if kind in (Kind.NO_CAT, Kind.PHONE):
        return path.stem.split("-")[0]
    return path.parent.name


def mosaic_examples(photos: list[Example], fold: int, chance: random.Random) -> list[Example]:
    """Small cats, several cats, and cats beside dogs."""
    own = [photo for photo in photos if photo.fold == fold]
    cats = [photo for photo in own if photo.boxes and photo.kind in (Kind.STREET, Kind.PETS)]
    others = [photo for photo in own if photo.kind == Kind.NO_CAT]
    mosaics = []
    # There are far fewer photos of other things, so they are repeated in the draws.
    for _ in range(GRIDS_A_FOLD):
        parts = chance.sample(cats, 1) + chance.sample(cats + others * 10, 3)
        mosaics.append(mosaic(Kind.MOSAIC, chance.sample(parts, 4)))
    for _ in range(ROWS_A_FOLD):
        mosaics.append(mosaic(Kind.MOSAIC, chance.sample(cats + others * 3, 2)))
    lone_cats = [close_up(cat, cat.boxes[0]) for cat in cats if cat.boxes and has_room_beside(cat.boxes)]
    for _ in range(PAIRS_A_FOLD):
        mosaics.append(mosaic(Kind.TWO_APART, chance.sample(lone_cats, 2)))
    return mosaics


def mosaic(kind: Kind, parts: list[Example], columns: int = 2) -> Example:
    """Photos of one fold, in a grid."""
    rows = len(parts) // columns
    sheet = Image.new("RGB", (columns * CELL_PIXELS, rows * CELL_PIXELS))
    boxes = []
    for number, part in enumerate(parts):
        y, x = divmod(number, columns)
        sheet.paste(part.image.resize((CELL_PIXELS, CELL_PIXELS)), (x * CELL_PIXELS, y * CELL_PIXELS))
        for box in part.boxes or []:
            left, right = (x + box.left) / columns, (x + box.right) / columns
            top, bottom = (y + box.top) / rows, (y + box.bottom) / rows
            boxes.append(Box(left, top, right, bottom))
    return example_of(kind, parts[0].fold, sheet, boxes)


def has_room_beside(boxes: list[Box]) -> bool:
    return len(boxes) == 1 and min(boxes[0].left, 1 - boxes[0].right) > CLOSE_UP_MARGIN


def close_up(example: Example, box: Box) -> Example:
    """The cat in `box`, with a margin left on each side."""
    strip = Box(box.left - CLOSE_UP_MARGIN, 0, box.right + CLOSE_UP_MARGIN, 1)
    margin = CLOSE_UP_MARGIN / (box.right - box.left + 2 * CLOSE_UP_MARGIN)
    image = example.image.crop(strip.pixels(*example.image.size))
    return replace(example, image=image, boxes=[Box(margin, box.top, 1 - margin, box.bottom)])
