"""Hand-worked cases, and masks whose structure is known because the test plants it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tabnet_core.features.masks import sentences
from tabnet_core.features.masks.agreement import chance_overlap, mean_overlap
from tabnet_core.features.masks.charts.heatmaps import mask_heatmaps
from tabnet_core.features.masks.clusters import find_clusters
from tabnet_core.features.masks.groups import segment_address, segment_sides, two_groups
from tabnet_core.features.masks.ordering import order_labels, order_rows
from tabnet_core.features.masks.sample import MaskFacts, MaskSample, shares_of_steps
from tabnet_core.features.masks.view import MaskView
from tabnet_core.measures.cells import as_levels, cell_text
from tabnet_core.measures.conditions import OneOf, RuleFinder, Within, read_conditions
from tabnet_core.measures.threshold import Threshold

ROWS = 200


@pytest.fixture(scope="module")
def view():
    """Rows attend to `a` where `switch` is negative, and to `Error` elsewhere."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "a": np.where(np.arange(ROWS) % 10 == 0, np.nan, rng.normal(size=ROWS)),
            "Error": rng.choice(["<b>x</b>", "y", None], ROWS),
            "switch": rng.permutation(ROWS) - 80,
            "day": pd.date_range("2024-01-01", periods=ROWS),
            "target": rng.integers(2, size=ROWS),
        }
    )
    rows = rng.permutation(ROWS)
    planted = np.where(table["switch"].to_numpy()[rows, None] < 0, [70, 2, 28], [2, 70, 28])
    masks = np.array([[[rng.dirichlet(row) for row in planted] for _ in "12"] for _ in "12"])
    sample = MaskSample(
        table_rows=rows,
        parts=np.arange(ROWS) % 3,
        y=table["target"].to_numpy()[rows],
        outputs=rng.dirichlet([1, 1], ROWS),
        masks=masks,
        step_shares=np.full((2, ROWS, 2), 0.5),
        aggregates=masks.mean(axis=1),
    )
    facts = MaskFacts("target", ["no", "yes"], ["a", "Error", "switch"], 1, ROWS)
    clusters = find_clusters(sample.aggregates.mean(axis=0), table[facts.names].iloc[rows], 0)
    return MaskView(sample, facts, clusters, table, np.arange(ROWS))


def test_planted_regimes_are_found_and_put_in_words(view):
    assert view.clusters.labels.tolist() == (view.cells("switch") < 0).astype(int).tolist()
    assert "2 distinct clusters" in sentences.clusters_answer(view)
    attends, which, _ = sentences.describe_cluster(view, 1)
    assert attends.startswith("Attends most to a (") and attends.endswith("rows to a (+68 points).")
    assert which.startswith("Rows where switch ≤ ")
    assert min(view.clusters.rules[1].precision, view.clusters.rules[1].recall) > 0.95


def test_equal_masks_make_one_cluster():
    clusters = find_clusters(np.ones((20, 1)), pd.DataFrame({"a": range(20)}), 0)
    assert not clusters.labels.any()
    assert sorted(clusters.places) == list(range(20))


def test_a_rule_takes_a_second_condition_only_when_it_needs_one():
    table = pd.DataFrame({"size": np.arange(400) % 10, "city": np.repeat(list("abcd"), 100)})
    finder, in_b = RuleFinder(table), (table["city"] == "b").to_numpy()
    assert finder.describe(in_b).text == "city is b"
    rule = finder.describe(in_b & (table["size"] >= 4).to_numpy())
    assert (rule.text, rule.precision, rule.recall) == ("city is b and size ≥ 4", 1, 1)


def test_filters_select_the_rows_that_pandas_does(view):
    table = view.table.iloc[view.table_rows]
    wrong = view.outputs.argmax(axis=1) != table["target"]
    chosen = view.where(
        [
            OneOf("True class", ("yes",)),
            OneOf("Right or wrong", ("Wrong",)),
            Within("a", -1, 1),
            OneOf("Error (column)", ("(blank)", "y")),
        ]
    )
    expected = (
        wrong & (table["target"] == 1) & table["a"].between(-1, 1) & (table["Error"] != "<b>x</b>")
    )
    assert len(chosen) > 3
    assert chosen.table_rows.tolist() == table.index[expected].tolist()
    np.testing.assert_array_equal(chosen.masks, view.sample.masks[1][:, expected])


def test_every_order_keeps_every_row_and_puts_blanks_last(view):
    for label in order_labels(view):
        assert sorted(order_rows(view, label)[0].rows) == list(range(ROWS))
    values = order_rows(view, "a")[0].cells("a")
    assert values[:180].is_monotonic_increasing and values[180:].isna().all()
    assert view.clusters.labels[order_rows(view)[0].rows].tolist() == sorted(view.clusters.labels)


def test_each_cell_of_the_heatmaps_belongs_to_the_row_and_column_that_it_names(view):
    figure = mask_heatmaps(replace(view, rows_drawn=50), "switch")
    panels = [trace for trace in figure.data if trace.coloraxis]
    assert len(panels) == 3 and {trace.coloraxis for trace in panels} == {"coloraxis"}
    place_of = view.table_rows.argsort()
    for trace, masks in zip(panels, [view.aggregate, *view.masks], strict=True):
        rows = np.array(trace.x, dtype=int)
        assert len(rows) == 50 and view.table["switch"][rows].is_monotonic_increasing
        for line, name in enumerate(trace.y):
            expected = masks[place_of[rows], view.names.index(name)]
            np.testing.assert_allclose(trace.z[line], expected, atol=1e-4)
        assert list(trace.text[trace.y.index("switch")]) == list(map(str, view.table.switch[rows]))
        assert set(trace.text[trace.y.index("Error")]) == {"&lt;b&gt;x&lt;/b&gt;", "y", "(blank)"}


def test_overlap_by_hand_and_by_chance():
    first, second = [[0.5, 0.5, 0, 0], [1, 0, 0, 0]], [[0.2, 0.3, 0.5, 0], [0, 0, 0, 1]]
    assert mean_overlap(np.array([first, second])) == pytest.approx((0.5 + 0) / 2)
    assert chance_overlap(np.tile([1.0, 0, 0, 0], (2, 500, 1))) == pytest.approx(1 / 4, abs=0.03)


def test_silent_steps_share_the_decision_equally():
    assert shares_of_steps(np.array([[3.0, 1.0], [0, 0]])).tolist() == [[0.75, 0.25], [0.5, 0.5]]


def test_a_slight_gap_is_not_named_beside_a_large_one(view):
    inside = (view.clusters.labels == 1)[:, None]
    aggregate = np.where(inside, [0.56, 0.24, 0.2], [0.34, 0.5, 0.16])
    planted = replace(view, sample=replace(view.sample, aggregates=aggregate[None]))
    assert sentences.describe_cluster(planted, 1)[0].endswith("other rows to a (+22 points).")


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ([0.2, 0.5, 0.3], "Step 2 has the largest share of the decision (50%)"),
        ([0.4, 0.2, 0.4], "Steps 1 and 3 count about equally"),
        ([0.33, 0.34, 0.33], "The steps share the decision evenly"),
    ],
)
def test_a_step_leads_only_when_no_other_ties_with_it(view, shares, words):
    masks, shares = view.sample.masks[:, [0, 1, 0]], np.broadcast_to(shares, (2, ROWS, 3))
    planted = replace(view, sample=replace(view.sample, masks=masks, step_shares=shares))
    assert sentences.steps_answer(planted).startswith(words)


def test_members_that_split_evenly_name_both_columns(view):
    aggregates = np.broadcast_to(np.eye(3)[[0, 0, 2, 2], None], (4, ROWS, 3))
    sample = replace(view.sample, masks=view.sample.masks[[0] * 4], aggregates=aggregates)
    told = sentences.members_answer(replace(view, sample=sample))
    assert told.endswith("2 of 4 each put a and switch first.")


def test_our_own_facets_read_as_english(view):
    wrong = view.where([OneOf("Right or wrong", ("Wrong",)), OneOf("Part of the split", ("Test",))])
    assert sentences.masks_headline(wrong).startswith(
        "Where the prediction is wrong and the row is a test row, TabNet attends"
    )
    one = wrong.take(slice(1))
    assert "the one that matches among all 200 rows" in sentences.masks_basis(one)
    assert sentences.drawn_note(one) == "The one row is drawn."


def test_the_runs_threshold_decides_what_is_predicted(view):
    decided = replace(view, threshold=Threshold(sought=1, value=0.2))
    assert ((decided.facet("Prediction") == "yes") == (view.outputs[:, 1] >= 0.2)).all()


def test_a_group_without_a_condition_is_the_rest_and_a_filter_can_be_set_aside(view):
    wrong, late = OneOf("Right or wrong", ("Wrong",)), Within("switch", 0)
    both_sides = view.where([wrong, late]).without("Right or wrong")
    a, b = two_groups(both_sides, wrong, None).values()
    assert set(a.facet("Right or wrong")) == {"Wrong"}
    assert set(b.facet("Right or wrong")) == {"Right"}
    assert len(a) + len(b) == 120


@pytest.mark.parametrize(
    ("first", "second", "rows", "words"),
    [
        ([60, 20, 20], [20, 20, 60], 100, r"In A, .* more to x \(60.* less to z .* than in B"),
        ([20, 20, 20], [20, 20, 20], 2000, "attends alike"),
        ([1, 1, 1], [1, 1, 1], 8, "no more than chance"),
        ([60, 20, 20], [20, 20, 60], 1, "With 1 sampled row in A, there are too few"),
    ],
)
def test_groups_differ_only_beyond_chance(first, second, rows, words):
    rng = np.random.default_rng(0)
    groups = {"A": rng.dirichlet(first, rows), "B": rng.dirichlet(second, rows)}
    assert re.search(words, sentences.groups_answer(list("xyz"), groups))


def test_a_small_segment_is_drawn_whole_beside_the_other_rows(view):
    address = segment_address([Within("switch", high=-61)])
    segmented = view.with_segment(read_conditions(address["segment"]))
    told = sentences.groups_answer(view.names, segment_sides(segmented))
    assert told.startswith("In the segment, TabNet attends more to a (70% against")
    drawn = order_rows(segmented.drawn(60), "Weak segment")[0].cells("switch")
    assert (drawn <= -61).tolist() == [True] * 20 + [False] * 40


def test_cells_read_as_the_user_wrote_them():
    cells = [2007.0, 1234567.0, 0.1 + 0.2, True, None, pd.NaT, pd.Timestamp("2024-03-01 09:30")]
    texts = ["2007", "1234567", "0.3", "True", "(blank)", "(blank)", "2024-03-01 09:30"]
    assert [cell_text(cell) for cell in cells] == texts
    flags = pd.Series([True, None, False, False], dtype="boolean")
    assert as_levels(flags).tolist() == ["True", "(blank)", "False", "False"]
