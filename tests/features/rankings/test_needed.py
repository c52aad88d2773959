"""The test of needed columns, on tables whose formula is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabnet_core import TabNetLensError, rank_features
from tabnet_core.data.design import Design
from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings.compute.likeness import near_twins
from tabnet_core.features.rankings.compute.needed import find_needs
from tabnet_core.features.rankings.compute.refits import p_value
from tabnet_core.models.registry import Models

pytestmark = pytest.mark.filterwarnings("ignore::tabnet_core.TabNetLensWarning")
QUICK = {"methods": ["mutual_information"], "repeats": 2}


def normals(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def needs_of(X, y, **options):
    models = Models(make_problem(X, y), exclude=options.get("exclude", ()))
    return find_needs(models, options.get("order", list(X)))


@pytest.fixture(scope="module")
def table():
    """x0 has a copy and x1 a noisy proxy. The town's effect has no order. x2 and x3 are idle."""
    X, rng = normals(800, 4), np.random.default_rng(1)
    town = rng.integers(12, size=800)
    X = X.assign(copy=2 * X["x0"], proxy=X["x1"] + rng.normal(size=800), town=town.astype(str))
    return X, 2 * X["x0"] + X["x1"] + 1.5 * (town % 2) + rng.normal(scale=0.5, size=800)


@pytest.fixture(scope="module")
def result(table):
    return rank_features(*table, **QUICK)


def test_the_three_groups(result):
    needs = result.needs
    assert set(result.needed.index[result.needed]) == {"x0", "copy", "x1", "town"}
    assert needs.loc["x0", "tested_with"] == ["copy"]
    assert needs.loc["proxy", ["group", "covered_by"]].tolist() == ["covered", ["x1"]]
    assert set(needs.loc[["x2", "x3"], "group"]) == {"no signal"}
    assert result.verdicts["proxy"] == "matters"
    assert result.smallest_set == ["x0", "x1", "town"]
    assert result.needed_summary.startswith("(x0 or copy), ")
    assert result.needed_summary.endswith(
        "needed; proxy carries signal but is covered by others; 2 columns show no signal."
    )


def test_small_effects_that_add_up_are_needed_and_so_is_a_pure_interaction():
    X, noise = normals(1000, 12), np.random.default_rng(1).normal(size=1000)
    true = ["x0", "x1", "x2", "x3", "x4"]
    assert set(needs_of(X, X[true] @ [0.6, 0.4, 0.3, 0.25, 0.25] + noise).by_column) == set(true)
    assert set(needs_of(X, X["x0"] + X["x1"] * X["x2"] + noise).by_column) == set(true[:3])


def test_a_column_is_not_said_to_be_covered_by_others_unless_some_stand_in(result):
    verdicts = result._findings.verdicts
    alone = {**verdicts.by_name, "proxy": replace(verdicts["proxy"], covered_by=())}
    assert "proxy carries signal but adds little to" in replace(verdicts, by_name=alone).sentence


def test_the_loss_is_what_the_formula_gives_with_stand_ins_allowed_for(result, table):
    # The proxy knows half of x1's variance.
    for name, variance in {"x0": 4, "x1": 0.5, "town": 0.5625}.items():
        low, loss, high = result.needs.loc[name, ["loss_low", "loss", "loss_high"]]
        assert 0 < low < loss < high
        assert loss == pytest.approx(variance / table[1].var(), rel=0.35)


def test_a_notebook_shows_names_as_text(table):
    X = table[0][["x0", "x2"]].rename(columns={"x0": "<b>x</b>"})[:200]
    html = rank_features(X, X.iloc[:, 0], **QUICK)._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt; is needed" in html
    assert "<b>x</b>" not in html


@pytest.mark.parametrize("classes", [2, 3])
def test_classes_and_a_pair_that_acts_only_together(classes):
    X = normals(600, 5)
    y = pd.qcut(X["x0"] * X["x1"], classes, labels=False)
    assert set(needs_of(X, y).by_column) == {"x0", "x1"}


def test_hidimstat_selects_the_same_columns():
    from hidimstat import CFI
    from sklearn.linear_model import LinearRegression

    X = normals(1000, 6) + 0.7 * normals(1000, 1, seed=1).to_numpy()
    y = X["x0"] - X["x1"] + 0.7 * X["x2"] + normals(1000, 1, seed=2)["x0"]
    learn, check = (X.to_numpy()[:500], y[:500]), (X.to_numpy()[500:], y[500:].to_numpy())
    oracle = CFI(LinearRegression().fit(*learn), n_permutations=30, random_state=0).fit(learn[0])
    importance = oracle.importance(*check)
    assert set(needs_of(X, y).by_column) == set(X.columns[importance > 0.1]) == {"x0", "x1", "x2"}


def test_nothing_is_needed_for_noise():
    found = [needs_of(normals(300, 8, seed), normals(300, 1, 99)["x0"]) for seed in range(4)]
    assert not any(needs.needed or needs.too_few or needs.smallest for needs in found)


def test_with_few_rows_it_says_so():
    X = normals(25, 3)
    result = rank_features(X, X["x0"], **QUICK)
    assert set(result.needs["group"]) == {"cannot tell"}
    assert result.needed_summary.startswith("With 25 rows there is too little to tell")
    assert needs_of(normals(60, 3), normals(60, 1, 9)["x0"]).too_few
    assert [*needs_of(normals(60, 3), normals(60, 3)["x0"]).by_column] == ["x0"]


def test_named_groups_are_tested_as_one_under_the_users_labels():
    X = normals(400, 4).to_numpy()
    result = rank_features(X, X[:, 0], together={"place": [0, 1], "idle": [2, 3]}, **QUICK)
    assert result.needed.tolist() == [True, True, False, False]
    assert result.needs.loc[0, "tested_with"] == [1]
    assert result.needed_summary.startswith("place is needed")


def test_a_twin_that_adds_something_is_told_from_the_other():
    X = normals(600, 3)
    X["near"] = X["x0"] + 0.3 * X.pop("x2")
    needs = needs_of(X, X["x0"])
    assert ([*needs.by_column], needs.covered_by["near"]) == (["x0"], ["x0"])


def test_an_amount_and_its_band_do_not_hide_each_other():
    X = normals(600, 2)
    X["band"] = pd.qcut(X["x0"], 4, labels=list("bdac")).astype(str)
    y = X["band"].map({"b": 0, "d": 1, "a": 2, "c": 3}) + normals(600, 1, 5)["x0"]
    assert near_twins(make_problem(X, y).codes, np.array([False, False, True])) == [[0], [1], [2]]
    assert [set(need.columns) for need in needs_of(X, y).needed] == [{"x0", "band"}]


def test_many_levels_count_when_they_matter_and_do_no_harm_when_not():
    X, rng = normals(1500, 1), np.random.default_rng(1)
    shop, idle = rng.integers(150, size=(2, 1500))
    X = X.assign(shop=shop.astype(str), idle=idle.astype(str))
    needs = needs_of(X, X["x0"] + rng.normal(size=150)[shop])
    assert set(needs.by_column) == {"x0", "shop"}
    assert needs.with_all > 0.8


def test_an_excluded_column_is_never_needed(table):
    assert [*needs_of(*table, exclude=["x1", "copy"]).by_column] == ["x0", "town", "proxy"]


def test_a_wide_table_is_judged_on_rows_that_did_not_choose_its_columns(monkeypatch):
    monkeypatch.setattr("tabnet_core.features.rankings.compute.needed.MOST_COLUMNS", 4)
    X = normals(400, 9)
    needs = needs_of(X, X["x7"], order=list(X)[::-1])
    assert ([*needs.by_column], needs.units) == (["x7"], 120)
    assert "Only the 4 highest-ranked" in needs.limits[0]


def test_the_test_rows_score_the_smallest_set_and_do_not_choose_it():
    X = normals(400, 10)
    problem = make_problem(X, X.iloc[:, :6] @ np.linspace(1.2, 0.1, 6) + normals(400, 1, 3)["x0"])
    y, test = problem.y.copy(), problem.split.test
    y[test] = 3 * X["x8"].iloc[test]
    needs, altered = (find_needs(Models(p), list(X)) for p in (problem, replace(problem, y=y)))
    assert needs.smallest == altered.smallest
    assert set(needs.by_column) <= set(needs.smallest)
    assert altered.smallest_score < 0.1 < 0.4 < needs.smallest_score
    assert (needs.smallest_set, altered.smallest_set) == (needs.smallest, [])
    alone = Models(problem.with_features(X[[name for name in X if name in needs.smallest]]))
    assert needs.smallest_score == problem.score(
        alone.outputs("xgboost", alone.problem.codes[test])
    )


def test_many_weak_markers_give_a_short_list_and_are_not_noise():
    rng = np.random.default_rng(0)
    X, ill = normals(330, 60, seed=1), rng.random(330) < 0.3
    X.iloc[:, :25] += 0.45 * (rng.normal(size=330) + 1.3 * ill)[:, None]
    result = rank_features(X, ill, **QUICK)
    related = stats.false_discovery_control(stats.ttest_ind(X[ill], X[~ill]).pvalue) < 0.05
    assert related.sum() > 20
    assert not (result.needs["group"][related] == "no signal").any()
    assert not (result.verdicts[related] == "noise").all()
    assert (result.needs["group"][25:] == "no signal").mean() > 0.6
    assert 0 < len(result.smallest_set) <= 20
    assert set(result.verdicts[result.needs["group"] == "no signal"]) == {"noise"}


def test_the_statistics_match_scipy():
    rng = np.random.default_rng(0)
    rises = rng.normal(0.2, size=60)
    for size in (1, 5):
        expected = stats.ttest_1samp(rises.reshape(-1, size).mean(1), 0, alternative="greater")
        assert p_value(rises, Design(60, np.arange(60) // size)) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"together": ["x0", "x1"]}, "a name and a list"),
        ({"together": {"a": "x0"}}, "a name and a list"),
        ({"together": {"a": []}}, "empty"),
        ({"together": {"a": ["x0", "x9"]}}, "names 'x9'"),
        ({"together": {"a": ["x0"], "b": ["x0"]}}, "More than one group holds 'x0'"),
        ({"together": {"a": ["x0"]}, "repeats": 1}, "repeats=5"),
        ({"groups": "shop"}, "not a column"),
        ({"groups": [1, 2]}, "20 rows"),
        ({"groups": [1] * 20}, "too few groups"),
        ({"times": ["soon"] * 20}, "dates or numbers"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(TabNetLensError, match=message):
        rank_features(normals(20, 2), np.arange(20), **QUICK | options)
