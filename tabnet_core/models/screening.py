"""Choose the columns of a very wide table that are worth a network's attention.

Among hundreds of columns a network memorises noise before its masks find the signal. Extra trees
see interactions cheaply, so they narrow the field first, from training rows only.
"""

import numpy as np

from tabnet_core.models.rows import Rows

WIDEST_UNSCREENED = 100

_FEWEST_KEPT = 16
_MOST_KEPT = 128
_MOST_ROWS = 5000
_TREES = 100


def screen_columns(train: Rows, columns: list[int], seed: int) -> list[int]:
    """The best of `columns`, in table order: those that beat shuffled copies, within limits."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(train))[:_MOST_ROWS]
    ranks = np.column_stack([_ranks(train.codes[rows, index]) for index in columns])
    y, weights = train.y[rows], train.weights[rows]

    # Halving gives columns that only matter together more chances to meet in one tree.
    field = np.arange(len(columns))
    while len(field) > _MOST_KEPT:
        importance = _importance(ranks[:, field], y, weights, rng)
        field = field[np.argsort(-importance)[: max(_MOST_KEPT, len(field) // 3)]]
    copies = rng.permuted(ranks[:, field], axis=0)
    real, shuffled = np.split(_importance(np.hstack([ranks[:, field], copies]), y, weights, rng), 2)
    # The field has already been picked for its luck, so the bar is well above the best copy.
    bar = shuffled.max() + 2 * shuffled.std()
    kept = field[np.argsort(-real)[: max(_FEWEST_KEPT, int((real > bar).sum()))]]
    return sorted(columns[position] for position in kept)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Random cuts between ranks are not wasted on long tails. Blanks sort last."""
    return np.searchsorted(np.sort(values), values).astype(np.float32)


def _importance(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    forest = (ExtraTreesRegressor if y.dtype.kind == "f" else ExtraTreesClassifier)(
        n_estimators=_TREES * (3 if len(y) < 500 else 1),
        max_features=min(0.3, 4 / np.sqrt(X.shape[1])),
        min_samples_leaf=max(1, len(y) // 400),
        random_state=int(rng.integers(2**31)),
    )
    return forest.fit(np.asfortranarray(X), y, sample_weight=weights).feature_importances_
