"""SHAP values of TabNet's predictions, in probabilities or the target's units."""

from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.shapley import ShapValues, shapley_values, spread_rows

_BACKGROUND_POOL = 2_000
# One row alone can afford enough evaluations for a steady waterfall; a ranking averages over rows.
_EVALUATIONS_FOR_ONE_ROW = 8_000


def background_rows(model: Any, problem: Problem, seed: int) -> np.ndarray:
    """Codes of training rows, spread evenly from low to high predictions."""
    pool = problem.codes[sample_rows(problem.split.train, _BACKGROUND_POOL, seed)]
    return spread_rows(model.outputs, pool, len(model.features.columns))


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
        model.outputs,
        codes,
        background,
        evaluations=evaluations,
        columns=np.array(model.features.columns),
        seed=seed,
    )
