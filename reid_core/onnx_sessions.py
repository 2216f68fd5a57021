"""Opening a model in ONNX Runtime."""

import os
from pathlib import Path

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
    threads = int(os.environ.get("NABI_THREADS", 0))  # 0 leaves it to ONNX Runtime
    if lanes > 1:
        threads = max(1, (threads or psutil.cpu_count(logical=False) or 1) // lanes)
    options.intra_op_num_threads = threads
    on_gpu = may_use_gpu and CUDA in onnxruntime.get_available_providers()
    return onnxruntime.InferenceSession(model, options, providers=[CUDA, CPU] if on_gpu else [CPU])
