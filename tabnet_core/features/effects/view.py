"""One stored effect with one of its outputs: what a sentence or a chart is about."""

from dataclasses import dataclass

import numpy as np

from tabnet_core.features.effects.curves import Curve
from tabnet_core.features.effects.pairs import Pair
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

    @classmethod
    def of_pair(cls, pair: Pair, outputs: Outputs, label: str | None = None) -> "View":
        """Of its first band. Of many classes, it follows the one in which the bands differ."""
        view = cls.of(Effect(pair.curves[0], None, np.empty(0)), outputs, label)
        if label is not None or outputs.sought is not None:
            return view
        gaps = [pair.contrast(output).gap for output in range(len(outputs.classes))]
        return cls(view.effect, outputs, int(np.argmax(gaps)))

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
    def is_flat(self) -> bool:
        return len(self.values) > 1 and np.ptp(self.values) <= self.negligible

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

    def has_levels(self, points: list[int] | slice) -> bool:
        """Steps add up freely, so a sum can pass 100%, or fall below a price of zero."""
        least, most = self.levels[points].min(), self.levels[points].max()
        if self.outputs.classes:
            return least > -0.005 and most < 1.005
        return least >= -1e-9 * np.ptp(self.values) or self.outputs.lowest[self.output] < 0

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
