"""Separators, quotes, headers, titles, footers and ragged rows."""

import pytest

from tests.data.reading.helpers import read, values

ROWS = ["Ann,30,1.5", "Bob,41,2.25", "Cy,25,3.5", "Di,38,0.75"]
BODY = "\n".join(ROWS) + "\n"
CLEAN = "name,age,score\n" + BODY
EXPECTED = {
    "name": ["Ann", "Bob", "Cy", "Di"],
    "age": [30, 41, 25, 38],
    "score": [1.5, 2.25, 3.5, 0.75],
}
LINES = CLEAN.splitlines()

SILENT = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned spaces": "  " + CLEAN.replace(",", "    "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "sep line with a wide sign": "sep=§\n" + CLEAN.replace(",", "§"),
    "stray spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows": "name,age,score\n" + BODY.replace("\n", ",\n"),
    "trailing separator on header": "name,age,score,\n" + BODY,
    "empty rows": "\n\n" + CLEAN.replace("Cy", "\n,,\n  \nCy") + ",,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in LINES),
    "apostrophes": "".join("'" + line.replace(",", "','") + "'\n" for line in LINES),
    "write.csv": '"",name,age,score\n' + "".join(f'"{i + 1}",{r}\n' for i, r in enumerate(ROWS)),
    "write.table": "name age score\n"
    + "".join(f'"{i + 1}" {row.replace(",", " ")}\n' for i, row in enumerate(ROWS)),
    "markdown": "|name|age|score|\n|---|---|---|\n"
    + "".join(f"| {row.replace(',', ' | ')} |\n" for row in ROWS),
}
REPORTED = {
    "title": ("Survey results\n\n" + CLEAN, "line 1"),
    "padded title": ("Survey results,,\n,,\n" + CLEAN, "line 1"),
    "title with commas": ("Sales, by person, in all regions, 2024\n\n" + CLEAN, "line 1"),
    "details": ("Source,Survey,\nYear,2024,\n" + CLEAN, "lines 1, 2"),
    "comments": ("# made by a; b; c\n# on Monday\n" + CLEAN, "lines 1, 2"),
    "group names": ("Person,Measures,\n" + CLEAN, "line 1"),
    "units": ("name,age,score\n,years,points\n" + BODY, "line 2"),
    "no units": ("name,age,score\n,-,-\n" + BODY, "line 2"),
    "footnote": (CLEAN + "Source: survey, 2024\n", "line 6"),
    "padded footnotes": (CLEAN + ",,\nProvisional,,\nSee above,,\n", "lines 7, 8"),
    "total": (CLEAN + "Total,134,8\n", "line 6"),
    "repeated header": (CLEAN.replace("Cy", "name,age,score\nCy"), "line 4"),
    "long row": (CLEAN.replace("Cy", "Eve, Jr.,20,1\nCy"), "line 4"),
    "comment inside": (CLEAN.replace("Cy", "# second batch\nCy"), "line 4"),
}


@pytest.mark.parametrize("text", SILENT.values(), ids=SILENT)
def test_dialects_give_the_clean_table_without_a_warning(text):
    table, warned = read(text)
    assert (values(table), warned) == (EXPECTED, "")


@pytest.mark.parametrize(("text", "lines"), REPORTED.values(), ids=REPORTED)
def test_lines_left_out_are_named(text, lines):
    table, warned = read(text)
    assert values(table) == EXPECTED
    assert lines in warned


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ('"two\nlines"', "two\nlines"),
        ('"say ""hi"", Al"', 'say "hi", Al'),
        (r'"say \"hi\", Al"', 'say "hi", Al'),
        (r"Smith\, Al", "Smith, Al"),
        ("C:\\temp\\", "C:\\temp\\"),
        ('5" disk', '5" disk'),
        (' "Smith, Al"', "Smith, Al"),
    ],
)
def test_quotes_and_escapes(written, cell):
    table, _ = read(CLEAN.replace("Bob", written))
    assert values(table) == {**EXPECTED, "name": ["Ann", cell, "Cy", "Di"]}


def test_an_unclosed_quote_swallows_no_rows():
    table, warned = read('id,note\n1,ok\n2,"oops\n3,fine\n4,"quoted"\n5,end\n')
    assert table["note"].tolist() == ["ok", '"oops', "fine", "quoted", "end"]
    assert "line 3" in warned


def test_a_short_row_is_kept_and_reported_by_its_line_in_the_file():
    table, warned = read(CLEAN.replace("Ann", '"A\nnn"').replace("25,3.5", "25"))
    assert values(table)["score"] == [1.5, 2.25, None, 0.75]
    assert "line 5" in warned


def test_a_shifted_row_that_ends_in_a_blank_is_reported():
    _, warned = read(CLEAN.replace("Cy,25,3.5", "Cy,Jr,25,"))
    assert "line 4" in warned


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ["column_1", "column_2", "column_3"], 4),
        ("1,5;2,5\n3,5;4,25\n7,1;0,5\n", ["column_1", "column_2"], 3),
        ("a,x\nb,y\na,y\nb,x\na,x\n", ["column_1", "column_2"], 5),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column_1", "column_2", "column_3"], 3),
        ("land,2019,2020\n" + BODY, ["land", "2019", "2020"], 4),
        ("0,1,2\n5,3,9\n2,8,1\n7,7,0\n", ["0", "1", "2"], 3),
        ("400,450,700\n.1,.5,.2\n.3,.2,.9\n", ["400", "450", "700"], 2),
        ("x,x,x_2\n" + BODY, ["x", "x_3", "x_2"], 4),
        ("name,,score\n" + BODY, ["name", "column_2", "score"], 4),
        (",b\n1.5,2\n2.5,3\n", ["column_1", "b"], 2),
        ("colour,size\nred,big\nblue,small\n", ["colour", "size"], 2),
        ("target\n1\n0\n1\n", ["target"], 3),
        ("price\n1,5\n2,25\n3,5\n", ["price"], 3),
        ("city\nNew York\nSan Diego\nLos Angeles\n", ["city"], 3),
        ("id,tags\n1,a;b;c\n2,b;c;d\n3,a;c;e\n", ["id", "tags"], 3),
        ("name;address\nAl;1 Elm St, Rome\nBo;2 Oak St, Oslo\n", ["name", "address"], 2),
        ("v,w\nOK,a\n10.0,b\n11.5,c\n12,d\n", ["v", "w"], 4),
        (CLEAN + "Eve,,\n", ["name", "age", "score"], 5),
        ("a,b\n1,2\n", ["a", "b"], 1),
        (
            "id,Q1,,Q2,\n,min,max,min,max\n1,2,5,3,9\n2,1,4,4,8\n3,2,6,1,7\n",
            ["id", "Q1 min", "Q1 max", "Q2 min", "Q2 max"],
            3,
        ),
    ],
)
def test_headers(text, names, rows):
    table, _ = read(text)
    assert (list(table), len(table)) == (names, rows)


def test_a_header_without_words_is_reported():
    assert "header_row=0" in read("1,2,3\n5,7,2\n4,9,1\n8,1,1\n")[1]


def test_row_names_become_the_index():
    table, _ = read(",age,score\n" + BODY)
    assert (list(table), list(table.index)) == (["age", "score"], EXPECTED["name"])


def test_total_is_a_label_where_it_recurs():
    assert len(read("sex,n\nMale,1\nTotal,1\nMale,2\nTotal,2\n")[0]) == 4


def test_overrides_win_and_silence_their_warnings():
    table, warned = read(BODY + "Total,134,8\n", header_row=1, footer_rows=0)
    assert (list(table), len(table), warned) == (["Ann", "30", "1.5"], 4, "")
    assert read(CLEAN, header_row=0)[0].shape == (5, 3)
    assert values(read(CLEAN.replace(",", ":"), separator=":")[0]) == EXPECTED
