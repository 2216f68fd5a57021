"""Backbones as torch modules, from pixels (N, 3, size, size) to features (N, D)."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import normalize

from reid_core.networks import transformers_dinov2
from reid_core.networks.backbones import Backbone, Pooling, downloading
from reid_core.networks.devices import torch_device
from reid_core.networks.pins import check_weights
from reid_core.networks.tuned import WEIGHTS_FILE

PATCH_WEIGHT = 0.6  # of the patches' mean in the features, where each class token has 1
MIEWID_WIDTH = 2152  # the channels of EfficientNetV2-M's last map


class Tokens(nn.Module):
    """The last class token knows the coat and the breed. The one before still tells two of a breed apart."""

    def __init__(self, vit: Any) -> None:
        super().__init__()
        self.vit: Any = vit

    def forward(self, pixels: Tensor) -> Tensor:
        layers = self.vit.forward_intermediates(
            pixels, indices=2, return_prefix_tokens=True, norm=True, output_fmt="NLC", intermediates_only=True
        )
        (_, earlier), (patches, last) = layers
        whole = normalize(last[:, 0], dim=-1)
        # Patches that resemble the class token more than most are the cat; the rest are its background.
        resemblance = normalize(patches, dim=-1) @ whole[:, :, None]
        weights = (resemblance - resemblance.mean(1, keepdim=True)).relu()
        coat = normalize((weights * patches).sum(1), dim=-1)
        return torch.cat([whole, normalize(earlier[:, 0], dim=-1), PATCH_WEIGHT * coat], -1)


class MiddlePatches(nn.Module):
    """Keeps the class and register tokens, and a disc of patches. A box has its cat in the middle."""

    def __init__(self, vit: Any, count: int) -> None:
        super().__init__()
        side = vit.patch_embed.grid_size[0]
        from_middle = torch.arange(side) - (side - 1) / 2
        distances = torch.cartesian_prod(from_middle, from_middle).square().sum(1)
        kept = vit.num_prefix_tokens + distances.argsort(stable=True)[:count]
        self.kept = nn.Buffer(torch.cat([torch.arange(vit.num_prefix_tokens), kept]), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens[:, self.kept]


class Patches(nn.Module):
    """Gives (N, patches, D), row by row."""

    def __init__(self, vit: Any) -> None:
        super().__init__()
        self.vit: Any = vit

    def forward(self, pixels: Tensor) -> Tensor:
        return self.vit.forward_features(pixels)[:, self.vit.num_prefix_tokens :]


class GeneralisedMean(nn.Module):
    """GeM pooling, from (N, C, H, W) to (N, C). The checkpoint brings its own power `p`."""

    def __init__(self) -> None:
        super().__init__()
        self.p = nn.Parameter(torch.tensor([3.0]))

    def forward(self, maps: Tensor) -> Tensor:
        return maps.float().clamp_min(1e-6).pow(self.p).mean((2, 3)).pow(1 / self.p)


class MiewId(nn.Module):
    """MiewID's layers under its checkpoint's names, so that its remote code need not run."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = timm.create_model("efficientnetv2_rw_m", num_classes=0)
        self.backbone.global_pool = GeneralisedMean()
        self.bn = nn.BatchNorm1d(MIEWID_WIDTH)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.bn(self.backbone(pixels))


def file_of(backbone: Backbone, name: str) -> Path:
    """One of its files, which is downloaded if need be."""
    if backbone.folder:
        return Path(backbone.folder, name)
    return Path(hf_hub_download(backbone.repo, name, revision=backbone.revision))


def _architecture(backbone: Backbone) -> Any:
    """The network that holds the weights. timm loads them by itself where they are as it expects."""
    if backbone.pooling == Pooling.MIEWID:
        return MiewId()
    if backbone.pooling == Pooling.CLASS_TOKEN:
        return timm.create_model(transformers_dinov2.ARCHITECTURE, num_classes=0, img_size=backbone.size)
    source = f"local-dir:{backbone.folder}" if backbone.folder else f"hf-hub:{backbone.repo}@{backbone.revision}"
    size: dict[str, Any] = {} if backbone.pooling == Pooling.OWN else {"img_size": backbone.size}
    return timm.create_model(source, pretrained=not backbone.is_tuned, num_classes=0, **size)


def load_trunk(backbone: Backbone) -> Any:
    """The network with its weights, before any pooling of Nabi's. It is frozen."""
    check_weights(backbone)
    with downloading(backbone.folder or backbone.repo):
        trunk = _architecture(backbone)
        if backbone.is_tuned or backbone.pooling == Pooling.MIEWID:
            weights = load_file(file_of(backbone, WEIGHTS_FILE))
            trunk.load_state_dict({name: weights[name] for name in trunk.state_dict() if name in weights})
        elif backbone.pooling == Pooling.CLASS_TOKEN:
            weights = load_file(file_of(backbone, WEIGHTS_FILE))
            transformers_dinov2.load_into(trunk, weights, backbone.folder or backbone.repo)
    if backbone.patches:
        trunk.patch_drop = MiddlePatches(trunk, backbone.patches)  # timm calls it after the position embedding
    return trunk.eval().requires_grad_(False)


def pooled(trunk: nn.Module, backbone: Backbone) -> nn.Module:
    poolings = {Pooling.TOKENS: Tokens, Pooling.PATCHES: Patches}
    return poolings[backbone.pooling](trunk).eval() if backbone.pooling in poolings else trunk


def build(backbone: Backbone) -> nn.Module:
    return pooled(load_trunk(backbone), backbone)


def run_in_torch(backbone: Backbone) -> Callable[[np.ndarray], np.ndarray]:
    """On CUDA in fp16 when there is a GPU, else on the CPU in fp32."""
    device = torch_device()
    network = build(backbone).to(device)

    def run(pixels: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), torch.autocast(device, torch.float16, enabled=device == "cuda"):
            return network(torch.from_numpy(pixels).to(device)).float().cpu().numpy()

    return run
