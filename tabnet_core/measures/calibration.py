"""Whether a model's ranges and probabilities come true on the test rows.

A verdict against the model needs a miss that is both larger than chance and large enough to matter.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from tabnet_core.data.design import Design
from tabnet_core.data.intervals import COVERAGE, Interval

_MOST_BANDS = 10
_ROWS_A_BAND = 30
_FEWEST_ROWS = 100  # to vouch for anything
_RANGE_SLACK, _TOP_SLACK, _PROBABILITY_SLACK = 0.03, 0.06, 0.05
_PLAIN_FAILURE = 0.75  # a coverage that needs no test


@dataclass(frozen=True, eq=False)
class RangeCheck:
    rows: int
    held: float  # the share of rows inside their range
    bands: pd.DataFrame  # predicted, held, rows, low, high; from the lowest predictions up
    interval: Interval  # of `held`

    @property
    def verdict(self) -> Literal["holds", "unclear", "narrow", "narrow at the top", "wide"]:
        top, is_plain = self.bands.iloc[-1], self.rows >= _ROWS_A_BAND
        if self.interval.high < COVERAGE and self.held < COVERAGE - _RANGE_SLACK:
            return "narrow"
        if is_plain and self.held < _PLAIN_FAILURE:
            return "narrow"
        if top["high"] < COVERAGE and top["held"] < COVERAGE - _TOP_SLACK:
            return "narrow at the top"
        if self.interval.low > COVERAGE and self.held > COVERAGE + 2 * _RANGE_SLACK:
            return "wide"
        is_close = self.rows >= _FEWEST_ROWS and self.held >= COVERAGE - _TOP_SLACK
        return "holds" if is_close else "unclear"

    @property
    def fails(self) -> bool:
        return self.verdict.startswith("narrow")

    def holds_for(self, predicted: np.ndarray) -> np.ndarray:
        """False for the predictions whose ranges were shown to be too narrow."""
        top = self.bands["predicted"].iloc[-2:].mean()
        return predicted < {"narrow": -np.inf, "narrow at the top": top}.get(self.verdict, np.inf)


@dataclass(frozen=True, eq=False)
class ProbabilityCheck:
    bands: pd.DataFrame  # said, seen, rows, low, high
    is_binary: bool  # the bands are then of the rarer class, and else of each row's predicted one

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
        if self.fails:
            return "off"
        # A large miss that chance can explain says that the rows are too few, not that all is well.
        is_close = self.rows >= _FEWEST_ROWS and self.gap <= _PROBABILITY_SLACK
        return "holds" if is_close else "unclear"

    @property
    def fails(self) -> bool:
        return bool(self._excess().max() > 0)

    def _excess(self) -> np.ndarray:
        said, seen, low, high = self.bands[["said", "seen", "low", "high"]].to_numpy().T
        beyond_chance = np.nan_to_num(np.maximum(low - said, said - high))
        return np.minimum(beyond_chance, np.abs(said - seen) - _PROBABILITY_SLACK)


def check_ranges(
    design: Design, predicted: np.ndarray, ranges: np.ndarray, actual: np.ndarray
) -> RangeCheck:
    """`ranges` is (rows, 2)."""
    held = (ranges[:, 0] <= actual) & (actual <= ranges[:, 1])
    bands, share = _bands(design, predicted, held, ["predicted", "held"]), design.mean(held)
    return RangeCheck(len(actual), share.estimate, bands, share)


def check_probabilities(
    design: Design, outputs: np.ndarray, actual: np.ndarray, sought: int = 1
) -> ProbabilityCheck:
    """`outputs` is (rows, classes), and `actual` holds class codes. Of two, `sought` is checked."""
    is_binary = outputs.shape[1] == 2
    claimed = np.full(len(actual), sought) if is_binary else outputs.argmax(axis=1)
    said = outputs[np.arange(len(actual)), claimed]
    bands = _bands(design, said, actual == claimed, ["said", "seen"], are_all_tested=True)
    return ProbabilityCheck(bands, is_binary)


def _bands(
    design: Design,
    claims: np.ndarray,
    hits: np.ndarray,
    names: list[str],
    are_all_tested: bool = False,
) -> pd.DataFrame:
    """Groups of about equal size, in order of the claims. Ties stay together."""
    count = np.clip(len(claims) // _ROWS_A_BAND, 1, _MOST_BANDS)
    band = (np.sort(claims).searchsorted(claims) * count) // len(claims)
    masks = [band == each for each in np.unique(band)]
    level, records = 1 - 0.05 / (len(masks) if are_all_tested else 1), []
    for inside in masks:
        claim, share = design.mean(claims, inside), design.mean(hits, inside, level=level)
        records.append((claim.estimate, share.estimate, inside.sum(), share.low, share.high))
    return pd.DataFrame(records, columns=[*names, "rows", "low", "high"]).dropna(subset=names)
