"""Exact TreeSHAP of XGBoost, in log-odds or the target's units."""

import numpy as np

from tabnet_core.features.rankings.method import Method, Ranking, effort
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.fitted import Models
from tabnet_core.models.shapley import ShapValues, affordable_rows

_ROWS_TIMES_TREES = 250_000
_FEWEST_ROWS, _MOST_ROWS = 60, 1_000


def _rank(models: Models) -> Ranking:
    model, problem = models["xgboost"], models.problem
    count = np.clip(_ROWS_TIMES_TREES // model.n_trees, _FEWEST_ROWS, _MOST_ROWS) * effort(models)
    rows = sample_rows(problem.split.train, min(count, affordable_rows(problem)), models.seed)
    values, base = model.shap_values(problem.codes[rows])
    shap = ShapValues(values, base, model.margins(problem.codes[rows]))
    return Ranking(shap.importance, len(rows), details={"rows": rows, **vars(shap)})


SHAP_XGBOOST = Method(
    key="shap_xgboost",
    label="SHAP of XGBoost",
    short_label="XGBoost",
    position=100,
    family="Trees",
    unit="mean |SHAP|",
    measures="How far a column moves XGBoost's prediction for a row, up or down, on average.",
    blind_to="Whether those moves are right. Of two copies, the trees may use only one.",
    rank=_rank,
    model="xgboost",
)
