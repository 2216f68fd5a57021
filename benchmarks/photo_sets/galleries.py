"""The public photo sets, as galleries."""

from pathlib import Path

from gallery.gallery import Gallery
from gallery.importing.sources import open_source
from reid_core.networks.backbones import Backbone

SETS = ("street", "campus", "pets")


def imported(table: Path, folder: Path, backbone: Backbone | None = None) -> Gallery:
    """A folder that already holds the set is left as it is, which saves running the networks again."""
    gallery = Gallery(folder, first_backbone=backbone)
    if not gallery.cats.count():
        with open_source(table) as source:
            gallery.import_from(source)
    return gallery
