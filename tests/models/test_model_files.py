import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetClassifier, TabNetLensError, TabNetRegressor, load_model
from tabnet_core.models import network

RNG = np.random.default_rng(0)
X = pd.DataFrame({"重量": RNG.normal(size=150), "kind": RNG.choice(["é", "b"], 150), 7: 1.0})
Y = np.where(X["重量"] > 0, 3, 5)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model = TabNetClassifier(max_epochs=2, class_weight={3: 2.0}, exclude=[7], random_state=0)
    path = tmp_path_factory.mktemp("models") / "model"
    model.fit(X, Y).save(path)
    return model, path


def test_a_saved_classifier_opens_whole(saved):
    model, path = saved
    opened = load_model(path, device=model.device_)
    assert opened.get_params() == model.get_params()
    assert vars(opened).keys() == vars(model).keys()
    np.testing.assert_array_equal(opened.predict(X), model.predict(X), strict=True)
    np.testing.assert_array_equal(opened.feature_importances_, model.feature_importances_)
    pd.testing.assert_frame_equal(opened.explain(X).aggregate, model.explain(X).aggregate)
    pd.testing.assert_frame_equal(opened.history_, model.history_)


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_a_regressor_opens_in_a_new_process_without_the_dashboards_libraries(tmp_path, preset):
    rows = RNG.normal(size=(50, 3))
    model = TabNetRegressor(preset=preset, max_epochs=2, device="cpu").fit(rows, rows[:, 0] + 1e6)
    model.save(tmp_path / "model")
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['streamlit', 'plotly', 'xgboost', 'shap', 'numba']))\n"
        "from tabnet_core import load_model\n"
        "print(load_model(sys.argv[1], device='cpu').predict([[0.5, 1, -2]])[0])"
    )
    command = [sys.executable, "-c", script, tmp_path / "model"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    assert float(printed) == pytest.approx(model.predict([[0.5, 1, -2]])[0], abs=1e-4)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b"kind", b"kinq"),
        lambda data: pickle.dumps({"weights": [1, 2]}),
    ],
    ids=["empty", "truncated", "one weight", "one name", "pickle"],
)
def test_a_damaged_file_is_refused(saved, damage, tmp_path):
    (tmp_path / "bad").write_bytes(damage(saved[1].read_bytes()))
    with pytest.raises(TabNetLensError, match="cut short or altered"):
        load_model(tmp_path / "bad")


@pytest.mark.parametrize("change", [{"class": "read_table"}, {"settings": {}}, {"features": None}])
def test_a_well_formed_file_with_a_wrong_description_is_refused(saved, change, tmp_path):
    description, weights = network.read_model(saved[1])
    network.write_model(tmp_path / "bad", description | change, weights)
    with pytest.raises(TabNetLensError, match="not a TabNet Lens model"):
        load_model(tmp_path / "bad")


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(network, "FORMAT_VERSION", network.FORMAT_VERSION + 1)
        saved[0].save(tmp_path / "newer")
    with pytest.raises(TabNetLensError, match="Upgrade"):
        load_model(tmp_path / "newer")


def test_a_description_too_long_for_the_header_is_stored_beside_the_weights(
    saved, tmp_path, monkeypatch
):
    monkeypatch.setattr(network, "_LONGEST_IN_HEADER", 10)
    saved[0].save(tmp_path / "long")
    assert int.from_bytes((tmp_path / "long").read_bytes()[:8], "little") < 10_000
    assert load_model(tmp_path / "long").encoder_ == saved[0].encoder_


def test_a_wrong_path_is_named(saved, tmp_path):
    with pytest.raises(TabNetLensError, match="no model file"):
        load_model(tmp_path / "absent")
    with pytest.raises(TabNetLensError, match="Cannot write"):
        saved[0].save(tmp_path / "absent" / "model")


def test_a_stored_model_explains_one_row_without_the_libraries_that_trained_it(saved):
    script = (
        "import sys, numpy\n"
        "from tabnet_core.models.registry import load_fitted\n"
        "model = load_fitted('tabnet', sys.argv[1], 'cpu')\n"
        "print(model.masks(numpy.zeros((1, 3), 'float32')).predictions[-1, 0, 0])\n"
        "print(*{'sklearn', 'scipy.stats', 'numba', 'torch._dynamo', 'xgboost'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, saved[1]]
    chance, *imported = subprocess.check_output(command, cwd=Path(__file__).parents[2]).split()
    assert not imported
    assert float(chance) == pytest.approx(saved[0].model_.outputs(np.zeros((1, 3)))[0, 0], abs=1e-5)
