"""Each column's own association, and verdicts on rows that depend on one another."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabnet_core import TabNetLensWarning, rank_features
from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings.compute.association import associate

FILTERS = {"methods": ["mutual_information", "relieff"], "repeats": 3}
ROWS = np.arange(400)


def normals(columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(400, columns))).add_prefix("x")


def dependent(kind, seed=0, columns=8):
    """Columns and a target that have nothing to do with each other."""
    rng = np.random.default_rng(seed)
    if kind == "series":
        cells, keys = rng.normal(size=(400, columns + 1)).cumsum(axis=0), {"times": ROWS}
    else:
        cells, keys = rng.normal(size=(40, columns + 1))[ROWS // 10], {"groups": ROWS // 10}
        cells += rng.normal(scale=0.02, size=cells.shape)
    return pd.DataFrame(cells[:, 1:]).add_prefix("x"), cells[:, 0], keys


def test_tests_and_sizes_are_the_plain_ones():
    X = normals(3).assign(town=np.take(list("abc"), ROWS % 3))
    price = (normals(1, 1)["x0"] - 0.3 * X["x0"] + 0.5 * (X["town"] == "b")).rename("price")
    found, expected = associate(make_problem(X, price)), stats.spearmanr(X["x0"], price)
    assert found["x0"].p_value == pytest.approx(expected.pvalue / 0.9)
    assert found["x0"].size.estimate == pytest.approx(expected.statistic)
    fisher = stats.pearsonr(X["x0"].rank(), price.rank()).confidence_interval()
    assert (found["x0"].size.low, found["x0"].size.high) == pytest.approx(fisher, abs=0.015)
    assert found["x0"].direction == "price is lower where x0 is higher"
    by_town = [part for _, part in price.groupby(X["town"])]
    assert found["town"].p_value == pytest.approx(stats.kruskal(*by_town).pvalue)
    assert found["town"].direction == "price is higher where town is b"
    assert (found["town"].outcome, found["town"].change) == ("price", "higher if b")
    p_values, q_values = np.transpose([(one.p_value, one.q_value) for one in found.values()])
    assert q_values == pytest.approx(stats.false_discovery_control(p_values))
    assert [one.passes for one in found.values()] == [True, False, False, True]

    dear = pd.Series(np.where(price > 0.8, "dear", "cheap"), name="band")
    found = associate(make_problem(X, dear))
    ranked = stats.mannwhitneyu(*(part for _, part in X["x0"].groupby(dear)), use_continuity=False)
    assert found["x0"].p_value == pytest.approx(ranked.pvalue / 0.9, rel=1e-3)
    assert found["x0"].direction == "band = dear is less common where x0 is higher"
    counted = stats.chi2_contingency(pd.crosstab(X["town"], dear))
    assert found["town"].p_value == pytest.approx(counted.pvalue, rel=0.6)


def test_p_values_stay_exact_on_a_long_table():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100_000, 3)).astype("float32"), rng.random(100_000) < 0.5
    found = [one.p_value for one in associate(make_problem(X, y)).values()]
    expected = stats.mannwhitneyu(X[y].astype(float), X[~y].astype(float)).pvalue / 0.9
    assert found == pytest.approx(expected.clip(max=1), rel=1e-3)


def test_a_curve_and_telling_blanks_are_found():
    X = normals(3)
    y = X["x0"] ** 2 + 2 * (X["x2"] > 1)
    found = associate(make_problem(X.assign(x1=X["x1"].mask(X.pop("x2") > 1)), y))
    assert found["x0"].passes
    assert found["x0"].direction == "the target is lower where x0 is in its middle half"
    assert found["x1"].direction == "the target is higher where x1 is blank"


def test_a_flag_on_two_rows_proves_nothing_about_a_rare_class():
    found = associate(make_problem(pd.DataFrame({"flag": 1.0 * (ROWS < 2)}), ROWS % 100 == 0))
    assert found["flag"].p_value > 0.005  # Fisher's exact test gives 0.02, and Pearson's 1e-11


def test_a_rare_level_that_misses_a_class_by_chance_has_zero_in_its_interval():
    # Eight rows all miss a class of one in five with a chance of 0.8 ** 8, or 17%.
    X = pd.DataFrame({"town": np.where(ROWS % 50 == 1, "rare", "usual")})
    size = associate(make_problem(X, ROWS % 5 == 0))["town"].size
    fisher = stats.pearsonr(X["town"] == "usual", 1.0 * (ROWS % 5 == 0)).confidence_interval()
    assert size.side == 0 and (size.low, size.high) == pytest.approx(fisher, abs=0.005)


@pytest.mark.parametrize("kind", ["customers", "series"])
def test_the_error_rate_holds_among_dependent_rows(kind):
    allowed, ignored = [], []
    for seed in range(4):
        X, y, keys = dependent(kind, seed, columns=20)
        for found, design in ((allowed, keys), (ignored, {})):
            found += [one.p_value for one in associate(make_problem(X, y, **design)).values()]
    assert np.less(allowed, 0.05).mean() <= 0.1 < 0.5 < np.less(ignored, 0.05).mean()


def test_weights_set_the_size_and_widen_its_interval():
    X, heavy = normals(1), ROWS % 4 == 0
    y = np.where(heavy, -1, 1) * X["x0"] + normals(1, 1)["x0"]
    plain, weighted = (
        associate(make_problem(X, y, sample_weight=weights))["x0"].size
        for weights in (None, np.where(heavy, 12, 1))
    )
    ranks = pd.DataFrame({"x": X["x0"], "y": y}).rank()
    repeated = ranks.loc[ranks.index.repeat(np.where(heavy, 12, 1))]
    assert weighted.estimate == pytest.approx(repeated.corr().iloc[0, 1])
    assert weighted.high < 0 < plain.low
    assert weighted.high - weighted.low > plain.high - plain.low


def test_repeated_customers_are_warned_of_and_nothing_passes_once_they_are_named():
    X, y, keys = dependent("customers")
    with pytest.warns(TabNetLensWarning, match="not independent.*groups="):
        rank_features(X, y, methods=["mutual_information"])
    result = rank_features(X, y, **FILTERS, **keys)
    assert not result.needs["group"].isin(["needed", "covered"]).any()
    by_group = rank_features(X, X["x0"] + 0.3 * y, **keys, **FILTERS)
    assert list(X.columns[by_group.needed]) == ["x0"]


@pytest.mark.filterwarnings("ignore:Nearly every row")
def test_a_cycle_is_found_in_time():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"hour": ROWS % 24, "drift": rng.normal(size=400).cumsum(), "day": ROWS})
    y = np.sin(X["hour"] / 24 * 2 * np.pi) + rng.normal(scale=0.3, size=400)
    result = rank_features(X, y, times="day", **FILTERS)
    assert (result.verdicts == "matters").tolist() == result.needed.tolist() == [1, 0, 0]


def test_a_column_that_drifts_like_the_target_gets_no_verdict_through_either_door():
    X, y, keys = dependent("series")
    result = rank_features(X.assign(quick=normals(1, 1)), y, **FILTERS, **keys)
    assert result.needs["group"].tolist() == ["cannot tell"] * 8 + ["no signal"]
    assert not (result.verdicts == "matters").any()
    assert result.needed_summary.endswith("shows no signal; for 8 columns we cannot tell.")
