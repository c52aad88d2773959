"""The lessons that need no training, against cases worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tabnet_core.features.learn.by_hand import (
    Tree,
    prior_sentence,
    run_steps,
    run_tree,
    select,
    selection_sentence,
    tree_sentence,
)


def test_tree_layers_for_one_point():
    values = run_tree(Tree(a=0.5, d=1, sharpness=2), np.array([[1.5, -1]]))
    assert values.masks.tolist() == [[1, 0], [0, 1]]
    assert values.linear[..., 0].tolist() == [[2, -2, -1, -1], [-1, -1, -4, 4]]
    assert values.total[:, 0].tolist() == [2, 0, 0, 4]
    scores = np.exp([2, 0, 4, 6])
    assert_allclose(values.probabilities[:, 0], scores / scores.sum(), rtol=1e-5)


@pytest.mark.parametrize("sharpness", [1, 4, 30])
def test_tree_regions_are_the_quadrants_of_the_two_splits(sharpness):
    points = np.random.default_rng(0).uniform(-2, 2, (500, 2))
    right, top = expit(sharpness * (points - (0.3, -0.8))).T
    expected = [right * top, (1 - right) * top, (1 - right) * (1 - top), right * (1 - top)]
    assert_allclose(run_tree(Tree(0.3, -0.8, sharpness), points).probabilities, expected, atol=1e-5)


def test_tree_sentence():
    # σ(2 × 0.5) × σ(2 × 0.6) = 0.731 × 0.769
    assert "region II with probability 0.56" in tree_sentence(Tree(1.5, 0, 2))
    assert "2 regions tie" in tree_sentence(Tree(1.0, 0, 30))
    assert "4 regions tie" in tree_sentence(Tree(1.0, 0.6, 7))
    assert "on 0% of the plane" in tree_sentence(Tree(0, 0, 1))


def test_three_masks_of_the_same_scores():
    selection = select([2.5, 2.1, 0.5])
    assert_allclose(selection.masks["sparsemax"], [0.7, 0.3, 0])
    # ((2.5 − τ) / 2)² + ((2.1 − τ) / 2)² = 0.8² + 0.6² at τ = 0.9
    assert_allclose(selection.masks["entmax"], [0.64, 0.36, 0])
    assert selection.thresholds == pytest.approx({"sparsemax": 1.8, "entmax": 0.9})
    assert_allclose(selection.masks["softmax"], [0.5538, 0.3712, 0.0750], atol=1e-4)


def test_a_score_on_the_threshold_is_not_counted_as_kept():
    for low in np.arange(20) / 10:
        sentence = selection_sentence(select([round(low + 1, 1), low, low]))
        assert sentence == "Sparsemax keeps 1 of the 3 columns, entmax keeps 3 and softmax keeps 3."


def test_the_prior_moves_later_steps_on():
    steps = run_steps([2, 1.5, 1], gamma=1, n_steps=2)
    assert_allclose(steps.scores, [[2, 1.5, 1]] * 2)
    assert_allclose(steps.priors, [[1, 1, 1], [0.25, 0.75, 1]])
    # Step 2 sees (0.5, 1.125, 1), and its threshold is (1.125 + 1 − 1) / 2.
    assert_allclose(steps.thresholds, [1.25, 0.5625])
    assert_allclose(steps.masks, [[0.75, 0.25, 0], [0, 0.5625, 0.4375]])
    assert prior_sentence(steps) == (
        "Step 1 looks at x1 and x2. With γ = 1, the later steps give 44% of their attention to "
        "other columns."
    )


def test_a_large_gamma_lets_columns_be_reused():
    # The prior is (3.25, 3.75, 4), so step 2 sees (6.5, 5.625, 4).
    steps = run_steps([2, 1.5, 1], gamma=4, n_steps=2)
    assert_allclose(steps.masks[1], [0.9375, 0.0625, 0])
    assert prior_sentence(steps).endswith("look at no other column.")
