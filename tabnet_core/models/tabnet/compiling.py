"""When a network runs as compiled code. torch gives the same result to float32 rounding."""

import logging
from functools import cache
from typing import TYPE_CHECKING

import torch

from tabnet_core.nn.embeddings import CurveEmbedding
from tabnet_core.nn.tabnet import TabNet

if TYPE_CHECKING:
    from tabnet_core.nn.compiled import CompiledTabNet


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
