"""Fit the head that parts two cats that touch, and check it on a third of the cats, which it never sees.

    python -m benchmarks.fit_finder.parting PHOTOS

It learns from cut-out cats that are pasted over each other. Their masks are model-labelled, by the finder's own probe.
"""

import argparse
import math
import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageFilter, ImageOps, ImageStat
from safetensors.numpy import load_file, save_file
from scipy import ndimage

from benchmarks.fit_finder.examples import FOLDS, finder_engine
from benchmarks.photo_sets.galleries import SETS
from benchmarks.photo_sets.scoring import read_table
from reid_core.images.box import WHOLE, Box
from reid_core.images.decoding import decode
from reid_core.networks.backbones import FINDER
from reid_core.networks.finder import PROBE_FILE, Finder
from reid_core.networks.parting import HEAD_FILE, Parting, positions

PIXELS = 256  # the side of a scene
SIDE = 13  # the same, in the finder's patches
SCENES = 1800
HELD_OUT_SCENES = 300
PAIR_SHARE = 0.6
MOST_ON_EDGE = 0.3  # a cat that fills more of its box's edge was cut off by the frame, and is not pasted
SMALLEST_SECOND = 0.25  # of the larger cat's patches; a scene that hides more of one cat is dropped
HIDDEN_WIDTH = 256
STEPS = 800
BATCH = 24
FOUND = 0.5  # a box that overlaps a cat's by more has found it


@dataclass(frozen=True)
class Photo:
    group: str  # its set and colony, which have one kind of light
    image: Image.Image  # squeezed to a square, as the finder sees it
    box: Box
    cut_out: Image.Image  # what is in the box, transparent around the cat
    is_whole: bool


@dataclass(frozen=True)
class Scene:
    tokens: np.ndarray
    shares: np.ndarray  # (2, patches): how much of each patch the first cat fills, and the second
    boxes: list[Box]


@cache
def probes() -> Finder:
    return Finder(**load_file(PROBE_FILE), parting=None)


def tokens_of(image: Image.Image, box: Box = WHOLE) -> np.ndarray:
    return finder_engine()(FINDER.preprocess(image, box))[0]


def cut_out(group: str, image: Image.Image, box: Box) -> Photo | None:
    """A second look, at the box alone, gives a finer mask. It is shrunk, so that no ground comes along."""
    logits = tokens_of(image, box) @ probes().patch_probe[:-1] + probes().patch_probe[-1]
    labels, count = ndimage.label(
        ndimage.zoom(logits.reshape(SIDE, SIDE), PIXELS / SIDE, grid_mode=True, mode="nearest") > 0
    )
    if not count:
        return None
    mask = ndimage.binary_fill_holes(labels == 1 + np.bincount(labels.ravel())[1:].argmax())
    mask = ndimage.binary_erosion(mask, iterations=6, border_value=1)
    cat = image.resize((PIXELS, PIXELS), box=box.pixels(*image.size))
    cat.putalpha(Image.fromarray(mask).convert("L").filter(ImageFilter.GaussianBlur(1.5)))
    on_edge = max(edge.mean() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
    return Photo(group, image.resize((PIXELS, PIXELS)), box, cat, on_edge < MOST_ON_EDGE)


def layer(cat: Image.Image, middle: np.ndarray, size: np.ndarray, degrees: float = 0) -> Image.Image:
    """A transparent scene with the cat in it. `middle` and `size` are shares of its width and height."""
    turned = cat.resize(tuple((size * PIXELS).astype(int).clip(1))).rotate(degrees, Image.Resampling.BILINEAR, True)
    sheet = Image.new("RGBA", (PIXELS, PIXELS))
    sheet.paste(turned, tuple((middle * PIXELS - np.array(turned.size) / 2).astype(int)))
    return sheet


def pasted(photos: list[Photo], grounds: list[Image.Image], chance: random.Random) -> tuple[Image.Image, np.ndarray]:
    """A picture, and the masks (2, PIXELS, PIXELS) of what shows of each cat.

    Single cats are pasted too, and a second cat is as often behind the first, so that a seam gives nothing away.
    """
    first = chance.choice(photos)
    start, end = np.array([(first.box.left, first.box.top), (first.box.right, first.box.bottom)])
    middle, size, picture = (start + end) / 2, end - start, first.image.copy()
    if chance.random() < (0.65 if first.box.area > 0.5 else 0.3):
        middle = np.array([chance.uniform(0.3, 0.7), chance.uniform(0.35, 0.65)])
        size, picture = size * chance.uniform(0.35, 0.75) / size.max(), chance.choice(grounds).copy()
    layers = [layer(first.cut_out, middle, size)]
    if chance.random() < PAIR_SHARE:
        whole = [photo for photo in photos if photo.is_whole]
        second = chance.choice([photo for photo in whole if photo.group == first.group] or whole)
        shape = np.array([second.box.right - second.box.left, second.box.bottom - second.box.top])
        own_size = shape * (size.prod() / shape.prod()) ** 0.5 * chance.uniform(0.65, 1.15)
        angle = chance.uniform(0, math.tau)
        beside = middle + np.array([math.cos(angle), math.sin(angle)]) * (size + own_size) * chance.uniform(0.22, 0.42)
        light, own_light = (ImageStat.Stat(one.cut_out.convert("L")).mean[0] for one in (first, second))
        cat = ImageEnhance.Brightness(second.cut_out).enhance((light / own_light) ** chance.uniform(0.3, 0.8))
        cat = ImageOps.mirror(cat) if chance.random() < 0.5 else cat
        layers.insert(chance.randrange(2), layer(cat, beside, own_size, chance.uniform(-17, 17)))
    masks = np.zeros((2, PIXELS, PIXELS), np.float32)
    for number, one in enumerate(layers):
        picture.paste(one, mask=one)
        masks[number] = np.asarray(one.getchannel("A")) / 255
    masks[0] *= 1 - masks[1]
    return (ImageOps.mirror(picture), masks[..., ::-1]) if chance.random() < 0.5 else (picture, masks)


def scenes_of(photos: list[Photo], grounds: list[Image.Image], count: int) -> list[Scene]:
    chance = random.Random(0)
    scenes: list[Scene] = []
    while len(scenes) < count:
        picture, masks = pasted(photos, grounds, chance)
        shares = torch.nn.functional.adaptive_avg_pool2d(torch.tensor(masks.copy()), SIDE).flatten(1).numpy()
        smaller, larger = sorted(shares.sum(1))
        if larger > 4 and (not smaller or smaller > max(4, SMALLEST_SECOND * larger)):
            edges = [Image.fromarray(mask > 0.5).getbbox() for mask in masks]
            boxes = [Box(*(edge / PIXELS for edge in four)) for four in edges if four]
            scenes.append(Scene(tokens_of(picture), shares, boxes))
    return scenes


def fit(scenes: list[Scene]) -> Parting:
    torch.manual_seed(0)
    places = torch.from_numpy(positions(SIDE**2))
    tokens = torch.from_numpy(np.stack([scene.tokens for scene in scenes]))
    shares = torch.from_numpy(np.stack([scene.shares for scene in scenes]))
    owners = (shares > 0.6).float()
    centres = owners.mT @ (shares @ places / shares.sum(2, keepdim=True).clamp_min(1e-3))
    counts = owners.sum(1) / owners.sum((1, 2)).clamp_min(1)[:, None]  # each scene counts once
    hidden, out = torch.nn.Linear(tokens.shape[2] + 2, HIDDEN_WIDTH), torch.nn.Linear(HIDDEN_WIDTH, 2)
    optimiser = torch.optim.AdamW([*hidden.parameters(), *out.parameters()], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=STEPS)
    for _ in range(STEPS):
        batch = torch.randint(len(scenes), (BATCH,))
        scene, patch = counts[batch].nonzero().T  # only the cats' patches
        scene = batch[scene]
        inputs = torch.cat([torch.nn.functional.dropout(tokens[scene, patch], 0.2), places[patch]], 1)
        misses = (places[patch] + out(hidden(inputs).relu()) - centres[scene, patch]).norm(dim=1)
        optimiser.zero_grad()
        (misses @ counts[scene, patch]).backward()
        optimiser.step()
        schedule.step()
    arrays = (hidden.weight.T, hidden.bias, out.weight.T, out.bias)
    return Parting(*(array.detach().contiguous().numpy() for array in arrays))


def is_parted(scene: Scene, finder: Finder) -> bool:
    found = finder.boxes(scene.tokens)
    nearest = [max(found, key=cat.overlap) for cat in scene.boxes] if len(found) == 2 else []
    return len(set(nearest)) == 2 and all(
        cat.overlap(box) > FOUND for cat, box in zip(scene.boxes, nearest, strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="it holds the three sets, no_cat/ and two_cats/")
    root = parser.parse_args().photos

    def images_in(name: str) -> list[Image.Image]:
        return [decode(path.read_bytes()).image for path in sorted((root / name).rglob("*.jp*g"))]

    photos: dict[bool, list[Photo]] = {False: [], True: []}  # by whether its cat is held out
    singles = []
    for name in SETS:
        rows = read_table(root / name / "photos.csv")
        cats = sorted({row["cat"] for row in rows})
        for number, row in enumerate(rows):
            is_held_out, is_cut = cats.index(row["cat"]) % FOLDS == 0, number % 2 == 0
            if not (is_held_out or is_cut):
                continue
            image = decode((root / name / row["file"]).read_bytes()).image
            tokens = tokens_of(image)
            if len(boxes := probes().boxes(tokens)) != 1:
                continue
            singles += [tokens] * is_held_out
            if is_cut and (photo := cut_out(name + row["colony"], image, boxes[0])):
                photos[is_held_out].append(photo)
    grounds = [image.resize((PIXELS, PIXELS)) for image in images_in("no_cat")]
    parting = fit(scenes_of(photos[False], grounds, SCENES))
    save_file(vars(parting), HEAD_FILE)

    finder = replace(probes(), parting=parting)
    scenes = scenes_of(photos[True], grounds, HELD_OUT_SCENES)
    pairs = [scene for scene in scenes if len(scene.boxes) == 2 and len(probes().boxes(scene.tokens)) == 1]
    print(f"Pasted pairs that shared a box: {sum(is_parted(one, finder) for one in pairs)} of {len(pairs)} parted")
    print(f"Real single cats: {sum(len(finder.boxes(one)) > 1 for one in singles)} of {len(singles)} parted")
    counts = [(len(probes().boxes(one)), len(finder.boxes(one))) for one in map(tokens_of, images_in("two_cats"))]
    print("two_cats, by the boxes without the head and with it:", dict(Counter(counts)))


if __name__ == "__main__":
    main()
