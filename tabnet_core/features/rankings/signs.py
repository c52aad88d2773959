"""Signs that rows depend on one another, for tables that name no groups and no times."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.design import neighbour_likeness, unit_ranks
from tabnet_core.measures.thinning import sample_rows

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _QUERIES = 50, 20_000, 30, 200
_SLOW = 0.4  # a correlation between one row and the next
_NEAR, _MANY = 0.15, 0.2  # of the distance by chance, and of the rows
_FEWEST_GROUPS, _FIXED, _SHARED = 10, 0.9, 0.3  # the last two are shares of a variance


def signs_of_dependence(problem: Problem) -> str:
    """A sentence that ends in the remedy, or nothing."""
    if len(problem.y) < _FEWEST_ROWS or problem.split_keys is not None:
        return ""
    # One stretch, since a random sample would part neighbours and copies alike.
    columns = sample_rows(np.arange(len(problem.names)), _MOST_COLUMNS, 0)
    codes, y = problem.codes[:_MOST_ROWS, columns], problem.y[:_MOST_ROWS]
    ranks, target = unit_ranks(codes), unit_ranks(y)
    risk = "so the rows may not be independent, and noise can pass for signal."
    found, share = _grouping(codes, np.hstack([ranks, target])), _copies(ranks, target[:, 0])
    # In a table of copies every column seems to group the rows, but no measurement names a group.
    if found is not None and (share < _MANY or not (codes[:, found] % 1 > 0).any()):
        return (
            f"Rows that share a value of {problem.names[columns[found]]!r} are much alike, {risk} "
            "If it names a customer, site or the like, split by group."
        )
    if share >= _MANY:
        return (
            f"About {share:.0%} of the rows have a duplicate or a near copy, {risk} Remove the "
            "copies, or split by group."
        )
    if _is_series(ranks, target):
        return (
            f"Each row is much like the one before it, as in a time series, {risk} Split by time."
        )
    return ""


def _grouping(codes: np.ndarray, ranks: np.ndarray) -> int | None:
    """A column of many repeated values that fixes several others, and partly the target."""
    frame = pd.DataFrame(ranks)
    richness = frame.nunique().to_numpy()[:-1]
    best, most = None, 1
    for index, column in enumerate(codes.T):
        labels = np.unique_inverse(column)[1]
        sizes = np.bincount(labels)
        if len(sizes) < _FEWEST_GROUPS or not 2 <= np.median(sizes) <= len(labels) / _FEWEST_GROUPS:
            continue
        within = ((frame - frame.groupby(labels).transform("mean")) ** 2).sum().to_numpy()
        explained = 1 - within * (len(labels) - 1) / (len(labels) - len(sizes))
        # A column that rises with this one is its twin, and says nothing of groups.
        is_other = (np.abs(ranks[:, index] @ ranks[:, :-1]) < _FIXED) & (richness > len(sizes) / 4)
        fixed = int((is_other & (explained[:-1] >= _FIXED)).sum())
        if fixed > most and explained[-1] >= _SHARED:
            best, most = index, fixed
    return best


def _copies(ranks: np.ndarray, target: np.ndarray) -> float:
    """The share of rows with a far nearer neighbour than chance gives, and with its target."""
    likeness = ranks.T @ ranks
    if np.trace(likeness) ** 2 <= 2 * (likeness**2).sum():
        return 0.0  # With two dimensions or fewer in effect, every row has a close neighbour.
    queries = sample_rows(np.arange(len(ranks)), _QUERIES, 0)

    def distances(points: np.ndarray) -> np.ndarray:
        found = cdist(points[queries], points, "cityblock")
        found[np.arange(len(queries)), queries] = np.inf
        return found

    by_chance = np.quantile(distances(np.random.default_rng(0).permuted(ranks, axis=0)).min(1), 0.2)
    apart = distances(ranks)
    # Columns that are near twins bring all rows closer, the more distant neighbours too.
    crowd = np.partition(apart, _FEWEST_ROWS - 2, axis=1)[:, _FEWEST_ROWS - 2]
    is_near = apart.min(axis=1) < _NEAR * np.minimum(by_chance, crowd / 2)
    gaps = np.abs(target[queries] - target[apart.argmin(axis=1)])[is_near]
    if not is_near.any() or gaps.mean() > np.abs(target).mean() / 2:
        return 0.0
    return float(is_near.mean())


def _is_series(ranks: np.ndarray, target: np.ndarray) -> bool:
    """Durbin and Watson's sign: what the columns leave of the target drifts, and so do they.

    A table that is only sorted by its target has columns that drift with the target alone.
    """
    pairs = ((ranks, target), (np.hstack([target, target**2]), ranks))
    left = [series - known @ np.linalg.lstsq(known, series)[0] for known, series in pairs]
    changes = np.count_nonzero(np.diff(target[:, 0]))
    is_sorted = changes < len(np.unique(target)) and changes < len(target) / 2
    least = max(_SLOW, 4 / np.sqrt(len(target)))
    return not is_sorted and all(neighbour_likeness(rest).max() >= least for rest in left)
