import numpy as np
import pytest

from tabnet_core.data.design import Design
from tabnet_core.measures.calibration import check_probabilities, check_ranges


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
    check = check_ranges(Design(rows), predicted, ranges, predicted + noise)
    assert check.verdict == verdict
    promised = {"narrow": 0, "narrow at the top": 0.9}.get(verdict, 1)
    assert check.holds_for(predicted).mean() == pytest.approx(promised, abs=0.01)


@pytest.mark.parametrize("classes", [2, 5])
def test_true_probabilities_pass_and_bold_ones_do_not(classes):
    def verdict(seed, power):
        rng = np.random.default_rng(seed)
        true = rng.dirichlet(np.ones(classes), 1000)
        actual = rng.multinomial(1, true).argmax(axis=1)
        said = true**power / (true**power).sum(axis=1, keepdims=True)
        return check_probabilities(Design(1000), said, actual).verdict

    assert [verdict(seed, 1) for seed in range(40)].count("holds") >= 35
    assert {verdict(seed, 3) for seed in range(10)} == {"off"}


def test_a_large_miss_that_chance_can_explain_is_not_vouched_for():
    outputs, actual = np.tile([0.5, 0.5], (100, 1)), np.arange(100) < 57
    assert check_probabilities(Design(100), outputs, actual).verdict == "unclear"


def test_of_two_classes_the_bands_are_about_the_one_sought():
    outputs, actual = np.tile([0.2, 0.8], (100, 1)), np.arange(100) // 30 > 0
    check = check_probabilities(Design(100), outputs, actual, sought=0)
    assert check.bands.iloc[0, :3].tolist() == pytest.approx([0.2, 0.3, 100])


def test_rows_of_one_group_count_as_one_piece_of_evidence():
    groups = np.arange(500) // 25
    actual, ranges = 2.0 * (groups < 3), np.tile([-1, 1], (500, 1))  # 85% are in their range
    grouped = Design(500, groups=groups)
    check = check_ranges(grouped, np.zeros(500), ranges, actual)
    assert check.interval == grouped.mean(actual == 0)
    assert not check.fails
    assert check_ranges(Design(500), np.zeros(500), ranges, actual).verdict == "narrow"
    few = Design(500, groups=groups % 2)
    assert check_ranges(
        few, np.zeros(500), ranges, 2.0 * (groups % 4 == 0) + (groups == 1) * 2
    ).fails
