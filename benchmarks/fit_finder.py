"""Fit the cat finder's probes, and check them on cats and objects that they were not fitted on.

    pip install transformers
    python -m benchmarks.fit_finder PHOTOS --boxes boxes.json

PHOTOS holds street/, pets/, two_cats/, phone/ and no_cat/. The training boxes are model-labelled, by DETR.
"""

import argparse
import json
import random
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from reid_core.backbones import FINDER
from reid_core.box import WHOLE, Box
from reid_core.decoding import decode
from reid_core.engines import load_engine
from reid_core.finder import PROBE_FILE, Finder, blobs

SETS = ("street", "pets", "two_cats", "phone", "no_cat")
FOLDS = 3
SIDE = FINDER.size // 14


@dataclass(frozen=True)
class Example:
    kind: str
    fold: int
    image: Image.Image
    boxes: list[Box] | None  # None where DETR was not asked, or was unsure
    tokens_in: Callable[[Box], np.ndarray]


def detr_boxes(root: Path, files: dict[str, list[Path]]) -> dict[str, list[list[float]]]:
    from transformers import pipeline

    detect: Any = pipeline("object-detection", "facebook/detr-resnet-50")
    detect.image_processor.size = {"shortest_edge": 560, "longest_edge": 560}
    labels = {}
    for path in files["street"][::2] + files["pets"][::3] + files["two_cats"] + files["phone"]:
        image = decode(path.read_bytes()).image
        cats = [list(found["box"].values()) for found in detect(image, threshold=0.9) if found["label"] == "cat"]
        labels[path.relative_to(root).as_posix()] = (np.reshape(cats, (-1, 4)) / (image.size * 2)).tolist()
    return labels


def inside(boxes: list[Box], margin: float = 0) -> np.ndarray:
    centres = (np.arange(SIDE) + 0.5) / SIDE
    mask = np.zeros((SIDE, SIDE), bool)
    for left, top, right, bottom in map(astuple, boxes):
        rows, columns = (
            (centres > low - margin) & (centres < high + margin) for low, high in ((top, bottom), (left, right))
        )
        mask |= rows[:, None] & columns
    return mask.ravel()


def mosaic(parts: list[Example], columns: int) -> tuple[Image.Image, list[Box]]:
    """Photos in a grid: small cats, several cats, and cats beside dogs."""
    rows, cell = len(parts) // columns, 256
    sheet, boxes = Image.new("RGB", (columns * cell, rows * cell)), []
    for number, part in enumerate(parts):
        y, x = divmod(number, columns)
        sheet.paste(part.image.resize((cell, cell)), (x * cell, y * cell))
        boxes += [
            Box((x + b.left) / columns, (y + b.top) / rows, (x + b.right) / columns, (y + b.bottom) / rows)
            for b in part.boxes or []
        ]
    return sheet, boxes


def close_up(example: Example) -> Example:
    """A lone cat, with a tenth of the photo's width left on each side."""
    box = (example.boxes or [])[0]
    width = box.right - box.left + 0.2
    image = example.image.crop(Box(box.left - 0.1, 0, box.right + 0.1, 1).pixels(*example.image.size))
    return replace(example, image=image, boxes=[Box(0.1 / width, box.top, 1 - 0.1 / width, box.bottom)])


def probe(samples: np.ndarray, labels: np.ndarray, strength: float, weight: str | None = None) -> np.ndarray:
    fitted = LogisticRegression(C=strength, class_weight=weight, max_iter=200).fit(samples, labels)
    return np.append(fitted.coef_[0], fitted.intercept_).astype(np.float32)


def fit(examples: list[Example]) -> Finder:
    labelled = [(e.tokens_in(WHOLE), e.boxes) for e in examples if e.boxes is not None]
    tokens = np.concatenate([t for t, _ in labelled])[::3]
    within = np.concatenate([inside(boxes) for _, boxes in labelled])[::3]
    outside = ~np.concatenate([inside(boxes, 0.02) for _, boxes in labelled])[::3]
    # A box's corners are background. Each round keeps as cat only what the last was sure of.
    cat, background = within, outside
    for _ in range(3):
        patch_probe = probe(tokens[cat | background], cat[cat | background], 0.003)
        logits = tokens @ patch_probe[:-1] + patch_probe[-1]
        cat, background = within & (logits > 1.5), outside | (logits < 0.5)
    patch_probe[-1] += 1.2  # those rounds leave it too strict for a cat seen from above
    # The blob probe also sees the dogs and toys that only just fail to pass as cats.
    lenient = np.append(patch_probe[:-1], patch_probe[-1] + 3)
    samples = [
        (blob.token, overlap > 0.3)
        for tokens, boxes in labelled
        for blob in blobs(tokens, patch_probe) + blobs(tokens, lenient)
        if not 0 < (overlap := max((blob.box.overlap(box) for box in boxes), default=0)) <= 0.3
    ]
    means, are_cats = zip(*samples, strict=True)
    return Finder(patch_probe, probe(np.array(means), np.array(are_cats), 0.02, "balanced"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--boxes", type=Path, required=True, help="DETR's boxes are kept here between runs")
    args = parser.parse_args()
    files = {kind: sorted(p for p in (args.photos / kind).rglob("*.*") if p.suffix != ".csv") for kind in SETS}
    if not args.boxes.exists():
        args.boxes.write_text(json.dumps(detr_boxes(args.photos, files)))
    labels, engine, chance = json.loads(args.boxes.read_text()), load_engine(FINDER), random.Random(0)

    def example(kind: str, fold: int, image: Image.Image, boxes: list[Box] | None) -> Example:
        tokens_in = cache(lambda part: engine(FINDER.preprocess(image, part))[0])
        return Example(kind, fold, image.resize((256, 256)), boxes, tokens_in)

    examples = []
    for kind, paths in files.items():
        subjects = [path.stem.split("-")[0] if kind in ("no_cat", "phone") else path.parent.name for path in paths]
        for path, subject in zip(paths, subjects, strict=True):
            found = [Box(*edges) for edges in labels.get(path.relative_to(args.photos).as_posix(), [])]
            fold = sorted(set(subjects)).index(subject) % FOLDS
            examples.append(
                example(kind, fold, decode(path.read_bytes()).image, [] if kind == "no_cat" else found or None)
            )
    pairs = []
    for fold in range(FOLDS):
        cats = [e for e in examples if e.fold == fold and e.boxes and e.kind in ("street", "pets")]
        others = [e for e in examples if e.fold == fold and e.kind == "no_cat"]
        for _ in range(50):
            parts = chance.sample(cats, 1) + chance.sample(cats + others * 10, 3)
            examples.append(example("mosaic", fold, *mosaic(chance.sample(parts, 4), 2)))
        for _ in range(30):
            examples.append(example("mosaic", fold, *mosaic(chance.sample(cats + others * 3, 2), 2)))
        apart = [
            close_up(e) for e in cats if e.boxes and len(e.boxes) == 1 and e.boxes[0].left > 0.1 < 1 - e.boxes[0].right
        ]
        pairs += [example("two apart", fold, *mosaic(chance.sample(apart, 2), 2)) for _ in range(20)]

    finders = [fit([e for e in examples if e.fold != fold]) for fold in range(FOLDS)]
    for kind in (*SETS, "two apart"):
        seen = [(finders[e.fold].find(e.tokens_in), e.boxes) for e in examples + pairs if e.kind == kind]
        counts = np.bincount([min(len(found), 3) for found, _ in seen], minlength=4)
        overlaps = [max(found[0].overlap(box) for box in boxes) for found, boxes in seen if found and boxes]
        print(f"{kind}: with 0, 1, 2, more boxes {counts}; overlap with DETR {np.median(overlaps or 0):.2f}")
    save_file(vars(fit(examples)), PROBE_FILE)


if __name__ == "__main__":
    main()
