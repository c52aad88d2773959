import datetime
import io
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from tabnet_core import words
from tabnet_core.data.cells import round_grid
from tabnet_core.data.columns import column_from_json, column_of, column_spelled_by
from tabnet_core.data.encoding import TableEncoder, typed_table, with_words
from tabnet_core.data.reading.api import read
from tabnet_core.errors import TabNetLensError

FILE = """mileage,price,day,member,town,wait
23.4 kmpl,"1.250,5",31/01/2024,ja,Bern,1:30:00
18 kmpl,"980,0",01/02/2024,nein, Oslo,0:45:00
?,"2.000,25",02/02/2024,ja,?,2:00:30
"""


def saved(column):
    return column_from_json(json.loads(json.dumps(column.to_json())))


def test_a_file_and_its_text_in_a_frame_give_the_same_codes():
    reading = read(io.BytesIO(FILE.encode()))
    types = {name: asdict(kind) for name, kind in reading.types.items()}
    types["member"]["words"] = ("nein", "ja")
    text = pd.read_csv(io.StringIO(FILE), dtype=str)
    expected = [[23.4, 1250.5, 0, 1, 0, 1.5], [18, 980, 1, 0, 1, 0.75]]
    of_run = TableEncoder.fit(reading.table, {"types": types})
    worded = with_words(reading.table, {"types": types})
    assert worded["member"].tolist() == ["ja", "nein", "ja"]
    for encoder in (of_run, TableEncoder.fit(worded, {"types": types})):
        for table in (reading.table, text, worded):
            again = TableEncoder([saved(column) for column in encoder.columns])
            np.testing.assert_allclose(again.transform(table)[:2], expected)
    of_estimator = TableEncoder.infer(text.drop(columns="town"))
    np.testing.assert_array_equal(
        of_estimator.transform(text), np.delete(of_run.transform(text), 4, axis=1)
    )
    assert of_run["town"].read(text["town"]).fillna("").tolist() == ["Bern", "Oslo", ""]
    # Alone, this row's date could be read either way.
    assert of_estimator.transform(text[1:2])[0, 2] == 1
    assert typed_table(text)["mileage"].tolist()[:2] == [23.4, 18]
    assert of_run["mileage"].label == "mileage (kmpl)"
    assert of_run["mileage"].text(23.4, unit=True) == "23.4 kmpl"
    assert of_run["member"].text(np.True_) == "ja"


def test_a_categorical_of_digits_and_a_type_that_the_user_set_stay_categories():
    cells = pd.Series(["10", "9", "10"], name="zone")
    assert column_spelled_by(cells).is_ordered
    assert not column_spelled_by(cells.astype("category")).is_ordered
    assert not column_of(cells, {"types": {"zone": {"kind": "category"}}}).is_ordered


def test_new_rows_get_the_fixes_of_the_training_table():
    fix = {"action": "blank", "columns": ["other", "age"], "values": [-999]}
    age = column_of(pd.Series([20, np.nan, 30], name="age"), {"fixes": [fix]})
    np.testing.assert_array_equal(saved(age).encode(pd.Series([-999, 25])), [np.nan, 25])


def test_other_text_among_numbers_is_refused():
    with pytest.raises(TabNetLensError, match=r"'age' held numbers.*'ten'"):
        column_of(pd.Series([20, 30], name="age")).encode(pd.Series(["3", "ten"]))


@pytest.mark.parametrize(
    "new",
    [
        pd.Series(["2024-04-02 18:00:00"]),
        pd.Series(["2024-04-02T18:00:00-07:00"]),
        pd.Series(["2024-04-03T01:00:00Z"]),
        pd.Series([pd.Timestamp("2024-04-03 01:00", tz="UTC")]),
        pd.Series([datetime.datetime(2024, 4, 2, 18)], dtype=object),
    ],
)
def test_hours_are_those_of_the_training_table_s_clock(new):
    at = pd.Series(pd.date_range("2024-04-01", periods=99, freq="h", tz="America/Los_Angeles"))
    column = saved(column_of(at))
    hour = column.parts(0, column.encode(at)[:, None])[0]
    assert hour.of(column.encode(new)[:, None]).tolist() == [18]


def test_offsets_in_training_and_none_in_new_rows_are_one_clock():
    column = column_spelled_by(pd.Series(["2024-01-05 18:00-08:00", "2024-07-05 18:00-07:00"]))
    written, bare = pd.Series(["2024-07-06 18:00-07:00"]), pd.Series(["2024-07-06 18:00"])
    assert column.encode(written) == column.encode(bare)
    assert column.read(written)[0].hour == 18


def test_a_model_that_was_saved_without_a_zone_keeps_utc():
    column = column_from_json({"name": "at", "kind": "date", "offset": 0.0})
    assert column.encode(pd.Series(["1970-01-01 12:00-06:00"])).tolist() == [0.75]


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (pd.Series(np.r_[np.zeros(300), 1:701.0]), "0", "over "),
        (pd.Series(pd.to_timedelta(np.arange(1000) * 9.3, "s")), "up to 31 min", "over 2 h"),
        (
            pd.Series(pd.date_range("2020-01-01", periods=1000, tz="CET")),
            "up to 2020-07",
            "over 20",
        ),
        (pd.Series([3, 10, 2] * 9 + [np.nan]), "2", "(blank)"),
        (pd.Series(["a"] * 9 + ["b", "c"]), "a", "(2 rare levels)"),
    ],
)
def test_bands_hold_every_row_under_plain_labels(cells, first, last):
    cells = cells.set_axis(cells.index + 5)
    bands = column_of(cells).bands(cells)
    assert bands.index.equals(cells.index)
    assert bands.notna().all()
    assert bands.cat.categories[0].startswith(first[:7])
    assert bands.cat.categories[-1].startswith(last)
    assert bands.iloc[0] == bands.cat.categories[int(cells.iloc[0] == 3)]


def test_a_grid_never_shows_the_one_highest_cell():
    assert 77_123 not in round_grid(np.r_[np.zeros(400), 12.5, 77_123], 10)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (words.number_text(1987.3), "1987"),
        (words.number_text(-501_632.4), "−501,632"),
        (words.number_text(0.012346, signed=True), "+0.01235"),
        (words.number_text(12_345.678, 7), "12,345.68"),
        (words.rounded_text(501_632), "502,000"),
        (words.fixed_text(-0.001), "0.00"),
        (words.percent(0.034), "3.4%"),
        (words.percent(0.9999, 1), ">99.9%"),
        (words.percent(0.001, 0), "<1%"),
        (words.points_text(0.16, signed=True), "+16 points"),
        (words.points_text(-0.004), "−0.4 points"),
    ],
)
def test_number_formats(text, expected):
    assert text == expected


def test_a_saved_encoder_holds_no_one_row_s_cell_and_still_knows_every_level():
    table = pd.DataFrame(
        {
            "born": pd.date_range("1931-03-05", periods=100, freq="97D"),
            "pay": np.r_[np.arange(3011, 3110), 77_123],
            "account": 912_345_678 + np.arange(100) * 7,
            "illness": ["none"] * 99 + ["Huntington"],
        }
    )
    encoder = TableEncoder.fit(table)
    text = json.dumps(encoder.to_json())
    born = (table["born"][0] - pd.Timestamp(0)).days
    assert not [cell for cell in (born, 77_123, 912_345_678, "Huntington") if str(cell) in text]
    again = TableEncoder.from_json(json.loads(text))
    np.testing.assert_array_equal(again.transform(table), encoder.transform(table))
    assert TableEncoder.fit(table, {"plain_codes": True})["born"].offset == born
