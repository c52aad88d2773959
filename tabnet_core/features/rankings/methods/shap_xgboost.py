"""Exact TreeSHAP of XGBoost, in log-odds or the target's units."""

import numpy as np

from tabnet_core.features.rankings.method import Method, Ranking
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.boosting import BoostedTrees
from tabnet_core.models.fitted import Models
from tabnet_core.models.shapley import ShapValues, affordable_rows

_ROWS_TIMES_TREES = 250_000
_FEWEST_ROWS, _MOST_ROWS = 60, 1_000


def _margins(model: BoostedTrees, codes: np.ndarray) -> np.ndarray:
    """What the values must add up to, from the trees' own prediction."""
    raw = model.booster.inplace_predict(codes, predict_type="margin").reshape(len(codes), -1)
    margins = raw.astype(float) * model.scale + model.centre
    return np.hstack([-margins, margins]) if model.n_outputs == 2 else margins


def _rank(models: Models) -> Ranking:
    model, problem = models["xgboost"], models.problem
    trees = model.booster.num_boosted_rounds() * (model.n_outputs if model.n_outputs > 2 else 1)
    count = np.clip(_ROWS_TIMES_TREES // trees, _FEWEST_ROWS, _MOST_ROWS)
    rows = sample_rows(problem.split.train, min(count, affordable_rows(problem)), models.seed)
    values, base = model.shap_values(problem.codes[rows])
    shap = ShapValues(values, base, _margins(model, problem.codes[rows]))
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
