"""Models that each release saved, trained on the Palmer penguins. Every later one must open them.

Never make these files again: a later format gets a folder of its own.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, load_model


class Saved:
    def __init__(self, version):
        self.folder = Path(__file__).parents[1] / "fixtures" / f"models-v{version}"
        self.rows = pd.read_csv(self.folder / "rows.csv", parse_dates=["seen"])
        self.expected = json.loads((self.folder / "expected.json").read_text())

    def model(self, name):
        return load_model(self.folder / f"{name}.safetensors")

    def assert_unchanged(self, name, values):
        np.testing.assert_allclose(values, self.expected[name], rtol=1e-4, atol=1e-3)


@pytest.fixture(params=[1, 2])
def saved(request):
    return Saved(request.param)


def test_classifier(saved):
    model = saved.model("classifier")
    assert model.predict(saved.rows).tolist() == saved.expected["labels"]
    saved.assert_unchanged("probabilities", model.predict_proba(saved.rows))
    saved.assert_unchanged("aggregate", model.explain(saved.rows).aggregate)
    saved.assert_unchanged("importances", model.feature_importances_)
    assert model.class_weight == "balanced"
    assert len(model.history_) == saved.expected.get("epochs", 8)


def test_paper_regressor(saved):
    model = saved.model("paper-regressor")
    saved.assert_unchanged("values", model.predict(saved.rows))
    saved.assert_unchanged("paper masks", model.explain(saved.rows).masks)


def test_pretrainer(saved):
    filled = saved.model("pretrainer").impute(saved.rows)
    saved.assert_unchanged("imputed", filled.select_dtypes("number"))


def test_san(saved):
    saved.assert_unchanged("san", saved.model("san").predict_proba(saved.rows))


def test_an_old_model_saved_again_predicts_the_same(saved, tmp_path):
    saved.model("classifier").save(tmp_path / "again")
    saved.assert_unchanged(
        "probabilities", load_model(tmp_path / "again").predict_proba(saved.rows)
    )


def test_format_1_asks_for_a_refit_to_give_ranges():
    saved = Saved(1)
    model = saved.model("paper-regressor")
    assert model.closed_ == []
    with pytest.raises(TabNetLensError, match="no ranges"):
        model.predict_interval(saved.rows)


def test_format_2_keeps_its_steps_ranges_and_closed_columns():
    saved = Saved(2)
    saved.assert_unchanged("masks", saved.model("classifier").explain(saved.rows).masks)
    model = saved.model("regressor")
    saved.assert_unchanged("default values", model.predict(saved.rows))
    saved.assert_unchanged("ranges", model.predict_interval(saved.rows))
    assert model.closed_ == saved.expected["closed"]
