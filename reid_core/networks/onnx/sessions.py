"""Opening a model in ONNX Runtime."""

import os
from pathlib import Path

import joblib
import onnxruntime
import psutil

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
FATAL_ONLY = 4  # ONNX Runtime's level of logging. Its errors are raised too, and reach people as refusals


def open_session(model: Path | bytes, lanes: int = 1, *, may_use_gpu: bool = False) -> onnxruntime.InferenceSession:
    """Each of `lanes` calls at once gets its share of the cores."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    # Idle threads would spin, and take the cores from the other network and from the decoder.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    threads = int(os.environ.get("NABI_THREADS", 0)) or _usable_cores()
    options.intra_op_num_threads = max(1, threads // lanes)
    on_gpu = may_use_gpu and CUDA in onnxruntime.get_available_providers()
    return onnxruntime.InferenceSession(model, options, providers=[CUDA, CPU] if on_gpu else [CPU])


def _usable_cores() -> int:
    """ONNX Runtime would count the host's cores, of which a container's quota may allow only a few."""
    allowed = joblib.cpu_count()
    return min(allowed, psutil.cpu_count(logical=False) or allowed)
