"""Mutual information between each column and the target, less what chance alone gives."""

import numpy as np

from tabnet_core.data.design import Design, sample_rows
from tabnet_core.features.rankings.methods import Method, Ranking
from tabnet_core.models.registry import Models

_MOST_ROWS = 100_000
_MOST_BINS = 32
_SHUFFLES = 8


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


def _rank(models: Models) -> Ranking:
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
    rank=_rank,
    reference="Cover and Thomas 2006",
    is_leading=True,
    sees_interactions=False,
)
