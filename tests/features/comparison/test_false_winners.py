"""Two equally good models must be called different about 5% of the time, or less."""

import numpy as np
import pytest

from tabnet_core.data.intervals import CorrectedFolds, PairedBootstrap
from tabnet_core.data.metrics import METRICS


def noisy_views(signal, metric, noise):
    raw = {name: (signal + own)[:, None] for name, own in zip("ab", noise, strict=True)}
    if metric.for_regression:
        return signal, raw
    chances = {name: 1 / (1 + np.exp(-values)) for name, values in raw.items()}
    return signal > 0, {name: np.hstack([1 - p, p]) for name, p in chances.items()}


@pytest.mark.parametrize(("key", "group_size"), [("auc", 1), ("accuracy", 1), ("rmse", 5)])
def test_the_bootstrap_holds_its_level(key, group_size):
    rng, metric, called = np.random.default_rng(0), METRICS[key], []
    units = np.arange(100) // group_size
    for _ in range(600):
        y, outputs = noisy_views(rng.normal(size=100), metric, rng.normal(size=(2, 100))[:, units])
        bootstrap = PairedBootstrap(metric, y, outputs, units=units, most_resamples=200)
        called.append(bootstrap.gain("a", "b").side != 0)
    assert 0.025 < np.mean(called) < 0.075  # 5% ± three standard errors


def test_the_correction_removes_the_excess_of_overlapping_folds():
    rng, metric, fold = np.random.default_rng(0), METRICS["rmse"], np.arange(100) % 5
    called = []
    for _ in range(1000):
        x = rng.normal(size=(2, 100))
        y, scores = x.sum(0) + rng.normal(size=100), {}
        for name, seen in zip("ab", x, strict=True):
            # Each row is predicted by its nearest row in another fold.
            distance = np.where(fold == fold[:, None], np.inf, abs(seen - seen[:, None]))
            scores[name] = np.sqrt(np.bincount(fold, (y - y[distance.argmin(1)]) ** 2) / 20)
        called.append([CorrectedFolds(metric, scores, r).gain("a", "b").side for r in (1 / 4, 0)])
    corrected, plain = np.abs(called).mean(0)
    assert 0.015 < corrected < 0.07
    assert plain > 0.08
