import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import Split
from tabnet_core.models.linear import LinearModel


def test_it_recovers_a_linear_rule_with_levels_and_blanks():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(9, size=600) * 1e3, "city": rng.choice(list("abc"), 600)})
    X.loc[::5, "x"] = np.nan
    y = 3e5 + X["x"].fillna(-4e3) + 2e3 * (X["city"] == "b")
    problem = make_problem(X.assign(empty=np.nan, constant=1), y, task="regression")
    assert LinearModel.fit(problem).outputs(problem.codes)[:, 0] == pytest.approx(y, abs=20)


@pytest.mark.parametrize("known", [[0, 1, 2], [0, 2], [1]])
def test_classes_missing_from_the_training_rows_get_no_probability(known):
    y = np.arange(150) % 3
    problem = make_problem(pd.DataFrame({"level": y.astype(str)}), y)
    split = problem.split
    train = split.train[np.isin(y[split.train], known)]
    problem = problem.with_split(Split(train, split.valid, split.test))
    outputs = LinearModel.fit(problem).outputs(problem.codes)
    assert outputs[:, known].sum(1) == pytest.approx(1)
    assert outputs[known].argmax(1).tolist() == known
