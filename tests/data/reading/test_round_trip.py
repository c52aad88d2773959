"""Seeded property tests: any dialect gives the table back, and the shortcut changes nothing."""

import csv
import io
import random

import pandas as pd
import pytest

from tabnet_core.data.reading import api, clean
from tests.data.reading.helpers import read, values

WORDS = ["red", "São Paulo", "a, b", "x;y", "p|q", 'say "hi"', "two\nlines", "None", "it's", "=1+1"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]


def random_column(rng, rows, decimal):
    """A column's values, and the cells in which they are written."""
    kind = rng.choice(["whole", "fraction", "text", "code", "date", "boolean"])
    if kind in ("whole", "fraction"):
        digits = 2 if kind == "fraction" else 0
        numbers = [round(rng.uniform(-5e6, 5e6), digits) for _ in range(rows)]
        form = f"{{:{rng.choice(['', ','])}.{digits}f}}{rng.choice(['', '', ' €', '%'])}"
        swap = str.maketrans(".,", ",." if decimal == "," else ".,")
        numbers[1] = 1234567.0 + digits / 8  # no reading but one fits it
        return numbers, [form.format(number).translate(swap) for number in numbers]
    if kind == "date":
        days = [
            pd.Timestamp("2020-01-01") + pd.Timedelta(days=rng.randrange(999)) for _ in range(rows)
        ]
        days[1], form = pd.Timestamp("2021-03-25"), rng.choice(DATES)
        return days, [day.strftime(form) for day in days]
    if kind == "boolean":
        flags = [rng.random() < 0.5 for _ in range(rows)]
        case = [str.lower, str.upper, str.title]
        return flags, [rng.choice(case)("yes" if flag else "no") for flag in flags]
    cells = [
        rng.choice(WORDS) if kind == "text" else f"{rng.randrange(99):03}" for _ in range(rows)
    ]
    cells[1] = "red" if kind == "text" else "007"
    return cells, list(cells)


def random_file(seed):
    rng = random.Random(seed)
    rows, decimal, blank = (
        rng.randint(6, 40),
        rng.choice(".,"),
        rng.choice(["", " ", "NA", "?", "-", "null", "#N/A"]),
    )
    expected, written = {}, []
    for index in range(rng.randint(2, 7)):
        truth, cells = random_column(rng, rows, decimal)
        for row in rng.sample(range(2, rows), rng.randint(0, 2)) if index else ():
            truth[row], cells[row] = None, blank
        expected[f"größe {index}"] = truth
        written.append(cells)
    text = io.StringIO()
    escapes = {"doublequote": False, "escapechar": "\\"} if rng.random() < 0.15 else {}
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=csv.QUOTE_ALL if escapes else rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        **escapes,
    )
    tail = [""] * (rng.random() < 0.2)
    writer.writerows([["Quarterly report"], []] * (rng.random() < 0.3))
    writer.writerows([*row, *tail] for row in [list(expected), *zip(*written, strict=True)])
    writer.writerows([[], ["Source: our own survey"]] * (rng.random() < 0.3))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), expected


def test_any_dialect_gives_the_table_back():
    wrong = []
    for seed in range(200):
        content, expected = random_file(seed)
        if values(read(content)[0]) != expected:
            wrong.append(seed)
    assert not wrong


HEAD = "n,x,city,day,ok\n" + "".join(
    f"{i},{i / 8 if i % 9 else 'NA'},{['NA', 'US', 'DE'][i % 3]},"
    f"2024-01-{i % 28 + 1:02},{'yes' if i % 2 else 'no'}\n"
    for i in range(450)
)
TAIL = "7,1.5,US,2024-01-01,no\n" * 45


@pytest.mark.parametrize(
    ("late_rows", "is_clean"),
    [
        (b"", True),
        (b'1,2," a, b ",,YES\n', True),
        (b'1,2,"two\nlines",2024-01-01,no\n1,2,US,soon,no\n', True),
        (b"1,2,007,2024-01-01,no\n", True),
        (b"007,2,US,2024-01-01,no\n", False),
        (b"12345678901234567,2,US,2024-01-01,no\n", False),
        (b"1,OK,US,2024-01-01,no\n", False),
        (b"1,2,US\n", False),
        (b"1,2,US,2024-01-01,no,extra\n", False),
        (b"\n,,,,\n", False),
        (b"n,x,city,day,ok\n", False),
        (b'1,2,US,2024-01-01,"no\n1,2,US,2024-01-01,"no"\n', False),
        (b"1,2,a\\,b,2024-01-01,no\n", False),
        (b"1,2,caf\xe9,2024-01-01,no\n", False),
    ],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_shortcut_for_large_files_changes_nothing(
    monkeypatch, tmp_path, late_rows, is_clean, line_end
):
    path = tmp_path / "table.csv"
    path.write_bytes(HEAD.encode().replace(b"\n", line_end) + late_rows + TAIL.encode())
    careful = api.read(path)
    monkeypatch.setattr(clean, "LARGE_BYTES", 0)
    quick = api.read(path)
    pd.testing.assert_frame_equal(quick.table, careful.table)
    assert (quick.notes, quick.misfits, quick.format) == (
        careful.notes,
        careful.misfits,
        careful.format,
    )
    assert (clean.read_clean(path.read_bytes(), path, api.ReadOptions()) is not None) == is_clean
