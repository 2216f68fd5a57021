"""Chooses what runs a backbone: torch on a GPU, ONNX Runtime in int8 for DINOv2 on a CPU, else torch on the CPU.

An ONNX file always runs in ONNX Runtime. Each library is imported where it is needed: torch alone costs seconds and
half a gigabyte.
"""

import logging
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from reid_core.derived import Unusable, load_or_make
from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone, Pooling

if TYPE_CHECKING:
    from onnx import ModelProto

GRAPH_VERSION = 2  # raise it when onnx/converting.py writes a different graph, so that a cached one is made again
PACKAGES = Path(__file__).resolve().parents[2]  # started here, a child process finds Nabi even if it is not installed
GPU_BATCH = 32


@dataclass(frozen=True)
class Engine:
    """From pixels (N, 3, size, size) to features (N, D), for N up to `batch_size`.

    One crop keeps a CPU busy, and a larger batch there would only make a volunteer wait longer.
    """

    run: Callable[[np.ndarray], np.ndarray]
    batch_size: int = 1

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        return self.run(pixels)


def load_engine(backbone: Backbone, lanes: int = 1) -> Engine:
    """In ONNX Runtime, each of `lanes` calls at once gets its share of the cores."""
    if backbone.pooling == Pooling.ONNX:
        return _run_onnx_file(backbone, lanes)
    if _suits_int8(backbone):
        return _run_in_int8(backbone, lanes)
    from reid_core.networks.torch_modules import run_in_torch

    return Engine(run_in_torch(backbone), GPU_BATCH if _has_gpu() else 1)


def load_as_onnx(backbone: Backbone) -> "ModelProto":
    """The network that `load_engine` runs on this computer, from pixels to features, for any batch."""
    from reid_core.networks.onnx.embedders import as_embedder, pinned_embedder
    from reid_core.networks.onnx.files import read_model

    if backbone.pooling == Pooling.ONNX:
        return pinned_embedder(backbone).model
    if _suits_int8(backbone):
        _run_in_int8(backbone)  # makes the cached graph if it is missing or damaged
        network, _ = read_model(_cached_graph(backbone))
    else:
        with TemporaryDirectory() as folder:
            traced = Path(folder, "float.onnx")
            _convert_in_child("float", backbone, traced)
            network, _ = read_model(traced)
    return as_embedder(network, backbone.name, backbone.size).model


def _suits_int8(backbone: Backbone) -> bool:
    return backbone.pooling in (Pooling.TOKENS, Pooling.PATCHES, Pooling.CLASS_TOKEN) and not _has_gpu()


def may_have_gpu() -> bool:
    """It asks without importing torch."""
    return shutil.which("nvidia-smi") is not None


def _has_gpu() -> bool:
    if not may_have_gpu():
        return False
    from reid_core.networks.devices import torch_device

    return torch_device() == "cuda"


def _run_onnx_file(backbone: Backbone, lanes: int) -> Engine:
    from reid_core.networks.onnx.embedders import pinned_embedder
    from reid_core.networks.onnx.sessions import CUDA, open_session

    embedder = pinned_embedder(backbone)
    session = open_session(embedder.model.SerializeToString(), lanes, may_use_gpu=True)
    usual_batch = GPU_BATCH if CUDA in session.get_providers() else 1
    return Engine(lambda pixels: session.run(None, {"pixels": pixels})[0], embedder.batch or usual_batch)


def _cached_graph(backbone: Backbone) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nabi")
    return cache / f"{backbone.fingerprint}-v{GRAPH_VERSION}.onnx"


def _run_in_int8(backbone: Backbone, lanes: int = 1) -> Engine:
    graph = _cached_graph(backbone)
    return load_or_make(
        load=lambda: _load_graph(graph, lanes),
        make=lambda: _quantise_in_child(backbone, graph),
        lock=graph.with_suffix(".lock"),
    )


def _load_graph(graph: Path, lanes: int) -> Engine:
    from reid_core.networks.onnx.sessions import open_session

    try:
        session = open_session(graph, lanes)
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise Unusable from error
    return Engine(lambda pixels: session.run(None, {"pixels": pixels})[0])


def _quantise_in_child(backbone: Backbone, out: Path) -> None:
    logging.getLogger(__name__).warning("Fetching and preparing %s; this happens once.", backbone.repo)
    _convert_in_child("int8", backbone, out)


def _convert_in_child(precision: str, backbone: Backbone, out: Path) -> None:
    # Without -X utf8, Windows would print the reason in its own code page.
    command = [sys.executable, "-X", "utf8", "-m", "reid_core.networks.onnx.converting", precision, str(out.resolve())]
    done = subprocess.run(command, input=pickle.dumps(backbone), stdout=subprocess.PIPE, cwd=PACKAGES)
    if done.returncode:
        reason = done.stdout.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise NabiError("The backbone is not ready: {reason}", reason=reason)
