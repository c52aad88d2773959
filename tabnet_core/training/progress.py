"""What every model reports while it is fitted."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """The figures of one epoch or round. Those that a model does not have are NaN."""

    epoch: int  # from 1
    fraction: float  # of the planned work, 0 to 1
    seconds: float
    seconds_left: float = math.nan
    train_loss: float = math.nan
    valid_loss: float = math.nan
    valid_metric: float = math.nan
    metric_name: str = ""  # "AUC", "accuracy", "R²" or "reconstruction error"
    device: str = "cpu"


# A callback stops training by raising.
Callback = Callable[[Progress], object]
