"""Knots follow a column and its target, and give no one row's cell away."""

import json
import math
import re
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from tabnet_core import TabNetPretrainer, TabNetRegressor
from tabnet_core.data.features import _jumps, choose_knots, round_quantile
from tabnet_core.models.tabnet.ranges import Ranges


def test_knots_bracket_a_jump_in_the_target():
    values = np.arange(1000.0)
    signal = (values > 616)[:, None] / np.std(values > 616)
    for target, expected in [(signal, [616.4, 616.6]), (None, [])]:
        knots = choose_knots(values, target)
        assert knots[(knots >= 616) & (knots <= 617)] == pytest.approx(expected)
    assert {616, 617} <= set(choose_knots(values.repeat(5), signal.repeat(5, axis=0)))


@pytest.mark.parametrize("rows", [300, 9000])
def test_jumps_are_the_cuts_of_a_regression_tree(rows):
    rng = np.random.default_rng(0)
    ranks = np.unique_inverse(rng.integers(0, 200, rows)).inverse_indices
    signal = np.c_[np.sin(ranks / 9), ranks > 70] + rng.normal(0, 0.3, (rows, 2))
    limits = {"max_leaf_nodes": 24, "min_samples_leaf": 16, "min_impurity_decrease": 3 / rows}
    tree = DecisionTreeRegressor(**limits).fit(ranks[:, None], signal).tree_
    assert set(_jumps(ranks, signal)) == set(tree.threshold[tree.feature >= 0].astype(int))


@pytest.mark.parametrize("rows", [1, 2, 9, 40, 300, 5000])
def test_no_knot_is_a_lone_cell_and_ordinary_cells_lie_between_the_ends(rows):
    values = np.random.default_rng(rows).uniform(20_000, 90_000, rows)
    knots = choose_knots(values, (values > 50_000)[:, None] * 2.0)
    others = [round_quantile(values, share) for share in (0, 0.5, 1)]
    assert not np.isin([*knots, *others], values).any()
    assert (np.diff(knots) > 0).all()
    if rows >= 40:
        assert knots[0] < values.min() < others[0] < others[2] < values.max() < knots[-1]


def test_shared_values_stay_exact_and_the_size_of_an_extreme_cell_does_not_show():
    counts = np.arange(7.0).repeat(20)
    assert choose_knots(counts, None).tolist() == list(range(7))
    near, far = (choose_knots(np.append(counts, extreme), None) for extreme in (77, 77_123))
    assert near.tolist() == far.tolist() == pytest.approx([*range(7), 10])
    assert choose_knots(np.append(np.zeros(99), 1), None) == pytest.approx([0, 1.1])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_model_file_holds_no_cell_of_a_column_or_of_the_target(preset):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"pay": rng.lognormal(10, 0.4, 200), "age": rng.uniform(20, 60, 200)})
    X.loc[3, "pay"] = 771_234.5
    y = X["age"] ** 3 * rng.lognormal(0, np.where(X["pay"] > 25_000, 0.5, 0.02))
    short = {"preset": preset, "max_epochs": 1, "n_members": 1, "random_state": 0}
    model = TabNetRegressor(**short).fit(X, y).model_
    codes = model.encoder.transform(X)
    ranges = Ranges.fit(codes, X["age"].to_numpy() ** 3, y.to_numpy(), columns=[0], positive=True)
    parts = model.describe(), TabNetPretrainer(**short).fit(X).model_.describe(), asdict(ranges)

    numbers = np.array(re.findall(r"\d+\.\d+", json.dumps(parts)), dtype=float)

    assert ranges.factors
    assert not np.isin(numbers, [*codes.ravel(), *y]).any()
    if model.log_ceiling is not None:
        assert model.log_ceiling % 0.5 == 0
        assert 1.3 <= math.exp(model.log_ceiling) * model.target_spread / y.max() < 2.2
