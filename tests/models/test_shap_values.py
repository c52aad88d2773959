from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier

from tabnet_core import TabNetLensError, TabNetRegressor, load_model
from tabnet_core.models.shapley import explain_with_shap, likely_rows

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "models-v1"


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=400),
            "city": rng.choice(["北京", "Oslo", None], 400, p=[0.6, 0.2, 0.2]),
            "day": pd.date_range("2024-01-01", periods=400),
        }
    )
    y = 100 + 10 * X["size"] + 8 * (X["city"] == "Oslo")
    return TabNetRegressor(n_members=2, max_epochs=15, random_state=0).fit(X, y), X


def test_values_add_up_and_follow_the_formula(fitted):
    model, X = fitted
    found = explain_with_shap(model, X[["day", "city", "size"]][:30])
    assert found.feature_names == list(X)
    assert found.data[0, 0] == X.loc[0, "size"]
    np.testing.assert_allclose(
        found.base_values + found.values.sum(axis=1), model.predict(X[:30]), rtol=1e-5
    )
    assert np.polyfit(X["size"][:30], found.values[:, 0], 1)[0] == pytest.approx(10, rel=0.2)
    assert found.base_values[0] == pytest.approx(model.predict(X).mean(), abs=1)
    np.testing.assert_allclose(explain_with_shap(model, X[7:8]).values[0], found.values[7])


def test_a_background_of_the_users_own_sets_the_base(fitted):
    model, X = fitted
    found = explain_with_shap(model, X[:1], background=X[1:2])
    assert found.base_values[0] == pytest.approx(model.predict(X[1:2])[0])
    with pytest.raises(TabNetLensError, match="at least one row"):
        explain_with_shap(model, X[:1], background=X[:0])


def test_drawn_rows_have_the_training_shares(fitted):
    model = fitted[0].model_
    shares = model.encoder.decode(likely_rows(model))["city"].fillna("").value_counts(True)
    assert shares[["北京", "Oslo", ""]].tolist() == pytest.approx([0.6, 0.2, 0.2], abs=0.07)


def test_shaps_own_plots_draw_it(fitted):
    import matplotlib.pyplot as plt
    import shap

    plt.switch_backend("agg")
    found = explain_with_shap(fitted[0], fitted[1].query("city != '北京'")[:12])
    for draw, values in ((shap.plots.waterfall, found[0]), (shap.plots.beeswarm, found)):
        labels = draw(values, show=False).figure.axes[0].get_yticklabels()
        assert any("size" in label.get_text() for label in labels)
        plt.close("all")


@pytest.mark.parametrize("name", ["classifier", "paper-regressor", "san"])
def test_a_model_of_format_1_needs_no_rows(name):
    model, rows = load_model(FORMAT_1 / f"{name}.safetensors"), pd.read_csv(FORMAT_1 / "rows.csv")
    found = explain_with_shap(model, rows[:2])
    expected = model.predict_proba(rows[:2]) if is_classifier(model) else model.predict(rows[:2])
    assert found.shape == (2, model.n_features_in_, *expected.shape[1:])
    assert found[0].base_values.shape == expected[0].shape
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), expected, atol=1e-3)
