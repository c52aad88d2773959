"""Conformal ranges around a prediction, from the errors on rows that were held out.

A row's scale is the usual error at its prediction, times a factor for each of the few columns that
clearly change it. Held-out errors, each over its scale, say how many scales a range must span.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from tabnet_core.data.cells import FEWEST_ROWS as FEWEST_SHARING
from tabnet_core.data.features import round_quantile
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_number

FEWEST_ROWS = 19  # that can place both ends of a 90% range

_ROWS_A_BIN = 50
_MOST_BINS = 10
_MOST_FACTORS = 5
_MOST_SCORES = 4000
_PRIOR_ROWS = 10  # with a usual error, added to each bin


@dataclass(frozen=True)
class Factor:
    """How one column widens or narrows a range."""

    column: int
    cuts: list[float]  # between the bins of its codes; blanks have a last bin of their own
    values: list[float]

    def of(self, codes: np.ndarray) -> np.ndarray:
        return np.array(self.values)[_bins(codes[:, self.column], self.cuts)]


@dataclass(frozen=True)
class Ranges:
    centres: list[float]  # predictions, rising
    errors: list[float]  # the mean absolute error near each
    factors: list[Factor]
    scores: list[float]  # held-out errors over their scales, with their signs, rising
    positive: bool  # the target is skewed and never below 0
    rows: int

    @classmethod
    def fit(
        cls,
        codes: np.ndarray,
        predictions: np.ndarray,
        y: np.ndarray,
        *,
        columns: list[int],
        positive: bool,
    ) -> Self:
        """From rows that their predictions never trained on. `columns` may become factors."""
        # The floor keeps a scale above 0 where all predictions are exact.
        sizes = np.abs(y - predictions) + 1e-9 * (np.abs(y).mean() or 1)
        bins = _bins(predictions, _prediction_cuts(predictions))
        used = [bins == each for each in np.unique(bins)]
        centres, errors = ([float(v[rows].mean()) for rows in used] for v in (predictions, sizes))
        ranges = cls(centres, errors, [], [], positive, len(y))
        cuts = {column: _column_cuts(codes[:, column]) for column in columns}
        binned = {column: _bins(codes[:, column], cuts[column]) for column in columns}
        for _ in range(min(_MOST_FACTORS, len(columns))):
            ratios = sizes / ranges._scales(codes, predictions)
            ratios = ratios.clip(max=np.quantile(ratios, 0.99))  # so that no one row widens a bin
            p_value, column = min(
                (_p_value(ratios, bins), column) for column, bins in binned.items()
            )
            if p_value > 0.01 / len(columns):
                break
            bins, count = binned.pop(column), len(cuts[column]) + 2
            sums = np.bincount(bins, ratios / ratios.mean(), count) + _PRIOR_ROWS
            values = sums / (np.bincount(bins, minlength=count) + _PRIOR_ROWS)
            ranges.factors.append(Factor(column, cuts[column], values.tolist()))
        scores = np.sort((y - predictions) / ranges._scales(codes, predictions))
        stride = math.ceil(len(scores) / _MOST_SCORES)
        ranges.scores.extend(scores[stride // 2 :: stride].tolist())
        return ranges

    def around(self, codes: np.ndarray, predictions: np.ndarray, coverage: float) -> np.ndarray:
        """(rows, 2): low and high. As many new rows should fall below as above."""
        coverage = check_number("coverage", coverage, least=0.01, below=1)
        count = len(self.scores)
        outside = math.floor((count + 1) * (1 - coverage) / 2 + 1e-9)
        if outside < 1:
            most = math.floor(1000 * (count - 1) / (count + 1)) / 1000
            raise TabNetLensError(
                f"coverage={coverage} is more than this model's {count:,} held-out errors can "
                f"vouch for. Ask for {most} or less."
            )
        ends = min(self.scores[outside - 1], 0), max(self.scores[-outside], 0)
        ranges = predictions[:, None] + np.outer(self._scales(codes, predictions), ends)
        return ranges.clip(min=0) if self.positive else ranges

    def _scales(self, codes: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        scales = np.interp(predictions, self.centres, self.errors)
        if self.positive:  # such errors go on growing with the value
            scales *= (predictions / self.centres[-1]).clip(min=1)
        for factor in self.factors:
            scales *= factor.of(codes)
        return scales

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        factors: Any = [Factor(**factor) for factor in saved["factors"]]
        return cls(**saved | {"factors": factors})


def _column_cuts(codes: np.ndarray) -> list[float]:
    """The top of each bin, and no one row's cell. Few different values get a bin each."""
    values = codes[~np.isnan(codes)]
    distinct, counts = np.unique_counts(values)
    if len(distinct) <= _MOST_BINS:
        return distinct[:-1][counts[:-1] >= FEWEST_SHARING].tolist()
    return sorted({round_quantile(values, share) for share in _shares(len(values))})


def _prediction_cuts(predictions: np.ndarray) -> list[float]:
    """The highest predictions, whose errors are often the largest, get a bin of their own."""
    shares = [*_shares(len(predictions)), *[0.97] * (len(predictions) * 0.03 >= _ROWS_A_BIN)]
    return np.unique(np.quantile(predictions, shares, method="lower")).tolist()


def _shares(rows: int) -> np.ndarray:
    bins = min(max(rows // _ROWS_A_BIN, 2), _MOST_BINS)
    return np.arange(1, bins) / bins


def _bins(values: np.ndarray, cuts: list[float]) -> np.ndarray:
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def _p_value(ratios: np.ndarray, bins: np.ndarray) -> float:
    """Of bins that differ this much, were errors alike in all of them."""
    counts, sums = np.bincount(bins), np.bincount(bins, ratios - ratios.mean())
    if (counts > 0).sum() < 2 or not ratios.var():
        return 1.0
    between = (sums[counts > 0] ** 2 / counts[counts > 0]).sum()
    return float(scipy.special.chdtrc((counts > 0).sum() - 1, between / ratios.var()))
