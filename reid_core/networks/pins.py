"""Weights on disk are pinned by their SHA-256, so that the features of two networks never mix."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone

if TYPE_CHECKING:
    from onnx import ModelProto

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")  # in the order in which timm looks for them


class WeightsChanged(NabiError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            "The backbone's weights at {path} are missing, or are no longer those that were chosen; "
            "put them back, or choose a backbone again.",
            path=path,
        )


def digest_of_folder(folder: Path) -> str | None:
    """That of the weights which timm would load; None if there are none."""
    weights = [folder / name for name in WEIGHT_FILES if (folder / name).is_file()]
    if not weights:
        return None
    with weights[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_weights(backbone: Backbone) -> None:
    """Refuse weights on disk that are missing or have changed. Those on the hub are pinned by their commit."""
    for part in backbone.parts:
        check_weights(part)
    if backbone.folder and digest_of_folder(Path(backbone.folder)) != backbone.revision:
        raise WeightsChanged(Path(backbone.folder))
    if backbone.file:
        read_pinned(backbone)


def read_pinned(backbone: Backbone) -> "ModelProto":
    """The model of a backbone that is an ONNX file."""
    from reid_core.networks.onnx.files import read_model  # ONNX is slow to import, and seldom needed

    path = Path(str(backbone.file))
    if not path.is_file():
        raise WeightsChanged(path)
    model, digest = read_model(path)
    if digest != backbone.revision:
        raise WeightsChanged(path)
    return model
