"""Layers for an ensemble that trains as one network.

Activations are (members, channels, rows). With rows last, every operation runs along one long
contiguous axis, however few the channels.
"""

import torch
from torch import Tensor, nn

LOG_SPAN = 30.0  # from the logarithm of the least value to that of the greatest

_BLOCK_VALUES = 1_500_000  # in the widest layer

# glibc gives freed memory back to the system beyond twice the largest block, of up to 32 MB, that
# it has freed so far. Without this one, a pass spends a fifth of its time fetching pages again.
torch.empty(31_000_000, dtype=torch.uint8, device="cpu")


class MemberLinear(nn.Module):
    """One linear map a member: (members, inputs, rows) → (members, outputs, rows)."""

    def __init__(
        self,
        members: int,
        inputs: int,
        outputs: int,
        generator: torch.Generator,
        *,
        gain: float = 1.0,
        bias: bool = True,
    ) -> None:
        super().__init__()
        bound = gain / inputs**0.5
        weight = torch.empty(members, outputs, inputs).uniform_(-bound, bound, generator=generator)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(members, outputs, 1)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        if self.bias is None:
            return torch.bmm(self.weight, x)
        return torch.baddbmm(self.bias, self.weight, x)


def link(total: Tensor, log_ceiling: float | None) -> Tensor:
    """With a `log_ceiling`, `total` is the logarithm of the value, which stops there."""
    if log_ceiling is None:
        return total
    bounded = total.detach().clamp(log_ceiling - LOG_SPAN, log_ceiling)
    # The gradient passes the bounds, so that a row beyond them can come back.
    return (bounded + (total - total.detach())).exp()


def block_rows(network: nn.Module) -> int:
    """How many rows to pass through at once without gradients.

    Each block has a fixed cost of about a millisecond, so a narrow network takes more rows.
    """
    widest = max(
        len(layer.weight) * max(layer.weight.shape[1:])
        for layer in network.modules()
        if isinstance(layer, MemberLinear)
    )
    return 1024 * min(max(_BLOCK_VALUES // (1024 * widest), 1), 8)


class GhostBatchNorm(nn.Module):
    """Batch norm over chunks of rows: (members, channels, rows) → the same shape.

    In training each chunk uses its own statistics, and the running ones move once a batch, towards
    the mean over chunks. `chunk_size=None` gives ordinary batch norm.
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(
        self, members: int, channels: int, chunk_size: int | None, momentum: float
    ) -> None:
        super().__init__()
        self.chunk_size, self.momentum = chunk_size, momentum
        self.scale = nn.Parameter(torch.ones(members, channels, 1))
        self.shift = nn.Parameter(torch.zeros(members, channels, 1))
        self.register_buffer("running_mean", torch.zeros(members, channels, 1))
        self.register_buffer("running_var", torch.ones(members, channels, 1))

    def forward(self, x: Tensor) -> Tensor:
        rows = x.shape[2]
        if not self.training or rows == 1:
            normal = (x - self.running_mean) * (self.running_var + 1e-5).rsqrt()
            return torch.addcmul(self.shift, normal, self.scale)
        size = min(self.chunk_size or rows, rows)
        if rows % size == 0:
            normal = self._normalise(x, size)
        else:
            # Left-over rows join the last chunk, so that no chunk is too small for statistics.
            last = size + rows % size
            parts = zip(x.split([rows - last, last], dim=2), (size, last), strict=True)
            normal = torch.cat([self._normalise(*part) for part in parts if part[0].numel()], dim=2)
        self._track(x.detach()[:, :, : rows - rows % size].unflatten(2, (-1, size)))
        return torch.addcmul(self.shift, normal, self.scale)

    @staticmethod
    def _normalise(x: Tensor, size: int) -> Tensor:
        # Normalising each chunk of one channel is a layer norm along it, which has a fused kernel.
        return nn.functional.layer_norm(x.unflatten(2, (-1, size)), (size,)).flatten(2)

    def _track(self, chunks: Tensor) -> None:
        size = chunks.shape[3]
        mean = chunks.mean(3, keepdim=True)  # (members, channels, chunks, 1)
        variance = (chunks - mean).square_().mean((2, 3)) * (size / (size - 1))
        self.running_mean.lerp_(mean.mean(2), self.momentum)
        self.running_var.lerp_(variance.unsqueeze(2), self.momentum)
