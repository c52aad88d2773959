"""Choose the columns of a very wide table that are worth a network's attention.

Among hundreds of columns a network memorises noise before its masks find the signal. Extra trees
see interactions cheaply, so they narrow the field first, from training rows only. They miss a
signal that is spread thinly, so validation rows say whether the narrow field is the better one.
"""

import hashlib
from typing import Any

import numpy as np

from tabnet_core.data.encoding import TableEncoder
from tabnet_core.models.additive import linear_terms, ridge_slopes
from tabnet_core.models.rows import Rows

WIDEST_UNSCREENED = 100

_FEWEST_KEPT = 16
_MOST_KEPT = 128
_MOST_ROWS = 5000
_MOST_TERMS = 2000
_FEWEST_VALIDATION_ROWS = 15
_TREES = 100

_latest: dict[bytes, list[int]] = {}  # SAN asks for the columns that TabNet has just asked for


def screen_columns(
    training: Rows,
    validation: Rows,
    encoder: TableEncoder,
    columns: list[int],
    most: int,
    seed: int,
) -> tuple[list[int], bool]:
    """The columns to learn from, `most` at most, and whether many add up to a linear signal."""
    if len(columns) <= WIDEST_UNSCREENED:
        return columns, False
    rng = np.random.default_rng(seed)
    training = training.take(rng.permutation(len(training))[:_MOST_ROWS])
    digest = hashlib.sha256(repr((columns, seed)).encode())
    for array in vars(training).values():
        digest.update(array.tobytes())
    if (few := _latest.get(digest.digest())) is None:
        _latest.clear()
        few = _above_shuffled_copies(training, columns, np.random.default_rng(seed))
        _latest[digest.digest()] = few
    if len(validation) < _FEWEST_VALIDATION_ROWS:
        return few, False
    rows = training.joined(validation.take(rng.permutation(len(validation))[:_MOST_ROWS]))
    signal, is_category = rows.signal(), encoder.is_category
    seen, held = slice(len(training)), slice(len(training), None)
    signal = signal - np.average(signal[seen], axis=0, weights=training.weights)

    def terms(index: int, *, bends: bool = False) -> np.ndarray:
        own = linear_terms(rows.codes[:, index], is_level=is_category[index])
        if not bends or is_category[index]:
            return own
        return np.hstack([own, linear_terms(np.abs(own[:, 0]), is_level=False)])

    def losses(predictions: np.ndarray) -> np.ndarray:
        return np.square(signal[held] - predictions).sum(axis=1) * rows.weights[held]

    def ridge_losses(some: list[int], *, bends: bool = False) -> np.ndarray:
        X = np.hstack([terms(index, bends=bends) for index in some])
        return losses(X[held] @ ridge_slopes(X[seen], signal[seen], training.weights))

    # The widest affordable field, by each column's own link to the target.
    blocks = (terms(index, bends=True)[seen] for index in columns)
    links, sizes = np.array([(np.square(X.T @ signal[seen]).sum(), X.shape[1]) for X in blocks]).T
    order = np.argsort(-links, kind="stable")[:most]
    many = sorted(columns[place] for place in order[sizes[order].cumsum() <= _MOST_TERMS])

    straight, bent = ridge_losses(many), ridge_losses(many, bends=True)
    wide = bent if _is_less(bent, straight) else straight
    ranks = _ranks(rows.codes[:, few])
    forest = _forest(ranks[seen], signal[seen].squeeze(), training.weights, rng)
    by_trees = losses(forest.predict(ranks[held]).reshape(len(wide), -1))
    narrow = min(by_trees, ridge_losses(few), losses(0 * signal[held]), key=np.mean)
    return (many, wide is straight) if _is_less(wide, narrow) else (few, False)


def _is_less(losses: np.ndarray, others: np.ndarray) -> bool:
    """By more than a standard error, row by row."""
    gains = others - losses
    return bool(gains.mean() > gains.std() / len(gains) ** 0.5)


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

    return (ExtraTreesRegressor if y.dtype.kind == "f" else ExtraTreesClassifier)(
        n_estimators=_TREES * (3 if len(y) < 500 else 1),
        max_features=min(0.3, 4 / np.sqrt(X.shape[1])),
        min_samples_leaf=max(1, len(y) // 400),
        random_state=int(rng.integers(2**31)),
    ).fit(np.asfortranarray(X), y, sample_weight=weights)
