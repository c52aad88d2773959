"""Seeded property tests: any dialect gives the table back."""

import csv
import io
import random

import pandas as pd
import pytest

from tabnet_core.data.reading import api, limits
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.typed import type_cells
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
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])), expected


def test_any_dialect_gives_the_table_back():
    wrong = []
    for seed in range(100):
        content, expected = random_file(seed)
        if values(read(content)[0]) != expected:
            wrong.append(seed)
    assert not wrong


HEAD = "n,x,city,day,k\n" + "".join(
    f"{i},{i / 8 if i % 9 else 'NA'},{['NA', 'US', 'DE'][i % 3]},2024-01-{i % 28 + 1:02},{i % 7}\n"
    for i in range(450)
)


@pytest.mark.parametrize(
    "late_rows",
    [
        "",
        '1,2,"two\nlines",2024-01-01,0\n1,2,US,soon,0\n',
        "007,2,US,2024-01-01,0\n",
        "12345678901234567,inf,US,2024-01-01,0\n",
        "1.5,2,US,2024-01-01,0\n",
        "NA,007,US,2024-01-01,\n",
        "1,OK,US,2024-01-01,0\n",
        "1,2,US\n",
        "\n,,,,\n",
        "n,x,city,day,k\n",
        "101025,,,,\n",
    ],
)
def test_parsing_plain_numbers_at_once_changes_nothing(monkeypatch, tmp_path, late_rows):
    monkeypatch.setattr(limits, "MEGABYTE", 1_000)  # so that the file is mapped
    (path := tmp_path / "table.csv").write_text(HEAD + late_rows)
    quick, slow = api.read(path), type_cells(api.read_cells(path, ReadOptions()), ReadOptions())
    pd.testing.assert_frame_equal(quick.table, slow.table)
    assert (quick.notes, quick.misfits, quick.format) == (slow.notes, slow.misfits, slow.format)
