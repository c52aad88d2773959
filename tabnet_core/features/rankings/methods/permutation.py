"""Permutation importance of TabNet, on validation rows."""

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.method import Method, Ranking, effort, screening_note
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.fitted import Models

_EVALUATIONS_IN_ALL = 150_000
_FEWEST_ROWS, _MOST_ROWS = 500, 5_000
_MOST_SHUFFLES = 10


def _loss(problem: Problem, rows: np.ndarray, outputs: np.ndarray) -> float:
    """Log loss, or squared error as a share of the target's variance."""
    y, weights = problem.y[rows], problem.weights_of(rows)
    if problem.is_classification:
        losses = -np.log(np.maximum(outputs[np.arange(len(y)), y], 1e-7))
    else:
        losses = (y - outputs[:, 0]) ** 2 / (problem.y[problem.split.train].var() or 1)
    return float(np.average(losses, weights=weights if np.any(weights) else None))


def _rank(models: Models) -> Ranking:
    model, problem = models["tabnet"], models.problem
    columns = model.features.columns
    a_column = int(_EVALUATIONS_IN_ALL * effort(models)) // len(columns)
    count = np.clip(a_column, _FEWEST_ROWS, _MOST_ROWS)
    rows = sample_rows(problem.split.valid, count, models.seed)
    shuffles = int(np.clip(a_column // len(rows), 1, _MOST_SHUFFLES))
    copies = np.tile(rows, shuffles)
    codes, rng = problem.codes[copies], np.random.default_rng(models.seed)
    intact = _loss(problem, copies, model.outputs(codes))
    scores = np.zeros(len(problem.names))
    for column in columns:
        own = codes[:, column].copy()
        codes[:, column] = rng.permuted(own.reshape(shuffles, -1), axis=1).ravel()
        scores[column] = _loss(problem, copies, model.outputs(codes)) - intact
        codes[:, column] = own
    return Ranking(scores, len(rows), screening_note(model))


PERMUTATION = Method(
    key="permutation",
    label="Permutation",
    short_label="Permute",
    position=30,
    family="TabNet",
    unit="rise in loss",
    measures="How much worse TabNet predicts rows it did not train on once a column is shuffled.",
    blind_to="Columns that the model could do without because a near-copy stands in for them.",
    rank=_rank,
    model="tabnet",
    rows="validation",
)
