import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tabnet_core.errors import TabNetLensError
from tabnet_core.measures.any_model import AnyModel

X = np.random.default_rng(0).normal(size=(60, 3))
LABELS = np.where(X[:, 0] > 0, "yes", "no")


def test_a_pipeline_gets_rows_with_the_labels_and_types_of_its_table():
    frame = pd.DataFrame({0: X[:, 0], 7: pd.Categorical(LABELS)}, index=np.arange(60)[::-1])
    steps = make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough")
    pipeline = make_pipeline(steps, LogisticRegression()).fit(frame, LABELS)
    model = AnyModel(pipeline, frame)
    assert model.classes == ["no", "yes"]
    assert (model.class_index("yes"), model.column(7), model.column(1)) == (1, "7", "7")
    edited = model.table.astype({"7": object})[["7", "0"]]
    np.testing.assert_array_equal(model.outputs(edited), pipeline.predict_proba(frame))


@pytest.mark.filterwarnings("error")
def test_a_model_of_arrays_gets_arrays():
    regressor = LinearRegression().fit(X, X[:, 1])
    model = AnyModel(regressor, X)
    assert model.classes == []
    np.testing.assert_allclose(model.outputs(model.table), X[:, [1]], atol=1e-9)


def test_a_classifier_without_probabilities_gives_ones_and_zeros():
    ridge = RidgeClassifier().fit(X, LABELS)
    model = AnyModel(ridge, X)
    np.testing.assert_array_equal(model.outputs(model.table)[:, 1], ridge.predict(X) == "yes")


@pytest.mark.parametrize(
    ("model", "table", "words"),
    [
        (LinearRegression(), X, "Fit it first"),
        (LinearRegression, X, "the class LinearRegression"),
        (X, X, "fitted estimator"),
        (LinearRegression().fit(X, X[:, 0]), X[:, :2], "columns and types"),
        (LinearRegression().fit(X, X[:, 0]), X[:0], "0 rows"),
        (LinearRegression().fit(X, X[:, :2]), X, "several targets"),
        (RandomForestClassifier(2).fit(X, X[:, :2] > 0), X, "several targets"),
    ],
)
def test_refusals(model, table, words):
    with pytest.raises(TabNetLensError, match=words):
        AnyModel(model, table)


class Recorder:
    def predict(self, rows):
        self.seen = rows
        return np.zeros(rows.shape[0])


def test_text_that_spells_numbers_or_dates_is_typed_and_goes_back_as_written():
    days = pd.date_range("2024-01-01", periods=30, freq="2D")
    frame = pd.DataFrame(
        {"use": [f"{n}.5 kmpl" for n in range(30)], "day": days.astype(str), "born": days.date}
    )
    model = AnyModel(recorder := Recorder(), frame)
    assert model.table.iloc[1].tolist() == [1.5, days[1], days[1]]
    model.outputs(model.table)
    pd.testing.assert_frame_equal(recorder.seen, frame)
    between = pd.Timestamp("2024-01-02")
    model.outputs(model.table.head(1).assign(use=7.4, day=between, born=between))
    assert recorder.seen.iloc[0].tolist() == ["7.5 kmpl", "2024-01-02", between.date()]


def test_a_model_of_a_sparse_matrix_gets_one():
    model = AnyModel(recorder := Recorder(), sparse.csr_matrix(np.eye(3)))
    model.outputs(model.table)
    assert recorder.seen.nnz == 3
