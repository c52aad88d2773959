"""Whether a model's ranges and probabilities come true on the test rows.

A verdict against the model needs a miss that is both larger than chance and large enough to matter.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

from tabnet_core.measures.intervals import COVERAGE

_MOST_BANDS = 10
_ROWS_A_BAND = 30
_FEWEST_ROWS = 100  # to vouch for anything
_RANGE_SLACK, _TOP_SLACK, _PROBABILITY_SLACK = 0.03, 0.06, 0.05


@dataclass(frozen=True, eq=False)
class RangeCheck:
    rows: int
    held: float  # the share of rows inside their range
    bands: pd.DataFrame  # predicted, held, rows; from the lowest predictions to the highest

    @property
    def verdict(self) -> Literal["holds", "unclear", "narrow", "narrow at the top", "wide"]:
        low, high = share_interval(self.held, self.rows)
        top = self.bands.iloc[-1]
        if high < COVERAGE and self.held < COVERAGE - _RANGE_SLACK:
            return "narrow"
        top_high = share_interval(top["held"], top["rows"])[1]
        if top_high < COVERAGE and top["held"] < COVERAGE - _TOP_SLACK:
            return "narrow at the top"
        if low > COVERAGE and self.held > COVERAGE + 2 * _RANGE_SLACK:
            return "wide"
        return "holds" if self.rows >= _FEWEST_ROWS else "unclear"


@dataclass(frozen=True, eq=False)
class ProbabilityCheck:
    bands: pd.DataFrame  # said, seen, rows
    is_binary: bool  # the bands are then of the rarer class, and else of each row's predicted one
    is_corrected: bool

    @property
    def rows(self) -> int:
        return int(self.bands["rows"].sum())

    @property
    def gap(self) -> float:
        misses = (self.bands["said"] - self.bands["seen"]).abs()
        return float(np.average(misses, weights=self.bands["rows"]))

    @property
    def worst(self) -> pd.Series:
        """The band whose miss chance explains least."""
        return self.bands.iloc[int(self._excess().argmax())]

    @property
    def verdict(self) -> Literal["holds", "unclear", "off"]:
        if self._excess().max() > 0:
            return "off"
        # A large miss that chance can explain says that the rows are too few, not that all is well.
        is_close = self.rows >= _FEWEST_ROWS and self.gap <= _PROBABILITY_SLACK
        return "holds" if is_close else "unclear"

    def _excess(self) -> np.ndarray:
        said, seen, rows = (self.bands[name].to_numpy() for name in ("said", "seen", "rows"))
        low, high = share_interval(seen, rows, level=1 - 0.05 / len(rows))
        beyond_chance = np.maximum(low - said, said - high)
        return np.minimum(beyond_chance, np.abs(said - seen) - _PROBABILITY_SLACK)


def check_ranges(predicted: np.ndarray, ranges: np.ndarray, actual: np.ndarray) -> RangeCheck:
    """`ranges` is (rows, 2)."""
    held = (ranges[:, 0] <= actual) & (actual <= ranges[:, 1])
    return RangeCheck(len(actual), float(held.mean()), _bands(predicted=predicted, held=held))


def check_probabilities(
    outputs: np.ndarray, actual: np.ndarray, *, is_corrected: bool, sought: int = 1
) -> ProbabilityCheck:
    """`outputs` is (rows, classes), and `actual` holds class codes. Of two, `sought` is checked."""
    is_binary = outputs.shape[1] == 2
    claimed = np.full(len(actual), sought) if is_binary else outputs.argmax(axis=1)
    said = outputs[np.arange(len(actual)), claimed]
    return ProbabilityCheck(_bands(said=said, seen=actual == claimed), is_binary, is_corrected)


def share_interval(
    share: float | np.ndarray, rows: float | np.ndarray, level: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, which stays sound for shares near 0 and 1."""
    weight = NormalDist().inv_cdf((1 + level) / 2) ** 2 / rows
    centre = np.asarray(share + weight / 2)
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (centre - half) / (1 + weight), (centre + half) / (1 + weight)


def _bands(**columns: np.ndarray) -> pd.DataFrame:
    """Means of groups of about equal size, in order of the first column. Ties stay together."""
    table = pd.DataFrame(columns, dtype=float)
    count = np.clip(len(table) // _ROWS_A_BAND, 1, _MOST_BANDS)
    bands = table.groupby((table.iloc[:, 0].rank(method="min") - 1) * count // len(table))
    return bands.mean().assign(rows=bands.size()).reset_index(drop=True)
