"""Where to cut a numeric column, so that a network can learn a curve over it piece by piece.

A model file holds its knots. So each is a value that several rows share, or a round one.
"""

import numpy as np
import scipy

from tabnet_core.data.cells import FEWEST_ROWS

_QUANTILES = 24
_TREE_LEAVES = 24
_SMALLEST_LEAF = 16
# A cut must explain this many rows' worth of variance; chance alone reaches about this much.
_SMALLEST_GAIN = 6.0


def choose_knots(values: np.ndarray, signal: np.ndarray | None) -> np.ndarray:
    """Quantiles of `values`, plus both sides of each point where the target jumps.

    `signal` is the target as (rows, outputs) with a total variance of 1, or None without a target.
    """
    ordered, distinct = np.sort(values), np.unique(values)
    if len(distinct) <= _QUANTILES + _TREE_LEAVES:
        return _round_knots(distinct, ordered)
    quantiles = _QUANTILES if signal is not None else _QUANTILES + _TREE_LEAVES
    knots = np.quantile(values, np.linspace(0, 1, quantiles + 1), method="nearest")
    # Where most cells share one value, as with mostly zeros, the others still need knots.
    sparse = np.quantile(distinct, np.linspace(0, 1, quantiles // 2 + 1), method="nearest")
    if len(np.unique(knots)) <= quantiles // 2:
        knots = np.concatenate([knots, sparse])
    knots = _round_knots(np.unique(knots), ordered)
    if signal is None:
        return knots
    jumps = _jumps(np.searchsorted(distinct, values), signal)
    sides = np.stack([distinct[jumps], distinct[jumps + 1]])
    step = _power_of_ten((sides[1] - sides[0]) / 4)
    between = (np.round(sides.mean(axis=0) / step) + np.array([[-1], [1]])) * step
    return np.union1d(knots, np.where(_is_shared(sides, ordered), sides, between))


def round_quantile(values: np.ndarray, share: float) -> float:
    """Near that quantile, but never among the last few rows. It is rounded inwards."""
    ordered = np.sort(values).astype(float)
    value = np.clip(np.quantile(ordered, share, method="nearest"), *_inner_ends(ordered))
    if _is_shared(value, ordered):
        return float(value)
    inwards = np.quantile(ordered, share + (0.2 if share < 0.5 else -0.2)) - value
    step = _power_of_ten(abs(inwards) / 4 or abs(value) / 10)
    return float((np.ceil if inwards > 0 else np.floor)(value / step) * step)


def normal_scores(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Each knot's quantile on a normal scale, standardised over `values`."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    least = max(1e-3, 0.5 / len(values))
    scores = scipy.special.ndtri((ranks / (2 * len(values))).clip(least, 1 - least))
    of_rows = np.interp(ordered, knots, scores)
    # The floor keeps a very rare value from becoming a huge input.
    return (scores - of_rows.mean()) / max(of_rows.std(), 0.3)


def _round_knots(cells: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """From rising cells that span `ordered`. Those that few rows share are thinned and rounded."""
    ranks, (low, high) = np.searchsorted(ordered, cells), _inner_ends(ordered)
    is_spaced = (np.diff(ranks // FEWEST_ROWS, prepend=-1) > 0) & (cells >= low) & (cells <= high)
    ends = []
    for end, inner in ((cells[0], low), (cells[-1], high)):
        # How far out a lone cell lies must not show.
        reach = abs(inner - np.median(ordered)) or _power_of_ten(abs(end - inner))
        ends.append(np.clip(end, inner - reach, inner + reach))
    knots = np.union1d(ends, cells[is_spaced | _is_shared(cells, ordered)])
    gaps = np.minimum(np.diff(knots, prepend=-np.inf), np.diff(knots, append=np.inf))
    step = _power_of_ten(gaps / 2 if len(knots) > 1 else np.abs(knots))
    rounded = np.round(knots / step)
    rounded[[0, -1]] = np.ceil(knots[0] / step[0]) - 1, np.floor(knots[-1] / step[-1]) + 1
    return np.unique(np.where(_is_shared(knots, ordered), knots, rounded * step))


def _inner_ends(ordered: np.ndarray) -> tuple[float, float]:
    skipped = min(FEWEST_ROWS - 1, (len(ordered) - 1) // 2)
    return ordered[skipped], ordered[-1 - skipped]


def _is_shared(cells: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.searchsorted(ordered, cells, "right") - np.searchsorted(ordered, cells) >= FEWEST_ROWS


def _power_of_ten(sizes: np.ndarray | float) -> np.ndarray:
    """The largest that does not exceed each size; 1 for a size of 0."""
    return 10.0 ** np.floor(np.log10(np.where(sizes, sizes, 1)))


def _jumps(ranks: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The ranks just below the cuts of a one-column regression tree, grown best first.

    scikit-learn's tree cuts alike, but importing it would delay the first masks by a second.
    """
    before = np.append(0, np.bincount(ranks).cumsum())  # the rows below each rank
    sums = np.pad(signal[np.argsort(ranks)].cumsum(axis=0, dtype=float), ((1, 0), (0, 0)))[before]

    def best_cut(low: int, high: int) -> tuple[float, int, int, int]:
        rows, left = before[high] - before[low], before[low:high] - before[low]
        gaps = sums[low:high] - sums[low] - np.outer(left / rows, sums[high] - sums[low])
        gains = np.square(gaps).sum(axis=1) * rows / np.maximum(left * (rows - left), 1)
        gains[np.minimum(left, rows - left) < _SMALLEST_LEAF] = 0
        return gains.max(), low, low + int(gains.argmax()), high

    leaves = [best_cut(0, len(before) - 1)]
    while len(leaves) < _TREE_LEAVES and max(leaves)[0] >= _SMALLEST_GAIN:
        leaves.sort()
        _, low, cut, high = leaves.pop()
        leaves += [best_cut(low, cut), best_cut(cut, high)]
    return np.array([low - 1 for _, low, _, _ in leaves if low], dtype=int)
