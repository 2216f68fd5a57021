"""The real command with the tiny embedder: `python -m tests.support.command ...`."""

import gallery.gallery
from nabi.cli import main
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import OTHER, TINY, DrawnVision


def use_tiny_embedder():
    REGISTRY.update(standard=TINY, other=OTHER)
    gallery.gallery.Vision = DrawnVision


if __name__ == "__main__":
    use_tiny_embedder()
    main()
