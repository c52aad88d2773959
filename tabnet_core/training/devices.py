"""Where to compute: the device, compiled code on a CPU, and what to do when memory runs out."""

import logging
import shutil
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import torch

from tabnet_core.errors import TabNetLensError, TabNetLensWarning, is_out_of_memory
from tabnet_core.nn.embeddings import CurveEmbedding
from tabnet_core.nn.tabnet import TabNet

if TYPE_CHECKING:
    from tabnet_core.nn.compiled import CompiledTabNet

Result = TypeVar("Result")

CPU = torch.device("cpu")

_OTHER_BUILD = (
    "update its driver, or install a build of PyTorch for your card and driver: "
    "https://pytorch.org/get-started/locally/"
)
# Such as a driver that is too old. torch tells of them once a process, but every fit should.
_start_up_faults: list[str] = []


def choose_device(name: str | torch.device) -> torch.device:
    """`auto` is CUDA where it works, else the CPU. Apple's GPU is used on request only."""
    if name == "auto":
        return _automatic_device()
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
    if kind == "cuda" and (fault := _fault_of(str(name))):
        raise TabNetLensError(f"{fault} Use device='cpu'. For the GPU, {_OTHER_BUILD}")
    return torch.device(name)


def _automatic_device() -> torch.device:
    with warnings.catch_warnings(record=True, action="always") as caught:
        is_available = torch.cuda.is_available()
    _start_up_faults.extend(str(warning.message) for warning in caught or [])
    if is_available:
        fault = _fault_of("cuda")
    elif _start_up_faults:
        reason = _start_up_faults[-1].removeprefix("CUDA initialization: ").partition(". ")[0]
        fault = f"PyTorch cannot start CUDA: {reason.rstrip('.')}."
    elif torch.version.cuda is None and sys.platform == "win32" and shutil.which("nvidia-smi"):
        # On Windows, pip's default torch has no CUDA, so nobody chose this.
        fault = "This computer has an NVIDIA driver, but its PyTorch was built for the CPU alone."
    else:
        return CPU
    if fault:
        warnings.warn(
            f"{fault} Training uses the CPU. For the GPU, {_OTHER_BUILD}", TabNetLensWarning, 4
        )
    return CPU if fault else torch.device("cuda")


@cache
def _fault_of(name: str) -> str:
    """A card that the build has no kernels for counts as available, until a kernel runs."""
    try:
        torch.ones(1, device=name).add_(1).item()
    except RuntimeError as error:
        if not is_out_of_memory(error):  # That may pass, and has its own fallback.
            return f"PyTorch cannot compute on this GPU: {str(error).splitlines()[0]}."
    return ""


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


def compiled_form(network: TabNet) -> "CompiledTabNet | None":
    """None where torch must do the work."""
    shape, weight = network.encoder.shape, network.head.weight
    is_covered = (
        (weight.device.type, weight.dtype) == ("cpu", torch.float32)
        and isinstance(network.encoder.embedding, CurveEmbedding)
        and shape.virtual_batch_size is None
        and shape.mask_type == "sparsemax"
        and shape.n_d % 4 == shape.n_a % 4 == 0  # the kernel's BLOCK
    )
    kind = load_kernels() if is_covered else None
    return kind(network) if kind else None


@cache
def load_kernels() -> "type[CompiledTabNet] | None":
    try:
        import numba

        from tabnet_core.nn.compiled import CompiledTabNet
    except Exception as error:
        # numba may be missing, or its cache read-only, full or damaged. Only speed is lost.
        logging.getLogger(__name__).info("Working with torch, without numba: %s", error)
        return None
    return None if numba.config.DISABLE_JIT else CompiledTabNet  # type: ignore[attr-defined]
