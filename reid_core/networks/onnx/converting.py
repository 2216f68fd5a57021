"""Writes a torch backbone as an ONNX graph, in float or in int8.

It runs in a process of its own, so that the server needs no torch: `python -m MODULE float|int8 OUT`. The backbone
comes pickled on standard input, and a refusal goes to standard output.
"""

import logging
import pickle
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone
from reid_core.networks.torch_modules import build, load_trunk, pooled

ONNX_OPSET = 20

SMALLEST_TOKEN = 0.2  # a smaller token is not enlarged further, which also rules out a division by zero


def trace(network: nn.Module, size: int, out: Path, *, free_batch: bool) -> None:
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, size, size),),
        out,
        dynamo=False,
        opset_version=ONNX_OPSET,
        input_names=["pixels"],
        dynamic_axes={"pixels": {0: "batch"}} if free_batch else None,
    )


class TokenScaled(nn.Module):
    """A linear layer that sees every token at one size.

    Dynamic int8 uses one scale for a whole input, and DINOv2 has a few tokens ten times larger than the rest.
    """

    def __init__(self, linear: nn.Linear, *, after_gelu: bool = False) -> None:
        super().__init__()
        self.linear = linear
        self.after_gelu = after_gelu

    def forward(self, tokens: Tensor) -> Tensor:
        # GELU gives nothing below -0.17, which is within SMALLEST_TOKEN, so a pass over the widest tensor is saved.
        magnitudes = tokens if self.after_gelu else tokens.abs()
        size = magnitudes.amax(-1, keepdim=True).clamp_min(SMALLEST_TOKEN)
        return (tokens * size.reciprocal()) @ self.linear.weight.T * size + self.linear.bias


def _fold_scale(linear: nn.Linear, scale: Tensor) -> None:
    """Make the layer's own weights apply the scale that follows it."""
    linear.weight.mul_(scale[:, None])
    linear.bias.mul_(scale)


def _prepare_block(block: Any) -> None:
    """Rewrite a transformer block for int8. In float, it gives what it gave before."""
    _fold_scale(block.attn.proj, block.ls1.gamma)
    _fold_scale(block.mlp.fc2, block.ls2.gamma)
    block.ls1 = nn.Identity()
    block.ls2 = nn.Identity()
    block.attn.qkv = TokenScaled(block.attn.qkv)
    block.mlp.fc1 = TokenScaled(block.mlp.fc1)
    block.mlp.fc2 = TokenScaled(block.mlp.fc2, after_gelu=True)


def quantise(backbone: Backbone, out: Path) -> None:
    trunk = load_trunk(backbone)
    for block in trunk.blocks:
        _prepare_block(block)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent) as folder:
        exact = Path(folder, "float.onnx")
        small = Path(folder, "int8.onnx")
        trace(pooled(trunk, backbone), backbone.size, exact, free_batch=False)
        del trunk, block  # frees its memory before the quantiser loads the graph
        # Without reduce_range, processors that lack VNNI overflow, and the features are noise.
        quantize_dynamic(exact, small, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        small.replace(out)


def _main(precision: str, out: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    backbone = pickle.load(sys.stdin.buffer)
    try:
        if precision == "int8":
            quantise(backbone, Path(out))
        else:
            trace(build(backbone), backbone.size, Path(out), free_batch=True)
    except (NabiError, torch.onnx.OnnxExporterError) as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
