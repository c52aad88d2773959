"""Workbooks, Parquet, JSON, ARFF and archives; and the files that are refused."""

import bz2
import gzip
import io
import tempfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import xlwt

from tabnet_core import TabNetLensError, read_table
from tabnet_core.data.reading import limits, source
from tests.data.reading.helpers import read, values, workbook, written, zipped

CSV = (
    "code,n,x,day,ok\n007,1,1.125,2024-01-31,yes\n012,2,,2024-02-01,no\n150,3,2.5,2024-03-05,yes\n"
)
TABLE = pd.DataFrame(
    {
        "code": ["007", "012", "150"],
        "n": [1, 2, 3],
        "x": [1.125, None, 2.5],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-05"]),
        "ok": [True, False, True],
    }
)


def old_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, line in enumerate(CSV.splitlines()):
        for column, cell in enumerate(line.split(",")):
            sheet.write(row, column, float(cell) if row and cell and column in (1, 2) else cell)
    return written(book.save)


def statistics_file(write):
    with tempfile.TemporaryDirectory() as folder:
        write(TABLE.assign(ok=["yes", "no", "yes"]), Path(folder, "table"))
        return Path(folder, "table").read_bytes()


XLSX = written(
    lambda file: TABLE.to_excel(file, index=False, startrow=2, startcol=1, engine="openpyxl")
)
ARFF = """% comment
@RELATION r
@attribute code {007, 012, 150}
@attribute 'n' integer
@attribute x real
@attribute day date "yyyy-MM-dd"
@attribute ok {no,yes}
@data
'007',1,1.125,2024-01-31,yes
{0 012, 1 2, 2 ?, 3 '2024-02-01'}
150, 3, 2.5, "2024-03-05", yes
"""
FORMATS = {
    "csv": lambda: CSV,
    "gzip": lambda: gzip.compress(CSV.encode()),
    "bzip2": lambda: bz2.compress(CSV.encode()),
    "zip": lambda: zipped({"a/t.csv": CSV, "__MACOSX/a/._t.csv": "junk", "README.md": "Hi"}),
    "xlsx": lambda: XLSX,
    "zipped xlsx": lambda: zipped({"t.xlsx": XLSX}),
    "xls": old_workbook,
    "ods": lambda: written(lambda file: TABLE.to_excel(file, index=False, engine="odf")),
    "parquet": lambda: TABLE.set_axis([5, 9, 7]).astype({"code": "category"}).to_parquet(),
    "json lines": lambda: TABLE.to_json(orient="records", lines=True, date_format="iso"),
    **{
        f"json {orient}": lambda orient=orient: TABLE.to_json(orient=orient, date_format="iso")
        for orient in ("records", "columns", "index", "split")
    },
    "json wrapped": lambda: (
        f'{{"total": 3, "rows": {TABLE.to_json(orient="records", date_format="iso")}}}'
    ),
    "arff": lambda: ARFF,
    "feather": lambda: written(TABLE.to_feather),
    "spss": lambda: statistics_file(pyreadstat.write_sav),
    "stata": lambda: statistics_file(pyreadstat.write_dta),
    "sas": lambda: statistics_file(pyreadstat.write_xport),
}


@pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_table(make):
    table, warned = read(make())
    pd.testing.assert_frame_equal(table, TABLE)
    assert warned == ""
    table.iloc[0] = table.iloc[2]  # no column is read-only


def test_paths_and_open_files_whatever_their_name_or_position(tmp_path):
    path = tmp_path / "really a workbook.csv"
    path.write_bytes(XLSX)
    upload = io.BytesIO(XLSX)
    upload.read()
    for given in (path, str(path), upload, io.StringIO(CSV)):
        pd.testing.assert_frame_equal(read_table(given), TABLE)


def test_the_first_sheet_with_a_table_is_read_and_others_can_be_chosen():
    book = workbook(Cover=[["Report"]], A=[["a", "b"], [1, 5], [3, 4]], B=[["c"], [7]])
    table, warned = read(book)
    assert list(table) == ["a", "b"]
    assert "'B'" in warned
    assert values(read(book, sheet="B")[0]) == values(read(book, sheet=2)[0]) == {"c": [7]}
    with pytest.raises(TabNetLensError, match=r"no sheet 'C'.*'Cover', 'A', 'B'"):
        read(book, sheet="C")


def test_stored_numbers_are_not_reread_under_the_decimal_comma_of_text_cells():
    table, _ = read(workbook(S=[["a", "b", "c"], [1.234, "1,5", "0,5"], [2.345, "2,5", "7,5"]]))
    assert values(table) == {"a": [1.234, 2.345], "b": [1.5, 2.5], "c": [0.5, 7.5]}


def test_nested_records_are_flattened_and_missing_keys_keep_their_place():
    table, _ = read('[{"y": 1}, {"a": {"b": 2}, "tags": ["x"], "y": 0}]')
    assert list(values(table).items()) == [
        ("a.b", [None, 2]),
        ("tags", [None, '["x"]']),
        ("y", [1, 0]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b",,\n,,\n", "is empty"),
        (b"a,b,c\n", "header but no rows"),
        (b"a,b,c\n,,\n", "header but no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "image/png"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n", "application/pdf"),
        (bytes(range(256)) * 9, "binary data"),
        (b"<!DOCTYPE html><html>", "web page"),
        (XLSX[: len(XLSX) // 2], "truncated"),
        (old_workbook()[:700], "truncated"),
        (source.ZIP_SIGNATURE, "truncated"),
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
        (workbook(S=[]), "'S' of this workbook is empty"),
        (gzip.compress(CSV.encode())[:-12], "truncated"),
        (TABLE.to_parquet()[:-20], "truncated"),
        (zipped({"a.png": "x", "b.png": "y"}), "no table"),
        (b'[{"a": 1},\n{"a": ', "line 2"),
        (b"[]", "no rows"),
        (ARFF.encode() + b"1,2\n", "Line 12"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(content, message):
    with pytest.raises(TabNetLensError, match=message):
        read(content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(TabNetLensError, match="no file at"):
        read_table(tmp_path / "nowhere.csv")


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("name", ["csv", "parquet", "json records", "arff"])
def test_limits(monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 2)
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", limits.MAX_CELLS)
    with pytest.raises(TabNetLensError, match="limit of"):
        read(FORMATS[name]())


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"t.csv": data})])
def test_a_bomb_is_refused_before_it_is_in_memory(monkeypatch, pack):
    bomb = pack(b"1,2\n" * 10_000_000)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 35_000_000)
    tracemalloc.start()
    with pytest.raises(TabNetLensError, match=r"unpacks to .* more than"):
        read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25_000_000


def test_too_many_json_lines_are_counted_before_the_broken_first_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(TabNetLensError, match="has 4 rows, more than the limit"):
        read(b'{"a": }\n' + b'{"a": 1}\r\n' * 3)


def test_an_ods_sheet_reaches_as_far_as_its_last_value():
    content = zipfile.ZipFile(io.BytesIO(written(partial(TABLE.to_excel, engine="odf"))))
    parts = {name: content.read(name) for name in content.namelist()}
    gap = (
        '<table:table-row table:number-rows-repeated="999995"><table:table-cell/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="999"/>'
    )

    def ending_in(cell):
        end = f"{gap}{cell}</table:table-row></table:table>".encode()
        return zipped(parts | {"content.xml": parts["content.xml"].replace(b"</table:table>", end)})

    assert len(read(ending_in("<table:table-cell/>"))[0]) == len(TABLE)
    with pytest.raises(TabNetLensError, match="has 1,000,000,000 cells"):
        read(ending_in('<table:table-cell office:value-type="float" office:value="1"/>'))


def test_one_far_cell_does_not_make_a_sheet_of_billions():
    content = zipfile.ZipFile(io.BytesIO(workbook(S=[["a"], [1]])))
    parts = {name: content.read(name) for name in content.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"A2", b"XFD1048576").replace(b'r="2"', b'r="1048576"')
    with pytest.raises(TabNetLensError, match="cells, more than the limit"):
        read(zipped(parts))
