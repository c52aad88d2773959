"""Steps whose paths are known, because the test plants them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.data.synthetic import make_synthetic
from tabnet_core.data.target import Target, Threshold
from tabnet_core.features.masks import sentences
from tabnet_core.features.masks.charts import mask_heatmaps
from tabnet_core.features.masks.compute import Masks, measure_faithfulness
from tabnet_core.features.masks.flow import flow_chart, path_boxes
from tabnet_core.features.masks.paths import StepSample, find_paths
from tabnet_core.features.masks.selection import MaskSelection
from tabnet_core.measures.conditions import OneOf, Within

ROWS = 600
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "plan": rng.choice(["basic", "gold", "<b>x</b>"], ROWS, p=[0.5, 0.3, 0.2]),
        "age": rng.permutation(ROWS) % 60 + 20,
        "Error": np.where(np.arange(ROWS) % 10, rng.normal(size=ROWS), np.nan),
        "calls": rng.integers(9, size=ROWS),
        "spend": rng.normal(size=ROWS),
        "left": rng.choice(["no", "yes"], ROWS),
    }
)
NAMES = list(TABLE.columns[:-1])
IS_GOLD, IS_YOUNG = (TABLE["plan"] == "gold").to_numpy(), (TABLE["age"] < 40).to_numpy()


def planted(*picks, groups=None, gold=0.1):
    """Each step opens one column: a position for all rows, or one for each. The rest come last."""
    masks = np.eye(len(NAMES))[np.array([np.broadcast_to(pick, ROWS) for pick in picks])]
    rest = 1 - masks.sum(axis=0)
    masks = np.concatenate([masks, [rest / rest.sum(axis=1, keepdims=True)]])
    between = [np.where(IS_GOLD, gold, 0.4)] * len(picks)
    yes = np.array([np.full(ROWS, 0.3), *between, IS_YOUNG * 0.6])
    predictions = np.stack([1 - yes, yes], axis=-1)
    problem = make_problem(TABLE[NAMES], TABLE["left"], groups=groups)
    rows, shares = np.arange(ROWS), np.full((ROWS, len(masks)), 1 / len(masks))
    steps = StepSample(
        NAMES, rows, rows % 3, problem.y, predictions[-1], masks, shares, masks.mean(axis=0), None
    )
    steps = replace(steps, predictions=predictions, ends_with_ensemble=True)
    run = SimpleNamespace(spec=SimpleNamespace(reading={}))
    subject = SimpleNamespace(table=TABLE, problem=problem, target=problem.target, run=run)
    subject.narrow, subject.include_rows = False, True
    return MaskSelection(subject, Masks(steps, {}, np.zeros(0), find_paths(steps, TABLE)), rows)


@pytest.fixture(scope="module")
def tree():
    """Gold plans open calls and then spend. Others open age, and then Error if they are young."""
    return planted(0, np.where(IS_GOLD, 3, 1), np.where(~IS_GOLD & IS_YOUNG, 2, 4))


def test_the_paths_are_found_with_their_rules_shares_and_predictions(tree):
    found = {branch.key: branch for branch in tree.stored.paths}
    assert list(found) == ["", "A", "A1", "A2", "B", "B1"]
    opened = [NAMES[column] for branch in found.values() for column in branch.columns]
    assert opened == ["plan", "age", "Error", "spend", "calls", "spend"]
    assert (found["A"].rule, found["B"].rule) == ("plan is basic or <b>x</b>", "plan is gold")
    limit = float(found["A1"].rule.removeprefix("age ≤ "))
    assert 38 <= limit <= 40 and found["A2"].rule == f"age > {limit:g}" and not found["B1"].rule
    assert found["A1"].share == (~IS_GOLD & (TABLE["age"] <= limit)).mean()
    assert found["A"].verb == "opens"
    assert [found[key].before[1] for key in ("", "A", "B")] == pytest.approx([0.3, 0.4, 0.1])
    expected = np.where(IS_GOLD, "B1", np.where(TABLE["age"] <= limit, "A1", "A2"))
    assert tree.path_keys.tolist() == expected.tolist()
    assert tree.on_path("A").table_rows.tolist() == np.flatnonzero(~IS_GOLD).tolist()


def test_each_step_is_put_in_words(tree):
    first, second, third, last = sentences.step_sentences(tree)
    assert first == "Step 1 opens plan for every row."
    assert f"Where plan is gold ({IS_GOLD.mean():.0%} of rows), it opens calls." in second
    assert f"most often spend ({(IS_GOLD | ~IS_YOUNG).mean():.0%} of rows) and Error" in third
    moved = 100 * np.abs(IS_YOUNG * 0.6 - np.where(IS_GOLD, 0.1, 0.4)).mean()
    assert last.startswith("Step 4 is the ensemble") and f"by {moved:.0f} points" in last
    assert f"changes the class of {IS_YOUNG.mean():.0%} of the rows" in last
    told = sentences.masks_headline(tree.on_path("B"))
    assert told == "Where the path is B, TabNet opens plan first, and then calls."


def test_one_path_is_called_one_and_only_as_far_as_it_goes():
    one = planted(0, 1)
    told = "All rows take one path, whatever their values: plan; then age; then all the rest."
    assert sentences.paths_answer(one) == told
    # The picture still parts the values whose predictions differ.
    assert [branch.rule for branch in one.stored.paths if branch.key == "B"] == ["plan is gold"]
    parting = planted(0, 1, 2, np.where(IS_YOUNG, 3, 4))
    assert sentences.paths_answer(parting).startswith("All rows take one path as far as step 3,")
    assert sentences.paths_answer(planted(0, 1 + IS_GOLD)).endswith(
        "at 40%: plan is basic or <b>x</b>. It is lowest on path B1, at 10%: plan is gold."
    )


def test_a_rule_holds_for_exactly_its_rows_and_none_is_made_up():
    error = TABLE["Error"]
    banded = planted(
        2, np.select([error.isna() | (error < -0.8), error < 0.7], [0, 1], 3), gold=0.4
    )
    ways = [branch for branch in banded.stored.paths if len(branch.key) == 1]
    assert [NAMES[branch.columns[0]] for branch in ways] == ["plan", "age", "calls"]
    for branch in ways:
        query = branch.rule.replace("≤", "<=").replace("−", "-").replace("blank", "Error.isna()")
        assert TABLE.query(query).index.tolist() == branch.rows.tolist()
    by_luck = planted(1, np.random.default_rng(1).choice([0, 2], ROWS, p=[0.8, 0.2]), gold=0.4)
    assert [branch.rule for branch in by_luck.stored.paths] == [""] * 3
    assert by_luck.stored.paths[1].verb == "mostly opens"
    assert "no short rule" in sentences.paths_answer(by_luck)


@pytest.mark.parametrize("narrow", [False, True])
def test_the_picture_has_a_box_for_each_branch_and_keeps_text_as_text(tree, narrow):
    boxes = path_boxes(tree.stored.paths, NAMES, Target.of(["no", "yes"]))
    *_, bars, words = flow_chart({"Paths": boxes}, narrow).data
    assert sorted(bars.customdata) == ["", "A", "A1", "A2", "B", "B1"]
    assert "&lt;b&gt;x" in "".join(words.text) and "<b>x" not in "".join(words.text)
    corners = np.array([bars.base, np.subtract(bars.y, np.divide(bars.width, 2))]).T
    ends = corners + np.array([bars.x, bars.width]).T
    overlaps = ((corners[:, None] < ends) & (ends[:, None] > corners)).all(axis=2)
    assert (overlaps == np.eye(6)).all()


def test_filters_select_the_rows_that_pandas_does(tree):
    wrong = np.where(IS_YOUNG, "yes", "no") != TABLE["left"]
    chosen = tree.where([OneOf("Right or wrong", ("Wrong",)), Within("Error (column)", -1, 1)])
    assert chosen.table_rows.tolist() == TABLE.index[wrong & TABLE["Error"].between(-1, 1)].tolist()
    assert chosen.filters.startswith("the prediction is wrong and Error (column) is from")
    strict = tree.subject.target.with_threshold(Threshold(1, 0.7))
    subject = SimpleNamespace(**vars(tree.subject) | {"target": strict})
    assert set(replace(tree, subject=subject).facet("Prediction")) == {"no"}


def test_every_order_keeps_every_row_and_puts_blanks_last(tree):
    for label in tree.orders:
        assert sorted(tree.drawn(ROWS, label)[0].rows) == list(range(ROWS))
    values = tree.drawn(ROWS, "Error (column)")[0].cells("Error")
    assert values[:540].is_monotonic_increasing and values[540:].isna().all()
    assert (keys := tree.drawn(ROWS)[0].path_keys.tolist()) == sorted(keys)


def test_each_cell_of_the_heatmaps_belongs_to_the_row_and_column_that_it_names(tree):
    figure = mask_heatmaps(replace(tree, rows_drawn=50), list("1234"), "age")
    for trace, masks in zip(figure.data[::2], tree.masks, strict=True):
        rows = np.array(trace.x, dtype=int)
        assert len(rows) == 50 and TABLE["age"][rows].is_monotonic_increasing
        assert np.allclose(trace.z, masks[rows][:, [NAMES.index(name) for name in trace.y]].T)
        assert list(trace.text[list(trace.y).index("age")]) == list(map(str, TABLE["age"][rows]))
        assert set(trace.text[list(trace.y).index("plan")]) == {
            "&lt;b&gt;x&lt;/b&gt;",
            "basic",
            "gold",
        }


def test_groups_differ_only_beyond_chance_and_a_group_of_rows_counts_once(tree):
    def told(selection, inside):
        return sentences.groups_answer({"A": selection.take(inside), "B": selection.take(~inside)})

    assert told(tree, IS_GOLD).startswith("In A, TabNet attends more to calls (25% against 12%)")
    assert "too few" in told(tree, np.arange(ROWS) < 3)
    assert "attends alike" in told(tree, np.arange(ROWS) % 2 == 0)
    few = np.r_[np.flatnonzero(IS_GOLD)[:3], np.flatnonzero(~IS_GOLD)[:3]]
    assert "no more than chance" in told(tree, np.isin(range(ROWS), few))
    # The same gap rests on six customers, two of whom have a gold plan.
    customers = 2 * pd.factorize(TABLE["plan"])[0] + np.arange(ROWS) % 2
    picks, some = (0, np.where(IS_GOLD, 3, 1)), IS_GOLD | (customers == customers[~IS_GOLD][0])
    assert told(planted(*picks), some).startswith("In A")
    assert "no more than chance" in told(planted(*picks, groups=customers), some)


@pytest.mark.parametrize(("first", "is_faithful"), [([2, 3, 4], True), ([0, 1, 10], False)])
def test_steps_are_faithful_only_if_they_open_what_the_prediction_uses(first, is_faithful):
    def masks(codes):
        opened = np.broadcast_to(np.eye(11)[first][:, None], (3, len(codes), 11))
        return SimpleNamespace(masks=opened, aggregate=pd.DataFrame(opened[0]), member=None)

    table = make_synthetic("syn2", 400)
    model = SimpleNamespace(masks=masks, features=SimpleNamespace(columns=range(11)), closed=[])
    model.outputs = lambda codes: (codes[:, 2:6] ** 2).sum(axis=1, keepdims=True)
    result = measure_faithfulness(model, make_problem(table.X, table.y), 0, lambda fraction: None)
    assert result.beats_random == is_faithful
    assert (result.changes[0, result.judged] == 0).all() != is_faithful
    told = sentences.faithfulness_answer(result, Target.of([]))
    assert ("not clearly more" not in told) == is_faithful
