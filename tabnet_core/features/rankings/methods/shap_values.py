"""The mean size of SHAP values: sampled for TabNet, and exact for XGBoost."""

import numpy as np

from tabnet_core.features.rankings.method import Method, Ranking, effort, screening_note
from tabnet_core.measures.tabnet_shap import background_rows, tabnet_shap
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.fitted import Models
from tabnet_core.models.shapley import ShapValues, affordable_rows

_EVALUATIONS_IN_ALL, _FEWEST_ROWS, _MOST_ROWS = 250_000, 40, 300
_ROWS_TIMES_TREES, _TREE_ROWS = 250_000, (60, 1_000)


def _of_tabnet(models: Models) -> Ranking:
    model, problem = models["tabnet"], models.problem
    background = background_rows(model, problem, models.seed)
    one_round = 2 * len(background) * len(model.features.columns)
    count = np.clip(_EVALUATIONS_IN_ALL * effort(models) // one_round, _FEWEST_ROWS, _MOST_ROWS)
    rows = sample_rows(problem.split.train, min(count, affordable_rows(problem)), models.seed)
    evaluations = _EVALUATIONS_IN_ALL // _MOST_ROWS
    shap = tabnet_shap(
        model, problem.codes[rows], background, evaluations=evaluations, seed=models.seed
    )
    note = f"Each is set against {len(background)} background rows. {screening_note(model)}"
    return Ranking(shap.importance, len(rows), note.strip(), {"rows": rows, **vars(shap)})


def _of_xgboost(models: Models) -> Ranking:
    model, problem = models["xgboost"], models.problem
    count = np.clip(_ROWS_TIMES_TREES // model.n_trees, *_TREE_ROWS) * effort(models)
    rows = sample_rows(problem.split.train, min(count, affordable_rows(problem)), models.seed)
    values, base = model.shap_values(problem.codes[rows])
    shap = ShapValues(values, base, model.margins(problem.codes[rows]))
    return Ranking(shap.importance, len(rows), details={"rows": rows, **vars(shap)})


SHAP_TABNET = Method(
    key="shap_tabnet",
    label="SHAP of TabNet",
    short_label="SHAP",
    position=20,
    family="TabNet",
    unit="mean |SHAP|",
    measures="How far a column moves TabNet's prediction for a row, up or down, on average.",
    blind_to="Whether those moves are right: it also credits noise that the model has fitted.",
    rank=_of_tabnet,
    model="tabnet",
    is_leading=True,
)

SHAP_XGBOOST = Method(
    key="shap_xgboost",
    label="SHAP of XGBoost",
    short_label="XGBoost",
    position=100,
    family="Trees",
    unit="mean |SHAP|",
    measures="How far a column moves XGBoost's prediction for a row, up or down, on average.",
    blind_to="Whether those moves are right. Of two copies, the trees may use only one.",
    rank=_of_xgboost,
    model="xgboost",
)
