import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tabnet_core.features.train.charts import loss_curves
from tabnet_core.features.train.honesty import check_probabilities, check_ranges, share_interval


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_the_interval_is_wilsons(hits):
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    assert share_interval(hits / 40, 40) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize(
    ("rows", "reach", "spread_at_top", "verdict"),
    [
        (2000, 1.645, 1, "holds"),
        (40, 1.645, 1, "unclear"),
        (1, 1.645, 1, "unclear"),
        (2000, 1.2, 1, "narrow"),
        (2000, 1.8, 2, "narrow at the top"),
        (2000, 3, 1, "wide"),
    ],
)
def test_ranges_of_known_coverage(rows, reach, spread_at_top, verdict):
    predicted = np.linspace(0, 1, rows)
    noise = np.random.default_rng(0).normal(size=rows) * np.where(predicted > 0.9, spread_at_top, 1)
    ranges = predicted[:, None] + [-reach, reach]
    assert check_ranges(predicted, ranges, predicted + noise).verdict == verdict


@pytest.mark.parametrize("classes", [2, 5])
def test_true_probabilities_pass_and_bold_ones_do_not(classes):
    def verdict(seed, power):
        rng = np.random.default_rng(seed)
        true = rng.dirichlet(np.ones(classes), 1000)
        actual = rng.multinomial(1, true).argmax(axis=1)
        said = true**power / (true**power).sum(axis=1, keepdims=True)
        return check_probabilities(said, actual, is_corrected=False).verdict

    assert [verdict(seed, 1) for seed in range(40)].count("holds") >= 35
    assert {verdict(seed, 3) for seed in range(10)} == {"off"}


def test_a_large_miss_that_chance_can_explain_is_not_vouched_for():
    outputs, actual = np.tile([0.5, 0.5], (100, 1)), np.arange(100) < 57
    assert check_probabilities(outputs, actual, is_corrected=False).verdict == "unclear"


def test_of_two_classes_the_bands_are_about_the_one_sought():
    outputs, actual = np.tile([0.2, 0.8], (100, 1)), np.arange(100) // 30 > 0
    check = check_probabilities(outputs, actual, is_corrected=False, sought=0)
    assert check.bands.iloc[0].tolist() == pytest.approx([0.2, 0.3, 100])


def test_each_fit_has_its_own_curve_and_the_best_epoch_is_the_kept_fits():
    losses = [0.5, 0.1, 0.6, 0.3, 0.4]
    history = pd.DataFrame({"epoch": range(1, 6), "trial": [1, 1, 0, 0, 0]})
    figure = loss_curves(history.assign(train_loss=losses, valid_loss=losses))
    assert [line.x for line in figure.data] == [(1, 2), (3, 4, 5)] * 2
    assert figure.layout.shapes[0].x0 == 4
