"""Units, flags, limits, times and periods; and the codes that only look like them."""

import pandas as pd
import pytest

from tabnet_core.data.reading.options import ColumnType
from tabnet_core.data.reading.typed import read_series
from tests.data.reading.helpers import column


def typed(cells, like=None):
    found = read_series(pd.Series(cells.split("|")), like)
    return [None if pd.isna(value) else value for value in found.values], found.type


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        ("1248 CC|998 CC|1497 CC", [1248, 998, 1497], "CC"),
        ("74 bhp|bhp|103.5 bhp|0", [74, None, 103.5, 0], "bhp"),
        ("23.4kmpl|9.5kmpl|NA", [23.4, 9.5, None], "kmpl"),
        ("1 year|2 years|10+ years|< 1 year|5 years", [1, 2, 10, 1, 5], "years"),
        ("1,200 sq ft|850 sq ft", [1200, 850], "sq ft"),
        ("72,5 m²|110 m²", [72.5, 110], "m2"),
        ("5.1 µg/m³|7 µg/m³", [5.1, 7], "μg/m3"),
        ("3 rooms|1 room|4 rooms", [3, 1, 4], "rooms"),
        ("35岁|41岁|8岁", [35, 41, 8], "岁"),
        ("-3.5 °C|12 °C", [-3.5, 12], "°C"),
        ("$15/hr|$22.50/hr|$9/hr", [15, 22.5, 9], "$/hr"),
        ("€110.5M|€565K|€0", [110_500_000, 565_000, 0], "€"),
        ("950|1.2K|3.4M", [950, 1200, 3_400_000], ""),
        ("Rs. 5.5 Lakh|Rs. 1.2 Crore", [550_000, 12_000_000], "Rs."),
        ("12.3 p|: c|9.8|14.1 ep|:", [12.3, None, 9.8, 14.1, None], ""),
        ("120 b|98|75 e", [120, 98, 75], ""),
        ("12.3*|9.8**|7.1 (P)|5[a]|6²|(D)", [12.3, 9.8, 7.1, 5, 6, None], ""),
        ("1.7|<0.5|3.2|>50|ND|4", [1.7, 0.5, 3.2, 50, None, 4], ""),
        ("1,7 mg/L|< 0,5 mg/L|3,2 mg/L", [1.7, 0.5, 3.2], "mg/L"),
        ("0|1|2|3+", [0, 1, 2, 3], ""),
        ("1:30:00|26:15:00|-0:45:00", [1.5, 26.25, -0.75], "h"),
        ("06:15|18:45|12:30:00", [6.25, 18.75, 12.5], "h"),
        ("6:15 AM|12:30 am|12:00 PM|3 p.m.", [6.25, 0.5, 12, 15], "h"),
        ("45:00|1:30:00", [0.75, 1.5], "h"),
        ("1:30.0|2:07.5", [1.5, 2.125], "min"),
        ("3:45|4:30", [3.75, 4.5], ""),
        ("1 day, 2:30:00|0 days 03:00:00|2.12:00:00", [26.5, 3, 60], "h"),
        ("2h 30m|45m|19h|14h30", [2.5, 0.75, 19, 14.5], "h"),
        ("1 hr 15 min|30 min|2 days", [1.25, 0.5, 48], "h"),
        ("PT1H30M|P1DT6H", [1.5, 30], "h"),
        ("45 min|90 min", [45, 90], "min"),
        ("9.30am|1.15 p.m.", [9.5, 13.25], "h"),
        ("18.00.00|20.30.00|10.12.00", [18, 20.5, 10.2], "h"),
        ("1 hour and 30 minutes|45 minutes", [1.5, 0.75], "h"),
        ("61 years 04 months|2 years|11 months", [736, 24, 11], "months"),
        ("5'11\"|6 ft 2 in|6'", [71, 74, 72], "in"),
        ("58.16 bhp|null bhp|74 bhp", [58.16, None, 74], "bhp"),
        ("5,2 l/100 km|7 l/100 km|6,1 l/100 km", [5.2, 7, 6.1], "l/100 km"),
        ("72 F|65 F", [72, 65], "F"),
        ("Rp 15.000|Rp 1.500.000", [15_000, 1_500_000], "Rp"),
        ("12.1 ± 0.5|9.8 (est.)|7.7 [note 3]|ND (<0.5)", [12.1, 9.8, 7.7, None], ""),
        ("CHF 120.-|CHF 45.50|CHF 1'250.–|CHF 99.10-", [120, 45.5, 1250, -99.1], "CHF"),
        ("Fr. 8.--|Fr. 12.50", [8, 12.5], "Fr."),
        ("1.250,- €|3,- €", [1250, 3], "€"),
        ("120:-|45:-", [120, 45], ""),
        ("$-|$15.00|$ -|$  (3.50)", [0, 15, 0, -3.5], "$"),
        ("- €|2,50 €", [0, 2.5], "€"),
        (" -   | 15.00 |NA", [0, 15, None], ""),
        ("250.00 Cr|80.50 Dr|0.00", [250, -80.5, 0], ""),
        ("$1,250CR|$80DR", [1250, -80], "$"),
        ("250.00 (Cr)|80.50 (Dr)", [250, -80.5], ""),
        ("1234p|1300|:|2998e", [1234, 1300, None, 2998], ""),
        ("12,50 S|8,00 H", [-12.5, 8], ""),
        ("12.50|8.00 CR|3.10", [12.5, -8, 3.1], ""),
        ("Rs. 1.25 Cr|Rs. 2.50 Cr", [12_500_000, 25_000_000], "Rs."),
        ("80.50 dB|61.25 dB|70.00 dB", [80.5, 61.25, 70], "dB"),
        ("1234p|998|:|1410|87e|1200", [1234, 998, None, 1410, 87, 1200], ""),
        ("1234P|2998|1410|1200", [1234, 2998, 1410, 1200], ""),
        ("<1%|12%|>99%|45%", [1, 12, 99, 45], "%"),
    ],
)
def test_numbers_and_their_units(cells, expected, unit):
    values, kind = typed(cells)
    assert (values, kind.unit) == (pytest.approx(expected), unit)


@pytest.mark.parametrize(
    "cells",
    [
        "12A|14B|3C|22F",
        "32B|34B|36B",
        "12|14|12a|7b",
        "12|14|16|18|12a|7b",
        "1012 AB|3511 AB|9711 AB",
        "1012 AB|3511 CE|9711 LM",
        "007 AB|012 AB|150 AB",
        "2D|3D|4D",
        "3G|4G|5G",
        "2h|3d|4s|5d",
        "1st|2nd|4th|5th",
        "4th|5th|6th",
        "1980s|1990s|2000s",
        "6-pack|12-pack|24-pack",
        "<=50K|>50K",
        "<5|5-10|11-20|>20",
        "18+|21+|65+",
        "5 Jan|12 Jan|20 Jan",
        "12 Main St|7 Main St|9 Main St",
        "3 apples|5 pears|2 plums",
        "2:1|0:0|16:9",
        "Q1|Q2|Q3",
        "Info|Infant|Inform",
        "10.0.0.1|10.0.0.2",
        "-9007199254740993|12",
    ],
)
def test_codes_and_classes_stay_as_they_are(cells):
    assert typed(cells)[0] == cells.split("|")


@pytest.mark.parametrize(
    "cells",
    [
        "2017Q4", "2017-Q4", "2017 q4", "Q4 2017", "Q4/17", "4Q17", "2017.4/4", "2017 4th quarter",
        "T4 2017", "2017年第4季度", "2017M10", "2017年10月", "2017:Q4", "17Q4", "Oct-Dec 2017",
        "Oct-17", "2017 OCT", "10/2017",
    ],
)  # fmt: skip
def test_a_period_is_its_first_day(cells):
    assert typed(cells)[0] == [pd.Timestamp("2017-10-01")]


def test_weeks_and_half_years_are_their_first_days():
    assert typed("2021-W01|2021-H2")[0] == [pd.Timestamp("2021-01-04"), pd.Timestamp("2021-07-01")]


def test_mixed_units_are_named_and_never_merged():
    cells, warned = column(["5 kg", "11 lb", "7 kg", "9 lb", "3 kg"])
    assert cells[:2] == ["5 kg", "11 lb"]
    assert "kg (3), lb (2)" in warned and "types={'x': 'number'}" in warned
    cells, warned = column([f"{n}.5 kmpl" for n in range(19)] + ["17.3 km/kg"])
    assert cells[-2:] == [18.5, None]
    assert "kmpl (19), km/kg (1)" in warned
    assert column(["5 mW", "7 MW", "2 MW"])[0] == ["5 mW", "7 MW", "2 MW"]


def test_what_changes_a_value_is_said_with_its_control():
    assert "'<0.5' is 0.5" in column(["1.7", "<0.5", "3"])[1]
    assert "types={'x': 'category'}" in column(["1.7 p", "2.5", "3"])[1]
    assert column(["1.7", "<0.5"], types={"x": "category"}) == (["1.7", "<0.5"], "")


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ("3 rooms|1 room|4 rooms", "2 rooms", 2),
        ("5 kg|7 kg", "11 lb", None),
        ("45:00|1:30:00", "15:00", 0.25),
        ("06:15|18:45", "15:00", 15),
        ("1.7|3.2", "<0.5", 0.5),
        ("1.7|3.2", "2.5 e", 2.5),
        ("950|1.2K|3.4M", "2M", 2e6),
        ("250.00 Cr|80.50 Dr", "1.50 Cr", 1.5),
        ("250.00 Cr|80.50 Dr", "7 Dr", -7),
        ("03/14/55|11/22/88", "01/20/49", pd.Timestamp("1949-01-20")),
        ("|".join(f"23-05-{day}" for day in range(17, 29)), "23-06-01", pd.Timestamp("2023-06-01")),
        ("1.10|2.0|beta|rc", "2.0", "2.0"),
    ],
)
def test_one_new_cell_is_read_as_its_column_was(training, new, expected):
    assert typed(new, typed(training)[1])[0] == [expected]


def test_a_column_of_blanks_takes_any_type():
    for kind in ("number", "date", "boolean", "category"):
        assert typed("NA|", ColumnType(kind))[0] == [None, None]
