"""Where torch computes."""

import logging
from functools import cache

import torch


@cache
def torch_device() -> str:
    """The GPU if it works, else the CPU."""
    if not torch.cuda.is_available():
        return "cpu"
    try:
        # A card that is older than torch's build counts as available, and then fails every call.
        (torch.ones(1, device="cuda") + 1).item()
    except RuntimeError as error:
        logging.getLogger(__name__).warning("PyTorch cannot use this GPU, so Nabi uses the processor: %s", error)
        return "cpu"
    return "cuda"
