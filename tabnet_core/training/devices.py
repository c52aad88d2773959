"""Which device to compute on, and what to do when its memory runs out."""

import warnings
from collections.abc import Callable
from typing import TypeVar

import torch

from tabnet_core.errors import TabNetLensError, TabNetLensWarning

Result = TypeVar("Result")

CPU = torch.device("cpu")


def choose_device(name: str | torch.device) -> torch.device:
    """`auto` is CUDA when present, else the CPU. Apple's GPU is used on request only."""
    if name == "auto":
        return torch.device("cuda") if torch.cuda.is_available() else CPU
    kind, _, number = str(name).partition(":")
    if kind not in ("cpu", "cuda", "mps") or (number and not number.isdecimal()):
        raise TabNetLensError(
            f"device={name!r} is unknown. Use 'auto', 'cpu', 'cuda', 'cuda:N' or 'mps'."
        )
    if kind == "cpu":
        return CPU
    present = torch.cuda.device_count() if kind == "cuda" else torch.backends.mps.is_available()
    if int(number or 0) >= present:
        raise TabNetLensError(
            f"device={name!r} was asked for, but PyTorch finds no such device here. "
            "Use device='auto', or install a PyTorch build that supports it."
        )
    return torch.device(name)


def with_cpu_fallback(work: Callable[[torch.device], Result], device: torch.device) -> Result:
    """Do `work` on `device`. If its memory runs out, warn and start again on the CPU."""
    try:
        return work(device)
    except RuntimeError as error:
        # Apple's back end and cuBLAS raise a plain RuntimeError.
        exhausted = "out of memory" in str(error) or "ALLOC_FAILED" in str(error)
        if device == CPU or not exhausted:
            raise
    # Outside the handler, whose traceback would keep the device's tensors alive.
    torch.cuda.empty_cache()
    warnings.warn(
        f"The {device} device ran out of memory, so the work started again on the CPU. "
        "Free some of its memory, or lower batch_size or n_members.",
        TabNetLensWarning,
        stacklevel=2,
    )
    return work(CPU)
