"""Next month's file: does the model still hold, and what does training again change?"""

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, analyse, load_run, read_table
from tabnet_core.features.export.newer_run import ImportanceShift, with_new_rows
from tabnet_core.features.export.predictions import score_new_rows

pytestmark = pytest.mark.filterwarnings("ignore::tabnet_core.TabNetLensWarning")


def rides(rows, seed, per_minute=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"fare": rng.uniform(5, 60, rows).round(2), "minutes": rng.uniform(5, 60, rows).round(1)}
    )
    tip = 0.2 * table["fare"] + per_minute * (table["minutes"] - 32) + rng.normal(0, 1, rows)
    return table.assign(tip=tip.round(2))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TABNET_LENS_HOME", str(tmp_path_factory.mktemp("rides")))
        return analyse(rides(300, 7), target="tip", quick=True, folds=1, preset="fast")._run.folder


def test_a_fresh_sample_holds_and_fares_in_cents_do_not_through_either_door(folder):
    run, fresh = load_run(folder), rides(200, 1)
    cents = fresh.assign(fare=100 * fresh["fare"])
    for rows, holds in ((fresh, True), (cents, False), (cents.drop(columns="tip"), False)):
        check = run.check(rows)
        assert check.holds is holds
        assert score_new_rows(run._run, rows).summary.check["sentence"] == str(check)
    assert "fare is far larger" in check.sentence


def test_training_again_names_the_column_that_came_to_matter(folder):
    newer = load_run(folder).retrain(rides(500, 2, per_minute=0.4))
    assert len(newer.table) == 800
    assert newer._run.spec.tabnet == {"preset": "fast"}
    assert "The 500 new rows moved" in newer.answers["new_rows"]
    assert "minutes from" in newer.answers["new_rows"]
    assert "new_rows" not in load_run(folder).answers


@pytest.mark.parametrize("words", [("N", "Y"), ("nein", "ja")])
def test_outcomes_in_the_files_own_words_for_yes_and_no_stay_the_same_classes(
    words, tmp_path, monkeypatch
):
    monkeypatch.setenv("TABNET_LENS_HOME", str(tmp_path))
    table = rides(400, 0)
    table["tip"] = np.take(words, table["tip"] > 6)
    table[:300].to_csv(old := tmp_path / "old.csv", index=False)
    table[300:].to_csv(new := tmp_path / "new.csv", index=False)
    run = analyse(old, target="tip", quick=True, folds=1, n_members=2, max_epochs=15)
    assert run.check(new).figures["score"]["estimate"] > 0.9
    assert (run.predict(new)["prediction"] == table["tip"][300:].to_numpy()).mean() > 0.8
    assert run.model.score(table[300:], read_table(new)["tip"]) > 0.8
    assert with_new_rows(run._run, new)[0]["tip"].tolist() == table["tip"].tolist()


def test_a_move_within_the_seeds_spread_is_none():
    before = np.array([[0.50, 0.3, 0.20], [0.51, 0.1, 0.20], [0.49, 0.2, 0.20]])
    assert ImportanceShift(before, before + np.array([0.1, 0.1, 0.01])).has_moved.tolist() == [
        True,
        False,
        False,
    ]


def test_rows_that_the_run_has_already_or_that_lack_an_outcome_are_not_added(folder):
    run = load_run(folder)._run
    table, spec = with_new_rows(run, pd.concat([rides(300, 7), rides(40, 3)], ignore_index=True))
    assert (len(table), spec.earlier_rows) == (340, 300)
    with pytest.raises(TabNetLensError, match="no new row with a known tip"):
        with_new_rows(run, rides(300, 7))
    with pytest.raises(TabNetLensError, match="lacks 'tip'"):
        with_new_rows(run, rides(40, 3).drop(columns="tip"))
