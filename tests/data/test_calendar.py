import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.encoding import TableEncoder


def coded(dates):
    table = pd.DataFrame({"size": 1.0, "when": dates})
    encoder = TableEncoder.fit(table)
    codes = encoder.transform(table)
    return encoder, codes, encoder.parts(codes)


@pytest.mark.parametrize("start", ["1931-03-05 07:00", "2019-12-31 23:00"])
def test_parts_agree_with_pandas_over_a_century_of_whole_hours_and_beyond_it(start):
    hours = np.random.default_rng(0).integers(0, 100 * 365 * 24, 5000)
    dates = pd.Series(pd.Timestamp(start) + pd.to_timedelta(hours, unit="h")).mask(hours % 50 == 0)
    encoder, _, parts = coded(dates[hours < 365 * 24 * 50])

    codes = encoder.transform(pd.DataFrame({"size": 1.0, "when": dates}))

    at = dates.dt
    expected = np.column_stack([at.hour, at.day_of_week, at.month, at.day_of_year])
    np.testing.assert_array_equal(np.column_stack([part.of(codes) for part in parts]), expected)
    assert [part.column for part in parts] == [1] * 4


@pytest.mark.parametrize(
    ("step", "count", "names"),
    [
        ("h", 20, []),
        ("h", 100, ["hour"]),
        ("D", 300, ["weekday"]),
        ("W", 100, ["month", "day of year"]),
    ],
)
def test_a_part_is_left_out_until_it_varies_and_comes_round_again(step, count, names):
    _, _, parts = coded(pd.date_range("2024-01-01", periods=count, freq=step))

    assert [part.name for part in parts] == names
