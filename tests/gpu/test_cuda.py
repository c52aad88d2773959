"""`pytest -m gpu`: needs torch, numpy, pandas, scikit-learn and safetensors, and no more."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from tabnet_core import TabNetClassifier, TabNetPretrainer, TabNetRegressor, load_model

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"),
]

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(2000, 4)), columns=list("abcd"))
X["city"] = RNG.choice(["Oslo", "Lima", "Pune"], len(X))
SIGNAL = X["a"] * X["b"] + (X["city"] == "Lima")
LABELS = np.where(SIGNAL > 0.3, "yes", "no")


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("trained_on", "opened_on"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_gives_the_same_answers_on_the_other_device(
    preset, trained_on, opened_on, tmp_path
):
    model = TabNetClassifier(preset=preset, max_epochs=5, device=trained_on, random_state=0)
    model.fit(X, LABELS).save(tmp_path / "model")
    other = load_model(tmp_path / "model", device=opened_on)
    assert next(other.network_.parameters()).device.type == opened_on
    np.testing.assert_allclose(other.predict_proba(X), model.predict_proba(X), atol=1e-3)
    np.testing.assert_allclose(other.explain(X).masks, model.explain(X).masks, atol=1e-3)
    np.testing.assert_array_equal(other.feature_importances_, model.feature_importances_)


def test_training_agrees_between_devices():
    gpu, cpu = (TabNetRegressor(device=d, random_state=0).fit(X, SIGNAL) for d in ("auto", "cpu"))
    assert gpu.device_ == "cuda"
    assert gpu.score(X, SIGNAL) == pytest.approx(cpu.score(X, SIGNAL), abs=0.03)
    np.testing.assert_allclose(gpu.feature_importances_, cpu.feature_importances_, atol=0.1)


def test_a_gpu_model_opens_in_a_process_without_one(tmp_path):
    model = TabNetClassifier(max_epochs=5, device="cuda", random_state=0).fit(X, LABELS)
    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "rows.csv", index=False)
    script = (
        "import sys, numpy, pandas; from tabnet_core import load_model; folder = sys.argv[1]\n"
        "rows = pandas.read_csv(folder + '/rows.csv')\n"
        "numpy.save(folder + '/out.npy', load_model(folder + '/model').predict_proba(rows))"
    )
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", script, tmp_path], env=environment, cwd=root, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), model.predict_proba(X), atol=1e-3)


def test_pretraining_imputes_and_transfers():
    pretrainer = TabNetPretrainer(max_epochs=3, device="cuda", random_state=0).fit(X)
    assert pretrainer.impute(X.assign(a=np.nan)).notna().all(axis=None)
    model = TabNetRegressor(device="cuda", random_state=0).fit(X, SIGNAL, pretrained=pretrainer)
    assert model.score(X, SIGNAL) > 0.8
