"""Timings within one process, so that the peers run beside Nabi."""

from functools import partial
from pathlib import Path

import timm
import torch

from benchmarks.generated import fill
from benchmarks.timing import milliseconds, new_photo, tell
from gallery.gallery import Gallery
from gallery.transfer.sources import Item, Source
from reid_core.backbones import DEFAULT, REGISTRY
from reid_core.decoding import decode
from trainer.dataset import load_dataset
from trainer.execution import run_now
from trainer.fitting import Fitter
from trainer.recipe import WHITENING, Recipe
from trainer.runs import Order

ROUNDS = 7
PEERS = {"MegaDescriptor-L": ("swin_large_patch4_window12_384", 384), "MiewID": ("efficientnetv2_rw_m", 440)}


def against_peers(standard: Gallery, folder: Path) -> None:
    """From a 12 MP JPEG's bytes to the verdict, against a peer's forward pass alone. The four take turns."""
    fast = Gallery(folder, first_backbone=REGISTRY["fast"])
    fill(fast, 10_000, 400, size=1152)
    run_now(fast, Order(recipe=WHITENING))
    work = {
        name: partial(timm.create_model(kind).eval(), torch.zeros(1, 3, px, px)) for name, (kind, px) in PEERS.items()
    }
    work |= {
        name: partial(g.identify.of_files, [new_photo()]) for name, g in {"standard": standard, "fast": fast}.items()
    }
    with torch.inference_mode():
        rounds = [{name: milliseconds(job, 3) for name, job in work.items()} for _ in range(ROUNDS)]
    taken = {name: sorted(one[name] for one in rounds)[ROUNDS // 2] for name in work}
    for peer in PEERS:
        tell(f"{peer}, forward pass alone", f"{taken[peer]:.0f} ms")
    for name in ("standard", "fast"):
        ratios = ", ".join(f"{taken[peer] / taken[name]:.1f} × {peer}" for peer in PEERS)
        tell(f"Identify, `{name}`", f"{taken[name]:.0f} ms: {ratios}")


def importing(folder: Path) -> None:
    gallery, backbone = Gallery(folder), REGISTRY[DEFAULT]
    gallery.vision.load(backbone)
    for width in (1280, 4032):
        photos = [new_photo(width) for _ in range(30)]
        image = decode(photos[0]).image
        alone = milliseconds(lambda i=image: gallery.vision.describe(backbone, i, gallery.vision.find(i)[0]), 15)  # type: ignore[misc]
        source = Source([Item("", {"cat": "Chelsea"}, partial(bytes, photo)) for photo in photos])
        each = milliseconds(partial(gallery.import_from, source)) / len(photos)
        tell(f"Import, {width} px photos", f"{each:.0f} ms a photo: {alone / each:.0%} of the networks' own speed")


def epoch(gallery: Gallery) -> None:
    data, recipe, backbone = load_dataset(gallery), Recipe(), REGISTRY[DEFAULT]
    fitter = Fitter(data)
    fitter.fit(recipe, steps=1)
    once = milliseconds(partial(fitter.fit, recipe.but(steps=len(data) // recipe.batch_size)))
    image = decode(new_photo(1280)).image
    again = len(data) * milliseconds(
        partial(gallery.vision.describe, backbone, image, gallery.vision.find(image)[0]), 7
    )
    tell(f"One epoch of {len(data):,} sightings", f"{once / 1000:.1f} s: {again / once:,.0f} × the frozen backbone")
