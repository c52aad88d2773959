import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from scipy import stats
from sklearn.metrics import zero_one_loss

from tabnet_core.features.errors.drift import find_drifts, trend_of
from tabnet_core.features.errors.estimates import mean_interval
from tabnet_core.features.errors.groups import ByGroup, figures_of, groups_of
from tabnet_core.measures.threshold import Threshold

ROWS = 1200


@pytest.mark.parametrize("limit", [None, 0.2])
def test_figures_by_group_equal_fairlearns(limit):
    rng = np.random.default_rng(0)
    cells = pd.Series(rng.choice(["a", "b", "c"], ROWS), name="kind")
    chance = rng.random(ROWS) * np.where(cells == "a", 1, 0.6)
    y, outputs = (rng.random(ROWS) < chance).astype(int), np.column_stack([1 - chance, chance])
    figures = figures_of(y, outputs, 1, limit and Threshold(1, limit))
    ours = ByGroup(cells, figures, np.arange(ROWS)).frame().set_index("group").sort_index()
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
    ).by_group
    np.testing.assert_allclose(ours[oracle.columns], oracle)


def test_intervals_equal_scipys_and_copies_of_a_row_add_nothing():
    values, units = np.random.default_rng(0).normal(size=50), np.arange(50)
    rate, mean = mean_interval(values > 1, units), mean_interval(values, units)
    wilson = stats.binomtest(int((values > 1).sum()), 50).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(wilson, abs=1e-6)
    assert (mean.low, mean.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert mean_interval(values.repeat(9), units.repeat(9)).low == pytest.approx(mean.low)
    assert mean_interval(values.repeat(9) > 1, units.repeat(9)).low == pytest.approx(rate.low, 0.05)
    assert np.isnan(mean_interval(values > 1, np.zeros(50)).low)


def test_a_gap_is_called_only_when_there_is_one_and_never_for_a_small_group():
    def gap(seed, extra):
        rng = np.random.default_rng(seed)
        cells = pd.Series([*rng.choice(list("abcdef"), ROWS - 10), *"z" * 10], name="kind")
        wrong = rng.random(ROWS) < 0.2 + extra * (cells == "c") + (cells == "z")
        split = ByGroup(cells, {"Error": wrong}, np.arange(ROWS))
        return split.names[split.gap("Error").higher], split.gap("Error").is_clear

    assert gap(0, 0.2) == ("c", True)
    assert sum(gap(seed, 0)[1] for seed in range(40)) <= 3


def test_a_thin_group_at_the_extreme_does_not_hide_a_clear_gap():
    rates = {"large": (1000, 200), "good": (1000, 100), "thin": (30, 2), "middling": (100, 15)}
    cells = pd.Series([name for name, (rows, _) in rates.items() for _ in range(rows)])
    wrong = pd.Series([row < misses for rows, misses in rates.values() for row in range(rows)])
    split = ByGroup(cells, {"Error": wrong}, np.arange(len(cells)))
    higher, lower, is_clear = split.gap("Error")
    assert (split.names[higher], split.names[lower], is_clear) == ("large", "good", True)


def test_numbers_fall_into_the_bands_that_name_them():
    cells = pd.Series([np.nan] * 6 + [0] * 100 + list(range(1, 201)))
    spans = cells.groupby(groups_of(cells)).agg(["min", "max"])
    assert (spans.index[0], spans.index[-1]) == ("up to 0", "(blank)")
    for label, (low, high) in spans.iloc[1:-2].iterrows():
        assert label == f"over {low - 1:g}, up to {high:g}"
    assert list(groups_of(pd.Series([10, 9, 10] * 9)).cat.categories) == ["9", "10"]


@pytest.mark.parametrize(("factor", "trend"), [(2, 1), (0.5, -1), (1, 0), (1.05, 0)])
def test_an_error_has_a_trend_only_if_it_changes_by_much(factor, trend):
    earlier = np.random.default_rng(0).random(5000)
    assert trend_of(earlier, factor * earlier, np.arange(10_000)) == trend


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
