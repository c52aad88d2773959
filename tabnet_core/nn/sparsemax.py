"""Sparse alternatives to softmax. A score of −∞ gets exactly zero."""

from typing import Any

import torch
from torch import Tensor

# A score this far below the best is outside the support of both maps, so it can stand in for −∞.
_FLOOR = -4.0


def sparsemax(scores: Tensor, dim: int = -1) -> Tensor:
    """`max(scores − τ, 0)`, with τ such that it sums to 1 (Martins and Astudillo, 2016)."""
    return _Sparsemax.apply(scores, dim)


def entmax15(scores: Tensor, dim: int = -1) -> Tensor:
    """`max(scores / 2 − τ, 0)²`, between softmax and sparsemax (Peters and others, 2019)."""
    return _Entmax15.apply(scores, dim)


def mask_threshold(scores: Tensor, mask: Tensor, mask_type: str, dim: int = -1) -> Tensor:
    """The score at and below which `mask` is zero. `dim` is dropped."""
    height = mask.amax(dim) if mask_type == "sparsemax" else 2 * mask.amax(dim).sqrt()
    return scores.amax(dim) - height


class _Sparsemax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, dim: int) -> Tensor:
        z = (scores - scores.amax(dim, keepdim=True)).clamp_(min=_FLOOR)
        find_threshold = _threshold_by_pruning if z.device.type == "cpu" else _threshold_by_sorting
        mask = z.sub_(find_threshold(z, dim)).clamp_(min=0)
        ctx.dim = dim
        ctx.save_for_backward(mask)
        return mask

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _project(grad, ctx.saved_tensors[0].sign(), ctx.dim), None


class _Entmax15(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, dim: int) -> Tensor:
        z = (scores - scores.amax(dim, keepdim=True)).clamp_(min=_FLOOR) / 2
        ordered, sizes = z.sort(dim, descending=True).values, _counts_along(z, dim)
        mean = ordered.cumsum(dim) / sizes
        variance = ordered.square().cumsum(dim) / sizes - mean.square()
        candidates = mean - (1 / sizes - variance).clamp(min=0).sqrt()
        support_size = (candidates <= ordered).sum(dim, keepdim=True).clamp(min=1)
        root = (z - candidates.gather(dim, support_size - 1)).clamp(min=0)
        ctx.dim = dim
        ctx.save_for_backward(root)
        return root.square()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _project(grad, ctx.saved_tensors[0], ctx.dim), None


def _project(grad: Tensor, weights: Tensor, dim: int) -> Tensor:
    """Multiply by the Jacobian of both maps, `diag(w) − w wᵀ / Σw`."""
    weighted = grad * weights
    mean = weighted.sum(dim, keepdim=True) / weights.sum(dim, keepdim=True)
    return weighted.addcmul_(weights, mean, value=-1)


def _threshold_by_sorting(z: Tensor, dim: int) -> Tensor:
    """A fixed sequence of operations, so an accelerator never waits for the host."""
    ordered = z.sort(dim, descending=True).values
    return ((ordered.cumsum(dim) - 1) / _counts_along(z, dim)).amax(dim, keepdim=True)


def _threshold_by_pruning(z: Tensor, dim: int) -> Tensor:
    """Michelot's method: drop the scores below the threshold until none is left to drop.

    It ends in a few passes, which on a CPU cost far less than one sort.
    """
    threshold = ((z.sum(dim, keepdim=True) - 1) / z.shape[dim]).clamp_(min=-1)
    kept, previous_count = torch.empty_like(z), None
    while True:
        count = torch.gt(z, threshold, out=kept).sum(dim, keepdim=True)
        if previous_count is not None and torch.equal(count, previous_count):
            return threshold
        # The maximum stops rounding from letting a dropped score back in, so the loop ends.
        threshold = threshold.maximum(kept.mul_(z).sum(dim, keepdim=True).sub_(1).div_(count))
        previous_count = count


def _counts_along(z: Tensor, dim: int) -> Tensor:
    """1, 2, 3 … along `dim`, shaped to broadcast with `z`."""
    shape = [1] * z.ndim
    shape[dim] = -1
    return torch.arange(1, z.shape[dim] + 1, device=z.device, dtype=z.dtype).view(shape)
