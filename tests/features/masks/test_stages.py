"""The Masks and One row results against the estimator's own public answers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

from tabnet_core import load_model
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks.faithfulness import Choice
from tabnet_core.features.masks.picks import LEAST_SURE, MOST_WRONG
from tabnet_core.features.masks.stages import read_masks
from tabnet_core.features.masks.unseen import unseen_columns, unseen_note
from tabnet_core.features.one_row.charts.overview import overview_charts
from tabnet_core.features.one_row.charts.steps import build_up_chart, step_chart
from tabnet_core.features.one_row.charts.what_if import sweep_chart
from tabnet_core.features.one_row.explanation import explain_row
from tabnet_core.features.one_row.moves import Move
from tabnet_core.features.one_row.sentences import edit_caution, row_headline, sweep_answer
from tabnet_core.features.one_row.suggestions import Aim, suggest, suggestion_text
from tabnet_core.features.one_row.sweep import sweep
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:1 of 300 rows")


@pytest.fixture(scope="module")
def prices(tmp_path_factory, make_run):
    """Regression with entmax, every type of column, and a first row without a target."""
    rng, rows = np.random.default_rng(0), 300
    table = pd.DataFrame(
        {
            "area": rng.normal(size=rows),
            "noise": np.where(np.arange(rows) % 7, rng.normal(size=rows), np.nan),
            "garden": rng.random(rows) < 0.5,
            "city": rng.choice(["Oslo", "北京"], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(rows), "D"),
            "same": 1,
            "secret": rng.normal(size=rows),
        }
    )
    table["price"] = (300_000 + 50_000 * table["area"]).mask(table.index == 0)
    tabnet = {"n_members": 2, "max_epochs": 20, "mask_type": "entmax"}
    store, reading = Store(tmp_path_factory.mktemp("prices")), {"types": {"area": {"unit": "ha"}}}
    run = make_run(store, table, exclude=("secret",), tabnet=tabnet, reading=reading)
    run_here(run, [run.job("faithfulness")])
    return run


@pytest.fixture(scope="module")
def skewed(tmp_path_factory, make_run):
    """The default model, which learns this target's logarithm and closes the noise."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 3)), columns=["size", "noise", "more noise"])
    table["cost"] = np.exp(table["size"] + rng.normal(0, 0.2, 400))
    run = make_run(Store(tmp_path_factory.mktemp("skewed")), table, tabnet={})
    run_here(run, [run.job("faithfulness")])
    return run


@pytest.fixture(params=["finished_run", "prices", "skewed"])
def run(request):
    return request.getfixturevalue(request.param)


def predict(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)[:, None]


def explained(run, number, edits=None, member=None):
    return explain_row(run, load_run_model(run, "tabnet"), run.table(), number, edits, member)


@pytest.mark.parametrize("member", [None, 1])
def test_stored_masks_are_those_that_explain_gives(run, member):
    model, table = load_model(run.model_path("tabnet")), run.table()
    view = replace(read_masks(run, table), chosen_member=member)
    X = table[list(run.spec.columns)].iloc[view.table_rows]
    expected, seen = model.explain(X, member=member), X.columns.get_indexer(view.names)
    assert sorted(view.table_rows) == table.index[table[run.spec.target].notna()].tolist()
    assert view.member == expected.member
    np.testing.assert_allclose(view.masks, expected.masks[..., seen], atol=1e-5)
    np.testing.assert_allclose(view.aggregate, expected.aggregate[view.names], atol=1e-5)
    np.testing.assert_allclose(view.outputs, predict(model, X), rtol=1e-5, atol=1e-6)
    assert view.step_shares.sum() == pytest.approx(1)


def test_columns_without_attention_are_named_with_the_reason(prices):
    assert unseen_columns(prices) == {
        "excluded in the settings": ["secret"],
        "constant in the training rows": ["same"],
    }


def test_closed_columns_are_named_as_such_and_count_in_a_random_choice(skewed):
    row = explained(skewed, 4)
    assert row.facts.closed and set(row.facts.closed) <= {"noise", "more noise"}
    assert "a twin may stand in" in unseen_note(unseen_columns(skewed))
    assert "a twin may stand in" in edit_caution(row, row.facts.closed[0], pd.Series())
    assert skewed.job("faithfulness").result.beats_random


def test_a_skewed_target_has_its_range_and_steps_that_multiply(skewed):
    row, model = explained(skewed, 4), load_model(skewed.model_path("tabnet"))
    low, high = model.predict_interval(skewed.table().iloc[[4], :-1])[0]
    assert f"(90% range: {low:.4g} to {high:.4g})" in row_headline(row, row)
    for truth, is_outside in ((row.outputs[0], False), (2 * high, True)):
        told = replace(row, row=replace(row.row, cells=row.row.cells | {"cost": truth}))
        assert ("outside that range" in row_headline(told, told)) == is_outside
    told = " ".join(Move.CONTRIBUTING.told(row, step) for step in range(len(row.steps)))
    factors = np.array(re.findall(r"a factor, ([\d.]+),", told), dtype=float)
    assert row.steps.bias * factors.prod() == pytest.approx(row.steps.build_up[-1], rel=0.01)


def test_the_most_wrong_row_is_the_test_row_with_the_largest_error(prices):
    problem, picks = prices.problem(), prices.job("masks").result.picks
    test = prices.table().iloc[problem.source_rows[problem.split.test]]
    predicted = load_model(prices.model_path("tabnet")).predict(test[list(prices.spec.columns)])
    assert picks[MOST_WRONG][0] == (test["price"] - predicted).abs().idxmax()
    parts = prices.job("masks").result.parts
    assert parts[0] == -1 and np.flatnonzero(parts == 2).tolist() == sorted(test.index)
    assert picks[LEAST_SURE] and set(picks[LEAST_SURE]) <= set(test.index)


def test_masks_of_a_model_with_one_true_column_are_faithful(prices):
    result = prices.job("faithfulness").result
    choices = Choice.MOST, Choice.RANDOM, Choice.LEAST
    most, random, least = (result.move(choice, result.judged) for choice in choices)
    assert most > 2 * random > 4 * least
    assert result.beats_random and not result.tells_rows_apart


def test_the_arithmetic_on_one_row_adds_up(run):
    members = [explained(run, 4, member=member) for member in range(explained(run, 4).members)]
    for steps in (row.steps for row in members):
        scale, power = (1, 1) if steps.mask_type == "sparsemax" else (2, 2)
        for step, products in enumerate(steps.products):

            def mask(threshold, products=products, scale=scale, power=power):
                return (np.maximum(products - threshold, 0) / scale) ** power

            threshold = brentq(lambda t: mask(t).sum() - 1, products.max() - 3, products.max())
            assert steps.thresholds[step] == pytest.approx(threshold, abs=1e-4)
            np.testing.assert_allclose(steps.masks[step], mask(threshold), atol=1e-4)
        used = np.cumprod(steps.gamma - steps.masks, axis=0)
        np.testing.assert_allclose(steps.priors[1:], used, rtol=1e-5)
    row = members[0]
    built_up = np.mean([each.steps.build_up[-1] for each in members], axis=0)
    np.testing.assert_allclose(built_up, row.outputs, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(row.steps.shares @ row.steps.masks, row.aggregate, atol=1e-5)
    np.testing.assert_allclose(row.base + row.shap.sum(axis=0), row.outputs, rtol=1e-4, atol=1e-5)


def test_an_edit_gives_what_the_edited_table_would(prices):
    edits = {"area": 1.5, "noise": None, "garden": "True", "city": "北京", "sold": "2020-03-01"}
    X = prices.table().iloc[[0], :-1]
    X = X.assign(area=1.5, noise=np.nan, garden=True, city="北京", sold=pd.Timestamp("2020-03-01"))
    model, row = load_model(prices.model_path("tabnet")), explained(prices, 0, edits)
    assert row.outputs == pytest.approx(model.predict(X))
    np.testing.assert_allclose(row.aggregate, model.explain(X).aggregate[row.names].iloc[0], 1e-4)
    before = explained(prices, 0)
    assert "no true value" in row_headline(before, before)
    waterfall = next(overview_charts(row, before)[0].select_traces({"type": "waterfall"}))
    assert waterfall.base + sum(waterfall.x) == pytest.approx(row.outputs[0])


@pytest.mark.parametrize(
    "edits", [{"area": "wide"}, {"area": np.inf}, {"city": "Rome"}, {"sold": "soon"}, {"nope": 1}]
)
def test_an_impossible_edit_is_refused_by_name(prices, edits):
    with pytest.raises(TabNetLensError, match=next(iter(edits))):
        explained(prices, 1, edits)


def test_a_sweep_passes_through_the_rows_own_prediction(prices):
    row, table, model = explained(prices, 7), prices.table(), load_run_model(prices, "tabnet")
    for name in ("area", "garden", "city", "sold", "same"):
        swept = sweep(model, row, table[name])
        assert dict(swept.items())[row.row.cells[name]] == pytest.approx(row.outputs[0])
        assert sweep_chart(row, swept).data


@pytest.mark.parametrize(
    ("name", "values", "predictions", "words"),
    [
        ("area", [1, 2, 3], [9, 7, 5], "from 1 ha to 3 ha, the prediction falls from 9 to 5."),
        ("area", [1, 2, 3], [5, 7, 9], "rises from 5 to 9."),
        ("area", [1, 2, 3], [8, 5, 9], "is 3 ha (9), and lowest where it is 2 ha (5)."),
        ("area", [1, 2, 3, 4], [8, 5, 9, 9], "is 3 ha, among others (9), and lowest"),
        ("city", ["Oslo", "北京"], [9, 5], "highest where city is Oslo (9)"),
        ("area", [1], [5], "Whatever area is, the prediction stays at 5."),
    ],
)
def test_a_sweep_is_told_in_its_own_direction(prices, name, values, predictions, words):
    told = sweep_answer(explained(prices, 7), pd.Series(predictions, values, name=name))
    assert words in told


def test_a_suggestion_gives_what_it_promises_or_there_is_none(prices):
    row, table, model = explained(prices, 7), prices.table(), load_run_model(prices, "tabnet")
    upward = row.outputs[0] < 300_000
    aim = Aim(value=row.outputs[0] + (40_000 if upward else -40_000), upward=upward)
    first = suggest(model, row, table, aim, [])[0]
    assert list(first.edits) == ["area"] and first.edits["area"] in table["area"].tolist()
    assert suggestion_text(row, first).startswith(f"area from {table['area'][7]:.6g} ha to ")
    assert aim.is_met(explained(prices, 7, first.edits))
    assert not suggest(model, row, table, aim, ["area"])


def test_the_threshold_and_the_contribution_appear_when_their_move_comes(finished_run):
    row = explained(finished_run, 4)
    lines = [[shape.x0 for shape in step_chart(row, 1, move).layout.shapes] for move in Move]
    assert lines == [[], *[[row.steps.thresholds[1]]] * 4]
    bars = [np.count_nonzero(build_up_chart(row, 1, move).data[0].x) for move in Move]
    assert bars == [1, 1, 1, 2, 2]
