"""`column_effect` against formulas whose effects are known, and against partial dependence."""

import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression, LogisticRegression

from tabnet_core import column_effect
from tabnet_core.data.samples import SAMPLES
from tabnet_core.errors import TabNetLensError
from tests.formulas import Chance, Formula

ROWS = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def centred(values, rows):
    return values - np.average(values, weights=rows)


def test_a_linear_model_gives_its_slope_and_every_row_is_counted(rng):
    X = rng.normal(size=(300, 3))
    found = column_effect(LinearRegression().fit(X, 2 * X[:, 1] + X[:, 0]), X, 1)
    assert list(found.columns[:5]) == ["value", "effect", "low", "high", "rows"]
    np.testing.assert_allclose(found.effect, centred(2 * found.value, found.rows), atol=1e-9)
    assert found.rows.sum() == 300
    assert (found.low <= found.effect).all() and (found.effect <= found.high).all()


def test_on_real_columns_a_twin_is_flat_and_a_v_is_a_v(rng):
    X = SAMPLES["adult"].load().head(3000)[["age", "hours-per-week", "education-num"]]
    age = (X.age - X.age.mean()) / X.age.std()
    X = X.assign(twin=0.85 * age + 0.527 * rng.normal(size=len(X)))
    y = 2 * age + np.abs(X["hours-per-week"] - 40) / 10 + rng.normal(scale=0.3, size=len(X))
    model = HistGradientBoostingRegressor(max_iter=40, random_state=0).fit(X, y)
    strong, v, twin = (column_effect(model, X, name) for name in ("age", "hours-per-week", "twin"))
    assert np.ptp(twin.effect) < 0.05 * np.ptp(strong.effect)
    assert v.value[v.effect.idxmin()] == 40
    assert np.corrcoef(v.effect, np.abs(v.value - 40))[0, 1] > 0.95


def test_the_model_is_asked_only_where_the_rows_are(rng):
    a = rng.normal(size=ROWS)
    X = pd.DataFrame({"a": a, "b": a + rng.normal(scale=0.05, size=ROWS)})
    wild_elsewhere = Formula(lambda X: X.a + 100 * ((X.a - X.b).abs() > 1.5))
    found = column_effect(wild_elsewhere, X, "a")
    np.testing.assert_allclose(found.effect, centred(found.value, found.rows), atol=1e-9)


def test_levels_are_compared_with_their_neighbours(rng):
    size = rng.integers(3, size=ROWS)
    X = pd.DataFrame({"size": np.array(["S", "M", "L"])[size], "weight": size + rng.random(ROWS)})
    rank = {"S": 0, "M": 1, "L": 2}
    model = Formula(lambda X: (r := X["size"].map(rank)) + 50 * ((r - X.weight // 1).abs() > 1))
    effect = column_effect(model, X, "size").set_index("value").effect
    np.testing.assert_allclose(effect[["M", "L"]] - effect["S"], [1, 2])


@pytest.mark.parametrize("classes", [2, 3])
def test_with_independent_columns_it_is_partial_dependence(rng, classes):
    X = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=list("abc"))
    y = np.digitize(X.a + X.b + rng.logistic(size=ROWS), [-1, 1][: classes - 1])
    model = LogisticRegression().fit(X, y)
    found = column_effect(model, X, "a", label=classes - 1)
    oracle = partial_dependence(model, X, ["a"], custom_values={"a": found.value})["average"][-1]
    np.testing.assert_allclose(found.prediction, oracle, atol=0.025)
    assert column_effect(model, X, "a")["class"].iloc[0] in ((1,) if classes == 2 else (0, 2))


def test_no_probability_moves_by_more_than_certainty(rng):
    a = rng.normal(size=300)
    X = pd.DataFrame({"a": a, "b": a + rng.normal(scale=0.1, size=300)})
    found = column_effect(Chance(lambda X: expit(9 * (X.a - X.b))), X, "a")
    assert 0.99 < np.ptp(found.effect) <= 1 + 1e-9
    assert found.prediction.between(0, 1).all()


def test_durations_and_dates_in_text_are_lines():
    days = pd.date_range("2021", periods=200)
    X = pd.DataFrame({"took": pd.to_timedelta(np.arange(200), "h"), "day": days.astype(str)})
    model = Formula(lambda X: X.took / pd.Timedelta(hours=1) + pd.to_datetime(X.day).dt.day_of_year)
    took, day = column_effect(model, X, "took"), column_effect(model, X, "day")
    np.testing.assert_allclose(np.diff(took.effect), took.value.diff()[1:] / pd.Timedelta(hours=1))
    np.testing.assert_allclose(np.diff(day.effect), day.value.diff()[1:].dt.days)


def test_rare_levels_are_pooled_and_blanks_stand_alone():
    levels = ["a"] * 200 + ["b"] * 150 + [None] * 30 + [f"rare {i}" for i in range(20)]
    X = pd.DataFrame({"kind": levels, "n": pd.array([*range(350), *[None] * 50], "Int64")})
    model = Formula(
        lambda X: 3 * (X.kind == "b") + 7 * X.kind.isna() + X.n.astype(float).fillna(-500) / 100
    )
    kinds, numbers = column_effect(model, X, "kind"), column_effect(model, X, "n")
    assert kinds.value.fillna("blank").tolist() == ["a", "b", "blank", "(20 rare levels)"]
    assert kinds.rows.tolist() == [200, 150, 30, 20]
    np.testing.assert_allclose(kinds.effect - kinds.effect[0], [0, 3, 7, 0], atol=1e-9)
    assert numbers.value.isna().tolist() == [False] * (len(numbers) - 1) + [True]
    truth = centred(numbers.value.fillna(-500) / 100, numbers.rows)
    np.testing.assert_allclose(numbers.effect, truth, atol=1e-9)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_date_comes_apart_into_trend_hour_weekday_and_month(rng, zone):
    start = pd.Timestamp("2021-01-01", tz=zone)
    X = pd.DataFrame({"at": start + pd.to_timedelta(rng.integers(3 * 365 * 24, size=ROWS), "h")})
    X.loc[:9, "at"] = pd.NaT

    def formula(X):
        at = X["at"].dt
        trend = (X["at"] - start).dt.total_seconds().fillna(0) / (365 * 86_400)
        return 5 * (at.hour == 18) + 3 * (at.day_of_week == 5) + trend

    found = {
        part: column_effect(Formula(formula), X, "at", part=part).dropna().set_index("value").effect
        for part in (None, "hour", "weekday", "month")
    }
    assert np.ptp(found[None]) == pytest.approx(3, abs=0.1)
    assert found[None].is_monotonic_increasing
    assert found["hour"][18] - found["hour"][3] == pytest.approx(5, abs=0.01)
    assert found["weekday"]["Saturday"] - found["weekday"]["Monday"] == pytest.approx(3, abs=0.01)
    assert len(found["month"]) == 12 and np.ptp(found["month"]) < 0.03


def test_the_band_covers_the_truth_and_widens_for_groups():
    model = Formula(lambda X: X.flag * (1 + X.noise))
    covered = {"rows": [], "groups": []}
    for seed in range(60):
        rng, groups = np.random.default_rng(seed), np.arange(300) // 10
        X = pd.DataFrame({"flag": np.arange(300) % 2, "noise": rng.normal(size=30)[groups]})
        for way, given in (("rows", None), ("groups", groups)):
            last = column_effect(model, X, "flag", groups=given).iloc[-1]
            covered[way].append(last.low <= 0.5 <= last.high)
    assert np.mean(covered["groups"]) >= 0.88
    assert np.mean(covered["rows"]) < 0.75


@pytest.mark.parametrize(
    "cells",
    [
        [1.5] * 40,
        [np.nan] * 40,
        [np.inf, np.nan, *range(38)],
        [0] * 39 + [7],
        [f"id {row}" for row in range(40)],
        pd.array([True, False, None, True] * 10, "boolean"),
        pd.Categorical(["low", "high"] * 20, ["low", "unused", "high"], ordered=True),
        [datetime.date(2020, 1, 1) + datetime.timedelta(row) for row in range(40)],
        [pd.Timestamp("2020-01-01")] * 40,
        np.arange(40, dtype=np.uint8),
        1e9 + np.arange(40) / 100,
    ],
)
def test_an_unused_column_of_any_kind_is_flat(cells):
    X = pd.DataFrame({"x": np.arange(40.0), "odd": cells})
    found = column_effect(Formula(lambda X: X.x), X, "odd")
    assert found.rows.sum() == 40
    assert not found[["effect", "low", "high"]].to_numpy().any()


@pytest.mark.parametrize(
    ("column", "options", "words"),
    [
        ("z", {}, "no column 'z'"),
        ("x", {"part": "hour"}, "no dates"),
        ("x", {"label": "yes"}, "predicts numbers"),
        ("x", {"groups": [1, 2]}, "one group label a row"),
    ],
)
def test_refusals(column, options, words):
    with pytest.raises(TabNetLensError, match=words):
        column_effect(Formula(lambda X: X.x), pd.DataFrame({"x": range(9)}), column, **options)
