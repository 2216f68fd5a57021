"""The registry of backbones. Preprocessing, revision and licence travel with the weights."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from PIL import Image

from reid_core.errors import NabiError
from reid_core.images.box import Box

Colour = tuple[float, float, float]
JOIN = "+"
NO_LICENCE = "none stated"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
REDUCING_GAP = 1.5  # Pillow first shrinks by whole factors, which is fast, down to this many times the final size


class Pooling(StrEnum):
    TOKENS = "tokens"  # DINOv2: the last two class tokens, and the patches that resemble them
    PATCHES = "patches"  # DINOv2: every patch token, for the cat finder
    CLASS_TOKEN = "class_token"  # DINOv2 with no registers, whose weights have the names of transformers
    JOINED = "joined"  # the features of its `parts`, side by side
    OWN = "own"  # whatever the timm model gives without its classifier
    MIEWID = "miewid"
    ONNX = "onnx"  # an output of an ONNX file, averaged if it is tokens or a map


@dataclass(frozen=True)
class Backbone:
    name: str
    repo: str  # on the Hugging Face hub; empty if `folder` or `file` is all there is
    revision: str | None  # a commit, or the SHA-256 of weights on disk; None until `find_backbone` pins it
    size: int
    licence: str
    pooling: Pooling = Pooling.OWN
    mean: Colour = IMAGENET_MEAN
    std: Colour = IMAGENET_STD
    folder: str | None = None
    file: str | None = None  # an ONNX file
    output: str | None = None  # which of that file's outputs is used
    patches: int | None = None  # DINOv2 sees only so many, the nearest to the crop's middle; None is all
    tuning: str = ""  # how `nabi tune-backbone` made it, if it did
    parts: tuple["Backbone", ...] = ()

    @property
    def fingerprint(self) -> str:
        """Equal only for backbones whose features can be compared."""
        recipe = f"{self.repo} {self.revision} {self.size} {self.pooling} {self.mean} {self.std}"
        if self.output:
            recipe += f" {self.output}"
        if self.patches:
            recipe += f" {self.patches} patches"
        recipe += "".join(f" {part.fingerprint}" for part in self.parts)
        return hashlib.sha256(recipe.encode()).hexdigest()[:16]

    @property
    def is_tuned(self) -> bool:
        return bool(self.tuning)

    @property
    def networks(self) -> tuple["Backbone", ...]:
        """What has to run for its features."""
        return self.parts or (self,)

    def preprocess(self, image: Image.Image, box: Box) -> np.ndarray:
        """(1, 3, size, size). The box is squeezed to a square, since a centre crop cuts ears off."""
        edges = box.pixels(*image.size)
        square = image.resize((self.size, self.size), Image.Resampling.BICUBIC, edges, reducing_gap=REDUCING_GAP)
        channels = np.asarray(square).transpose(2, 0, 1).astype(np.float32, order="C")
        mean, std = np.array([self.mean, self.std], np.float32)[:, :, None, None]
        return ((channels / 255 - mean) / std)[None]


def joined(backbones: Iterable[Backbone]) -> Backbone:
    """The order does not count, nor does a backbone that comes twice."""
    distinct = {part.fingerprint: part for backbone in backbones for part in backbone.networks}
    parts = tuple(part for _, part in sorted(distinct.items(), key=lambda pair: (pair[1].name, pair[0])))
    if len(parts) == 1:
        return parts[0]
    return Backbone(
        name=JOIN.join(part.name for part in parts),
        repo="",
        revision=None,
        size=max(part.size for part in parts),
        licence=", ".join(dict.fromkeys(part.licence for part in parts)),
        pooling=Pooling.JOINED,
        parts=parts,
    )


def _dinov2(name: str, width: str, revision: str, size: int, patches: int | None = None) -> Backbone:
    repo = f"timm/vit_{width}_patch14_reg4_dinov2.lvd142m"
    return Backbone(name, repo, revision, size, "Apache-2.0", Pooling.TOKENS, patches=patches)


DEFAULT = "standard"
REGISTRY = {
    backbone.name: backbone
    for backbone in (
        _dinov2("standard", "base", "3b06466a5548c52b8b98822e1390987695fcbf82", size=196, patches=124),
        _dinov2("fast", "small", "c04b5193082a8d5b0c4856c7937384a48136c5de", size=196),
        _dinov2("large", "large", "f3c408e77602bb412aa65fb03dfa0d5f95cb3832", size=224),
        Backbone(
            "efficientnetv2",
            "timm/tf_efficientnetv2_s.in21k",
            "91e43067637cfaf6f3d55d927a7d6a96a481ff8c",
            300,
            "Apache-2.0",
            mean=(0.5, 0.5, 0.5),
            std=(0.5, 0.5, 0.5),
        ),
        Backbone(
            "avito", "AvitoTech/DINO-v2-small-for-animal-identification", None, 224, "Apache-2.0", Pooling.CLASS_TOKEN
        ),
        # Trained with ImageNet's mean and deviation, whatever their cards say.
        Backbone("megadescriptor-l", "BVRA/MegaDescriptor-L-384", None, 384, "CC-BY-NC-4.0"),
        Backbone("megadescriptor-t", "BVRA/MegaDescriptor-T-224", None, 224, "CC-BY-NC-4.0"),
        Backbone("miewid", "conservationxlabs/miewid-msv3", None, 440, NO_LICENCE, Pooling.MIEWID),
    )
}
FINDER = replace(REGISTRY["fast"], name="finder", size=182, pooling=Pooling.PATCHES)


def is_superseded(backbone: Backbone) -> bool:
    """Whether the registry now runs the same weights in another way, such as at another size."""
    listed = REGISTRY.get(backbone.name)
    return listed is not None and listed.revision == backbone.revision and listed.fingerprint != backbone.fingerprint


@contextmanager
def downloading(repo: str) -> Iterator[None]:
    """Turn a failure to fetch or read weights into a refusal that says what to do."""
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        raise NabiError(
            "The weights of {repo} could not be loaded ({reason}); check the name and the connection to "
            "huggingface.co, or copy ~/.cache/huggingface from a machine that has them.",
            repo=repo,
            reason=type(error).__name__,
        ) from error
