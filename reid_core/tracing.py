"""Writes a torch backbone as a float ONNX graph. It runs in its own process, so the server needs no torch."""

import logging
import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from reid_core.backbones import Backbone
from reid_core.errors import NabiError
from reid_core.networks import build

ONNX_OPSET = 20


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


def write_for_parent(write: Callable[[Backbone, Path], None]) -> None:
    """The backbone comes pickled on standard input, and a refusal goes to standard output."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        write(pickle.load(sys.stdin.buffer), Path(sys.argv[1]))
    except (NabiError, torch.onnx.OnnxExporterError) as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    write_for_parent(lambda backbone, out: trace(build(backbone), backbone.size, out, free_batch=True))
