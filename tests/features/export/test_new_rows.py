"""New rows are read as the run's table was, and given back as they were written."""

import datetime as dt
import io
import json
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from tabnet_core import TabNetLensError
from tabnet_core.data.choices import Choices
from tabnet_core.data.columns import column_of
from tabnet_core.data.fixes import Fix
from tabnet_core.data.reading.options import RULES
from tabnet_core.data.review import review_file, written_rows
from tabnet_core.data.spreadsheet import csv_bytes, xlsx_bytes
from tabnet_core.features.export.predictions import read_new_rows
from tests.data.reading.helpers import values, workbook

HEAD = "id,engine,lap,quarter,day,price,heat,sold\r\n"
TABLE = HEAD + "".join(
    f"{n:03},{900 + 7 * n} CC,1:{n:02}:00,2020Q{n % 4 + 1},{n + 1}/03/2024,{n}.50,{n - 9} °C,"
    f"{['Yes', 'No'][n % 2]}\r\n"
    for n in range(30)
)
NEW = HEAD + "007,1248 CC,1:30:00,2021Q2,03/04/2024,12.50,-3 °C,YES\r\n"


def spec_of(record):
    return SimpleNamespace(reading=json.loads(json.dumps(record)))


@pytest.fixture(scope="module")
def spec():
    return spec_of(review_file(io.StringIO(TABLE), Choices()).record())


def test_one_new_row_is_typed_like_the_table_and_written_back_unchanged(spec):
    new = read_new_rows(io.StringIO(NEW), spec, {})
    days = [pd.Timestamp("2021-04-01"), pd.Timestamp("2024-04-03")]
    assert new.typed.iloc[0].tolist() == ["007", 1248, 1.5, *days, 12.5, -3, True]
    assert csv_bytes(new.given).decode("utf-8-sig") == NEW
    assert column_of(pd.Series([998], name="engine"), spec.reading).label == "engine (CC)"

    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(new.given, numbers=new.numbers))).active
    assert [cell.value for cell in sheet[2]][:3] == ["007", "1248 CC", "1:30:00"]
    assert (sheet["F2"].value, sheet["F2"].number_format) == (12.5, "0.00")


def test_a_frame_is_read_like_a_file(spec):
    frame = pd.DataFrame({"engine": ["1248 CC", 998], "lap": pd.to_timedelta(["90min", None])})
    assert values(read_new_rows(frame, spec, {}).typed) == {
        "engine": [1248, 998],
        "lap": [1.5, None],
    }


def test_a_sheets_dates_and_row_numbers_come_back(spec):
    book = workbook(S=[[None, "day", "sold"], [0, dt.datetime(2024, 3, 25), True]])
    given = read_new_rows(io.BytesIO(book), spec, {}).given
    assert values(given) == {"row": [0], "day": [pd.Timestamp("2024-03-25")], "sold": [True]}


def test_a_few_new_rows_get_the_encoding_of_the_table(spec):
    czech = spec_of(spec.reading | {"format": {"Encoding": "windows-1250"}})
    new = read_new_rows(io.BytesIO("town,n\nPlzeň,1\n".encode("cp1250")), czech, {})
    assert new.typed["town"][0] == "Plzeň"


def test_a_run_of_format_1_reads_new_rows_as_it_always_did():
    """The expected values are what the release that wrote format 1 gives."""
    kinds = {"engine": "category", "lap": "category", "rate": "number", "quarter": "date"}
    types = {
        n: {"kind": k, "decimal": None, "day_first": None, "labels": []} for n, k in kinds.items()
    }
    old = spec_of({"types": types, "blanks": None, "fixes": [], "off": RULES})
    text = "engine,lap,rate,quarter\n998 CC,1:30:00,<0.5,2017.2/4\n12 CC,0:10,2.5 p,2017Q1\n"
    new = read_new_rows(io.StringIO(text + "9 CC,0:20,3 kg,2017-05-06\n"), old, {})
    assert values(new.typed) == {
        "engine": ["998 CC", "12 CC", "9 CC"],
        "lap": ["1:30:00", "0:10", "0:20"],
        "rate": [None, None, 3],
        "quarter": [pd.Timestamp("2017-02-04"), None, pd.Timestamp("2017-05-06")],
    }


def test_written_rows_follow_the_fixes_that_drop_rows():
    choices = Choices(fixes=(Fix("drop_duplicates", ("quarter",)),))
    assert written_rows(io.StringIO(TABLE), choices)["id"].tolist() == ["000", "001", "002", "003"]


def test_a_cell_too_long_for_a_sheet_is_refused():
    with pytest.raises(TabNetLensError, match=r"'note' has 40,000 in row 2. Save the table as CSV"):
        xlsx_bytes(pd.DataFrame({"n": [1, 2], "note": ["a", "x" * 40_000]}))
