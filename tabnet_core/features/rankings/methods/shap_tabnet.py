"""SHAP values of TabNet's predictions, in probabilities or the target's units."""

from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.method import Method, Ranking, sample_rows, screening_note
from tabnet_core.measures.shapley import ShapValues, affordable_rows, shapley_values
from tabnet_core.models.fitted import Models

_BACKGROUND_ROWS, _FEWEST_BACKGROUND_ROWS = 24, 8
_BACKGROUND_POOL = 2_000
# One row alone can afford enough evaluations for a steady waterfall; a ranking averages over rows.
_EVALUATIONS_FOR_ONE_ROW = 8_000
_EVALUATIONS_IN_ALL = 250_000
_FEWEST_ROWS, _MOST_ROWS = 40, 300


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


def _rank(models: Models) -> Ranking:
    model, problem = models["tabnet"], models.problem
    background = background_rows(model, problem, models.seed)
    one_round = 2 * len(background) * len(model.features_.columns)
    count = np.clip(_EVALUATIONS_IN_ALL // one_round, _FEWEST_ROWS, _MOST_ROWS)
    rows = sample_rows(problem.split.train, min(count, affordable_rows(problem)), models.seed)
    evaluations = _EVALUATIONS_IN_ALL // _MOST_ROWS
    shap = tabnet_shap(
        model, problem.codes[rows], background, evaluations=evaluations, seed=models.seed
    )
    note = f"Each is set against {len(background)} background rows. {screening_note(model)}"
    return Ranking(shap.importance, len(rows), note.strip(), {"rows": rows, **vars(shap)})


SHAP_TABNET = Method(
    key="shap_tabnet",
    label="SHAP of TabNet",
    short_label="SHAP",
    position=20,
    family="TabNet",
    unit="mean |SHAP|",
    measures="How far a column moves TabNet's prediction for a row, up or down, on average.",
    blind_to="Whether those moves are right: it also credits noise that the model has fitted.",
    rank=_rank,
    model="tabnet",
)
