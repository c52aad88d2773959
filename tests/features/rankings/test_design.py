"""Rows that depend on one another: shuffles, folds, the noise floor and the signs."""

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensWarning, rank_features
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule
from tabnet_core.features.rankings import api
from tabnet_core.features.rankings.design import Design, memory, neighbour_likeness
from tabnet_core.features.rankings.signs import signs_of_dependence

FILTERS = {"methods": ["mutual_information", "relieff"], "repeats": 3}
ROWS = np.arange(400)


def dependent(kind, seed=0):
    """Eight columns and a target that have nothing to do with each other."""
    rng = np.random.default_rng(seed)
    if kind == "series":
        cells, keys = rng.normal(size=(400, 9)).cumsum(axis=0), {"times": ROWS}
    else:
        owner = ROWS // 10 if kind == "customers" else rng.permutation(ROWS // 5)
        cells, keys = rng.normal(size=(80, 9))[owner], {"groups": owner}
        cells += (kind == "customers") * rng.normal(scale=0.02, size=cells.shape)
    return pd.DataFrame(cells[:, :8]), cells[:, 8], keys


@pytest.mark.parametrize("kind", ["customers", "copies", "series"])
def test_noise_passes_with_a_warning_unless_the_design_is_given(kind, monkeypatch):
    X, y, keys = dependent(kind)
    remedy = f"not be independent.*{next(iter(keys))}="
    with monkeypatch.context() as patch, pytest.warns(TabNetLensWarning, match=remedy):
        patch.setattr(api, "find_needs", lambda *_, **__: None)  # it would take seconds
        assert (rank_features(X, y, **FILTERS).verdicts == "matters").sum() >= 4
    result = rank_features(X, y, **FILTERS, **keys)
    assert (result.verdicts == "matters").sum() + result.needed.sum() <= 1


@pytest.mark.filterwarnings("ignore:Nearly every row")
def test_signal_is_still_found_in_groups_and_in_cycles():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"hour": ROWS % 24, "drift": rng.normal(size=400).cumsum(), "day": ROWS})
    y = np.sin(X["hour"] / 24 * 2 * np.pi) + rng.normal(scale=0.3, size=400)
    by_time = rank_features(X, y, times="day", **FILTERS)
    assert (by_time.verdicts == "matters").tolist() == by_time.needed.tolist() == [1, 0, 0]
    X, y, keys = dependent("copies")
    by_group = rank_features(X, X[0] + 0.3 * y, **keys, **FILTERS)
    assert list(X.columns[by_group.needed]) == [0]
    assert by_group.verdicts[0] == "matters"


def test_a_column_that_drifts_like_the_target_is_not_said_to_lack_signal():
    X, y, keys = dependent("series")
    X = X[[0, 1]].assign(quick=np.random.default_rng(1).normal(size=400))
    result = rank_features(X, y, **FILTERS, **keys)
    assert result.needs["group"].tolist() == ["cannot tell", "cannot tell", "no signal"]
    assert "; 2 drift too slowly to tell; 1 shows no sign" in result.needed_summary
    assert Design(times=ROWS).drifting(X.to_numpy(), X["quick"].to_numpy()) == []


def test_a_shuffle_keeps_groups_whole_and_series_slow():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 9, 30)))
    donors = Design(groups=groups).shuffle(groups, groups, rng)
    assert pd.Series(groups[donors]).groupby(groups).nunique().max() == 1
    assert len(set(groups[donors])) == 30
    assert (groups[donors] != groups).mean() > 0.8

    times = rng.permutation(400)
    slow = np.convolve(rng.normal(size=409), np.ones(10), "valid")
    assert 6 <= memory(slow) <= 12
    donors = Design(times=times).shuffle(slow[times], slow[times], rng)
    assert sorted(donors) == list(ROWS)
    copy = slow[times][donors][times.argsort()]
    assert neighbour_likeness(copy) > 0.8
    assert abs(np.corrcoef(copy, slow)[0, 1]) < 0.4


def test_no_fold_shares_a_group_or_a_time_with_its_training_rows():
    design = Design(groups=ROWS // 20, times=ROWS % 20)
    folds = design.folds(ROWS, 5, seed=0)
    assert (sum(test for _, test in folds) == 1).all()
    for train, test in folds:
        for keys in (design.groups, design.times):
            assert not set(keys[train]) & set(keys[test])
    kept = design.subsample(ROWS, 0.8, np.random.default_rng(0))
    assert np.unique_counts(kept // 20).counts.tolist() == [20] * 16


def test_a_runs_split_is_its_design(store, make_run):
    table = pd.DataFrame({"shop": ROWS // 10, "x": ROWS, "y": ROWS % 7 * 1.5})
    problem = make_run(store, table, split=SplitRule("group", "shop")).problem()
    assert Design.of(problem).groups.tolist() == table["shop"].tolist()


def test_a_column_that_names_the_groups_is_named():
    X, y, keys = dependent("customers")
    X = X.assign(customer=keys["groups"].astype(str))
    assert "'customer'" in signs_of_dependence(make_problem(X, y))


def test_independent_rows_show_no_sign_even_when_sorted_coarse_or_correlated():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 5)))
    y = X[0] + 0.3 * rng.normal(size=400)
    by_target = y.argsort().to_numpy()
    tables = [
        (X, y),
        (X.iloc[by_target], y.iloc[by_target]),
        (X.iloc[by_target], y.iloc[by_target] > 0),
        (X > 0, X[0] > 0),
        (0.01 * X + X[[0]].to_numpy(), X[0]),
    ]
    assert [signs_of_dependence(make_problem(*table)) for table in tables] == [""] * 5
