"""What every model reports while it is fitted."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace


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
    trial: int = 0  # 1, 2, … in TabNet's trial fits, and 0 in the fit that is kept


# A callback stops training by raising.
Callback = Callable[[Progress], object]


@dataclass
class Course:
    """Reports several fits as one: epochs and seconds count on, and the fraction never falls."""

    callback: Callback | None
    epochs: list[Progress] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)

    def next_fit(self, share: float, trial: int) -> Callback:
        """The callback for a fit that takes `share` of the work still to do."""
        done = self.epochs[-1].fraction if self.epochs else 0.0

        def report(own: Progress) -> None:
            fraction = 1 - (1 - done) * (1 - share * own.fraction)
            seconds = time.perf_counter() - self.started
            whole = replace(
                own,
                epoch=len(self.epochs) + 1,
                fraction=fraction,
                seconds=seconds,
                seconds_left=seconds * (1 / fraction - 1) if trial else own.seconds_left,
                trial=trial,
            )
            self.epochs.append(whole)
            if self.callback is not None:
                self.callback(whole)

        return report
