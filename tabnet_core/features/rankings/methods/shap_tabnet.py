"""The mean size of TabNet's SHAP values."""

import numpy as np

from tabnet_core.features.rankings.method import Method, Ranking, effort, screening_note
from tabnet_core.measures.tabnet_shap import background_rows, tabnet_shap
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.fitted import Models
from tabnet_core.models.shapley import affordable_rows

_EVALUATIONS_IN_ALL = 250_000
_FEWEST_ROWS, _MOST_ROWS = 40, 300


def _rank(models: Models) -> Ranking:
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
    is_leading=True,
)
