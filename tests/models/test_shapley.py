import numpy as np
import pytest

from tabnet_core.models.shapley import ShapValues, shapley_values


def tangled(codes):
    a, b, c, d, e, f, g = np.nan_to_num(codes.astype(float)).T
    return np.column_stack([a * b * c + np.sin(d), np.maximum(e, f) * a + g])


@pytest.fixture
def cells():
    codes = np.random.default_rng(0).normal(size=(13, 7)).round().astype(np.float32)
    codes[::4, 3] = np.nan
    return codes[:3], codes[3:]


def test_a_product_is_split_as_worked_by_hand():
    # From (1, 1) to (3, 5), the first adds 2 or 10 and the second 4 or 12, by who goes first.
    shap = shapley_values(
        lambda x: x.prod(axis=1, keepdims=True),
        np.array([[3.0, 5]]),
        np.ones((1, 2)),
        evaluations=9,
    )
    assert shap.values.tolist() == [[[6], [8]]]
    assert shap.base == [1]


def test_walks_approach_the_exact_values_and_always_add_up(cells):
    rows, background = cells
    exact = shapley_values(tangled, rows, background, evaluations=10**6)
    errors = []
    for evaluations in (1, 1_200):
        shap = shapley_values(tangled, rows, background, evaluations=evaluations)
        np.testing.assert_allclose(shap.base + shap.values.sum(axis=1), tangled(rows), atol=1e-9)
        errors.append(np.abs(shap.values - exact.values).mean())
    assert 0 < errors[1] < errors[0] < 0.05


def test_all_of_twenty_equal_columns_are_credited():
    background = np.random.default_rng(0).normal(size=(8, 20))
    shap = shapley_values(
        lambda x: x.sum(axis=1, keepdims=True), np.ones((1, 20)), background, evaluations=1
    )
    np.testing.assert_allclose(shap.values[0, :, 0], 1 - background.mean(axis=0))


def test_wide_tables_go_in_bounded_batches_and_unread_columns_cost_nothing():
    codes, batches = np.random.default_rng(0).random((9, 7_129), dtype=np.float32), []

    def first_400(x):
        batches.append(x.shape)
        return x[:, :400].sum(axis=1, keepdims=True, dtype=float)

    shap = shapley_values(first_400, codes[:1], codes[1:], evaluations=1, columns=np.arange(400))
    assert max(rows * columns for rows, columns in batches) <= 2_000_000
    assert sum(rows for rows, _ in batches) == 9 + 2 * 8 * 400
    assert shap.values[0, :400].all()
    assert not shap.values[0, 400:].any()


def test_values_that_do_not_add_up_are_refused():
    with pytest.raises(ArithmeticError, match="miss the prediction"):
        ShapValues(np.ones((1, 2, 1)), np.zeros(1), np.array([[2.1]]))
