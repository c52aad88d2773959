import numpy as np
import pandas as pd
import pytest

from tabnet_core.errors import TabNetLensError
from tabnet_core.measures.conditions import (
    OneOf,
    Within,
    conditions_text,
    read_conditions,
    rows_meeting,
)

TABLE = pd.DataFrame(
    {
        "age": [0, 20, 30, np.nan],
        "城市": ["北京", None, "Oslo", "北京"],
        "day": pd.date_range("2024-01-01", periods=4, tz="UTC"),
    }
)


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        ([Within("age", high=np.int64(0))], [0]),
        ([Within("age", 0), Within("age", high=20.0)], [0, 1]),
        ([OneOf("age", ("(blank)",))], [3]),
        ([OneOf("城市", ("Oslo",), negated=True), Within("day", TABLE["day"][1])], [1, 3]),
    ],
)
def test_conditions_select_the_same_rows_after_a_trip_through_an_address(conditions, rows):
    back = read_conditions(conditions_text(conditions))
    assert back == conditions
    assert np.flatnonzero(rows_meeting(TABLE, back)).tolist() == rows


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "3",
        '[{"low":1}]',
        '[{"name":"age","low":[1]}]',
        '[{"name":"age","low":"2024-01-01"}]',
        '[{"name":"城市","low":1}]',
        '[{"name":"gone","levels":["a"]}]',
    ],
)
def test_conditions_that_cannot_be_read_or_do_not_fit_are_refused(text):
    with pytest.raises(TabNetLensError, match="again"):
        rows_meeting(TABLE, read_conditions(text))


def test_limits_are_written_as_other_numbers_are():
    assert str(Within("volume", -2.5, 8_300_000)) == "volume is from −2.5 to 8,300,000"
    assert str(Within("year", 2019)) == "year ≥ 2019"
