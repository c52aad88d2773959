"""Rankings from fitted models: TabNet's three, SAN's three, a forest's, and XGBoost's SHAP."""

from dataclasses import replace
from typing import Any

import numpy as np

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.methods import Method, Ranking, effort, representative_rows
from tabnet_core.models.registry import Models
from tabnet_core.models.shapley import ShapValues, affordable_rows, background_rows, tabnet_shap
from tabnet_core.words import counted

_SHAP_EVALUATIONS, _FEWEST_SHAP_ROWS, _MOST_SHAP_ROWS = 150_000, 40, 300
_SHUFFLED_EVALUATIONS, _SHUFFLED_ROWS, _MOST_SHUFFLES = 60_000, (500, 5_000), 10
_ROWS_TIMES_TREES, _SHAP_ROWS = 100_000, (100, 1_000)
_MANY_COLUMNS = 200  # the time of SHAP grows with their square
_HEATMAP_ROWS = 200
_MEAN, _CORRECT, _GLOBAL = range(3)


def _ranking(network: Any, scores: np.ndarray, rows: int, note: str = "") -> Ranking:
    """With why some columns score exactly 0."""
    if dropped := len(network.screened_out):
        note += (
            f" Trees first screened out {dropped:,} of the {len(scores):,} columns. Those were not "
            "tested and score 0, so this ranking is not independent of the tree methods."
        )
    if closed := len(getattr(network, "closed", ())):
        note += f" TabNet does not use {counted(closed, 'column')} that it could do without."
    return Ranking(scores, rows, note.strip(), untested=list(network.screened_out))


def _masks(models: Models) -> Ranking:
    model = models["tabnet"]
    return _ranking(model, model.feature_importances, len(models.problem.split.train))


def _tabnet_shap(models: Models) -> Ranking:
    model, problem = models["tabnet"], models.problem
    background = background_rows(model, problem, models.seed)
    if effort(models) < 1 or len(model.features.columns) > _MANY_COLUMNS:
        background = background[1::3]
    one_round = 2 * len(background) * len(model.features.columns)
    count = _SHAP_EVALUATIONS * effort(models) // one_round
    count = min(np.clip(count, _FEWEST_SHAP_ROWS, _MOST_SHAP_ROWS), affordable_rows(problem))
    rows = representative_rows(problem, problem.split.train, count, models.seed)
    evaluations = int(_SHAP_EVALUATIONS * effort(models)) // _MOST_SHAP_ROWS
    shap = tabnet_shap(
        model, problem.codes[rows], background, evaluations=evaluations, seed=models.seed
    )
    note = f"Each is set against {len(background)} background rows."
    ranking = _ranking(model, shap.importance, len(rows), note)
    return replace(ranking, details={"rows": rows, **vars(shap)})


def _permutation(models: Models) -> Ranking:
    model, problem = models["tabnet"], models.problem
    columns = model.features.columns
    a_column = int(_SHUFFLED_EVALUATIONS * effort(models)) // len(columns)
    rows = sample_rows(problem.split.valid, np.clip(a_column, *_SHUFFLED_ROWS), models.seed)
    shuffles = int(np.clip(a_column // len(rows), 1, _MOST_SHUFFLES))
    copies, design = np.tile(rows, shuffles), problem.design.take(rows)
    codes, rng = problem.codes[copies], np.random.default_rng(models.seed)
    intact = _loss(problem, copies, model.outputs(codes))
    scores = np.zeros(len(problem.names))
    for column in columns:
        own = problem.codes[rows, column]
        codes[:, column] = np.concatenate([own[design.shuffle(own, rng)] for _ in range(shuffles)])
        scores[column] = _loss(problem, copies, model.outputs(codes)) - intact
        codes[:, column] = np.tile(own, shuffles)
    return _ranking(model, scores, len(rows))


def _loss(problem: Problem, rows: np.ndarray, outputs: np.ndarray) -> float:
    """Log loss, or squared error as a share of the target's variance."""
    losses, weights = problem.target.losses(problem.y[rows], outputs), problem.weights_of(rows)
    scale = 1 if problem.classes else problem.y[problem.split.train].var() or 1
    return float(np.average(losses, weights=weights if np.any(weights) else None) / scale)


def _san(models: Models, kind: int) -> Ranking:
    model = models["san"]
    return _ranking(model, model.importances[kind], len(models.problem.split.train))


def _san_with_attention(models: Models) -> Ranking:
    rows = sample_rows(models.problem.split.train, _HEATMAP_ROWS, models.seed)
    attention = models["san"].attention_of(models.problem.codes[rows]).astype("float32")
    return replace(_san(models, _MEAN), details={"rows": rows, "attention": attention})


TABNET = Method(
    key="tabnet",
    label="TabNet masks",
    short_label="TabNet",
    position=10,
    family="TabNet",
    unit="share of attention",
    measures="How much of TabNet's attention a column gets, over all decision steps.",
    blind_to="Direction and size of effect. A column that only steers attention can score low.",
    rank=_masks,
    reference="Arik and Pfister, arXiv 1908.07442",
    model="tabnet",
    is_leading=True,
)

SHAP_TABNET = Method(
    key="shap_tabnet",
    label="SHAP of TabNet",
    short_label="SHAP",
    position=20,
    family="TabNet",
    unit="mean |SHAP|",
    measures="How far a column moves TabNet's prediction for a row, up or down, on average.",
    blind_to="Whether those moves are right: it also credits noise that the model has fitted.",
    rank=_tabnet_shap,
    reference="Lundberg and Lee 2017",
    model="tabnet",
    is_leading=True,
)

PERMUTATION = Method(
    key="permutation",
    label="Permutation",
    short_label="Permutation",
    position=30,
    family="TabNet",
    unit="rise in loss",
    measures="How much worse TabNet predicts rows it did not train on once a column is shuffled.",
    blind_to="Columns that the model could do without because a near-copy stands in for them.",
    rank=_permutation,
    reference="Breiman 2001",
    model="tabnet",
    rows="validation",
)

SAN = Method(
    key="san",
    label="SAN attention",
    short_label="SAN",
    position=40,
    family="SAN",
    unit="share of attention",
    measures="How much attention a small self-attention network gives a column, on average.",
    blind_to="What the next layer makes of it. A nearly constant column can soak up attention.",
    rank=_san_with_attention,
    reference="Škrlj and others, arXiv 2002.04464",
    model="san",
    is_leading=True,
)

SAN_CORRECT = replace(
    SAN,
    key="san_correct",
    label="SAN correct",
    short_label="SAN correct",
    position=50,
    measures="SAN's mean attention, with the rows that it predicts wrongly counted as zero.",
    blind_to="Columns that matter for the hard rows, which are the ones it leaves out.",
    rank=lambda models: _san(models, _CORRECT),
    is_leading=False,
    classification_only=True,
)

SAN_GLOBAL = replace(
    SAN,
    key="san_global",
    label="SAN global",
    short_label="SAN global",
    position=60,
    unit="softmax of the diagonal",
    measures="How strongly a column's own value draws SAN's attention to it, read off the weights.",
    blind_to="Columns that get attention at any value, or at low ones. It is the least reliable.",
    rank=lambda models: _san(models, _GLOBAL),
    is_leading=False,
    erratic=True,
)


def _impurity(models: Models) -> Ranking:
    forest, rows = models["forest"], len(models.problem.split.train)
    note = f"Each tree drew {forest.rows_a_tree:,} of them." if forest.rows_a_tree < rows else ""
    return Ranking(forest.feature_importances, rows, note)


def _tree_shap(models: Models) -> Ranking:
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
    rank=_tree_shap,
    reference="Chen and Guestrin 2016; Lundberg and others 2020",
    model="xgboost",
)
