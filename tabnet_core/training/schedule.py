"""How long and how fast to train."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    max_epochs: int
    batch_size: int
    patience: int  # epochs without progress on the validation rows before training stops
    learning_rate: float  # Adam's
    tolerance: float = 0.0  # a smaller relative fall in validation loss is no progress
    matrix_rate: float | None = None  # Muon's, for hidden layers; None leaves them to Adam
    weight_decay: float = 0.0
    second_moment: float = 0.999  # Adam's β₂
    warmup: int = 0  # updates over which the rates rise from zero
    decay_factor: float = 1.0  # multiplies the rates every `decay_every` updates
    decay_every: int = 1
    averaging: float = 0.0  # the model kept averages the weights over about this share of the run

    def rate_factor(self, update: int) -> float:
        """What multiplies the learning rates at an update, counted from 1."""
        warm = min(1.0, update / max(self.warmup, 1))
        return warm * self.decay_factor ** ((update - 1) // self.decay_every)
