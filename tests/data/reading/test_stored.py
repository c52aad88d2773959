"""What workbooks, Parquet, ARFF and statistics files store beside plain values."""

import datetime as dt
import io
import struct

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from odf import opendocument, table, text

from tabnet_core import TabNetLensError
from tabnet_core.data.reading import api, limits
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.written import as_written
from tests.data.reading.helpers import read, values, workbook, written, zipped


def test_a_merged_cell_fills_its_rows_but_a_merged_title_stays_a_title():
    book = openpyxl.Workbook()
    rows = [["Harvest"], ["field", "plot", "kg"], ["north", 1, 7.5], [None, 2, 2.1], [None, 3, 9.5]]
    for row in [*rows, ["east", 1, 6.6], [None, 2, 3.3], [], ["Weighed dry, in May"]]:
        book.active.append(row)
    for cells in ("A1:C1", "A3:A5", "A9:C10"):
        book.active.merge_cells(cells)
    found, warned = read(written(book.save))
    assert values(found)["field"] == ["north", "north", "north", "east", None]
    assert "merged" in warned
    assert values(read(written(book.save), undo=["merged"])[0])["field"][1] is None


def test_a_sheet_is_read_like_the_csv_that_it_shows():
    book = openpyxl.Workbook()
    for row in [["id", "code", "margin"], [100, 12345678, 0.379], [12345, 87, 0.07], [7, 5, 1]]:
        book.active.append(row)
    for cells, code in zip(book.active.columns, ("00000", '"N"000\\-000', "0.0%"), strict=True):
        for cell in cells:
            cell.number_format = code
    shown = "id,code,margin\n00100,N12345-678,37.9%\n12345,N000-087,7%\n00007,N000-005,100%\n"
    assert values(read(written(book.save))[0]) == values(read(shown)[0])


def test_a_sheets_errors_are_blank_and_come_back_as_written():
    book = workbook(S=[["n", "x"], [1, 2.5], [2, "#DIV/0!"], [3, 4]])
    assert values(read(book)[0])["x"] == [2.5, None, 4]
    cells = api.read_cells(io.BytesIO(book), ReadOptions())
    assert as_written(cells)["x"].tolist() == [2.5, "#DIV/0!", 4]


def test_new_rows_are_brought_to_the_scale_of_the_training_table():
    def read_like(training, new):
        types = api.read(io.StringIO(training)).types
        return api.read(io.StringIO(new), ReadOptions(types=types))

    shares, percentages = "margin\n0.379\n0.07\n", "margin\n37.9%\n7%\n"
    assert read_like(shares, percentages).table["margin"].tolist() == pytest.approx([0.379, 0.07])
    assert "multiply them by 100" in read_like(percentages, shares).notes[0].text
    assert not read_like("margin\n0.4%\n0.1%\n", shares).notes


def test_merged_cells_of_an_ods_sheet():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S")
    for words in (["field", "kg"], ["north", "7"], [None, "2"], ["east", "6"]):
        sheet.addElement(row := table.TableRow())
        for word in words:
            span = {"numberrowsspanned": 2} if word == "north" else {}
            cell = table.TableCell(valuetype="string", **span) if word else table.CoveredTableCell()
            cell.addElement(text.P(text=word))
            row.addElement(cell)
    book.spreadsheet.addElement(sheet)
    assert values(read(written(book.save))[0])["field"] == ["north", "north", "east"]


@pytest.mark.parametrize("form", ["{day}/03/2024", "03/{day}/2024"])
def test_dates_that_the_sheet_half_converted_are_swapped_back(form):
    days = [4, 9, 12, 14, 25]
    cells = [dt.date(2024, day, 3) if day <= 12 else form.format(day=day) for day in days]
    book = workbook(S=[["day", "n"], *([cell, 1] for cell in cells)])
    found, warned = read(book)
    assert values(found)["day"] == [pd.Timestamp(2024, 3, day) for day in days]
    assert "swapped" in warned
    assert read(book, undo="swapped")[0]["day"][0] == pd.Timestamp("2024-04-03")


def test_true_dates_beside_one_typed_as_text_are_left_alone():
    firsts = [dt.datetime(2024, month, 1) for month in range(2, 9)]
    book = workbook(S=[["day", "n"], *([cell, 1] for cell in [*firsts, "25/09/2024"])])
    assert values(read(book)[0])["day"] == [*firsts, dt.datetime(2024, 9, 25)]


def test_a_sheets_durations_and_times_are_hours():
    rows = [[dt.timedelta(hours=hours), dt.time(int(hours) % 24, 30)] for hours in (1.5, 26.25)]
    assert values(read(workbook(S=[["a", "b"], *rows]))[0]) == {"a": [1.5, 26.25], "b": [1.5, 2.5]}


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_values_are_blank_and_named(engine):
    sums = pd.DataFrame({"n": [3, 5], "double": ["=A2*2", "=A3*2"]})
    found, warned = read(written(lambda file: sums.to_excel(file, index=False, engine=engine)))
    assert values(found)["double"] == [None, None]
    assert "In 'double', formulas have no stored values" in warned


def test_a_sheets_dates_without_their_format_and_its_clock_past_midnight():
    days = [dt.date(2024, 3, 1), 45353, dt.date(2024, 3, 3)]
    clocks = [dt.time(7, 30), dt.date(1900, 1, 1), dt.datetime(1900, 1, 2, 4, 15)]
    found, _ = read(workbook(S=[["day", "spent"], *zip(days, clocks, strict=True)]))
    assert values(found) == {
        "day": list(pd.date_range("2024-03-01", periods=3)),
        "spent": [7.5, 24, 52.25],
    }


def test_merged_cells_of_an_xlsb_sheet():
    def record(kind, content=b""):
        number = [kind] if kind < 128 else [kind % 128 + 128, kind // 128]
        return bytes([*number, len(content)]) + content

    def wide(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    sheet = record(148, struct.pack("<4I", 0, 3, 0, 1)) + record(145)
    for at, words in enumerate([["field", "kg"], ["north", "7"], ["", "2"], ["east", "6"]]):
        sheet += record(0, struct.pack("<I21x", at))
        for column, word in enumerate(words):
            sheet += record(6, struct.pack("<2I", column, 0) + wide(word))
    sheet += record(146) + record(177, struct.pack("<I", 1))
    sheet += record(176, struct.pack("<4I", 1, 2, 0, 0)) + record(178)
    entry = record(156, struct.pack("<2I", 0, 1) + wide("rId1") + wide("S"))
    link = '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>'
    parts = {
        "xl/workbook.bin": entry + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "xl/worksheets/sheet1.bin": sheet,
    }
    assert values(read(zipped(parts))[0])["field"] == ["north", "north", "east"]


def test_parquet_keeps_orders_periods_long_ids_and_far_dates():
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["large", None, "small"], ["small", "unused", "large"], True),
            "quarter": pd.period_range("2022Q1", periods=3, freq="Q"),
            "key": [-(2**53) - 1, 1, 2],
            "until": pd.Series(["9999-12-31", "1600-01-01", None], dtype="datetime64[us]"),
            "wait": pd.to_timedelta([90, 30, None], unit="s"),
        }
    )
    stored = pa.Table.from_pandas(frame).replace_schema_metadata()
    found, _ = read(written(lambda f: pq.write_table(stored, f, use_deprecated_int96_timestamps=1)))
    assert list(found["size"].cat.categories) == ["small", "large"]
    first = ["large", pd.Timestamp("2022-01-01"), "-9007199254740993", frame["until"][0], 90]
    assert found.iloc[0].tolist() == first


def test_arff_patterns_strings_and_comments():
    found, warned = read(
        "@relation r\n@attribute day date 'yy/dd/MM' % odd\n@attribute v string\n"
        "@attribute s {a,'5 %'} % two\n@data\n%\n24/04/02,'1.10',a % late\n24/05/02,2.0,'5 %'\n"
    )
    days = [pd.Timestamp("2024-02-04"), pd.Timestamp("2024-02-05")]
    assert (values(found), warned) == ({"day": days, "v": ["1.10", "2.0"], "s": ["a", "5 %"]}, "")


def test_value_labels_and_declared_missing_values(tmp_path):
    frame = pd.DataFrame({"soil": [2, 1, 9, 2], "age": [31, 99, 45, 50], "mood": [1, 4, 7, 10]})
    labels = {"soil": {1: "clay", 2: "loam", 9: "refused"}, "mood": {1: "low", 10: "high"}}
    missing = {"soil": [9], "age": [{"lo": 98, "hi": 99}]}
    pyreadstat.write_sav(
        frame, tmp_path / "t", variable_value_labels=labels, missing_ranges=missing
    )
    found, warned = read((tmp_path / "t").read_bytes())
    soils, ages = ["loam", "clay", None, "loam"], [31, None, 45, 50]
    assert values(found) == {"soil": soils, "age": ages, "mood": [1, 4, 7, 10]}
    assert "'low', 'high'" in warned and "types={'mood': 'category'}" in warned
    found, _ = read((tmp_path / "t").read_bytes(), types={"mood": "category", "soil": "number"})
    assert (values(found)["mood"], found["soil"][0]) == (["low", "4", "7", "high"], 2)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_labels(version):
    frame = pd.DataFrame({"soil": pd.Categorical(["loam", "clay"]), "cm": [1.5, None]})
    found, _ = read(written(lambda f: frame.to_stata(f, write_index=False, version=version)))
    assert values(found) == {"soil": ["loam", "clay"], "cm": [1.5, None]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[" + b'{"a":"x,}{"},' * 300 + b"broken]", "301 rows"),
        (b'{"data":[' + b"[1,2]," * 300 + b"broken]}", "301 rows"),
        (b'{"a":[' + b"1," * 300 + b"broken]}", "301 rows"),
        (b"\xd0\xcf\x11\xe0\x00\x02\x0e\x00" + struct.pack("<IIHHH", 0, 301, 0, 2, 0), "300 rows"),
        (
            zipped(
                {
                    "xl/workbook.bin": "broken",
                    "xl/worksheets/sheet1.bin": b"\x94\x01\x10" + struct.pack("<4I", 0, 300, 0, 1),
                }
            ),
            "300 rows",
        ),
    ],
    ids=["records", "lists", "columns", "xls", "xlsb"],
)
def test_what_is_too_long_is_refused_before_it_is_parsed(monkeypatch, content, message):
    monkeypatch.setattr(limits, "MAX_ROWS", 200)
    with pytest.raises(TabNetLensError, match=f"{message}, more than the limit"):
        read(content)
