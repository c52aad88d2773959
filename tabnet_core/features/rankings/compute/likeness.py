"""Which columns are twins, and which can stand in for another."""

import numpy as np

from tabnet_core.data.design import Design, unit_ranks
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.methods import filters

MOST_LEVELS = 32

_TWIN_CORRELATION, _TWIN_INFORMATION = 0.9, 0.8
_BINS = 16
_FEWEST_ROWS_A_LEVEL = 15
_MOST_STAND_INS = 3


def with_text_scored(problem: Problem) -> Problem:
    """Free text as its out-of-fold score, so that many fits need not each learn its words again."""
    columns = enumerate(problem.encoder.columns)
    scores = {one.name: problem.codes[:, index] for index, one in columns if one.kind == "text"}
    return problem.with_features(problem.X.assign(**scores)) if scores else problem


def commonest_levels(codes: np.ndarray) -> np.ndarray:
    """Codes from 0, in which blank is a level and all rare levels are one."""
    _, position, counts = np.unique(codes, return_inverse=True, return_counts=True)
    place = np.argsort(-counts, kind="stable").argsort()
    common = counts >= min(_FEWEST_ROWS_A_LEVEL, len(codes) / 20)
    return np.minimum(place, min(common.sum(), MOST_LEVELS - 1))[position]


def likeness(codes: np.ndarray, is_category: np.ndarray, of: np.ndarray) -> np.ndarray:
    """(of, columns), on a scale on which 1 or more makes twins.

    Numbers are compared by Spearman's correlation. A category is compared with any column by
    the information that they share, as a part of what the richer one holds.
    """
    ranks = unit_ranks(codes) * ~is_category
    found = np.abs(ranks[:, of].T @ ranks) / _TWIN_CORRELATION
    if is_category.any():
        bins = [None if category else _BINS for category in is_category]
        levels = [
            filters.to_levels(column, count) for column, count in zip(codes.T, bins, strict=True)
        ]
        shuffled = [filters.with_shuffles(own, Design(len(own)), seed=0) for own in levels]
        held = np.array(list(map(filters.corrected_information, levels, shuffled)))
        for row, one in enumerate(of):
            bar = _TWIN_INFORMATION * np.maximum(held, max(held[one], 0.05))
            could = (is_category | is_category[one]) & (np.minimum(held, held[one]) >= bar)
            for other in np.flatnonzero(could):
                first, second = sorted([one, other])
                shared = filters.corrected_information(levels[first], shuffled[second])
                found[row, other] = shared / bar[other]
    return found


def near_twins(codes: np.ndarray, is_category: np.ndarray) -> list[list[int]]:
    """All columns, in clusters within which every pair are twins."""
    from scipy.cluster.hierarchy import fcluster, linkage

    columns = np.arange(codes.shape[1])
    if len(columns) < 2:
        return [[column] for column in columns.tolist()]
    pairs = likeness(codes, is_category, columns)[np.triu_indices(len(columns), 1)]
    cluster = fcluster(linkage(2 - pairs, "complete"), 1, "distance")
    return [np.flatnonzero(cluster == label).tolist() for label in dict.fromkeys(cluster)]


def orthonormal(parts: np.ndarray) -> np.ndarray:
    """A basis of the columns' span."""
    vectors, sizes, _ = np.linalg.svd(parts, full_matrices=False)
    return vectors[:, sizes > 1e-6 * sizes.max()]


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
    return orthonormal(parts - parts.mean(axis=0))
