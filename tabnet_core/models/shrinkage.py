"""Cheap shrunk estimates for a network's plan: ridge slopes, and the effects of thin levels."""

from collections.abc import Iterator, Sequence

import numpy as np

from tabnet_core.data.design import sample_rows
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.features import LevelEffects
from tabnet_core.data.parts import Part

_PENALTIES = np.logspace(-1, 5, 13)
_MOST_INDICATORS = 31
_MOST_DEVIATIONS = 5
_MOST_FITTED_CELLS = 5_000_000
# A column is thin if this many of its levels, with this share of its rows, have few rows each.
_FEW_ROWS, _FEWEST_THIN_LEVELS, _LEAST_THIN_SHARE = 30, 20, 0.1
_MOST_EFFECTS = 10  # of one column: one a class
_PASSES = 6
_MOST_GRADES = 5  # on each side of 0
_LEAST_PRIOR = 0.02  # rows
_CLEAR = 3.0  # standard errors


def linear_terms(cells: np.ndarray, *, is_level: bool) -> np.ndarray:
    """(rows, terms), centred: a number in standard deviations, or its commonest levels."""
    is_blank = np.isnan(cells)
    if is_level or is_blank.all():
        levels, counts = np.unique_counts(cells[~is_blank])
        terms = cells[:, None] == levels[np.argsort(-counts, kind="stable")[:_MOST_INDICATORS]]
    else:
        values = cells.astype(float)
        terms = np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))
        terms = terms.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)[:, None]
        terms = np.column_stack([terms, is_blank]) if is_blank.any() else terms
    return (terms - terms.mean(axis=0)).astype(np.float32)


def ridge_slopes(terms: np.ndarray, signal: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(terms, outputs), under the penalty with the greatest marginal likelihood.

    One eigendecomposition of the smaller Gram matrix serves all penalties.
    """
    root = np.sqrt(weights / weights.mean())[:, None]
    X, y = ((a - np.average(a, axis=0, weights=weights)) * root for a in (terms, signal))
    is_wide = X.shape[1] > len(X)
    sizes, axes = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
    sizes, along = sizes.clip(min=0), axes.T @ (y if is_wide else X.T @ y)
    damped = sizes + _PENALTIES[:, None]
    explained = (np.square(along).sum(axis=1) * (sizes if is_wide else 1) / damped).sum(axis=1)
    misfit = np.log((np.square(y).sum() - explained).clip(min=1e-12)) * (len(X) - 1)
    best = damped[np.argmin(misfit + np.log(damped / _PENALTIES[:, None]).sum(axis=1))]
    slopes = axes @ (along / best[:, None])
    return X.T @ slopes if is_wide else slopes


def residuals(
    codes: np.ndarray,
    signal: np.ndarray,
    weights: np.ndarray,
    encoder: TableEncoder,
    columns: Sequence[int],
    parts: Sequence[Part],
    left_in: int | None = None,
) -> np.ndarray:
    """`signal` without the linear effects of columns and parts, but for that of `left_in`."""

    def blocks() -> Iterator[tuple[int, np.ndarray]]:
        for index in columns:
            is_level = encoder.columns[index].kind == "category"
            yield index, linear_terms(codes[:, index], is_level=is_level)
        for part in parts:
            if part.name != "day of year":  # the months say as much
                yield -1, linear_terms(part.of(codes), is_level=part.is_cycle)

    most = _MOST_FITTED_CELLS / max(sum(terms.shape[1] for _, terms in blocks()), 1)
    rows, left = sample_rows(np.arange(len(codes)), most, 0), signal.astype(float)
    if not (fitted := [terms[rows] for _, terms in blocks()]):
        return left
    slopes = ridge_slopes(np.hstack(fitted), signal[rows], weights[rows])
    for index, terms in blocks():
        own, slopes = np.split(slopes, [terms.shape[1]])
        if index != left_in:
            left -= terms @ own
    return left


def thin_columns(codes: np.ndarray, encoder: TableEncoder, columns: list[int]) -> list[int]:
    """The categories with many levels whose rows are too few for a network to learn them."""

    def is_thin(cells: np.ndarray) -> bool:
        counts = np.unique_counts(cells[~np.isnan(cells)]).counts
        few = counts[counts < _FEW_ROWS]
        return len(few) >= _FEWEST_THIN_LEVELS and few.sum() >= _LEAST_THIN_SHARE * len(cells)

    return [i for i in columns if encoder.columns[i].kind == "category" and is_thin(codes[:, i])]


def level_effects(
    codes: np.ndarray, left: np.ndarray, weights: np.ndarray, thin: list[int], folds: np.ndarray
) -> list[LevelEffects]:
    """Random effects of the `thin` columns on residuals (rows, outputs), where they clearly help.

    A training row's own effects come from the other folds, so that the network learns how far to
    trust them on new rows.
    """
    if left.shape[1] > _MOST_EFFECTS:
        return []
    slots = np.nan_to_num(codes[:, thin] + 1).astype(int).T  # 0 for a blank
    weights, found = weights / weights.mean(), []
    for target in (left - np.average(left, axis=0, weights=weights)).T:
        held_out = np.zeros(slots.shape)
        for fold in np.unique(folds):
            tables = _backfit(slots, target, weights * (folds != fold))
            for own, table, places in zip(held_out, tables, slots, strict=True):
                own[folds == fold] = table[places[folds == fold]]
        errors = target - held_out.sum(axis=0)
        tables = list(map(_without_lone_values, _backfit(slots, target, weights), slots))
        for index, table, own in zip(thin, tables, held_out, strict=True):
            gains = weights * ((errors + own) ** 2 - errors**2)
            if gains.mean() > _CLEAR * gains.std() / len(gains) ** 0.5:
                found.append(LevelEffects(index, table[1:].round(3).tolist(), own))
    return found


def _without_lone_values(table: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """A level of one row gets one of a few grades, or a model file would give its target away."""
    step = float(f"{table[slots].std() / 2:.1g}") or 1.0
    grades = (table / step).round().clip(-_MOST_GRADES, _MOST_GRADES)
    return np.where(np.bincount(slots) == 1, grades * step, table)


def _backfit(slots: np.ndarray, target: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """For each column of `slots` (columns, rows), its levels' effects given those of the others."""
    tables, left = [np.zeros(own.max() + 1) for own in slots], target
    for _ in range(_PASSES if len(slots) > 1 else 1):
        for table, own in zip(tables, slots, strict=True):
            left = left + table[own]
            table[:] = _shrunk_means(own, left, weights * (own > 0))
            left = left - table[own]
    return tables


def _shrunk_means(slots: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Towards 0, by the ratio of the variance within levels to that between them."""
    sizes, sums, squares = (np.bincount(slots, weights * target**power) for power in range(3))
    seen = sizes > 0
    if (spare := np.count_nonzero(weights) - seen.sum()) < 1:
        return np.zeros(len(sizes))
    explained = (sums[seen] ** 2 / sizes[seen]).sum()
    within = (squares.sum() - explained) / spare
    between = (explained - within * seen.sum()) / sizes.sum()
    return sums / (sizes + max(within / between, _LEAST_PRIOR)) if between > 0 else 0 * sums
