"""Fit the cat finder's probes, and check them on cats and objects that they were not fitted on.

    pip install transformers
    python -m benchmarks.fit_finder PHOTOS --boxes boxes.json

PHOTOS holds street/, pets/, two_cats/, phone/ and no_cat/. The training boxes are model-labelled, by DETR.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from benchmarks.fit_finder.examples import FOLDS, PHOTO_SETS, Example, Kind, detr_boxes, mosaic_examples, photo_examples
from reid_core.images.box import WHOLE, Box
from reid_core.networks.backbones import FINDER
from reid_core.networks.finder import PROBE_FILE, Finder, blobs

PATCH_PIXELS = 14
SIDE = FINDER.size // PATCH_PIXELS  # in patches
PATCH_STEP = 2  # every second patch is fitted on
BOX_MARGIN = 0.02  # a patch this near to a box is not sure to be background
ROUNDS = 3
SURE_CAT_LOGIT = 1.5
BACKGROUND_LOGIT = 0.5
PATCH_PROBE_C = 0.003  # scikit-learn's inverse strength of regularisation
BLOB_PROBE_C = 0.02
EASING_LOGIT = 1.8  # the rounds leave the patch probe too strict for a cat seen from above
LENIENCY_LOGIT = 3
CAT_OVERLAP = 0.3  # a blob that overlaps a cat's box by more is that cat


def inside(boxes: list[Box], margin: float = 0) -> np.ndarray:
    """(patches,): whether each patch's centre lies in a box."""
    centres = (np.arange(SIDE) + 0.5) / SIDE
    mask = np.zeros((SIDE, SIDE), bool)
    for box in boxes:
        rows = (centres > box.top - margin) & (centres < box.bottom + margin)
        columns = (centres > box.left - margin) & (centres < box.right + margin)
        mask |= rows[:, None] & columns
    return mask.ravel()


def probe(samples: np.ndarray, labels: np.ndarray, c: float, *, balanced: bool = False) -> np.ndarray:
    """(D + 1,): the weights, and then the bias."""
    regression = LogisticRegression(C=c, class_weight="balanced" if balanced else None, max_iter=200)
    regression.fit(samples, labels)
    return np.append(regression.coef_[0], regression.intercept_).astype(np.float32)


def fit_patch_probe(labelled: list[Example]) -> np.ndarray:
    boxes = [example.boxes or [] for example in labelled]
    tokens = np.concatenate([example.tokens_in(WHOLE) for example in labelled])[::PATCH_STEP]
    within = np.concatenate([inside(own) for own in boxes])[::PATCH_STEP]
    outside = ~np.concatenate([inside(own, BOX_MARGIN) for own in boxes])[::PATCH_STEP]
    # A box's corners are background, so each round keeps as cat only the patches that the last one was sure of.
    cat = within
    background = outside
    for _ in range(ROUNDS):
        used = cat | background
        patch_probe = probe(tokens[used], cat[used], PATCH_PROBE_C)
        logits = tokens @ patch_probe[:-1] + patch_probe[-1]
        cat = within & (logits > SURE_CAT_LOGIT)
        background = outside | (logits < BACKGROUND_LOGIT)
    patch_probe[-1] += EASING_LOGIT
    return patch_probe


def fit_blob_probe(labelled: list[Example], patch_probe: np.ndarray) -> np.ndarray:
    # A more lenient patch probe adds the dogs and toys that only just fail to pass as cats.
    lenient = np.append(patch_probe[:-1], patch_probe[-1] + LENIENCY_LOGIT)
    samples = []
    are_cats = []
    for example in labelled:
        tokens = example.tokens_in(WHOLE)
        for blob in blobs(tokens, patch_probe) + blobs(tokens, lenient):
            overlap = max((blob.box.overlap(box) for box in example.boxes or []), default=0)
            if 0 < overlap <= CAT_OVERLAP:
                continue  # a piece of a cat is an example of neither
            samples.append(blob.token)
            are_cats.append(overlap > CAT_OVERLAP)
    return probe(np.array(samples), np.array(are_cats), BLOB_PROBE_C, balanced=True)


def fit(examples: list[Example]) -> Finder:
    labelled = [example for example in examples if example.boxes is not None and example.kind != Kind.TWO_APART]
    patch_probe = fit_patch_probe(labelled)
    return Finder(patch_probe, fit_blob_probe(labelled, patch_probe))


def print_held_out_figures(examples: list[Example]) -> None:
    finders = [fit([example for example in examples if example.fold != fold]) for fold in range(FOLDS)]
    for kind in (*PHOTO_SETS, Kind.TWO_APART):
        counts = np.zeros(4, int)  # of photos with 0, 1, 2 and more boxes
        overlaps = []
        for example in examples:
            if example.kind != kind:
                continue
            found = finders[example.fold].find(example.tokens_in)
            counts[min(len(found), 3)] += 1
            if found and example.boxes:
                overlaps.append(max(found[0].overlap(box) for box in example.boxes))
        print(f"{kind}: with 0, 1, 2, more boxes {counts}; overlap with DETR {np.median(overlaps or 0):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--boxes", type=Path, required=True, help="DETR's boxes are kept here between runs")
    args = parser.parse_args()
    files = {}
    for kind in PHOTO_SETS:
        files[kind] = sorted(path for path in (args.photos / kind).rglob("*.*") if path.suffix != ".csv")
    if not args.boxes.exists():
        args.boxes.write_text(json.dumps(detr_boxes(args.photos, files)))
    photos = photo_examples(args.photos, files, json.loads(args.boxes.read_text()))
    chance = random.Random(0)
    examples = list(photos)
    for fold in range(FOLDS):
        examples += mosaic_examples(photos, fold, chance)
    print_held_out_figures(examples)
    finder = fit(examples)
    save_file({"patch_probe": finder.patch_probe, "blob_probe": finder.blob_probe}, PROBE_FILE)


if __name__ == "__main__":
    main()
