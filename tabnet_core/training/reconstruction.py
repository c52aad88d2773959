"""Learning without a target: hide some cells of each row, and rebuild them from the others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tabnet_core.nn.layers import block_rows


@dataclass(frozen=True)
class PretrainingRows:
    inputs: np.ndarray  # float32 (rows, features)
    # float32 (rows, features): standardised numbers, and levels from 0; NaN where there is none.
    targets: np.ndarray
    blank: np.ndarray  # bool (rows, features)

    def on(self, device: torch.device) -> list[Tensor]:
        return [torch.tensor(part).to(device) for part in (self.inputs, self.targets, self.blank)]


class OutputLayout:
    """Which decoder outputs belong to which column: the numbers first, then each one's levels."""

    def __init__(self, levels: list[int | None]) -> None:
        self.numbers = [column for column, count in enumerate(levels) if count is None]
        sizes = {column: count for column, count in enumerate(levels) if count}
        self.sizes = [len(self.numbers), *sizes.values()]
        self.categories = list(sizes)
        self.outputs = sum(self.sizes)

    def split(self, outputs: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        """(members, numbers, rows), and for each category (members, levels, rows)."""
        numbers, *categories = outputs.split(self.sizes, dim=1)
        return numbers, tuple(categories)


class ReconstructionObjective:
    """The loss is the mean over hidden cells: squared error in variances, or cross-entropy."""

    metric_name = "reconstruction error"

    def __init__(
        self,
        network: nn.Module,
        train: PretrainingRows,
        valid: PretrainingRows | None,
        layout: OutputLayout,
        hidden_share: float,
        seed: int,
        sparsity: Callable[[int], float],
    ) -> None:
        device = next(network.parameters()).device
        self.network, self.layout, self.sparsity = network, layout, sparsity
        self.hidden_share, self.rows = hidden_share, len(train.inputs)
        self.numbers = torch.tensor(layout.numbers, dtype=torch.int64).to(device)
        # The meta device has no generator of its own.
        self.generator = torch.Generator("cpu" if device.type == "meta" else device)
        self.generator.manual_seed(seed)
        self.train = train.on(device)
        # Validation hides the same cells every epoch, so that its losses compare.
        self.valid = [] if valid is None else valid.on(device)
        if self.valid:
            self.valid[2] = self._hide(self.valid[2])

    def loss(self, rows: Tensor, update: int) -> tuple[Tensor, Tensor | float]:
        inputs, targets, blank = (part.index_select(0, rows) for part in self.train)
        hidden = self._hide(blank)
        outputs, steps = self.network(inputs, hidden)
        return self._error(outputs, targets, hidden), self.sparsity(update) * steps.entropy()

    def validate(self) -> tuple[float, float] | None:
        if not self.valid:
            return None
        inputs, targets, hidden = self.valid
        size = block_rows(self.network)
        blocks = zip(inputs.split(size), hidden.split(size), strict=True)
        outputs = torch.cat([self.network(*block)[0].mean(0, True) for block in blocks], dim=2)
        error = float(self._error(outputs, targets, hidden).nan_to_num(torch.inf, torch.inf))
        return error, error

    def _hide(self, blank: Tensor) -> Tensor:
        """Blank cells are always hidden, as they are when `impute` fills them."""
        draws = torch.rand(blank.shape, generator=self.generator, device=blank.device)
        return blank | (draws < self.hidden_share)

    def _error(self, outputs: Tensor, targets: Tensor, hidden: Tensor) -> Tensor:
        counted = (hidden & ~targets.isnan()).t().float()  # (features, rows)
        targets = targets.nan_to_num().t()
        numbers, categories = self.layout.split(outputs)
        total = ((numbers - targets[self.numbers]).square() * counted[self.numbers]).sum()
        for column, logits in zip(self.layout.categories, categories, strict=True):
            levels = targets[column].long().expand(len(logits), -1)
            losses = nn.functional.cross_entropy(logits, levels, reduction="none")
            total = total + (losses * counted[column]).sum()
        return total / (counted.sum().clamp(min=1) * len(outputs))
