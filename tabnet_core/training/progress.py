"""What the training loop reports after each epoch."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """One epoch's figures. Validation figures are NaN when there are no validation rows."""

    epoch: int  # from 1
    fraction: float  # of the planned work, 0 to 1
    seconds: float
    seconds_left: float
    train_loss: float
    valid_loss: float
    valid_metric: float
    metric_name: str  # "AUC", "accuracy", "R²" or "reconstruction error"
    device: str


# A callback stops training by raising.
Callback = Callable[[Progress], object]
