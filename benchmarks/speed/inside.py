"""Timings within one process, so that the peers run beside Nabi."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import timm
import torch

from benchmarks.speed.generated import fill
from benchmarks.speed.timing import milliseconds, new_photo, print_row
from gallery.gallery import Gallery
from reid_core.images.decoding import decode
from reid_core.networks.backbones import DEFAULT, REGISTRY
from trainer.dataset import load_dataset
from trainer.execution import run_now
from trainer.fitting import Fitter
from trainer.orders import Retrain
from trainer.recipe import WHITENING, Recipe

ROUNDS = 7


@dataclass(frozen=True)
class Peer:
    architecture: str  # in timm
    side_pixels: int


PEERS = {"MegaDescriptor-L": Peer("swin_large_patch4_window12_384", 384), "MiewID": Peer("efficientnetv2_rw_m", 440)}


def against_peers(standard: Gallery, folder: Path) -> None:
    """From a 12 MP JPEG's bytes to the verdict, against a peer's forward pass alone. The four take turns."""
    fast = Gallery(folder, first_backbone=REGISTRY["fast"])
    fill(fast, 10_000, 400, size=1152)
    run_now(fast, Retrain(recipe=WHITENING))
    work: dict[str, Callable[[], object]] = {}
    for name, peer in PEERS.items():
        network = timm.create_model(peer.architecture).eval()
        work[name] = partial(network, torch.zeros(1, 3, peer.side_pixels, peer.side_pixels))
    work["standard"] = partial(standard.identify.of_files, [new_photo()])
    work["fast"] = partial(fast.identify.of_files, [new_photo()])
    with torch.inference_mode():
        rounds = [{name: milliseconds(job, 3) for name, job in work.items()} for _ in range(ROUNDS)]
    taken = {name: statistics.median(one[name] for one in rounds) for name in work}
    for name in PEERS:
        print_row(f"{name}, forward pass alone", f"{taken[name]:.0f} ms")
    for name in ("standard", "fast"):
        ratios = ", ".join(f"{taken[rival] / taken[name]:.1f} × {rival}" for rival in PEERS)
        print_row(f"Identify, `{name}`", f"{taken[name]:.0f} ms: {ratios}")


def epoch(gallery: Gallery) -> None:
    data = load_dataset(gallery)
    recipe = Recipe()
    fitter = Fitter(data)
    fitter.fit(recipe, steps=1)
    once = milliseconds(partial(fitter.fit, recipe.but(steps=len(data) // recipe.batch_size)))
    image = decode(new_photo(1280)).image
    describe = partial(gallery.vision.describe, REGISTRY[DEFAULT], image, gallery.vision.find(image)[0])
    again = len(data) * milliseconds(describe, ROUNDS)  # if every epoch ran the backbone again
    print_row(
        f"One epoch of {len(data):,} sightings", f"{once / 1000:.1f} s: {again / once:,.0f} × the frozen backbone"
    )
