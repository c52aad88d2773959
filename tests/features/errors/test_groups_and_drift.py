import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from sklearn.metrics import zero_one_loss

from tabnet_core.data.design import Design
from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import make_problem
from tabnet_core.data.target import Target, Threshold
from tabnet_core.features.errors.compute.drift import find_drifts
from tabnet_core.features.errors.compute.groups import ByGroup, figures_of, score_by_slice
from tabnet_core.features.errors.compute.stages import trend_of

ROWS = 1200


@pytest.mark.parametrize("limit", [None, 0.2])
def test_figures_by_group_equal_fairlearns(limit):
    rng = np.random.default_rng(0)
    cells = pd.Series(rng.choice(["a", "b", "c"], ROWS), name="kind")
    chance = rng.random(ROWS) * np.where(cells == "a", 1, 0.6)
    y, outputs = (rng.random(ROWS) < chance).astype(int), np.column_stack([1 - chance, chance])
    figures = figures_of(
        Target.of([0, 1]).with_threshold(limit and Threshold(1, limit)), y, outputs, 1
    )
    weights = rng.uniform(1, 5, ROWS) if limit else None
    split = ByGroup(cells.astype("category"), figures, Design(ROWS, weights=weights))
    ours, names = (
        split.frame().set_index("group"),
        ["error", "selected", "true_positive_rate", "false_positive_rate"],
    )
    oracle = metrics.MetricFrame(
        metrics={
            "error": zero_one_loss,
            "selected": metrics.selection_rate,
            "true_positive_rate": metrics.true_positive_rate,
            "false_positive_rate": metrics.false_positive_rate,
        },
        y_true=y,
        y_pred=(chance >= (limit or 0.5)).astype(int),
        sensitive_features=cells,
        sample_params={name: {"sample_weight": weights} for name in names},
    ).by_group
    np.testing.assert_allclose(ours[oracle.columns], oracle)


def test_a_gap_is_called_only_when_there_is_one_and_never_for_a_small_group():
    def gap(seed, extra):
        rng = np.random.default_rng(seed)
        cells = pd.Series([*rng.choice(list("abcdef"), ROWS - 10), *"z" * 10], name="kind")
        wrong = rng.random(ROWS) < 0.2 + extra * (cells == "c") + (cells == "z")
        split = ByGroup(cells.astype("category"), {"Error": wrong}, Design(ROWS))
        return split.names[split.gap("Error").higher], split.gap("Error").is_clear

    assert gap(0, 0.2) == ("c", True)
    assert sum(gap(seed, 0)[1] for seed in range(40)) <= 3


def test_a_thin_group_at_the_extreme_does_not_hide_a_clear_gap():
    rates = {"large": (1000, 200), "good": (1000, 100), "thin": (30, 2), "middling": (100, 15)}
    cells = pd.Series([name for name, (rows, _) in rates.items() for _ in range(rows)])
    wrong = pd.Series([row < misses for rows, misses in rates.values() for row in range(rows)])
    split = ByGroup(cells.astype("category"), {"Error": wrong}, Design(len(cells)))
    higher, lower, is_clear = split.gap("Error")
    assert (split.names[higher], split.names[lower], is_clear) == ("large", "good", True)


@pytest.mark.parametrize(("factor", "trend"), [(2, 1), (0.5, -1), (1, 0), (1.05, 0)])
def test_an_error_has_a_trend_only_if_it_changes_by_much(factor, trend):
    earlier = np.random.default_rng(0).random(5000)
    errors, is_later = np.r_[earlier, factor * earlier], np.arange(10_000) >= 5000
    assert trend_of(errors, is_later, Design(10_000)) == trend


def test_a_model_is_ahead_in_a_group_only_beyond_the_luck_of_many_groups():
    def sides(seed, extra):
        rng = np.random.default_rng(seed)
        problem = make_problem(np.zeros((4000, 1)), rng.normal(size=4000))
        y, bands = problem.y[problem.split.test], pd.Series(np.arange(600) % 8, dtype="category")
        noise = {"tabnet": 1, "xgboost": 1 + extra * (bands == 3).to_numpy()}
        outputs = {name: rng.normal(y, size)[:, None] for name, size in noise.items()}
        return score_by_slice(problem, outputs, bands, METRICS["mae"])["side"].tolist()

    assert sides(0, 2) == [0, 0, 0, 1, 0, 0, 0, 0]
    assert sum(any(sides(seed, 0)) for seed in range(30)) <= 4


def test_only_columns_that_changed_have_drifted():
    rng, later = np.random.default_rng(0), np.arange(ROWS) >= 1000
    table = pd.DataFrame(rng.normal(size=(ROWS, 30))).assign(
        shifted=rng.normal(size=ROWS) + later,
        new_level=np.where(later & (rng.random(ROWS) < 0.7), "new", "old"),
        names=[f"id {row}" for row in range(ROWS)],
    )
    drifts = find_drifts(table, later)
    assert [drift.column for drift in drifts] == ["new_level", "shifted"]
    assert drifts[0].shift == pytest.approx((table.new_level[later] == "new").mean())
