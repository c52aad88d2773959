"""SHAP values of TabNet's predictions, in probabilities or the target's units."""

from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.measures.shapley import ShapValues, shapley_values
from tabnet_core.measures.thinning import sample_rows

_BACKGROUND_ROWS, _FEWEST_BACKGROUND_ROWS = 24, 8
_BACKGROUND_POOL = 2_000
# One row alone can afford enough evaluations for a steady waterfall; a ranking averages over rows.
_EVALUATIONS_FOR_ONE_ROW = 8_000


def background_rows(model: Any, problem: Problem, seed: int) -> np.ndarray:
    """Codes of training rows spread evenly from low to high predictions.

    Their mean prediction, the base value, is then much nearer to the table's than a random few's.
    """
    pool = problem.codes[sample_rows(problem.split.train, _BACKGROUND_POOL, seed)]
    outputs = model.predictor_.outputs(pool)
    order = np.lexsort((outputs.max(axis=1), outputs.argmax(axis=1)))
    wide = len(model.features_.columns) > 100
    count = min(len(pool), _FEWEST_BACKGROUND_ROWS if wide else _BACKGROUND_ROWS)
    return pool[order[((np.arange(count) + 0.5) * len(pool) / count).astype(int)]]


def tabnet_shap(
    model: Any,
    codes: np.ndarray,
    background: np.ndarray,
    *,
    evaluations: int = _EVALUATIONS_FOR_ONE_ROW,
    seed: int = 0,
) -> ShapValues:
    """Explain any rows of codes, including edited ones, against `background_rows`."""
    return shapley_values(
        model.predictor_.outputs,
        codes,
        background,
        evaluations=evaluations,
        columns=np.array(model.features_.columns),
        seed=seed,
    )
