"""Chooses what runs a backbone: torch on a GPU, ONNX Runtime in int8 for DINOv2 on a CPU, else torch on the CPU."""

import logging
import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from reid_core.backbones import Backbone, Pooling
from reid_core.derived import Unusable, load_or_make
from reid_core.errors import NabiError

Engine = Callable[[np.ndarray], np.ndarray]
GRAPH_VERSION = 2  # raise it when quantising.py writes a different graph, so that a cached one is made again
PACKAGES = Path(__file__).resolve().parents[1]  # started here, a child process finds Nabi even if it is not installed


def load_engine(backbone: Backbone, lanes: int = 1) -> Engine:
    """In int8, each of `lanes` calls at once gets its share of the cores."""
    if backbone.pooling in (Pooling.TOKENS, Pooling.PATCHES) and not _has_gpu():
        return _run_in_int8(backbone, lanes)
    from reid_core.networks import run_in_torch  # torch costs seconds and half a gigabyte, so only where needed

    return run_in_torch(backbone)


def _has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    import torch

    return torch.cuda.is_available()


def _run_in_int8(backbone: Backbone, lanes: int = 1) -> Engine:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nabi")
    graph = cache / f"{backbone.fingerprint}-v{GRAPH_VERSION}.onnx"
    return load_or_make(
        load=lambda: _load_graph(graph, lanes),
        make=lambda: _quantise_in_child(backbone, graph),
        lock=graph.with_suffix(".lock"),
    )


def _load_graph(graph: Path, lanes: int) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Idle threads would spin, and take the cores from the other network and from the decoder.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    threads = int(os.environ.get("NABI_THREADS", 0))  # 0 leaves it to ONNX Runtime
    if lanes > 1:
        threads = max(1, (threads or psutil.cpu_count(logical=False) or 1) // lanes)
    options.intra_op_num_threads = threads
    try:
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise Unusable from error
    return lambda pixels: session.run(None, {"pixels": pixels})[0]


def _quantise_in_child(backbone: Backbone, out: Path) -> None:
    logging.getLogger(__name__).warning("Fetching and preparing %s; this happens once.", backbone.repo)
    command = [sys.executable, "-m", "reid_core.quantising", str(out.resolve())]
    done = subprocess.run(command, input=pickle.dumps(backbone), stdout=subprocess.PIPE, cwd=PACKAGES)
    if done.returncode:
        reason = done.stdout.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise NabiError("The backbone is not ready: {reason}", reason=reason)
