"""What every method in the registry must do, and what the model-based ones must add up to."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings import methods
from tabnet_core.features.rankings.methods import all_methods
from tabnet_core.models import registry as models
from tabnet_core.models.registry import Models
from tabnet_core.models.shapley import background_rows, tabnet_shap

QUICK = {"tabnet": {"n_members": 2, "max_epochs": 12}, "san": {"max_epochs": 25}}
TASKS = ["two classes", "six classes", "regression"]
TRUE = ["mass [kg]", "颜色"]
every_method = pytest.mark.parametrize("method", all_methods().values(), ids=all_methods())


@cache
def models_for(task):
    """Six columns, so that with six classes no axis can be told by its size."""
    rng = np.random.default_rng(0)
    mass, colour = rng.normal(size=600), rng.integers(3, size=600)
    X = pd.DataFrame(
        {
            "age<30": rng.random(600) < 0.5,
            "mass [kg]": np.where(rng.random(600) < 0.05, np.nan, mass),
            "constant": 3.0,
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=600), "D"),
            "颜色": pd.Series(np.take(["红", "绿", "蓝"], colour)).mask(rng.random(600) < 0.05),
            "count": pd.array(rng.poisson(3, 600), dtype="Int64"),
        }
    )
    y = {
        "two classes": np.where(mass + colour > 1, "高", "低"),
        "six classes": 2 * colour + (mass > 0),
        "regression": 300_000 + 50_000 * (mass + colour),
    }[task]
    return Models(make_problem(X, y), settings=QUICK)


@cache
def ranking_of(key, task):
    return all_methods()[key].rank(models_for(task))


@every_method
@pytest.mark.parametrize("task", TASKS)
def test_one_finite_score_a_column_with_the_true_ones_on_top(method, task):
    problem = models_for(task).problem
    if not method.applies_to(problem):
        assert (method.key, task) == ("san_correct", "regression")
        return
    ranking = ranking_of(method.key, task)
    scores = pd.Series(ranking.scores, problem.names)
    assert np.isfinite(scores).all()
    assert scores["constant"] == 0
    assert 0 < ranking.rows <= len(problem.split.train)
    if method.key != "san_global":  # it reads only the sign of one weight a column
        assert set(scores.nlargest(2).index) == set(TRUE)


def test_test_rows_change_no_score_and_each_model_is_fitted_once(monkeypatch):
    problem, fits = models_for("two classes").problem, []
    expected = {key: ranking_of(key, "two classes").scores for key in all_methods()}
    fit = models.fit_model
    monkeypatch.setattr(models, "fit_model", lambda *a, **k: fits.append(a[0]) or fit(*a, **k))
    X, y, test = problem.X.copy(), problem.y.copy(), problem.split.test
    X.loc[test, ["mass [kg]", "颜色"]], y[test] = (1e6, "紫"), 1 - y[test]
    altered = Models(replace(problem, X=X, y=y), settings=QUICK)
    for key, method in all_methods().items():
        np.testing.assert_array_equal(method.rank(altered).scores, expected[key], err_msg=key)
    assert sorted(fits) == ["forest", "san", "tabnet", "xgboost"]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("model", ["tabnet", "xgboost"])
def test_shap_has_one_shape_and_adds_up_to_the_prediction(model, task):
    fitted, details = models_for(task), ranking_of(f"shap_{model}", task).details
    values, outputs = details["values"], len(fitted.problem.classes) or 1
    assert values.shape == (len(details["rows"]), 6, outputs)
    assert not values[:, fitted.problem.names.index("constant")].any()
    total = details["base"] + values.sum(axis=1)
    if model == "xgboost" and outputs > 1:
        odds = np.exp(total / 2 if outputs == 2 else total)  # two classes hold ± the log-odds
        total = odds / odds.sum(axis=1, keepdims=True)
    expected = fitted.outputs(model, fitted.problem.codes[details["rows"]])
    np.testing.assert_allclose(total, expected, rtol=1e-5, atol=1e-5)


def test_tabnet_shap_matches_the_exact_explainer(import_oracle):
    shap = import_oracle("shap")
    fitted = models_for("six classes")
    model, codes = fitted["tabnet"], fitted.problem.codes[:3]
    background = background_rows(model, fitted.problem, seed=0)
    expected = shap.ExactExplainer(model.outputs, background)(codes, silent=True)
    found = tabnet_shap(model, codes, background)
    np.testing.assert_allclose(found.values, expected.values, atol=1e-6)
    np.testing.assert_allclose(found.base, expected.base_values[0], atol=1e-6)


def test_a_method_is_added_by_one_file(tmp_path, monkeypatch):
    (tmp_path / "variance.py").write_text(
        "from dataclasses import replace\n"
        "from tabnet_core.features.rankings.methods.filters import RELIEFF\n"
        "VARIANCE = replace(RELIEFF, key='variance', position=15)\n"
    )
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    assert list(all_methods.__wrapped__())[:3] == ["tabnet", "variance", "shap_tabnet"]


@pytest.mark.parametrize("key", ["mutual_information", "relieff", "random_forest", "shap_xgboost"])
def test_weights_decide_which_column_leads(key):
    """a drives the many rows that weigh little, and b the few that weigh much."""
    rng = np.random.default_rng(0)
    X, heavy = pd.DataFrame(rng.normal(size=(800, 2)), columns=["a", "b"]), rng.random(800) < 0.3
    y = X["a"].mask(heavy, X["b"]) > 0
    for weights, leader in ((None, 0), (np.where(heavy, 20, 1), 1)):
        fitted = Models(make_problem(X, y, sample_weight=weights))
        assert all_methods()[key].rank(fitted).scores.argmax() == leader
