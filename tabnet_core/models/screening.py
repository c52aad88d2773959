"""What cheap models say before a network trains: its columns, and thin levels' effects.

Among hundreds of columns a network memorises noise before its masks find the signal. Extra trees
see interactions cheaply, so they narrow the field first, from training rows only. They miss a
signal that is spread thinly, so held-out rows say whether the narrow field is the better one.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tabnet_core.data.design import sample_rows
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.features import LevelEffects, varying_columns
from tabnet_core.data.parts import Part
from tabnet_core.data.problem import Problem
from tabnet_core.models.rows import Rows, learning_rows
from tabnet_core.parallel import thread_count

WIDEST_UNSCREENED = 100

_FEWEST_KEPT = 16
_MOST_KEPT = 128
_MOST_ROWS = 5000
_MOST_TERMS = 2000
_FEWEST_VALIDATION_ROWS, _ENOUGH_VALIDATION_ROWS = 15, 200
_FOLDS = 5
_SURE = 2.0  # standard errors
_TREES = 100

_latest: dict[bytes, list[int]] = {}  # SAN asks for the columns that TabNet has just asked for


def screen_columns(problem: Problem, most: int, seed: int) -> tuple[set[int], bool]:
    """The columns to do without, and whether the rest, `most` at most, add up linearly."""
    training, validation, *_ = learning_rows(problem, problem.split)
    if len(columns := varying_columns(training.codes)) <= WIDEST_UNSCREENED:
        return set(), False
    rng = np.random.default_rng(seed)
    training = training.take(rng.permutation(len(training))[:_MOST_ROWS])
    digest = hashlib.sha256(repr((columns, seed)).encode())
    for array in vars(training).values():
        digest.update(array.tobytes())
    if (few := _latest.get(digest.digest())) is None:
        _latest.clear()
        few = _above_shuffled_copies(training, columns, np.random.default_rng(seed))
        _latest[digest.digest()] = few
    rows = training.joined(validation.take(rng.permutation(len(validation))[:_MOST_ROWS]))
    judge = _Judge(problem, rows, len(training), seed)
    verdict = judge.on_validation_rows(few, columns, most)
    if verdict is None and len(columns) <= most and judge.is_spread(columns, len(few)):
        return set(), True
    kept, is_straight = verdict or (few, False)
    return set(columns).difference(kept), is_straight


class _Judge:
    """Sets a narrow field against a wide one. The first `trained` of `rows` picked both."""

    def __init__(self, problem: Problem, rows: Rows, trained: int, seed: int) -> None:
        self.problem, self.rows, self.seed = problem, rows, seed
        self.seen = np.arange(len(rows)) < trained
        self.signal = rows.signal()

    def _most_linked(self, columns: list[int], most: int) -> list[int]:
        """The widest affordable field, by each column's own link to the target."""
        blocks = (self._terms([index], bends=True)[self.seen] for index in columns)
        signal = self._centred(self.seen)[self.seen]
        links, sizes = np.array([(np.square(X.T @ signal).sum(), X.shape[1]) for X in blocks]).T
        order = np.argsort(-links, kind="stable")[:most]
        return sorted(columns[place] for place in order[sizes[order].cumsum() <= _MOST_TERMS])

    def on_validation_rows(
        self, few: list[int], columns: list[int], most: int
    ) -> tuple[list[int], bool] | None:
        """The better field, and whether lines will do for it. None if the rows cannot tell."""
        seen, signal, rng = self.seen, self._centred(self.seen), np.random.default_rng(self.seed)
        if (~seen).sum() < _FEWEST_VALIDATION_ROWS:
            return None
        many = self._most_linked(columns, most)
        straight, bent = (self._ridge(self._terms(many, bends=b), seen) for b in (False, True))
        wide = bent if _is_less(bent, straight) else straight
        ranks = _ranks(self.rows.codes[:, few])
        forest = _forest(ranks[seen], signal[seen].squeeze(), self.rows.weights[seen], rng)
        by_trees = self._losses(seen, forest.predict(ranks[~seen]).reshape(len(wide), -1))
        narrow = min(by_trees, self._ridge(self._terms(few), seen), self._losses(seen), key=np.mean)
        if _is_less(wide, narrow):
            return many, wide is straight
        is_settled = _is_less(narrow, wide) or len(wide) >= _ENOUGH_VALIDATION_ROWS
        return (few, False) if is_settled else None

    def is_spread(self, columns: list[int], few: int) -> bool:
        """Whether, out of fold, all terms beat a fold's `few` best, and its mean."""
        design = self.problem.design.take(self.rows.positions)
        if (folds := design.fold_of_rows(None, _FOLDS, self.seed)) is None:
            return False
        X, found = self._terms(columns), []
        if X.shape[1] > _MOST_TERMS:
            return False
        for seen in folds != np.arange(_FOLDS)[:, None]:
            links = np.square(X.T @ (self._centred(seen) * seen[:, None])).sum(axis=1)
            best = X[:, np.argsort(-links, kind="stable")[:few]]
            found.append([self._ridge(X, seen), self._ridge(best, seen), self._losses(seen)])
        wide, *others = np.hstack(found)
        return all(_is_less(wide, other, _SURE) for other in others)

    def _terms(self, columns: list[int], *, bends: bool = False) -> np.ndarray:
        blocks, is_category = [], self.problem.encoder.is_category
        for index in columns:
            blocks.append(linear_terms(self.rows.codes[:, index], is_level=is_category[index]))
            if bends and not is_category[index]:
                blocks.append(linear_terms(np.abs(blocks[-1][:, 0]), is_level=False))
        return np.hstack(blocks)

    def _centred(self, seen: np.ndarray) -> np.ndarray:
        return self.signal - np.average(self.signal[seen], axis=0, weights=self.rows.weights[seen])

    def _losses(self, seen: np.ndarray, predictions: np.ndarray | float = 0) -> np.ndarray:
        """Of the other rows, where the mean of those `seen` counts as 0."""
        errors = self._centred(seen)[~seen] - predictions
        return np.square(errors).sum(axis=1) * self.rows.weights[~seen]

    def _ridge(self, X: np.ndarray, seen: np.ndarray) -> np.ndarray:
        slopes = ridge_slopes(X[seen], self.signal[seen], self.rows.weights[seen])
        return self._losses(seen, (X[~seen] - X[seen].mean(axis=0)) @ slopes)


def _is_less(losses: np.ndarray, others: np.ndarray, margin: float = 1) -> bool:
    """By more than `margin` standard errors, row by row."""
    gains = others - losses
    return bool(gains.mean() > margin * gains.std() / len(gains) ** 0.5)


def _above_shuffled_copies(rows: Rows, columns: list[int], rng: np.random.Generator) -> list[int]:
    """The best of `columns`, in table order and within limits."""
    ranks = _ranks(rows.codes[:, columns])

    def importance(X: np.ndarray) -> np.ndarray:
        return _forest(X, rows.y, rows.weights, rng).feature_importances_

    # Thinning by stages gives columns that only matter together more chances to meet in one tree.
    field = np.arange(len(columns))
    while len(field) > _MOST_KEPT:
        field = field[np.argsort(-importance(ranks[:, field]))[: max(_MOST_KEPT, len(field) // 3)]]
    copies = rng.permuted(ranks[:, field], axis=0)
    real, shuffled = np.split(importance(np.hstack([ranks[:, field], copies])), 2)
    # The field has already been picked for its luck, so the bar is well above the best copy.
    bar = shuffled.max() + 2 * shuffled.std()
    kept = field[np.argsort(-real)[: max(_FEWEST_KEPT, int((real > bar).sum()))]]
    return sorted(columns[position] for position in kept)


def _ranks(codes: np.ndarray) -> np.ndarray:
    """Random cuts between ranks are not wasted on long tails. Blanks sort last."""
    return np.array([np.searchsorted(np.sort(cells), cells) for cells in codes.T], np.float32).T


def _forest(X: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    forest = (ExtraTreesRegressor if y.dtype.kind == "f" else ExtraTreesClassifier)(
        n_estimators=_TREES * (3 if len(y) < 500 else 1),
        max_features=min(0.3, 4 / np.sqrt(X.shape[1])),
        min_samples_leaf=max(1, len(y) // 400),
        random_state=int(rng.integers(2**31)),
        n_jobs=thread_count() if len(y) >= 500 else 1,
    ).fit(np.asfortranarray(X), y, sample_weight=weights)
    return forest.set_params(n_jobs=1)  # threads would add up its predictions in any order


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
