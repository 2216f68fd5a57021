"""Weights on disk are pinned by their SHA-256, so that the features of two networks never mix."""

import hashlib
from pathlib import Path

from reid_core.backbones import Backbone
from reid_core.errors import NabiError

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")  # in the order in which timm looks for them


def digest_of_folder(folder: Path) -> str | None:
    """That of the weights which timm would load; None if there are none."""
    weights = [folder / name for name in WEIGHT_FILES if (folder / name).is_file()]
    if not weights:
        return None
    with weights[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_if_changed(backbone: Backbone, path: Path, digest: str | None) -> None:
    if digest != backbone.revision:
        raise NabiError(
            "The backbone's weights at {path} are missing, or are no longer those that were chosen; "
            "put them back, or choose a backbone again.",
            path=path,
        )
