"""Means of a value a row, with 95% intervals. Rows of one unit count as one piece of evidence."""

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from tabnet_core.measures.intervals import Interval


def _spread(values: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """The variance of the mean, and its degrees of freedom."""
    codes = np.unique_inverse(units)[1]
    sizes = np.bincount(codes).astype(float)
    # A few large units among many small ones carry less evidence than their number suggests.
    effective = sizes.sum() ** 2 / (sizes**2).sum()
    if effective < 1.5:
        return np.nan, np.nan
    sums = np.bincount(codes, values - values.mean())
    return (sums**2).sum() / len(values) ** 2 * effective / (effective - 1), effective - 1


def mean_interval(values: np.ndarray, units: np.ndarray) -> Interval:
    """Wilson's interval for booleans, on the rows that they are worth; else Student's."""
    if not len(values):
        return Interval(np.nan, np.nan, np.nan)
    mean = float(values.mean())
    variance, degrees = _spread(values.astype(float), units)
    if values.dtype != bool:
        half = stdtrit(degrees, 0.975) * np.sqrt(variance)
        interval = Interval(mean, float(mean - half), float(mean + half))
        return interval.clipped((0, np.inf)) if values.min() >= 0 else interval
    z, worth = 1.959964, float(len(values))
    if len(np.unique(units)) < len(values):
        z = stdtrit(degrees, 0.975)
        worth = min(worth, mean * (1 - mean) / variance) if variance > 0 else degrees + 1
    middle = (mean + z**2 / (2 * worth)) / (1 + z**2 / worth)
    half = z * np.sqrt(mean * (1 - mean) / worth + z**2 / (4 * worth**2)) / (1 + z**2 / worth)
    return Interval(mean, float(middle - half), float(middle + half)).clipped((0, 1))


def chance_of_excess(values: np.ndarray, inside: np.ndarray, units: np.ndarray) -> float:
    """The one-sided p-value of the mean inside being so far above the mean outside.

    It is the larger of two: one from each side's own spread, by units, and one from the spread
    of all rows, which guards against a few rows that happen to be alike.
    """
    if min(inside.sum(), (~inside).sum()) < 2 or np.ptp(values := values.astype(float)) == 0:
        return 1.0
    gap = values[inside].mean() - values[~inside].mean()
    variances, degrees = np.transpose([_spread(values[s], units[s]) for s in (inside, ~inside)])
    if np.isnan(variances).any():
        return 1.0
    own = stdtr(degrees.min(), -gap / max(np.sqrt(variances.sum()), 1e-300))
    pooled = ndtr(-gap / np.sqrt(values.var() * (1 / inside.sum() + 1 / (~inside).sum())))
    return float(max(own, pooled))
