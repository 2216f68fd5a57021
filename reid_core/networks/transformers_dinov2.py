"""DINOv2-S as transformers saves it, loaded into timm's network. Nabi does not need transformers for that."""

import math
import re

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from reid_core.errors import NabiError

ARCHITECTURE = "vit_small_patch14_dinov2"
CLASS_TOKEN = "embeddings.cls_token"
ONLY_FOR_TRAINING = "embeddings.mask_token"
RENAMINGS = {
    r"^embeddings\.cls_token": "cls_token",
    r"^embeddings\.position_embeddings": "pos_embed",
    r"^embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^encoder\.layer": "blocks",
    r"attention\.output\.dense": "attn.proj",
    r"attention\.attention": "attn",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
    r"^layernorm": "norm",
}


def load_into(vit: nn.Module, weights: dict[str, Tensor], source: str) -> None:
    """Every weight must be set, and none may be left over. A wrapper's prefix, such as `backbone.`, is dropped."""
    prefix = next((name.removesuffix(CLASS_TOKEN) for name in weights if name.endswith(CLASS_TOKEN)), "")
    state = {_renamed(name.removeprefix(prefix)): weight for name, weight in weights.items()}
    state.pop(ONLY_FOR_TRAINING, None)
    wanted = vit.state_dict()
    for name in wanted:
        thirds = [name.replace("qkv", part) for part in ("query", "key", "value")]
        if "qkv" in name and all(third in state for third in thirds):
            state[name] = torch.cat([state.pop(third) for third in thirds])
    if odd := sorted(wanted.keys() ^ state.keys()):
        raise NabiError(
            "The weights of {repo} are not those of DINOv2-S: {names}.", repo=source, names=", ".join(odd[:3])
        )
    state["pos_embed"] = _resized(state["pos_embed"].float(), math.isqrt(wanted["pos_embed"].shape[1]))
    vit.load_state_dict(state)


def _renamed(name: str) -> str:
    for pattern, replacement in RENAMINGS.items():
        name = re.sub(pattern, replacement, name)
    return name


def _resized(positions: Tensor, side: int) -> Tensor:
    """(1, 1 + patches, D), as transformers does it. timm's own way smooths them, which gives other features."""
    old_side = math.isqrt(positions.shape[1])
    grid = positions[:, 1:].unflatten(1, (old_side, old_side)).permute(0, 3, 1, 2)
    resized = interpolate(grid, (side, side), mode="bicubic").flatten(2).transpose(1, 2)
    return torch.cat([positions[:, :1], resized], 1)
