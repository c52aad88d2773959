"""The lessons that train a model, on smaller budgets than the page gives them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from tabnet_core.data.problem import make_problem
from tabnet_core.data.synthetic import make_synthetic
from tabnet_core.features.learn import compute
from tabnet_core.features.learn.by_hand import select
from tabnet_core.features.learn.charts import (
    PARTS,
    filling_sentence,
    forming_figure,
    layers_figure,
    rivals_sentence,
)
from tabnet_core.features.learn.compute import lesson_job
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.execute import run_here
from tabnet_core.words import fixed_text


def ignore(fraction, message):
    pass


def test_a_lesson_has_one_unlisted_run_until_its_settings_change(store, monkeypatch):
    first = lesson_job(store, "lesson_layers")
    assert lesson_job(store, "lesson_layers").folder == first.folder
    assert store.runs() == []
    monkeypatch.setitem(compute.LAYERS_SETTINGS, "max_epochs", 2)
    assert lesson_job(store, "lesson_layers").folder != first.folder


def test_the_recorded_layers_obey_the_equations_that_the_lesson_prints(store, monkeypatch):
    monkeypatch.setitem(compute.LAYERS_SETTINGS, "max_epochs", 3)
    job = lesson_job(store, "lesson_layers")
    run_here(job.run, [job])
    row = job.result
    gated = row.values * row.gates
    assert row.states.shape == (4, 8)
    assert_allclose(row.mask, select(row.scores.tolist()).masks["sparsemax"], atol=1e-5)
    assert_allclose(row.masked, row.mask * row.features, atol=1e-6)
    assert_allclose(row.states[0], gated[0], atol=1e-6)
    assert_allclose(row.states[1:], (row.states[:-1] + gated[1:]) * 0.5**0.5, atol=1e-6)
    assert_allclose(row.decisions[0], row.states[-1, :4].clip(min=0))
    handed_on = [row.masked, *row.states, row.states[-1, 4:]]
    for part, values in zip(PARTS, handed_on, strict=True):
        printed = layers_figure(row, list(job.run.spec.columns), part).data[-1].text
        assert {fixed_text(value) for value in values if value} <= set(printed)


def test_every_epoch_becomes_a_frame_and_the_penalty_thins_the_masks(monkeypatch):
    monkeypatch.setattr(compute, "WEIGHTS", (0.0, 5.0))
    data = make_synthetic("syn4", 1500)
    settings = {**compute.FORMING_SETTINGS, "batch_size": 100, "max_epochs": 5, "random_state": 0}
    problem = make_problem(data.X, data.y, task="classification")
    result = compute.watch_training(problem, data.truth.to_numpy(), settings, ignore)
    assert result.masks.shape == (2, 5, 4, 100, 11)
    assert_allclose(result.masks.sum(axis=-1), 1, atol=1e-5)
    assert result.columns_used[1, -1] < result.columns_used[0, -1]
    # The hundred rows shown are a sample of those that the figures cover.
    steps, aggregate = result.masks[:, :, :3], result.masks[:, :, 3]
    assert_allclose(result.columns_used, (steps > 0).sum(axis=-1).mean(axis=(2, 3)), rtol=0.1)
    assert_allclose(
        result.on_truth, (aggregate * result.truth).sum(axis=-1).mean(axis=2), atol=0.06
    )
    # In the order of x11, the rows that depend on x1 come first.
    uses_x1 = result.truth[:, 0].tolist()
    assert uses_x1 == sorted(uses_x1, reverse=True)
    frames = forming_figure(result, 1).frames
    assert [frame.name for frame in frames] == ["1", "2", "3", "4", "5"]
    mask = result.masks[1, 2, 0].T
    for layer, least in zip(frames[2].data[:3], (0, 0.2, 0.45), strict=True):
        assert (cells_inside(layer, mask.shape) == (mask > least)).all()


def cells_inside(line, shape):
    """A cell is inside a stepped line if a ray to its left crosses an odd number of uprights."""
    y, x = np.indices(shape)[..., None]
    crosses = (line.x[1:] < x) & ((line.y[:-1] < y) != (line.y[1:] < y))
    closing = (line.x[0] < x) & ((line.y[-1] < y) != (line.y[0] < y))
    return (crosses.sum(axis=-1) + closing[..., 0]) % 2 == 1


def test_hiding_more_keeps_the_cells_already_hidden():
    few, many = compute.hide_cells((10, 4), 0.25), compute.hide_cells((10, 4), 0.5)
    assert (few.sum(), many.sum(), (few & many).sum()) == (10, 20, 10)
    assert np.argwhere(compute.hide_cells((10, 4), 0.25, [13]) != few).tolist() == [[3, 1]]


def test_guesses_are_marked_against_the_truth_and_the_typical_value():
    seen = pd.DataFrame({"size": [0.0, 2, 4], "kind": ["a", "a", "b"]})  # median 2, deviation 2
    unseen = pd.DataFrame({"size": [5.9, 2.5, 5], "kind": ["b", "a", "b"]})
    guesser = SimpleNamespace(impute=lambda table: table.fillna({"size": 5, "kind": "b"}))
    hidden = np.array([[True, True], [True, False], [False, True]])
    result = compute.fill_in(guesser, seen, unseen, hidden)
    assert result.close.tolist() == [[True, True], [False, False], [False, True]]
    assert result.close_by_default.tolist() == [[False, False], [True, False], [False, False]]
    assert "3 of 4 hidden cells" in filling_sentence(result)
    one = compute.fill_in(guesser, seen, unseen, compute.hide_cells((3, 2), 0, [0]))
    assert "1 of 1 hidden cell close" in filling_sentence(one)


def test_the_pretrainer_beats_typical_values_on_rows_it_never_saw(store):
    job = lesson_job(store, "lesson_filling")
    run_here(job.run, [job])
    seen, unseen = compute.seen_and_unseen(job.run.table(), job.run.problem())
    assert seen.index.intersection(unseen.index).empty
    pretrainer = load_run_model(job.run, "pretrainer")
    result = compute.fill_in(pretrainer, seen, unseen, compute.hide_cells(unseen.shape, 0.25))
    assert result.close.sum() > result.close_by_default.sum()


def test_the_target_turns_from_a_sum_into_a_product():
    X = pd.DataFrame({"x1": [0.5, -0.5, -0.5, 0.5], "x2": [0.2, 0.8, -0.2, -0.8]})
    assert compute.blended_target(X, 0).tolist() == [1, 1, 0, 0]
    assert compute.blended_target(X, 1).tolist() == [1, 0, 1, 0]


def test_mutual_information_misses_the_interaction_that_relieff_finds(monkeypatch):
    monkeypatch.setattr(compute, "BLENDS", (0.0, 1.0))
    settings = {**compute.RIVALS_SETTINGS, "device": "cpu"}
    result = compute.compare_methods(compute.make_table()[compute.COLUMNS], settings, ignore)
    information, relieff = result.mutual_information[:, :2], result.relieff[1]
    # For the sum, P(y = 1) rises evenly with x1, so x1 tells ln 2 − 1/2 nats.
    assert_allclose(information[0], np.log(2) - 0.5, atol=0.04)
    assert (information[1] < 0.01).all()
    assert relieff[:2].min() > 5 * np.abs(relieff[2:]).max()
    assert f"them 0.00 in all, and ReliefF {relieff[:2].sum():.2f}" in rivals_sentence(result, 1)
    assert (result.san > 0).all()
    assert (result.tabnet == 0).any()
    assert ((result.points[:, 0] * result.points[:, 1] > 0) == result.classes[1]).all()
