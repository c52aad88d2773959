"""Where to cut a numeric column, so that a network can learn a curve over it piece by piece."""

import numpy as np
from scipy.special import ndtri

_QUANTILES = 24
_TREE_LEAVES = 24
_SMALLEST_LEAF = 16
# A cut must explain this many rows' worth of variance; chance alone reaches about this much.
_SMALLEST_GAIN = 6.0


def choose_knots(values: np.ndarray, signal: np.ndarray | None) -> np.ndarray:
    """Quantiles of `values`, plus both sides of each point where the target jumps.

    `signal` is the target as (rows, outputs) with a total variance of 1, or None without a target.
    """
    distinct = np.unique(values)
    if len(distinct) <= _QUANTILES + _TREE_LEAVES:
        return distinct
    quantiles = _QUANTILES if signal is not None else _QUANTILES + _TREE_LEAVES
    knots = np.quantile(values, np.linspace(0, 1, quantiles + 1), method="nearest")
    # Where most cells share one value, as with mostly zeros, the others still need knots.
    sparse = np.quantile(distinct, np.linspace(0, 1, quantiles // 2 + 1), method="nearest")
    if len(np.unique(knots)) <= quantiles // 2:
        knots = np.concatenate([knots, sparse])
    if signal is not None:
        jumps = _jumps(np.searchsorted(distinct, values), signal)
        knots = np.concatenate([knots, distinct[jumps], distinct[jumps + 1]])
    return np.unique(knots)


def normal_scores(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Each knot's quantile on a normal scale, standardised over `values`."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    scores = ndtri((ranks / (2 * len(values))).clip(1e-3, 1 - 1e-3))
    of_rows = np.interp(ordered, knots, scores)
    # The floor keeps a very rare value from becoming a huge input.
    return (scores - of_rows.mean()) / max(of_rows.std(), 0.3)


def _jumps(ranks: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The ranks just below the cuts of a one-column tree."""
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(
        max_leaf_nodes=_TREE_LEAVES,
        min_samples_leaf=_SMALLEST_LEAF,
        min_impurity_decrease=_SMALLEST_GAIN / signal.size,
        random_state=0,
    ).fit(ranks[:, None], signal)
    return tree.tree_.threshold[tree.tree_.feature >= 0].astype(int)
