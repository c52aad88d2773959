"""A seeded property: every cell that goes through prediction comes back in value and in type."""

import csv
import datetime as dt
import io
import random
from pathlib import Path

import openpyxl
import pytest

from tabnet_core.features.export.predictions import score_new_rows
from tabnet_core.runs.archive import unpack_run

RUN = Path(__file__).parents[1] / "fixtures" / "runs-v2" / "regression.tabnet-run"
INPUTS = ["listed", "area", "district", "floor", "lift", "noise"]
NUMBERS = [["3", "-12", "0", "123456789012345"], ["12.50", "-0.088", "7", "1.5e-05"]]
TEXTS = [
    ["007", "00100", "012"],
    ["+442079460900", "+15551234567"],
    ["12E3", "7E1", "4e2"],
    ["12345678901234567890", "9007199254740993"],
    ["yes", "No", "YES"],
    ["true", "false"],
    ["48.2 sqm", "37.9%", "1,234.5", "03/04/2024", "NA", " padded ", "two\nlines", 'a "b", c'],
]
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3"]
STORED = [
    [(100, "00000"), (12345, "00000"), (7, "00000")],
    [(123456789, "000-00-0000")],
    [(0.379, "0.0%"), (1, "0%"), (-0.07, "0.0%")],
    [(3, None), (2.5, None), (-1e-9, None), (1e18, None)],
    [(True, None), (False, None)],
    [(dt.datetime(2024, 3, 4), None), (dt.datetime(2024, 3, 4, 17, 5, 9), None)],
    [(dt.time(7, 30), None), (dt.timedelta(hours=26), None)],
    [(12, None), ("12", None), (True, None), ("2024-03-04", None), (dt.datetime(2024, 3, 4), None)],
    *([(cell, None) for cell in kind] for kind in (*NUMBERS, *TEXTS, FORMULAS)),
]


@pytest.fixture
def run(store):
    return unpack_run(RUN.read_bytes(), store)


def random_columns(seed, kinds, blank):
    """Each kind, under a name that the model knows, whatever it was in training, or a new one."""
    rng = random.Random(seed)
    names = [*INPUTS, *(f"extra {n}" for n in range(len(kinds) - len(INPUTS)))]
    rng.shuffle(names)
    return {
        name: [rng.choice(kind) if row < 2 or rng.random() < 0.8 else blank for row in range(12)]
        for name, kind in zip(names, kinds, strict=True)
    }


def predicted(run, content, names):
    """The cells of those columns in the CSV file and in the workbook that come back."""
    scored = score_new_rows(run, io.BytesIO(content), reading={"header_row": 1, "footer_rows": 0})
    rows = list(csv.DictReader(io.StringIO(scored.as_file("csv").decode("utf-8-sig"), newline="")))
    sheet = openpyxl.load_workbook(io.BytesIO(scored.as_file("xlsx"))).active
    assert not any(cell.data_type == "f" for row in sheet.rows for cell in row)
    in_sheet = {head.value: cells for head, *cells in sheet.columns}
    return {name: ([row[name] for row in rows], in_sheet[name]) for name in names}


def test_the_cells_of_a_csv_file(run):
    for seed in range(8):
        columns, text = random_columns(seed, [*NUMBERS, *TEXTS, FORMULAS], ""), io.StringIO()
        csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
        for name, (in_csv, in_sheet) in predicted(run, text.getvalue().encode(), columns).items():
            cells = columns[name]
            assert in_csv == [f"'{cell}" if cell in FORMULAS else cell for cell in cells], seed
            as_type = float if any(cells[0] in kind for kind in NUMBERS) else str
            expected = [as_type(cell) if cell else None for cell in cells]
            assert [cell.value for cell in in_sheet] == expected, (seed, name)


def test_the_cells_of_a_workbook(run):
    shown = {(100, "00000"): "00100", (123456789, "000-00-0000"): "123-45-6789", (3, None): "3"}
    shown |= {(0.379, "0.0%"): "37.9%", (None, None): ""}
    for seed in range(8):
        columns, book = random_columns(seed, STORED, (None, None)), openpyxl.Workbook()
        for at, (name, cells) in enumerate(columns.items(), 1):
            for row, (value, code) in enumerate([(name, None), *cells], 1):
                cell = book.active.cell(row, at, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
                cell.number_format = code or cell.number_format
        book.save(content := io.BytesIO())
        for name, back in predicted(run, content.getvalue(), columns).items():
            for (value, code), text, cell in zip(columns[name], *back, strict=True):
                assert cell.value == value, (seed, name)
                assert isinstance(cell.value, bool) == isinstance(value, bool)
                assert code in (None, cell.number_format)
                if isinstance(value, str):
                    assert text == (f"'{value}" if value in FORMULAS else value)
                assert text == shown.get((value, code), text)
