"""Reasons against models whose Shapley values are known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import torch

from tabnet_core.features.decide import reasons_in_words


def model_of(outputs, attention):
    def masks(codes):
        return np.tile(attention, (len(codes), 1))

    return SimpleNamespace(
        outputs=outputs,
        aggregate=masks,
        features=SimpleNamespace(columns=list(range(len(attention)))),
        network=torch.nn.PReLU(),
    )


def in_words(model, cells, background, explained):
    codes = cells.to_numpy(float)
    return reasons_in_words(model, cells, codes, background, np.array(explained), lambda done: None)


def test_a_linear_models_reasons_are_its_terms_among_many_columns():
    weights = np.zeros(60)
    weights[[5, 30, 59]] = 10, -2000, 0.5
    model = model_of(lambda codes: (codes @ weights)[:, None], (weights != 0) / 3)
    cells = pd.DataFrame(np.ones((2, 60)) * [[2], [0]]).add_prefix("x")
    cells.loc[1, "x5"] = -1
    found = in_words(model, cells, np.zeros((4, 60)), [0, 0])
    assert list(found.iloc[0]) == ["x30 = 2, −4000", "x5 = 2, +20", "x59 = 2, +1"]
    assert list(found.iloc[1].dropna()) == ["x5 = -1, −10"]


def test_probabilities_move_in_points_for_the_class_asked():
    def chances(codes):
        chance = 0.5 + 0.18 * np.isnan(codes[:, 0])
        return np.c_[1 - chance, chance]

    cells = pd.DataFrame({"plan": [np.nan, np.nan]})
    found = in_words(model_of(chances, [1]), cells, np.zeros((2, 1)), [1, 0])
    assert list(found["reason_1"]) == ["plan = (blank), +18 points", "plan = (blank), −18 points"]
    assert found[["reason_2", "reason_3"]].isna().all(axis=None)
