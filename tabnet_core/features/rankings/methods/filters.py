"""Rankings that need no model: mutual information above chance, and ReliefF or RReliefF."""

import numpy as np

from tabnet_core.data.design import Design, sample_rows
from tabnet_core.features.rankings.methods import Method, Ranking, representative_rows
from tabnet_core.models.registry import Models

_MOST_ROWS = 100_000
_MOST_BINS = 32
_SHUFFLES = 8

NEIGHBOURS = 10
_MOST_CANDIDATES = 50_000
# Budgets in cells compared: while searching, and while scoring the neighbours found.
_SEARCH_CELLS, _SCORE_CELLS = 5e9, 4e8
_CELLS_AT_ONCE = 200_000


def to_levels(values: np.ndarray, bins: int | None) -> np.ndarray:
    """Codes from 0, with blanks as a level of their own. Numbers go into about `bins` bins."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if bins is None or len(distinct) <= bins:
        return codes
    # A value that fills a bin alone, such as the 0 of a rarely used field, gets that bin, so
    # that the other values still have the rest.
    alone = (counts * bins >= len(values)) | np.isnan(distinct)
    spread = np.where(alone, 0, counts)
    bin_of = (spread.cumsum() - spread) * max(1, bins - alone.sum()) // max(1, spread.sum())
    bin_of[alone] = bins + 1 + np.arange(alone.sum())
    return bin_of[codes]


def entropy(codes: np.ndarray, weights: np.ndarray | None = None) -> float:
    # An id against many classes has far more possible pairs than there are rows.
    is_sparse = codes.max() > 10 * len(codes)
    counts = np.bincount(np.unique_inverse(codes)[1] if is_sparse else codes, weights)
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def with_shuffles(codes: np.ndarray, design: Design, seed: int) -> np.ndarray:
    """`codes` in row 0, and shuffles of them below."""
    rng = np.random.default_rng(seed)
    return np.array([codes, *(codes[design.shuffle(codes, rng)] for _ in range(_SHUFFLES))])


def corrected_information(
    column: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """In nats. `targets` comes from `with_shuffles`. The column's own entropy cancels."""
    pairs = column * (targets[0].max() + 1) + targets
    left = [entropy(p, weights) - entropy(t, weights) for p, t in zip(pairs, targets, strict=True)]
    gain = float(np.mean(left[1:])) - left[0]
    return gain if gain > 1e-12 else 0.0


def _information(models: Models) -> Ranking:
    problem = models.problem
    rows = sample_rows(problem.split.train, _MOST_ROWS, models.seed)
    bins, design = int(np.clip(np.cbrt(len(rows)), 3, _MOST_BINS)), problem.design.take(rows)
    target = to_levels(problem.y[rows], None if problem.classes else max(3, bins // 2))
    targets = with_shuffles(target, design, models.seed)
    columns = (
        to_levels(column[rows], None if is_category else bins)
        for column, is_category in zip(problem.codes.T, problem.encoder.is_category, strict=True)
    )
    scores = [corrected_information(column, targets, design.weights) for column in columns]
    return Ranking(np.array(scores), len(rows))


MUTUAL_INFORMATION = Method(
    key="mutual_information",
    label="Mutual information",
    short_label="Mutual info",
    position=70,
    family="Filter",
    unit="nats above chance",
    measures="How much one column alone tells about the target, beyond chance. It needs no model.",
    blind_to="Columns that matter only together. It also gives full credit to each of two copies.",
    rank=_information,
    reference="Cover and Thomas 2006",
    is_leading=True,
    sees_interactions=False,
)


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
    points: np.ndarray, groups: np.ndarray, queries: np.ndarray, k: int, design: Design | None
) -> tuple[np.ndarray, np.ndarray]:
    """Rows (queries, groups, k), and their shares, which add to 1 over those found in a group."""
    from tabnet_core.features.rankings.methods._neighbours import nearest_in_groups

    # A row's nearest would all be of its own customer or moment, and say nothing of other ones.
    design = design or Design(len(points))
    near = nearest_in_groups(points, groups, queries, k, design.unit_sets[0])
    found = (near >= 0) * (1 if design.weights is None else design.weights[near])
    return near, found / found.sum(axis=2, keepdims=True).clip(1e-300)


def relieff(
    points: np.ndarray, y: np.ndarray, queries: np.ndarray, k: int, design: Design | None = None
) -> np.ndarray:
    near, shares = _neighbours(points, y, queries, k, design)
    counts = np.bincount(y, design.weights if design else None)
    prior = counts / counts.sum()
    by_class = prior / np.maximum(1 - prior[:, None], 1e-12)  # (own class, neighbour's class)
    np.fill_diagonal(by_class, -1)
    weights = shares * by_class[y[queries], :, None]
    return _weighted_diffs(points, queries, near, weights[None])[0] / len(queries)


def rrelieff(
    points: np.ndarray, y: np.ndarray, queries: np.ndarray, k: int, design: Design | None = None
) -> np.ndarray:
    near, shares = _neighbours(points, np.zeros(len(y)), queries, k, design)
    apart = shares * np.abs(y[near] - y[queries, None, None]) / (np.ptp(y) or 1)
    # Mean diff between neighbours whose targets differ, less that between those whose agree.
    weights = np.array([part / (part.sum() or 1) for part in (apart, shares - apart)])
    when_apart, when_alike = _weighted_diffs(points, queries, near, weights)
    return when_apart - when_alike


def _relief(models: Models) -> Ranking:
    problem = models.problem
    rows = sample_rows(problem.split.train, _MOST_CANDIDATES, models.seed)
    # In the table's own order, a sorted column would decide which of several equal rows is nearest.
    rows = np.random.default_rng(models.seed).permutation(rows)
    points, columns = as_points(problem.codes[rows], problem.encoder.is_category)
    neighbour_cells = (len(problem.classes) or 1) * NEIGHBOURS * max(points.shape[1], 16)
    affordable = max(100, min(_SEARCH_CELLS // points.size, _SCORE_CELLS // neighbour_cells))
    queries = np.arange(min(len(rows), int(affordable)))
    if problem.design.weights is not None:
        drawn = representative_rows(problem, rows, affordable, models.seed)
        queries = rows.argsort()[np.sort(rows).searchsorted(drawn)]
    score = relieff if problem.classes else rrelieff
    design = problem.design.take(rows)
    scores = np.bincount(columns, score(points, problem.y[rows], queries, NEIGHBOURS, design))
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
    rank=_relief,
    reference="Robnik-Šikonja and Kononenko 2003",
    without_weights="the choice of neighbours",
    is_leading=True,
    scales_by_range=True,
)
