"""Column summaries and table checks: each fault is found, its remedy cures it, and no check
speaks up about a sound table."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.api import read
from tabnet_core.data.review import fixed_like, options_like, review_file, written_rows
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.summaries import summarise
from tabnet_core.runs.files import to_json

N = 600


def sound_table(seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": rng.normal(size=N),
            "b": rng.lognormal(size=N),
            "income": rng.choice(10**7, N, replace=False),
            "change": rng.integers(-1, 30, N),
            "percentile": rng.integers(0, 100, N),
            "paid": rng.choice(["yes", "no"], N),
            "city": rng.choice(["Rome", "Oslo", "Lima"], N),
            "tick": rng.choice(["x", ""], N),
        }
    )
    return table.assign(y=2 * table["a"] + rng.normal(size=N) / 2)


def review(table, choices=None):
    return review_file(io.StringIO(table.to_csv(index=False)), choices or Choices(target="y"))


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_table_with_a_strong_predictor_has_no_findings(seed):
    table = sound_table(seed)
    assert review(table).findings == review(table.assign(y=table["y"] > 0)).findings == []


def test_wide_noise_leaks_nothing_and_a_planted_sum_is_still_found():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 400))).add_prefix("x")
    for y in (np.random.default_rng(1).normal(size=60), np.arange(60) % 2):
        assert {found.check for found in review(table.assign(y=y)).findings} == {"few rows"}
    assert review(table.assign(y=table["x5"] + table["x9"])).findings[0].columns == ("x5", "x9")


RNG = np.random.default_rng(1)
ROW = np.arange(N)


@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("n", RNG.permutation(N), "id"),
        ("customer_id", RNG.choice(10**6, N), "id"),
        ("ref", [f"K{row}" for row in ROW], "id"),
        ("address", [f"{row} Old Mill Road, Leeds" for row in ROW], "id"),
        ("site", "A", "constant"),
        ("unused", None, "empty"),
    ],
)
def test_unusable_columns_are_ignored_visibly_and_can_be_used(name, cells, why):
    table = sound_table().assign(**{name: cells})
    reviewed = review(table)
    assert reviewed.ignored == {name: why}
    assert [found.columns for found in reviewed.findings] == [(name,)]
    assert name in review(table, Choices(target="y", use={name: True})).inputs


FAULTS = [
    ("placeholder", ("a",), lambda t: t.assign(a=t["a"].mask(ROW % 50 == 0, -999))),
    ("labels", ("city",), lambda t: t.assign(city=t["city"].mask(ROW < 3, "ROME"))),
    ("levels", ("city",), lambda t: t.assign(city=[f"c{row % 150}" for row in ROW])),
    ("mistyped", ("b",), lambda t: t.assign(b=t["b"].astype(object).mask(ROW == 7, "OK"))),
    ("leakage", ("b", "c"), lambda t: t.assign(c=(t["y"] - 3 * t["b"]).mask(ROW % 9 == 0))),
    ("leakage", ("a", "b"), lambda t: t.assign(y=t["a"] + t["b"] > 1)),
    ("duplicate columns", ("b", "c"), lambda t: t.assign(c=(2.54 * t["b"]).round(2))),
    ("duplicate columns", ("city", "c"), lambda t: t.assign(c=pd.factorize(t["city"])[0])),
    ("duplicate rows", (), lambda t: pd.concat([t, t[:18]])),
    ("rare classes", ("y",), lambda t: t.assign(y=np.where(ROW < 2, 2, t["y"] > 0))),
    ("imbalance", ("y",), lambda t: t.assign(y=ROW % 20 == 0)),
    ("numbered dates", ("due date",), lambda t: t.assign(**{"due date": 45_000 + ROW % 90})),
]


@pytest.mark.parametrize(("check", "columns", "spoil"), FAULTS)
def test_a_fault_is_found_and_its_remedy_cures_it(check, columns, spoil):
    table = spoil(sound_table())
    before = review(table)
    [found] = [found for found in before.findings if found.check == check]
    assert found.columns == columns
    cured = before.choices.after(found.remedy)
    assert Choices.from_json(json.loads(to_json(cured))) == cured
    assert check not in {found.check for found in review(table, cured).findings}


def test_free_text_is_an_input_with_nothing_to_check():
    words = RNG.choice(["late", "fine", "parcel", "never", "came", "good", "the"], (N, 12))
    reviewed = review(sound_table().assign(message=list(map(" ".join, words))))
    assert ("message" in reviewed.inputs, reviewed.findings) == (True, [])


def test_a_leaking_sum_is_spelled_out():
    table = sound_table()
    assert "y ≈ a − 2 × b" in review(table.assign(y=table["a"] - 2 * table["b"])).findings[0].text


def test_rows_that_coincide_by_chance_are_no_duplicates():
    table = pd.DataFrame(RNG.integers(0, 2, (N, 4)), columns=list("abcy"))
    assert review(table).findings == []


@pytest.mark.parametrize(
    ("spoil", "level", "words"),
    [
        (lambda t: t.assign(y=t["y"].mask(ROW < 60)), "warning", "60 of 600 rows have a blank"),
        (lambda t: t[:40], "warning", "only 40 rows"),
        (lambda t: t[:5], "error", "Only 5 rows"),
        (lambda t: t.assign(y="A"), "error", "only one class"),
        (lambda t: t[["y"]], "error", "no column to learn from"),
    ],
)
def test_faults_without_a_remedy(spoil, level, words):
    assert words in review(spoil(sound_table())).found(level)[0].text


def test_the_group_column_is_no_input_and_a_yes_no_target_keeps_its_words():
    reviewed = review(sound_table(), Choices(target="paid", split=SplitRule("group", "percentile")))
    assert reviewed.ignored == {"percentile": "groups"}
    assert set(reviewed.table["paid"]) == {"yes", "no"}
    assert "yes (" in reviewed.summaries["paid"].description


def test_new_rows_are_read_with_the_training_types_and_fixes():
    table = sound_table().assign(zip=np.where(ROW % 2, "01234", "75001"))
    table["land"] = np.where(ROW % 3, "DE", "NA")
    table.loc[:5, ["a", "city"]] = -999, "ROME"
    choices = Choices(target="y")
    for found in review(table).findings:
        choices = choices.after(found.remedy)
    record = json.loads(to_json(review(table, choices).record()))
    rows = io.StringIO("zip,land,a,city\n75001,NA,-999,rome\n")
    new = fixed_like(read(rows, options_like(record)).table, record)
    assert new.iloc[0].fillna("blank").tolist() == ["75001", "NA", "blank", "Rome"]


def test_summaries_worked_by_hand():
    table = pd.DataFrame({"n": [1, 2, 2, 5, np.nan], "t": ["a", None, "a", "b", "a"]})
    numbers, text = summarise(table).values()
    assert (numbers.distinct, numbers.histogram) == (3, [1, 2, 0, 0, 1])
    assert (numbers.description, text.description) == ("1 to 5, median 2", "a (75%), b (25%)")
    assert text.missing_share == pytest.approx(0.2)
    assert summarise(pd.DataFrame({"hour": range(24)}))["hour"].histogram == [2] * 12


def test_too_large_a_table_is_sampled_with_a_word_and_its_ids_still_match(tmp_path, monkeypatch):
    monkeypatch.setattr("tabnet_core.data.review.MOST_CELLS_OF_A_RUN", 150)
    rows = np.arange(200)
    table = pd.DataFrame({"id": [f"{row:04}" for row in rows], "x": rows / 2, "y": rows % 2})
    table.to_csv(path := tmp_path / "long.csv", index=False)
    review = review_file(path, Choices())
    assert len(review.table) == 50
    assert any("a random 50 of the 200 rows" in finding.text for finding in review.findings)
    assert list(written_rows(path, Choices())["id"].astype(int)) == list(review.table["x"] * 2)
