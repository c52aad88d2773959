"""Which columns are near twins, and which can stand in for another."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import orth
from scipy.spatial.distance import squareform

from tabnet_core.features.rankings.design import unit_ranks
from tabnet_core.features.rankings.methods import mutual_information as mi
from tabnet_core.features.rankings.needed.learner import commonest_levels

_TWIN_CORRELATION, _TWIN_INFORMATION = 0.9, 0.8
_BINS = 16
_MOST_STAND_INS = 3


def near_twins(codes: np.ndarray, is_category: np.ndarray) -> list[list[int]]:
    """All columns, in clusters within which every pair is close.

    Numbers are compared by Spearman's correlation. A category is compared with any column by
    the information that they share, as a part of what the richer one holds.
    """
    ranks = unit_ranks(codes) * ~is_category
    likeness = np.abs(ranks.T @ ranks) / _TWIN_CORRELATION  # 1 is the threshold of either measure
    if is_category.any():
        bins = [None if category else _BINS for category in is_category]
        levels = [mi.to_levels(column, count) for column, count in zip(codes.T, bins, strict=True)]
        shuffled = [mi.with_shuffles(own, seed=0) for own in levels]
        held = np.array(list(map(mi.corrected_information, levels, shuffled)))
        for one in np.flatnonzero(is_category & (held > 0.05)):
            richer = _TWIN_INFORMATION * np.maximum(held, held[one])
            for other in np.flatnonzero(np.minimum(held, held[one]) >= richer):
                shared = mi.corrected_information(levels[other], shuffled[one]) / richer[other]
                likeness[one, other] = likeness[other, one] = shared
    if len(likeness) < 2:
        return [[column] for column in range(len(likeness))]
    tree = linkage(squareform(2 - likeness, checks=False), "complete")
    cluster = fcluster(tree, 1, "distance")
    return [np.flatnonzero(cluster == label).tolist() for label in dict.fromkeys(cluster)]


class StandIns:
    """Explains what one column says about the target by straight lines in others, and levels."""

    def __init__(self, codes: np.ndarray, is_category: np.ndarray, signal: np.ndarray) -> None:
        """`signal` is (rows, outputs): the target, or an indicator for each class."""
        self._bases = [_basis(*column) for column in zip(codes.T, is_category, strict=True)]
        self._signal = signal - signal.mean(axis=0)

    def of(self, column: int, among: list[int], least: float) -> list[int]:
        """The few columns that each explain a further share of `least`, the best first."""
        own = self._bases[column]
        rest = own @ (own.T @ self._signal)
        total = (rest**2).sum()
        found: list[int] = []
        while len(found) < _MOST_STAND_INS and total > 0:
            gains = {other: self._gain(other, rest) for other in among if other not in found}
            best = max(gains, key=gains.__getitem__, default=None)
            if best is None or gains[best] < least * total:
                break
            found.append(best)
            basis = np.hstack([self._bases[other] for other in found])
            rest = rest - basis @ np.linalg.lstsq(basis, rest)[0]
        return found

    def _gain(self, column: int, rest: np.ndarray) -> float:
        """The sum of squares explained, less well over what as many random numbers would."""
        basis = self._bases[column]
        by_chance = (2 * basis.shape[1] + 6) * (rest**2).sum() / len(rest)
        return float(((basis.T @ rest) ** 2).sum() - by_chance)


def _basis(codes: np.ndarray, is_category: bool) -> np.ndarray:
    if is_category:
        levels = commonest_levels(codes)
        parts = np.eye(levels.max() + 1)[levels]
    else:
        ranks = unit_ranks(codes) * np.sqrt(len(codes))
        parts = np.column_stack([ranks, ranks**2, np.isnan(codes)])
    return orth(parts - parts.mean(axis=0), rcond=1e-6)
