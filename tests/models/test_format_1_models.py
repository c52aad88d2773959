"""Models saved in format 1, trained on the Palmer penguins. Every later version must open them.

Never regenerate these files: add a folder for a new format instead.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, load_model

FOLDER = Path(__file__).parents[1] / "fixtures" / "models-v1"
ROWS = pd.read_csv(FOLDER / "rows.csv", parse_dates=["seen"])
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def assert_unchanged(name, values):
    np.testing.assert_allclose(values, EXPECTED[name], rtol=1e-4, atol=1e-3)


def test_classifier():
    model = load_model(FOLDER / "classifier.safetensors")
    assert model.predict(ROWS).tolist() == EXPECTED["labels"]
    assert_unchanged("probabilities", model.predict_proba(ROWS))
    assert_unchanged("aggregate", model.explain(ROWS).aggregate)
    assert_unchanged("importances", model.feature_importances_)
    assert model.class_weight == "balanced"
    assert len(model.history_) == 8


def test_paper_regressor():
    model = load_model(FOLDER / "paper-regressor.safetensors")
    assert_unchanged("values", model.predict(ROWS))
    assert_unchanged("paper masks", model.explain(ROWS).masks)


def test_ranges_ask_for_a_refit():
    model = load_model(FOLDER / "paper-regressor.safetensors")
    assert model.closed_ == []
    with pytest.raises(TabNetLensError, match=r"earlier version.*Refit"):
        model.predict_interval(ROWS)


def test_pretrainer():
    filled = load_model(FOLDER / "pretrainer.safetensors").impute(ROWS)
    assert_unchanged("imputed", filled.select_dtypes("number"))


def test_san():
    assert_unchanged("san", load_model(FOLDER / "san.safetensors").predict_proba(ROWS))
