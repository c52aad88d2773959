"""Learning curves and tuning."""

from dataclasses import replace
from itertools import count, pairwise

import joblib
import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.metrics import METRICS
from tabnet_core.data.problem import make_problem
from tabnet_core.features.comparison.compute import effort
from tabnet_core.features.comparison.compute.contest import Recipe
from tabnet_core.features.comparison.compute.effort import best_trial, doubling_gains, plan
from tabnet_core.features.comparison.compute.stages import MoreData
from tabnet_core.features.comparison.views import more_data_sentence


@pytest.mark.parametrize("rows", [12, 150, 5000])
def test_samples_are_nested_hold_every_class_and_no_test_row(rows):
    y = np.minimum(np.arange(rows) % 60, 2)
    problem = make_problem(np.arange(rows)[:, None], y)
    points = [point for point in plan(problem) if point.draw == 0]
    splits = [point.of(problem, seed=0).split for point in points]
    assert [len(s.train) + len(s.valid) for s in splits] == [point.labels for point in points]
    assert splits[-1] is problem.split
    for small, large in pairwise(splits):
        assert set(small.train) < set(large.train)
        assert set(small.valid) <= set(large.valid)
        assert set(y[small.train]) == set(y[large.train])


def test_the_curve_says_which_model_is_still_learning():
    y, noise = np.random.default_rng(0).normal(size=(2, 1000))
    problem = make_problem(y[:, None], y)

    def fit(sample):
        spread = {"tabnet": 100 / len(sample.split.train), "xgboost": 0.5}
        return {name: (y + s * noise)[sample.split.test, None] for name, s in spread.items()}

    played = {point: fit(point.of(problem, seed=0)) for point in plan(problem)}
    errors = {"tabnet": 1, "tabnet_pretrained": 1}
    scores = pd.DataFrame([(m, p.labels, e) for p in played for m, e in errors.items()])
    scores.columns = ["model", "labels", "rmse"]
    sentence = more_data_sentence(
        MoreData(scores, doubling_gains(problem, played)), METRICS["rmse"]
    )
    assert sentence.startswith("More rows would probably help TabNet: from 425 to 850 labelled")
    assert sentence.endswith("a better score at 0 of 5 sizes.")


def test_tuning_gives_both_the_same_time_and_never_sees_the_test_rows(monkeypatch):
    # A clock that ticks once an epoch or round, so that the trials are the same every time.
    monkeypatch.setattr(effort, "perf_counter", count().__next__)
    poor = {"max_rounds": 2, "learning_rate": 1e-3}
    recipe = Recipe(0, {"tabnet": {"n_members": 1, "max_epochs": 2}, "xgboost": poor})

    def search(problem, earlier=()):
        found = effort.Tuner(recipe.models(problem), recipe, METRICS["log_loss"], 10, earlier)
        with joblib.parallel_config(n_jobs=1):
            found.run(lambda fraction: None)
        return found

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)))
    problem = make_problem(X, X[0] + rng.normal(size=200) > 0)
    flipped = problem.y.copy()
    flipped[problem.split.test] ^= 1
    honest, spoilt = search(problem), search(replace(problem, y=flipped))
    trials = pd.DataFrame(honest.trials)
    pd.testing.assert_frame_equal(trials, pd.DataFrame(spoilt.trials))
    assert trials.groupby("model")["seconds"].max().tolist() == [10, 10]
    assert (trials.groupby("model")["score"].count() > 1).all()
    assert best_trial(honest.trials, "xgboost", METRICS["log_loss"]).settings
    scores = [
        found.scoreboard(None).scores["auc"]["xgboost"].estimate for found in (honest, spoilt)
    ]
    assert scores[0] > 0.7
    assert sum(scores) == pytest.approx(1)
    resumed = search(problem, honest.trials)
    assert len(resumed.trials) == len(honest.trials)
    assert resumed.scoreboard(None).scores == honest.scoreboard(None).scores
