"""How wrong a model is about each row, and how wrong it usually is at that size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_CAP = 0.99  # the quantile beyond which an error counts no more, so that outliers make no segment
_FLOOR = 0.03  # the quantile of the target below which a prediction counts as no smaller
_MOSTLY = 0.98
_CLEAR_GROWTH = 3  # in standard errors


@dataclass(frozen=True, eq=False)
class RowErrors:
    y: np.ndarray  # class codes, or numbers
    outputs: np.ndarray  # (rows, classes) or (rows, 1)

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind != "f"

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.outputs.argmax(axis=1) if self.has_classes else self.outputs[:, 0]

    @cached_property
    def errors(self) -> np.ndarray:
        """Whether each row's class is wrong, or how far its number is off."""
        if self.has_classes:
            return self.predicted != self.y
        misses = np.abs(self.predicted - self.y)
        # An exact model still leaves rounding, which grows with the value.
        return np.where(misses > 1e-6 * self.y.std(), misses, 0)

    @property
    def doubts(self) -> np.ndarray:
        """The model's own chance of a wrong class. Free of luck, it guides a search on few rows."""
        return (1 - self.outputs.max(axis=1)).clip(0, 1)

    @cached_property
    def grow_with_size(self) -> bool:
        return bool(np.ptp(self.scale(np.ones(len(self.y), dtype=bool))) > 0)

    def scale(self, among: np.ndarray) -> np.ndarray:
        """For each row, a size to which the errors of the rows `among` are proportional.

        Errors of prices and counts grow with the value. So the size is the prediction to a power
        from 0 (errors are alike at every size) to 1 (they are a share of the value).
        """
        from scipy.optimize import brentq

        errors, ones = self.errors[among], np.ones(len(self.y))
        if self.has_classes or np.mean(self.y >= 0) < _MOSTLY or self.y.max() <= 0:
            return ones
        sizes = self.predicted.clip(min=np.quantile(self.y[self.y > 0], _FLOOR))
        logs = np.log(sizes[among]) - np.log(sizes[among]).mean()
        by_chance = _CLEAR_GROWTH * errors.std() * np.linalg.norm(logs) + 1e-9 * errors.sum()
        if errors @ logs <= by_chance:
            return ones

        def growth_left(power: float) -> float:
            return float(errors / np.exp(power * logs) @ logs)

        return sizes ** (1 if growth_left(1) >= 0 else brentq(growth_left, 0, 1))

    def scores(self, scale: np.ndarray) -> np.ndarray:
        """What segments are found and confirmed by."""
        if self.has_classes:
            return self.errors.astype(float)
        relative = self.errors / scale
        return relative.clip(max=np.quantile(relative, _CAP) or np.inf)
