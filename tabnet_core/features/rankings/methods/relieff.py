"""ReliefF (Kononenko) and, for regression, RReliefF (Robnik-Šikonja and Kononenko)."""

import numpy as np

from tabnet_core.features.rankings.design import Design
from tabnet_core.features.rankings.method import Method, Ranking
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.fitted import Models

Units = np.ndarray | None  # labels of rows that depend on one another

NEIGHBOURS = 10
_MOST_CANDIDATES = 50_000
# Budgets in cells compared: while searching, and while scoring the neighbours found.
_SEARCH_CELLS, _SCORE_CELLS = 1e10, 4e8
_CELLS_AT_ONCE = 200_000


def as_points(codes: np.ndarray, is_category: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in which every column's `diff` is min(|a − b|, 1), and each one's column.

    Numbers are scaled to their range. A blank category is a level. A blank number stands at the
    median, one standard deviation off along a coordinate of its own: enough to be noticed, but
    not so far that rows would choose their neighbours by their blanks.
    """
    blank = np.isnan(codes)
    low, high = np.fmin.reduce(codes), np.fmax.reduce(codes)
    points = (codes - low) / np.where(is_category | ~(high > low), 1, high - low)
    flags, columns = [], list(range(codes.shape[1]))
    for column in np.flatnonzero(blank.any(axis=0)).tolist():
        missing = blank[:, column]
        if is_category[column] or missing.all():
            points[missing, column] = -1
            continue
        present = points[~missing, column]
        points[missing, column] = np.median(present)
        flags.append(missing * (present.std() or 1))
        columns.append(column)
    return np.column_stack([points, *flags]).astype(np.float32), np.array(columns)


def _weighted_diffs(
    points: np.ndarray, queries: np.ndarray, near: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Σ weight · diff over all neighbours, for each leading entry of `weights`."""
    total = np.zeros((len(weights), points.shape[1]))
    size = max(1, _CELLS_AT_ONCE // (near[0].size * points.shape[1]))
    for start in range(0, len(queries), size):
        block = slice(start, start + size)
        diffs = points[near[block]]  # (queries, groups, k, coordinates)
        diffs -= points[queries[block], None, None]
        diffs = np.minimum(np.abs(diffs, out=diffs), 1, out=diffs).reshape(-1, points.shape[1])
        total += weights[:, block].reshape(len(weights), -1).astype(np.float32) @ diffs
    return total


def _neighbours(
    points: np.ndarray, groups: np.ndarray, queries: np.ndarray, k: int, units: Units
) -> tuple[np.ndarray, np.ndarray]:
    """Rows (queries, groups, k), and equal weights that add to 1 over those found in a group."""
    from tabnet_core.features.rankings.neighbours import nearest_in_groups

    near = nearest_in_groups(points, groups, queries, k, units)
    return near, (near >= 0) / np.maximum((near >= 0).sum(axis=2, keepdims=True), 1)


def relieff(
    points: np.ndarray, y: np.ndarray, queries: np.ndarray, k: int, units: Units = None
) -> np.ndarray:
    near, shares = _neighbours(points, y, queries, k, units)
    prior = np.bincount(y) / len(y)
    by_class = prior / np.maximum(1 - prior[:, None], 1e-12)  # (own class, neighbour's class)
    np.fill_diagonal(by_class, -1)
    weights = shares * by_class[y[queries], :, None]
    return _weighted_diffs(points, queries, near, weights[None])[0] / len(queries)


def rrelieff(
    points: np.ndarray, y: np.ndarray, queries: np.ndarray, k: int, units: Units = None
) -> np.ndarray:
    near, shares = _neighbours(points, np.zeros(len(y)), queries, k, units)
    apart = shares * np.abs(y[near] - y[queries, None, None]) / (np.ptp(y) or 1)
    # Mean diff between neighbours whose targets differ, less that between those whose agree.
    weights = np.array([part / (part.sum() or 1) for part in (apart, shares - apart)])
    when_apart, when_alike = _weighted_diffs(points, queries, near, weights)
    return when_apart - when_alike


def _rank(models: Models) -> Ranking:
    problem = models.problem
    rows = sample_rows(problem.split.train, _MOST_CANDIDATES, models.seed)
    # In the table's own order, a sorted column would decide which of several equal rows is nearest.
    rows = np.random.default_rng(models.seed).permutation(rows)
    points, columns = as_points(problem.codes[rows], problem.encoder.is_category)
    neighbour_cells = (len(problem.classes) or 1) * NEIGHBOURS * max(points.shape[1], 16)
    affordable = max(100, min(_SEARCH_CELLS // points.size, _SCORE_CELLS // neighbour_cells))
    queries = np.arange(min(len(rows), int(affordable)))
    score = relieff if problem.is_classification else rrelieff
    # A row's nearest would all be of its own customer or moment, and say nothing of other ones.
    units = Design.of(problem).take(rows).units(problem.y[rows])[0]
    scores = np.bincount(columns, score(points, problem.y[rows], queries, NEIGHBOURS, units))
    sampled = len(queries) < len(problem.split.train)
    note = f"Neighbours were sought among {len(rows):,} rows." if sampled else ""
    return Ranking(scores, len(queries), note)


RELIEFF = Method(
    key="relieff",
    label="ReliefF",
    short_label="ReliefF",
    position=80,
    family="Relief",
    unit="weight, from −1 to 1",
    measures=(
        "Whether a column tells a row from its nearest rows with another target, more than from "
        "those with the same. It needs no model; for regression it is RReliefF."
    ),
    blind_to="Weak columns among many useless ones. It rates categories above skewed numbers.",
    rank=_rank,
    is_leading=True,
    scales_by_range=True,
)
