"""Numbers, dates, yes/no, blanks and encodings."""

import io

import pandas as pd
import pytest

from tabnet_core import TabNetLensError
from tabnet_core.data.reading import api
from tabnet_core.data.reading.options import RULES, ColumnType, ReadOptions
from tests.data.reading.helpers import column, read, values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "1.000.000"], [1234.5, 12, 1e6]),
        (["1\u202f234,5", "12\xa0000"], [1234.5, 12000]),
        (["1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "($4.25)", "$ 5"], [1200.5, -3, -4.25, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "3 %"], [12.5, 3]),
        (["−1.5", "2.5-", "+3", "1e3", "１２"], [-1.5, -2.5, 3, 1000, 12]),
        (["1", "", " ", "NA", "N/A", "?", "-", "null", "#N/A", "None"], [1] + [None] * 9),
        (["YES", "no", " Yes ", "NO", "?"], [True, False, True, False, None]),
        (["TRUE", "false"], [True, False]),
        (["F", "F"], ["F", "F"]),
        (["Yes", "No", "None"], ["Yes", "No", "None"]),
        (["US", "NA", "DE", ""], ["US", "NA", "DE", None]),
        (["NY", "NA", "TX"], ["NY", None, "TX"]),
        (["None", "Mild", "NA", "?"], ["None", "Mild", None, None]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["120", "007", "NA"], ["120", "007", None]),
        (["9007199254740993", "12"], ["9007199254740993", "12"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["Zu\u0308rich", "Zürich\xa0"], ["Zürich", "Zürich"]),
    ],
)
def test_cells(cells, expected):
    assert column(cells) == (expected, "")


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24",
        "Jan 31, 2024", "Wednesday, January 31st, 2024", "31. Januar 2024", "2024年1月31日",
        "1/31/2024 12:00 AM", "2024-01-31T00:00:00+05:30", "2024-01-31 00:00:00.000-0500",
        "2024/01/31 12:00:00 a.m. EST", "2024-01-31T00:00+01:00[Europe/Paris]",
    ],
)  # fmt: skip
def test_date_spellings(written):
    assert column([written, "NA"]) == ([pd.Timestamp("2024-01-31"), None], "")


def test_an_ambiguous_date_says_which_reading_was_taken_and_can_be_changed():
    dates, warned = column(["03/04/2024", "05/06/2024"])
    assert dates[0] == pd.Timestamp("2024-03-04")
    assert "4 March 2024" in warned and "day_first=True" in warned
    assert column(["03/04/2024"], day_first=True) == ([pd.Timestamp("2024-04-03")], "")


def years_from_now(*steps):
    return [pd.Timestamp.now().year + step for step in steps]


@pytest.mark.parametrize(
    ("years", "is_doubtful"),
    [
        ([1955, 1988, 1961, 2003], True),
        (years_from_now(*range(-97, -18)), True),  # births
        (years_from_now(-98, -96, -82, -65), True),
        (years_from_now(*range(0, 30, 2)), True),  # due dates
        (years_from_now(-50, -30, -3, 1), False),
    ],
)
def test_the_column_decides_the_century(years, is_doubtful):
    dates, warned = column([f"03/14/{year % 100:02}" for year in years])
    assert [day.year for day in dates] == years
    assert ("century" in warned and "last_year=" in warned) == is_doubtful


def test_the_century_can_be_chosen():
    assert column(["03/14/55"], last_year=2060) == ([pd.Timestamp("2055-03-14")], "")


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d", "%d-%m-%y", "%d.%m.%y", "%y-%b-%d"])
def test_the_column_decides_whether_the_year_comes_first(form, is_shuffled):
    days = pd.Series(pd.date_range("2023-05-17", periods=56))
    days = days.sample(frac=1, random_state=0) if is_shuffled else days
    dates, warned = column(days.dt.strftime(form))
    assert dates == days.tolist()
    assert ("year_first=False" in warned) == form.startswith("%y")


@pytest.mark.parametrize("step", ["MS", "ME", "YE", "YS"])
def test_monthly_and_yearly_figures_keep_their_year_last(step):
    days = pd.date_range("2005-01-01", "2020-12-31", freq=step)[::-1]
    assert column(days.strftime("%d/%m/%y"), day_first=True)[0] == days.tolist()


def test_neither_a_typo_nor_sorting_as_text_puts_the_year_first():
    cells = sorted(pd.date_range("2012-01-01", "2022-12-31", freq="37D").strftime("%d/%m/%y"))
    expected = pd.to_datetime(cells, format="%d/%m/%y").tolist()
    assert column(cells) == (expected, "")
    assert column([*cells, "31/02/21"], types={"x": "date"})[0] == [*expected, None]


def test_the_year_can_be_put_first():
    assert column(["23-05-17"], year_first=True) == ([pd.Timestamp("2023-05-17")], "")


def test_a_time_keeps_its_clock_across_a_change_of_offset():
    times = pd.date_range("2024-03-08 17:00", periods=4, freq="D", tz="America/Los_Angeles")
    clocks = times.tz_localize(None).tolist()
    assert column(times.astype(str)) == (clocks, "")
    assert read(pd.DataFrame({"at": times}).to_parquet())[0]["at"].tolist() == clocks


def test_a_time_stated_against_gmt_keeps_its_clock_like_any_other():
    cells = ["2024/03/05 2:07:31 PM GMT+5:30", "2024/03/05 2:07:31 PM GMT+2"]
    assert column(cells) == ([pd.Timestamp("2024-03-05 14:07:31")] * 2, "")


def test_rules_that_are_off_leave_cells_as_they_were_read_before():
    text = "price,rebate,born,at\n120.-,$-,03/14/55,2024-01-31T05:30+05:30\n5.5,$3,03/14/88,\n"
    options = ReadOptions(off=RULES, types={"rebate": ColumnType("number")})
    first = [cells[0] for cells in values(api.read(io.StringIO(text), options).table).values()]
    assert first == [-120, None, pd.Timestamp("2055-03-14"), pd.Timestamp("2024-01-31")]


def test_other_columns_settle_the_date_order_and_the_decimal_mark():
    table, _ = read(
        "a\tb\tc\td\n03/04/2024\t25/04/2024\t1.250\t0,5\n05/06/2024\t01/01/2024\t2.500\t1,5\n"
    )
    assert (table["a"][0], table["c"][0]) == (pd.Timestamp("2024-04-03"), 1250)


def test_an_ambiguous_number_says_which_reading_was_taken_and_can_be_changed():
    numbers, warned = column(["1,234", "2,500"])
    assert numbers == [1234, 2500]
    assert "'1,234' was read as 1234" in warned
    assert column(["1,234", "2,500"], decimal=",") == ([1.234, 2.5], "")
    assert column(["1,234", "2,500"], ";")[0] == [1.234, 2.5]
    assert column(["1.234", "2.500"]) == ([1.234, 2.5], "")
    assert "'4.100' was read as 4.1" in read("a;b\n2.5;4.100\n1.5;15.600\n")[1]


def test_the_cells_that_keep_a_column_from_being_numeric_are_named():
    cells = ["10.0", "11.5", "OK", "12", "13"]
    kept, warned = column(cells)
    assert kept == cells
    assert "'OK' (line 4)" in warned
    assert column(cells, types={"x": "number"})[0] == [10, 11.5, None, 12, 13]


@pytest.mark.parametrize("cells", [["$5", "$6", "$7", "€5"], ["1.5", "2.5", "3.5", "1,5"]])
def test_a_column_that_mixes_conventions_is_not_guessed(cells):
    kept, warned = column(cells)
    assert kept == cells
    assert cells[-1] in warned


@pytest.mark.parametrize("number", ["45322", "20240131", "1706659200", "1706659200000"])
def test_numbers_become_dates_on_request(number):
    assert column([number], types={"x": "date"})[0] == [pd.Timestamp("2024-01-31")]


def test_the_words_for_blank_can_be_replaced():
    assert column(["NA", "x", "gone"], blanks=["gone"])[0] == ["NA", "x", None]
    assert column(["1", "-999"], blanks=["-999"])[0] == [1, None]


def test_a_type_for_an_unknown_column_is_refused():
    with pytest.raises(TabNetLensError, match="no column 'y'"):
        column(["1"], types={"y": "number"})


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *[
            (name, "größe 类别 ✓")
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        ],
        ("cp1252", "Année a b"),
        ("cp1252", "Größe Köln Müller"),
        ("cp1252", "prix€ São l’été"),
        ("cp1254", "İl Muğla Eskişehir"),
        ("gbk", "类别 a b"),
        ("gbk", "城市 北京 上海"),
        ("gbk", "性别 男 女"),
        ("big5", "類別 台北 高雄"),
        ("big5", "性別 男 女"),
        ("big5", "城市 台中 台南"),
        ("shift_jis", "都市 東京 大阪"),
        ("shift_jis", "表示 りんご ソース"),
        ("cp949", "도시이름 서울특별시 부산광역시와대구"),
        ("cp1251", "Город Москва Казань"),
        ("cp1250", "Miasto Łódź Białystok"),
    ],
)
def test_encodings(encoding, words):
    name, first, second = words.split()
    table, _ = read(f"{name},n\n{first},1\n{second},5\n".encode(encoding))
    assert values(table) == {name: [first, second], "n": [1, 5]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_first_accent_after_megabytes_of_plain_text_is_read(encoding):
    content = ("a,b\n" + f"{'x' * 100},1\n" * 60_000 + "café,2\n").encode(encoding)
    assert read(content)[0]["a"].iloc[-1] == "café"


def test_a_wrong_encoding_is_refused_with_its_line():
    with pytest.raises(TabNetLensError, match="Line 3 is not valid utf-8"):
        read("a,b\nx,1\né,2\n".encode("cp1252"), encoding="utf-8")
