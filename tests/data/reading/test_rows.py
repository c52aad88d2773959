"""Totals, notes and further header rows; and the rows of data that look like them."""

import pytest

from tests.data.reading.helpers import read, values

PARCELS = [63, 82, 39, 70, 28, 55, 41, 97, 12]
VANS = [5, 7, 4, 9, 1, 3, 8, 2, 6]
HEAD = "depot,area,parcels,vans\n"
ROWS = [f"D{i},{'ns'[i % 2]},{p},{v}\n" for i, (p, v) in enumerate(zip(PARCELS, VANS, strict=True))]
CLEAN = HEAD + "".join(ROWS)


@pytest.mark.parametrize(
    "end",
    [
        "All depots,,487,45\n",
        ",,487,\n",
        "Nationwide,both,487,45\n",
        "Total,all,487,5\n",
        "Total,,9000,700\n",
        "Average,,54.1,5\n",
        "Sum,,487,45\nMean,,54.1,5\nMax,,97,9\n",
        "Sum,,487,45\nStd dev,,27.1,2.7\n",
        "Total,,,\n",
        "https://example.org/depots,,,\n",
        "Total,,487,45\nSource: our survey\n",
        "Source,Depot survey,,\nUnit,Parcels a day,,\nProvisional figures,,,\n",
        ",,,\nExported,2024-05-01,,\nSample size,9,,\n",
        "\nKey,Meaning\nn,north\ns,south\n",
        ",Checked by Ann,,on Monday\nSee also,,the annex,page 4\n,,Draft,\n",
        "Counted by hand,,,twice a day\n,Depots open:,9,\n* estimated,,,\n",
        "Stand,,Mai,vorläufig\nAngaben ohne Gewähr,,,\n",
        "(1) Estimated.,,,\n(2) Closed in May.,,,\n",
    ],
)
def test_what_follows_the_table_is_left_out_and_named(end):
    table, warned = read(CLEAN + end)
    assert table["parcels"].tolist() == PARCELS
    assert "Left out line" in warned


def test_a_total_above_the_rows_and_subtotals_among_them():
    assert read(HEAD + "World,,487,45\n" + "".join(ROWS))[0]["parcels"].tolist() == PARCELS
    groups = [*ROWS[:4], "North Total,,254,25\n", *ROWS[4:], "South Total,,233,20\n"]
    table, warned = read(HEAD + "".join(groups) + "Grand Total,,487,45\n")
    assert table["parcels"].tolist() == PARCELS
    assert "lines 6, 12, 13" in warned and "undo=('totals',)" in warned


def test_totals_can_be_kept():
    table, warned = read(CLEAN + "All depots,,487,45\n", undo="totals")
    assert (len(table), warned) == (10, "")


@pytest.mark.parametrize(
    "end",
    ["Total,n,75,4\n", "Hub,n,900,60\n", "D9,s,,\n", "\nD9,s,33,4\n", "Mean,s,20,1\n", "D9,,,\n"],
)
def test_last_rows_of_data_stay(end):
    table, warned = read(CLEAN + end)
    assert (len(table), warned) == (10, "")


def test_rows_with_words_for_numbers_stay_above_a_note():
    assert len(read(CLEAN + "D9,s,closed,closed\nD10,n,closed,\nSource: our survey\n")[0]) == 11


def test_a_last_column_without_a_name_keeps_its_few_cells():
    rows = [row.replace("\n", ",late\n" if row == ROWS[3] else ",\n") for row in ROWS]
    table, warned = read(HEAD.replace("\n", ",\n") + "".join(rows) + "D9,n,far,3,4,\n")
    assert values(table)["column_5"] == [None] * 3 + ["late"] + [None] * 5
    assert "Left out line 11" in warned


def test_a_company_called_total_stays_with_a_word():
    text = "company,revenue\nShell,380\nBP,240\nEni,130\nTotal,260\nSource: reports\n"
    table, warned = read(text)
    assert table["company"].tolist() == ["Shell", "BP", "Eni", "Total"]
    assert "Kept line 5" in warned and "footer_rows=2" in warned


def test_doublings_and_running_sums_are_no_totals():
    assert len(read("step,size\n" + "".join(f"s{n},{2**n}\n" for n in range(14)))[0]) == 14
    assert len(read("a,b\n1,1\n2,2\n3,3\n")[0]) == 3


ANSWERS = "".join(f"{i},2024-05-0{i},{i * 3 % 5},{['road', 'trail'][i % 2]}\n" for i in range(1, 9))
FIGURES = "p,2,5,3\nq,1,4,4\nr,2,6,1\ns,7,3,3\n"
READINGS = "".join(f"{['well', 'spring'][i % 2]},{i * 7 % 10}.5\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (
            "id,day,Q1,Q2\nId,Start date,How often?,Where?\n"
            + ",".join(['"{""ImportId"":""x""}"'] * 4)
            + f"\n{ANSWERS}",
            ["id", "day", "Q1", "Q2"],
            8,
        ),
        (f"id,day,Often?,Where?\n,,Response,Open-Ended Response\n{ANSWERS}", None, 8),
        (f"id,day,Ride,\n,,km,on\n{ANSWERS}", ["id", "day", "Ride km", "Ride on"], 8),
        (",A,,B\nid,lo,hi,lo\n1,2,5,3\n2,1,4,4\n3,2,6,1\n", ["id", "A lo", "A hi", "B lo"], 3),
        ("id,A,\n,2022,2023\n1,2,5\n2,1,4\n3,2,6\n", ["id", "A 2022", "A 2023"], 3),
        (",A,A,B\n,lo,hi,lo\nid,,,\nx,2,5,3\ny,1,4,4\n", ["id", "A lo", "A hi", "B lo"], 2),
        ("Q1,Q2\nWhere do you ride?,How often?\nroad,daily\ntrail,never\nroad,never\n", None, 3),
        ("Q,R\nWhy so?,And how?\nWhere to?,How often?\nWhen?,Who?\n", None, 3),
        (f"site,depth\nname,m\n{READINGS}", None, 12),
        (f"Details,Values\nsite,depth\n{READINGS}", ["site", "depth"], 12),
        ("Details,Values\nid,depth\nW1,5\nW2,7\nW3,2\nW4,1\n", ["id", "depth"], 4),
        ("time,heat\n(s),(°C)\n1,20.5\n2,21.5\n3,19.5\n", None, 3),
        ("Pressure,\nhigh,low\n120,80\n131,85\n118,77\n", ["high", "low"], 3),
        ("Report\n\nprice\n$\n5\n7\n2\n", ["price"], 3),
        (f"site,depth\nwell,dry\n{READINGS}", None, 13),
        (f"Ort,Tiefe\nWo liegt die Stelle (1 von 2),Tiefe in Metern\n{READINGS}", None, 12),
        (f"Q1,Q2\n采样地点？,深度（1到10）？\n回答,数值\n{READINGS}", None, 12),
        (
            "Q1,Q2,Q3\nLa ville où vous habitez,Votre âge,Votre avis\n"
            + "Lyon,jeune,bon\nNice,âgé,nul\n" * 6,
            None,
            12,
        ),
        (f"id,2022,2022,2023\n,lo,hi,lo\n{FIGURES}", ["id", "2022 lo", "2022 hi", "2023 lo"], 4),
        (f",2022,2022,2023\nid,lo,hi,lo\n{FIGURES}", ["id", "2022 lo", "2022 hi", "2023 lo"], 4),
        (f"id,2022,2022,2023\n,1,2,1\n{FIGURES}", ["id", "2022 1", "2022 2", "2023 1"], 4),
        (f"id,A,,\n,x,,y\n,lo,hi,lo\n{FIGURES}", ["id", "A x lo", "A x hi", "A y lo"], 4),
        (f"id,5,5,10\n,lo,hi,lo\n{FIGURES}", ["id", "5 lo", "5 hi", "10 lo"], 4),
        (f"id,A,,B\n,x,y,\n,n,n,kg\n{FIGURES}", ["id", "A x n", "A y n", "B kg"], 4),
        (f"Source,Survey,,\n,A,,B\nid,lo,hi,lo\n{FIGURES}", ["id", "A lo", "A hi", "B lo"], 4),
        ("id,depth\nW0,dry\nW1,5\nW2,7\nW3,2\n", None, 4),
    ],
)
def test_further_header_rows(text, names, rows):
    table, _ = read(text)
    assert (list(table), len(table)) == (names or text.split("\n")[0].split(","), rows)


def test_rows_of_other_lengths_keep_their_order_and_their_lines():
    table, warned = read('a,b,c\n1,"x\ny",2\n3,z\n5,"p,q",6\n7,u,8,9\n9,"v\nw"\n2,t,4\n4,s,1\n')
    assert values(table)["b"] == ["x\ny", "z", "p,q", "v\nw", "t", "s"]
    assert "line 6: more" in warned and "lines 4, 7: fewer" in warned
