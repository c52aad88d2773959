"""The probability from which a row is acted on. A run may store one: `run.choice(Threshold)`."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Budget:
    rows: int  # that can be acted on
    out_of: int

    @property
    def share(self) -> float:
        return min(self.rows / self.out_of, 1.0)


@dataclass(frozen=True)
class Costs:
    """Of the two errors, in any one unit."""

    false_alarm: float  # acting on a row that is not of the class sought
    miss: float  # leaving one that is


@dataclass(frozen=True)
class Threshold:
    """For one class against the rest. It came from a budget or from costs, never both."""

    sought: int  # a class code
    value: float  # above 1 when no row is worth acting on
    budget: Budget | None = None
    costs: Costs | None = None

    def selects(self, outputs: np.ndarray) -> np.ndarray:
        """Which rows of (rows, classes) probabilities to act on."""
        return outputs[:, self.sought] >= self.value

    def rule(self, label: str) -> str:
        """`rows whose probability of yes is 23% or more`, given the sought class's label."""
        if not 0 < self.value <= 1:
            return "no row" if self.value else "every row"
        percent = np.format_float_positional(100 * self.value, 10, trim="-")
        name = f"class {label}" if label[:1].isdigit() else label
        return f"rows whose probability of {name} is {percent}% or more"


def predicted_classes(outputs: np.ndarray, threshold: Threshold | None) -> np.ndarray:
    """Each row's most probable class. A threshold alone decides for or against its own class."""
    if threshold is None:
        return outputs.argmax(axis=1)
    decided = outputs.copy()
    decided[:, threshold.sought] = np.where(threshold.selects(outputs), 2, -1)
    return decided.argmax(axis=1)
