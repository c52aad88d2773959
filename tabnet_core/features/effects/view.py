"""One stored effect with one of its outputs: what a sentence or a chart is about."""

from dataclasses import dataclass

import numpy as np

from tabnet_core.features.effects.curves import Curve
from tabnet_core.features.effects.stages import Effect, Outputs
from tabnet_core.measures.cells import quantity_text
from tabnet_core.words import in_words

# A smaller span than this share of the predictions' standard deviation counts as flat.
_FLAT = 0.1


@dataclass(frozen=True, eq=False)
class View:
    effect: Effect
    outputs: Outputs
    output: int

    @classmethod
    def of(cls, effect: Effect, outputs: Outputs, label: str | None = None) -> "View":
        """Without a class's label: the one sought, or else the one that the column moves most."""
        if label is not None:
            return cls(effect, outputs, outputs.classes.index(label))
        most_moved = int(effect.curve.sizes.argmax())
        return cls(effect, outputs, most_moved if outputs.sought is None else outputs.sought)

    @property
    def curve(self) -> Curve:
        return self.effect.curve

    @property
    def values(self) -> np.ndarray:
        return self.curve.effect[:, self.output]

    @property
    def levels(self) -> np.ndarray:
        """The average prediction plus the effect."""
        return self.outputs.average[self.output] + self.values

    @property
    def negligible(self) -> float:
        """The largest difference that is not worth a word."""
        return _FLAT * self.outputs.spread[self.output]

    @property
    def scale(self) -> int:
        """Probabilities are drawn in points."""
        return 100 if self.outputs.classes else 1

    @property
    def subject(self) -> str:
        target = in_words([self.outputs.target])
        if not self.outputs.classes:
            return f"the predicted {target}"
        label = in_words([self.outputs.classes[self.output]])
        return f"the predicted chance of {target} = {label}"

    def has_levels(self, points: list[int]) -> bool:
        """Steps add up freely, so a sum can pass 100%, or fall below a price of zero."""
        levels = self.levels[points]
        if self.outputs.classes:
            return bool(levels.min() > -0.005 and levels.max() < 1.005)
        return bool(
            levels.min() >= -1e-9 * np.ptp(self.values) or self.outputs.lowest[self.output] < 0
        )

    def level_text(self, level: float) -> str:
        if self.outputs.classes:
            return f"{np.clip(level, 0, 1):.{self._decimals}%}"
        return self._quantity(level)

    def size_text(self, size: float) -> str:
        if not self.outputs.classes:
            return self._quantity(abs(size))
        points = f"{100 * abs(size):.{self._decimals}f}"
        return f"{points} point{'' if points == '1' else 's'}"

    @property
    def _decimals(self) -> int:
        return int(np.clip(-np.floor(np.log10(max(20 * np.ptp(self.values), 1e-9))), 0, 2))

    def _quantity(self, value: float) -> str:
        """Rounded to a hundredth or so of the curve's span."""
        span = max(np.ptp(self.values), self.negligible / 10, 1e-12)
        rounded = round(float(value), 1 - int(np.floor(np.log10(span))))
        return f"{quantity_text(rounded, 12)} {self.outputs.unit}".strip()
