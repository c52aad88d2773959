import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings.methods.filters import MUTUAL_INFORMATION, to_levels
from tabnet_core.models.registry import Models


def scores_of(X, y):
    return pd.Series(MUTUAL_INFORMATION.rank(Models(make_problem(X, y))).scores, X.columns)


def test_a_category_matches_scikit_learn():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=6000)
    X, y = pd.DataFrame({"level": level.astype(str)}), rng.random(6000) < 0.2 * (level + 1)
    train = make_problem(X, y).split.train
    expected = mutual_info_score(level[train], y[train])
    assert scores_of(X, y)["level"] == pytest.approx(expected, abs=1e-3)


def test_correlated_normals_come_near_their_known_information():
    x, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    found = scores_of(pd.DataFrame({"x": x}), 0.6 * x + 0.8 * noise)["x"]
    assert found == pytest.approx(-0.5 * np.log(1 - 0.6**2), rel=0.1)


@pytest.mark.parametrize("as_classes", [True, False])
def test_constants_and_ids_give_nothing_and_dtype_does_not_matter(as_classes):
    rng = np.random.default_rng(0)
    count = rng.integers(50, size=500)
    y = count + rng.normal(size=500) * 20
    X = pd.DataFrame({"int": count, "float": count * 1.0, "constant": 7.5, "empty": np.nan})
    scores = scores_of(X.assign(id=[f"id{i}" for i in range(500)]), y > 25 if as_classes else y)
    assert scores["int"] == scores["float"] > 0.05
    assert scores[["constant", "empty", "id"]].tolist() == [0, 0, 0]


def test_the_rare_values_of_a_mostly_zero_column_keep_their_bins():
    values = np.concatenate([np.zeros(950), np.arange(1, 46), np.full(5, np.nan)])
    levels = to_levels(values, 11)
    assert sorted(np.unique(levels, return_counts=True)[1]) == [5] * 10 + [950]
