"""Conformal ranges against known noise."""

import numpy as np
import pytest

from tabnet_core import TabNetLensError
from tabnet_core.models.tabnet.ranges import Ranges


def noisy(rows, seed, spread):
    rng = np.random.default_rng(seed)
    codes = rng.uniform(size=(rows, 4)).astype(np.float32)
    mean = np.exp(3 * codes[:, 0].astype(float))
    return codes, mean, mean + spread(codes, mean) * rng.normal(size=rows)


def fitted(codes, mean, y):
    return Ranges.fit(codes, mean, y, columns=[0, 1, 2, 3], positive=False)


@pytest.mark.parametrize(
    ("spread", "factors"),
    [
        (lambda codes, mean: 1.0, []),
        (lambda codes, mean: 0.2 * mean, []),
        (lambda codes, mean: np.where(codes[:, 2] > 0.5, 5, 1), [2]),
    ],
    ids=["even", "follows the prediction", "follows a column"],
)
def test_ranges_hold_their_share_in_every_part_of_the_table(spread, factors):
    ranges = fitted(*noisy(3000, 0, spread))
    codes, mean, y = noisy(20_000, 1, spread)

    low, high = ranges.around(codes, mean, 0.9).T

    inside = (low <= y) & (y <= high)
    for part in (codes[:, 0] > 0.9, codes[:, 0] < 0.1, codes[:, 2] > 0.5, codes[:, 2] < 0.5):
        assert inside[part].mean() == pytest.approx(0.9, abs=0.05)
    assert [factor.column for factor in ranges.factors] == factors


def test_the_ends_are_the_conformal_ranks_and_too_few_rows_say_so():
    errors = np.arange(-19.0, 20)  # of 39, a 90% range runs from the second to the second last
    codes, zeros = np.zeros((39, 4), np.float32), np.zeros(39)
    ranges = fitted(codes, zeros, errors)

    np.testing.assert_allclose(ranges.around(codes[:1], zeros[:1], 0.9), [[-18, 18]])
    np.testing.assert_allclose(ranges.around(codes[:1], zeros[:1], 0.95), [[-19, 19]])
    with pytest.raises(TabNetLensError, match=r"39 held-out errors.*0\.95 or less"):
        ranges.around(codes, zeros, 0.99)
    with pytest.raises(TabNetLensError, match="coverage"):
        ranges.around(codes, zeros, 90)
