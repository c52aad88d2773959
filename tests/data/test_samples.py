import numpy as np
import pytest

from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.synthetic import NAMES, make_synthetic
from tabnet_core.data.target import infer_task

SHAPES = {
    "adult": (32_561, 15),
    "churn": (7_043, 21),
    "penguins": (344, 8),
    "breast_cancer": (569, 31),
    "diabetes": (442, 11),
}


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_has_its_published_size_and_its_target_last(key):
    table = SAMPLES[key].load()
    assert table.shape == SHAPES.get(key, (10_000, 12))
    assert infer_task(table.iloc[:, -1]) == (
        "regression" if key == "diabetes" else "classification"
    )


def test_syn5_follows_the_papers_formula():
    synthetic = make_synthetic("syn5", rows=20_000)
    x = synthetic.X.to_numpy().T
    curves = -10 * np.sin(0.2 * x[6]) + abs(x[7]) + x[8] + np.exp(-x[9]) - 2.4
    logit = np.where(x[10] < 0, x[0] * x[1], curves)
    np.testing.assert_allclose(synthetic.probability, 1 / (1 + np.exp(logit)))
    likely = synthetic.probability > 0.8
    assert synthetic.y[likely].mean() == pytest.approx(
        synthetic.probability[likely].mean(), abs=0.02
    )


@pytest.mark.parametrize(
    ("name", "counts"), list(zip(NAMES, [{2}, {4}, {4}, {3, 5}, {3, 5}, {5}], strict=True))
)
def test_each_row_has_the_true_features_of_its_formula(name, counts):
    assert set(make_synthetic(name, rows=200).truth.sum(axis=1)) == counts


def test_syn4_switches_on_x11():
    synthetic = make_synthetic("syn4", rows=200)
    assert list(synthetic.truth.columns[synthetic.truth.any()]) == [
        "x1",
        "x2",
        "x3",
        "x4",
        "x5",
        "x6",
        "x11",
    ]
    assert (synthetic.truth["x1"] == (synthetic.X["x11"] < 0)).all()
