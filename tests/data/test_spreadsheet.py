import csv
import io

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.spreadsheet import as_text, csv_bytes


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t1", "\r=1", " =1", "-x"])
def test_formulas_become_text(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["<=50K", "a=b", "-", "--", "-5", "+1.5e-3", "-3%", "", -5, None])
def test_everything_else_is_left_alone(cell):
    assert as_text(cell) is cell


def test_names_and_cells_of_every_text_type_are_guarded():
    table = pd.DataFrame(
        {
            "=name": ["=1+1", None, "a\r=2"],
            "类别": pd.Categorical(["@x", "红", None]),
            "number": [-1.5, np.nan, 2],
            "mixed": [-1, "=2", True],
        },
        index=[7, 7, 3],
    )
    rows = list(csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig"), newline="")))
    assert rows == [
        ["'=name", "类别", "number", "mixed"],
        ["'=1+1", "'@x", "-1.5", "-1"],
        ["", "红", "", "'=2"],
        ["a\r=2", "", "2.0", "True"],
    ]
    assert table.iloc[0, 0] == "=1+1"
