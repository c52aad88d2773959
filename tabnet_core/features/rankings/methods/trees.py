"""A random forest's impurity importance, and XGBoost's exact SHAP values."""

import numpy as np

from tabnet_core.features.rankings.methods import Method, Ranking, effort, representative_rows
from tabnet_core.models.registry import Models
from tabnet_core.models.shapley import ShapValues, affordable_rows

_ROWS_TIMES_TREES, _SHAP_ROWS = 100_000, (100, 1_000)


def _impurity(models: Models) -> Ranking:
    forest, rows = models["forest"], len(models.problem.split.train)
    note = f"Each tree drew {forest.rows_a_tree:,} of them." if forest.rows_a_tree < rows else ""
    return Ranking(forest.feature_importances, rows, note)


def _shap(models: Models) -> Ranking:
    model, problem = models["xgboost"], models.problem
    count = np.clip(_ROWS_TIMES_TREES * effort(models) // model.n_trees, *_SHAP_ROWS)
    count = min(count, affordable_rows(problem))
    rows = representative_rows(problem, problem.split.train, count, models.seed)
    values, base = model.shap_values(problem.codes[rows])
    shap = ShapValues(values, base, model.margins(problem.codes[rows]))
    return Ranking(shap.importance, len(rows), details={"rows": rows, **vars(shap)})


RANDOM_FOREST = Method(
    key="random_forest",
    label="Random forest",
    short_label="Forest",
    position=90,
    family="Trees",
    unit="share of impurity cut",
    measures="How much a random forest's splits on a column sharpened its fit.",
    blind_to="Overfitting: a column of many distinct values scores well even when it is noise.",
    rank=_impurity,
    reference="Breiman 2001",
    model="forest",
    is_leading=True,
    favours_many_levels=True,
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
    rank=_shap,
    reference="Chen and Guestrin 2016; Lundberg and others 2020",
    model="xgboost",
)
