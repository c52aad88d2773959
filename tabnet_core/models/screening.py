"""Which columns of a wide table a network gets.

Among hundreds of columns a network memorises noise before its masks find the signal. Extra trees
see interactions cheaply, so they narrow the field first, from training rows only. They miss a
signal that is spread thinly, so held-out rows say whether the narrow field is the better one.
"""

import hashlib
from typing import Any

import numpy as np

from tabnet_core.data.features import varying_columns
from tabnet_core.data.problem import Problem
from tabnet_core.models.rows import Rows, learning_rows
from tabnet_core.models.shrinkage import linear_terms, ridge_slopes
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
