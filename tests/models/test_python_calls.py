"""Names, dtypes, targets and weights as Python programs hand them over."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from tabnet_core import (
    SANClassifier,
    SANRegressor,
    TabNetLensError,
    TabNetLensWarning,
    TabNetRegressor,
    load_model,
)
from tabnet_core.data.encoding import TableEncoder, as_frame
from tabnet_core.data.problem import make_problem
from tabnet_core.models.registry import MODELS, Models

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 3)), columns=list("abc"))
Y = 3 * X["a"]
LISTS = [["x"], ["y", "z"]] * 60


def fitted(X, y=Y):
    return SANRegressor(max_epochs=8, random_state=0).fit(X, y)


def codes_of(trained, later=None):
    encoder = TableEncoder.infer(pd.DataFrame({"c": trained}))
    return encoder.transform(pd.DataFrame({"c": trained if later is None else later}))[:, 0]


MINUTES = [dt.timedelta(minutes=1), None, dt.timedelta(hours=1)]
CLOCK = [dt.time(0, 1), None, dt.time(1)]


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (MINUTES, object),
        (MINUTES, "timedelta64[s]"),
        (MINUTES, "duration[s][pyarrow]"),
        (CLOCK, object),
        (CLOCK, "time64[us][pyarrow]"),
        ([Decimal(60), None, Decimal(3600)], pd.ArrowDtype(pa.decimal128(6, 1))),
        ([60, np.nan, 3600], "Sparse[float]"),
    ],
)
def test_amounts_in_any_dtype(cells, dtype):
    np.testing.assert_array_equal(codes_of(pd.Series(cells, dtype=dtype)), [60, np.nan, 3600])


def test_text_is_dates_only_when_all_of_it_spells_them():
    days = pd.date_range("2024-01-01", periods=30).strftime("%Y-%m-%d").tolist()
    assert np.diff(codes_of(days, ["2024-01-01", "2024-03-01"])) == 60
    assert np.ptp(codes_of(pd.Series(pd.to_datetime(days).date, dtype="date32[pyarrow]"))) == 29
    assert make_problem(pd.DataFrame({"c": days}), range(30)).encoder.is_category
    for others in ([*days, "2024-13-45"], [*days, "unknown"], pd.Categorical(days)):
        assert np.isnan(codes_of(others, ["2024-03-01"]))


def test_a_flag_is_the_same_in_any_spelling():
    for later in ([1, 0], [1.0, 0.0], ["true", "False"]):
        assert codes_of([False, True], later).tolist() == [1, 0]
    assert codes_of([0, 1], [True, False]).tolist() == [1, 0]
    assert np.isnan(codes_of(pd.Categorical([0, 1, 2]), [True]))


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.list_(pa.string()))])
def test_a_column_of_lists_is_refused_by_name_unless_it_is_excluded(dtype):

    table = X.assign(tags=pd.Series(LISTS, dtype=dtype))
    with pytest.raises(TabNetLensError, match="'tags' holds lists"):
        fitted(table)
    model = TabNetRegressor(exclude=["tags"], n_members=1, max_epochs=1).fit(table, Y)
    np.testing.assert_array_equal(model.predict(table), model.predict(X.assign(tags=0)))


def test_a_column_blank_in_training_may_hold_anything_later():
    model = fitted(X.assign(remark=np.nan))
    np.testing.assert_array_equal(*(model.predict(X.assign(remark=v)) for v in (np.nan, "late")))


def test_integer_names_are_names():
    numbered = X.set_axis([2, 1, 0], axis=1)
    model = fitted(numbered)
    for same in (numbered[[0, 1, 2]], numbered.iloc[:, ::-1], X.to_numpy()):
        np.testing.assert_array_equal(model.predict(same), model.predict(numbered))


def test_two_level_names_come_back_from_a_file(tmp_path):
    table = X.set_axis(pd.MultiIndex.from_tuples([("size", 1), ("size", 2), ("age", 1)]), axis=1)
    fitted(table).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.attention(table).columns.equals(table.columns)
    np.testing.assert_array_equal(model.predict(table.to_numpy()), model.predict(table))


def test_a_sparse_matrix_is_its_dense_self():
    np.testing.assert_array_equal(
        fitted(sparse.csr_array(X)).predict(sparse.coo_matrix(X)), fitted(X).predict(X)
    )
    with pytest.raises(TabNetLensError, match=r"sparse.*too large"):
        as_frame(sparse.csr_array((10**5, 10**5)))


def test_durations_and_decimals_are_amounts_to_predict():
    waits = pd.to_timedelta((100 + 5 * Y).round(), unit="min")
    with pytest.warns(TabNetLensWarning, match="in seconds"):
        assert make_problem(X, waits).y[0] == waits[0].total_seconds()
    with pytest.warns(TabNetLensWarning, match="in seconds"):
        assert fitted(X, waits).score(X, waits) > 0.8
    assert make_problem(X, Y.map(Decimal)).task == "regression"


@pytest.mark.parametrize(
    ("y", "cause"), [(pd.date_range("2024", periods=120), "dates"), (pd.Series(LISTS), "lists")]
)
def test_a_target_that_cannot_be_learned_is_refused(y, cause):
    with pytest.raises(TabNetLensError, match=cause):
        make_problem(X, y)


def test_interval_classes_can_be_scored():
    bands = pd.qcut(Y, 3)
    model = SANClassifier(max_epochs=8, random_state=0).fit(X, bands)
    assert model.score(X, bands) == (model.predict(X) == bands.astype(str)).mean() > 0.7


def test_a_level_without_weight_does_not_shift_the_other_levels():
    site = pd.Series(["closed"] * 12 + ["east", "north", "west"] * 36)
    y = site.map({"closed": 2.0, "east": 0, "north": 5, "west": -5}) + X["a"] / 10
    problem = make_problem(site.to_frame(), y, sample_weight=site != "closed")
    outputs = Models(problem, settings={"san": {"max_epochs": 8}}).outputs("san", problem.codes)
    assert outputs[12:, 0] == pytest.approx(y[12:], abs=1.5)


@pytest.mark.parametrize("name", [name for name, entry in MODELS.items() if entry.is_installed])
def test_every_model_reports_progress_and_is_blind_to_an_excluded_column(name):
    table = X.assign(leak=np.where(Y > 0, "up", "down"), twin=Y)
    problem, heard = make_problem(table, Y > 0), []
    brief = {"tabnet": {"max_epochs": 2}, "tabnet_paper": {"max_epochs": 1}, "san": {"patience": 1}}
    models = Models(problem, settings=brief, exclude=["leak", "twin"])
    outputs = models.get(name, heard.append).outputs(problem.codes)
    assert outputs.sum(axis=1) == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(outputs, models.outputs(name, models.problem.codes))
    assert name == "baseline" or 0 <= heard[0].fraction <= heard[-1].fraction <= 1


SETTINGS_PROGRAM = """
import csv, logging, os, random, warnings
import numpy as np, pandas as pd, sklearn, torch, xgboost

def settings():
    return [
        csv.field_size_limit(), logging.root.level, list(logging.root.handlers), random.getstate(),
        np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist(), sklearn.get_config(),
        torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype(),
        torch.get_rng_state().tolist(), float(torch.tensor(1e-40) * 1), xgboost.get_config(),
        pd.get_option("display.width"), os.environ.get("OMP_NUM_THREADS"),
        [r for r in warnings.filters if r[1] is None and r[2] in (Warning, UserWarning)],
    ]

before = settings()
import tabnet_core as lens
X = np.arange(120.0).reshape(60, 2) % 7
lens.TabNetRegressor(max_epochs=1).fit(X, X[:, 0]).predict(X)
lens.rank_features(X, X[:, 0], methods=["shap_xgboost", "mutual_information"])
assert settings() == before
"""


def test_importing_and_calling_change_no_global_setting():
    subprocess.run([sys.executable, "-c", SETTINGS_PROGRAM], check=True)
